import { cac } from "cac";
import { version } from "../../package.json";
import { EXIT, type ExitCode, usageError } from "../errors.ts";
import { findOperation, OPERATION_GROUPS, OPERATIONS } from "../operations/catalog.ts";
import { type Flag, flagName, type Operation, usageOf } from "../operations/operation.ts";
import { listedFlags } from "../operations/shared.ts";
import { indent, table } from "../text/layout.ts";
import { nearest } from "../text/nearest.ts";
import { print } from "./output.ts";

const TAGLINE = "claudor hands work to another coding agent, and has another vendor check it.";

const EVERYDAY = {
  "To start": [
    ["claudor setup", "Add it to Claude Code and Cursor, once"],
    ["claudor init", "Find this repository's proof, and pick the agents"],
  ],
  "Every day": [
    ['claudor delegate "TASK"', "Hand it to another agent, in the background"],
    ["claudor status", "What needs you, what is ready and what is running"],
    ["claudor result", "Whether to take a change, and why"],
    ["claudor diff", "Read the change"],
    ["claudor apply", "Take it; --commit commits it, and undo takes it out"],
    ['claudor resume "TEXT"', "Correct it, or answer its question"],
    ["claudor watch", "All of that on one screen"],
  ],
};

export async function runWithoutCommand([first, ...rest]: string[], cwd: () => string): Promise<ExitCode> {
  if (first === undefined) return printEveryday();
  if (["--version", "-v", "version"].includes(first)) {
    await print(version);
    return EXIT.ok;
  }
  const asked = ["help", "--help", "-h"].includes(first);
  const [word, second] = (asked ? rest : [first, ...rest]).filter(
    (arg) => !["--help", "-h", "--json"].includes(arg),
  );
  if (word === undefined) return printOverview(() => true);
  const name = findOperation(`${word} ${second}`, word);
  if (name) return printCommandHelp(name, OPERATIONS[name]);

  const inGroup = Object.keys(OPERATIONS).filter((name) => name.startsWith(`${word} `));
  if (inGroup.length > 0 && second === undefined) return printOverview((name) => inGroup.includes(name));
  const typed = inGroup.length > 0 ? `${word} ${second}` : word;
  const firstWords = [
    ...Object.keys(OPERATIONS).map((name) => name.split(" ")[0] as string),
    "--help",
    "--version",
  ];
  const meant = await (await import("./guesses.ts")).commandMeant(word, cwd());
  const guess = nearest(typed, inGroup.length > 0 ? inGroup : firstWords);
  throw usageError(
    `There is no command "${typed}".`,
    meant ?? (guess ? `Did you mean ${guess}?` : "claudor --help"),
  );
}

async function printEveryday(): Promise<ExitCode> {
  const sections = Object.entries(EVERYDAY).map(
    ([heading, rows]) =>
      `${heading}:\n${indent(table(rows.map(([typed = "", does = ""]) => [typed.padEnd(23), does])))}`,
  );
  const more = "Name a job by its id when several fit. `claudor --help` lists every command.";
  await print([TAGLINE, ...sections, more].join("\n\n"));
  return EXIT.ok;
}

async function printOverview(shown: (name: string) => boolean): Promise<ExitCode> {
  const sections = [TAGLINE];
  for (const [heading, operations] of Object.entries(OPERATION_GROUPS)) {
    const rows = Object.entries(operations)
      .filter(([name]) => shown(name))
      .map(([name, { summary }]) => [name.padEnd(12), summary]);
    if (rows.length > 0) sections.push(`${heading}:\n${indent(table(rows))}`);
  }
  sections.push("Run `claudor <command> --help` for its flags and an example.");
  await print(sections.join("\n\n"));
  return EXIT.ok;
}

export function flagUsage(key: string, flag: Flag): string {
  return `--${flagName(key, flag)}${flag.value ? ` <${flag.value}>` : ""}`;
}

export function printCommandHelp(name: string, operation: Operation): ExitCode {
  const { summary, examples } = operation;
  const cli = cac("claudor");
  const declared = cli.command(usageOf(name, operation), summary);
  for (const [key, flag] of listedFlags(operation)) declared.option(flagUsage(key, flag), flag.help);
  for (const example of examples) declared.example(`  $ claudor ${example}`);
  cli.globalCommand.helpCallback = ([, ...sections]) => [
    { body: summary },
    ...sections.map((section) => ({ ...section, body: section.body.replace(/ +$/gm, "") })),
  ];
  declared.outputHelp();
  return EXIT.ok;
}
