import { parseArgs } from "node:util";
import { usageError } from "../errors.ts";
import { argumentUsage, type Flags, flagName, type Operation, usageOf } from "../operations/operation.ts";
import { COMMON_FLAGS } from "../operations/shared.ts";
import { parseChoice } from "../text/choice.ts";
import { nearest } from "../text/nearest.ts";

export interface Parsed {
  args: string[];
  flags: Record<string, string | boolean | string[]>;
}

// Prose such as "- fix this" or "--force is broken" is text, though it starts with a dash.
const PROSE = /^-[^=\s]*\s/;
const MASK = "\0";
const unmask = (text: string): string => (text.startsWith(MASK) ? text.slice(1) : text);

export function parse(name: string, operation: Operation, argv: string[]): Parsed {
  const declared: Flags = { ...COMMON_FLAGS, ...operation.flags };
  const keys = new Map(Object.entries(declared).map(([key, flag]) => [flagName(key, flag), key]));
  const { tokens } = parseArgs({
    args: argv.map((word) => (PROSE.test(word) ? MASK + word : word)),
    options: Object.fromEntries(
      [...keys].map(([flag, key]) => [flag, { type: declared[key]?.value ? "string" : "boolean" }]),
    ),
    strict: false,
    tokens: true,
  });

  const help = `claudor ${name} --help`;
  const args: string[] = [];
  const flags: Parsed["flags"] = {};
  let collecting: string[] | undefined;
  const collected: string[][] = [];
  for (const token of tokens) {
    if (token.kind === "positional" && collecting && /^[\w./][^\s]*$/.test(token.value)) {
      collecting.push(token.value);
      collected.push(collecting);
      continue;
    }
    collecting = undefined;
    if (token.kind === "positional") args.push(unmask(token.value));
    if (token.kind !== "option") continue;

    const typed = token.rawName === "-h" ? "help" : token.name;
    const negated = !keys.has(typed) && typed.startsWith("no-");
    const key = keys.get(negated ? typed.slice(3) : typed) ?? "";
    const flag = declared[key];
    if (!flag || (negated && flag.value)) {
      const guess = nearest(typed, [...keys.keys()]);
      throw usageError(`${name} has no flag ${token.rawName}.`, guess ? `Did you mean --${guess}?` : help);
    }
    if (!flag.value) {
      if (token.value !== undefined) throw usageError(`${token.rawName} takes no value.`, help);
      flags[key] = !negated;
    } else if (token.value === undefined || (!token.inlineValue && token.value.startsWith("--"))) {
      throw usageError(`${token.rawName} needs a value.`, `${token.rawName} <${flag.value}>`);
    } else if (flag.many) {
      const values = (flags[key] as string[] | undefined) ?? [];
      values.push(unmask(token.value));
      flags[key] = values;
      if (flag.many === "words") collecting = values;
    } else if (key in flags && flags[key] !== unmask(token.value)) {
      throw usageError(`${token.rawName} is given twice.`, "Keep one of them.");
    } else
      flags[key] = flag.choices
        ? parseChoice(unmask(token.value), token.rawName, flag.choices)
        : unmask(token.value);
  }
  // In `--allow-run npm refactor`, the one word left over is the argument.
  if (args.length === 0 && collected.length === 1 && operation.args && !flags.file)
    args.push(collected[0]?.pop() as string);
  if (!flags.help) checkArguments(name, operation, args);
  return { args, flags };
}

function checkArguments(name: string, operation: Operation, args: string[]): void {
  const declared = argumentUsage(operation);
  const usage = `claudor ${usageOf(name, operation)}`;
  const missing = declared[args.length];
  if (missing?.startsWith("<")) throw usageError(`${name} needs ${missing}.`, usage);
  if (args.length > declared.length && !declared.at(-1)?.includes("...")) {
    throw usageError(`${name} does not take "${args[declared.length]}".`, usage);
  }
}
