import { cac } from "cac";
import { version } from "../../package.json";
import { EXIT, type ExitCode, usageError } from "../errors.ts";
import { indent, table } from "../text/layout.ts";
import { nearest } from "../text/nearest.ts";
import { type Command, type Flag, flagName, listedFlags } from "./command.ts";
import { COMMAND_GROUPS, COMMANDS } from "./commands.ts";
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
  const name = [`${word} ${second}`, word].find((name) => Object.hasOwn(COMMANDS, name));
  if (name) return printCommandHelp(name, await loadCommand(name));

  const inGroup = Object.keys(COMMANDS).filter((name) => name.startsWith(`${word} `));
  if (inGroup.length > 0 && second === undefined) return printOverview((name) => inGroup.includes(name));
  const typed = inGroup.length > 0 ? `${word} ${second}` : word;
  const firstWords = [
    ...Object.keys(COMMANDS).map((name) => name.split(" ")[0] as string),
    "--help",
    "--version",
  ];
  const guess = nearest(typed, inGroup.length > 0 ? inGroup : firstWords);
  throw usageError(`There is no command "${typed}".`, guess ? `Did you mean ${guess}?` : "claudor --help");
}

export async function loadCommand(name: string): Promise<Command> {
  return (await (COMMANDS[name] as (typeof COMMANDS)[string])()).default;
}

async function printOverview(shown: (name: string) => boolean): Promise<ExitCode> {
  const sections = ["claudor hands work to another coding agent, and has another vendor check it."];
  for (const [heading, commands] of Object.entries(COMMAND_GROUPS)) {
    const names = Object.keys(commands).filter(shown);
    const rows = await Promise.all(
      names.map(async (name) => [name.padEnd(12), (await loadCommand(name)).summary]),
    );
    if (rows.length > 0) sections.push(`${heading}:\n${indent(table(rows))}`);
  }
  sections.push("Run `claudor <command> --help` for its flags and an example.");
  await print(sections.join("\n\n"));
  return EXIT.ok;
}

export function flagUsage(key: string, { value }: Flag): string {
  return `--${flagName(key)}${value ? ` <${value}>` : ""}`;
}

export function printCommandHelp(name: string, command: Command): ExitCode {
  const { summary, args = "", examples } = command;
  const cli = cac("claudor");
  const declared = cli.command(`${name} ${args}`.trim(), summary);
  for (const [key, flag] of listedFlags(command)) declared.option(flagUsage(key, flag), flag.help);
  for (const example of examples) declared.example(`  $ claudor ${example}`);
  cli.globalCommand.helpCallback = ([, ...sections]) => [
    { body: summary },
    ...sections.map((section) => ({ ...section, body: section.body.replace(/ +$/gm, "") })),
  ];
  declared.outputHelp();
  return EXIT.ok;
}
