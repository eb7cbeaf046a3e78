import { OPERATIONS } from "../../src/operations/catalog.ts";
import { BINARY } from "../support/sandbox.ts";

const FLAG = /(?<![\w-])--[a-z][a-z-]*/g;
const EVERYWHERE = ["--help", "--host", "--version"];
const helps = new Map<string, string[]>();

/** The flags that the binary's help gives for a command, each of which can also be turned off with `--no-`. */
function flagsOf(command: string): string[] {
  if (!helps.has(command)) {
    const help = Bun.spawnSync([BINARY, ...command.split(" "), "--help"], { env: {} }).stdout.toString();
    const flags = [...help.matchAll(/^ +(--[a-z-]+)/gm)].map(([, flag]) => flag);
    helps.set(command, [...EVERYWHERE, ...flags, ...flags.map((flag) => `--no-${flag.slice(2)}`)]);
  }
  return helps.get(command);
}

/**
 * What a text names in code that claudor lacks. A flag on its own must belong to a command that the text names,
 * or to one in `about`.
 */
export function unknownNames(text: string, about: string[] = []): string[] {
  const fenced = /```.*\n([\s\S]*?)```/g;
  const code = [
    ...[...text.matchAll(fenced)].flatMap(([, block]) => block.replaceAll("\\\n", " ").split("\n")),
    ...[...text.replace(fenced, "").matchAll(/`([^`]+)`/g)].map(([, span]) => span.replace(/\s+/g, " ")),
  ].map((line) => line.replace(/"[^"]*"|'[^']*'/g, "TEXT").trim());
  const unknown = [];
  const named = new Set(about);
  for (const line of code) {
    for (const [, first, second, rest] of line.matchAll(
      /(?<![\w/.-])claudor ([a-z][a-z-]*)(?: ([a-z][a-z-]*))?((?:(?! [|&]|;).)*)/g,
    )) {
      const command = [`${first} ${second}`, first].find((name) => name in OPERATIONS);
      const group = !second && Object.keys(OPERATIONS).some((name) => name.startsWith(`${first} `));
      if (!command && !group) unknown.push([first, second].join(" ").trim());
      if (!command) continue;
      named.add(command);
      for (const flag of rest.match(FLAG) ?? [])
        if (!flagsOf(command).includes(flag)) unknown.push(`${command} ${flag}`);
    }
  }
  const lone = code.filter((line) => line.startsWith("--")).flatMap((line) => line.match(FLAG) ?? []);
  return [
    ...unknown,
    ...lone.filter((flag) => ![...named].some((command) => flagsOf(command).includes(flag))),
  ];
}
