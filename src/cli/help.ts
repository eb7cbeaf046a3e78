import { cac } from "cac";
import { version } from "../../package.json";
import { EXIT, type ExitCode, usageError } from "../errors.ts";
import { findOperation, OPERATION_GROUPS, OPERATIONS } from "../operations/catalog.ts";
import { type Flag, flagName, type Operation, usageOf } from "../operations/operation.ts";
import { listedFlags } from "../operations/shared.ts";
import { indent, table } from "../text/layout.ts";
import { nearest } from "../text/nearest.ts";
import { print } from "./output.ts";

export async function runWithoutCommand([first = "help", ...rest]: string[]): Promise<ExitCode> {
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
  const guess = nearest(typed, inGroup.length > 0 ? inGroup : firstWords);
  throw usageError(`There is no command "${typed}".`, guess ? `Did you mean ${guess}?` : "claudor --help");
}

async function printOverview(shown: (name: string) => boolean): Promise<ExitCode> {
  const sections = ["claudor hands work to another coding agent, and has another vendor check it."];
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
