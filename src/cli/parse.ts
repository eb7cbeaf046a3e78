import { usageError } from "../errors.ts";
import {
  argumentUsage,
  type Fit,
  type Flag,
  type Flags,
  flagName,
  type Operation,
  usageOf,
} from "../operations/operation.ts";
import { COMMON_FLAGS } from "../operations/shared.ts";
import { parseChoice } from "../text/choice.ts";
import { nearest } from "../text/nearest.ts";
import { shellQuote } from "../text/shell-quote.ts";

export interface Parsed {
  args: string[];
  flags: Record<string, string | boolean | string[]>;
  /** Set if `args` lack the job's id that comes first. */
  idLeftOut?: Fit;
}

// Prose such as "- fix this" or "--force is broken" is text, though it starts with a dash.
const PROSE = /^-[^=\s]*\s/;
const MASK = "\0";
const unmask = (text: string): string => (text.startsWith(MASK) ? text.slice(1) : text);

/** Loading the parser is a twentieth of a read, and most reads are given no flag. */
async function tokenize(argv: string[], flags: [name: string, flag: Flag][]) {
  if (!argv.some((word) => word.startsWith("-")))
    return argv.map((value) => ({ kind: "positional" as const, value }));
  return (await import("node:util")).parseArgs({
    args: argv.map((word) => (PROSE.test(word) ? MASK + word : word)),
    options: Object.fromEntries(
      flags.map(([name, { value, short }]) => [
        name,
        { type: value ? "string" : "boolean", ...(short && { short }) },
      ]),
    ),
    strict: false,
    tokens: true,
  }).tokens;
}

export async function parse(name: string, operation: Operation, argv: string[]): Promise<Parsed> {
  const declared: Flags = { ...COMMON_FLAGS, ...operation.flags };
  const keys = new Map(Object.entries(declared).map(([key, flag]) => [flagName(key, flag), key]));
  const tokens = await tokenize(
    argv,
    [...keys].map(([flag, key]) => [flag, declared[key] as Flag]),
  );

  const help = `claudor ${name} --help`;
  const without = (flag: string): string =>
    ["claudor", name, ...argv.filter((word) => word !== flag).map(shellQuote)].join(" ");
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
      if (typed === "wait" && declared.background)
        throw usageError(`${name} waits by default.`, without(token.rawName));
      if (typed === "background" && declared.wait)
        throw usageError(`${name} runs in the background by default.`, without(token.rawName));
      const guess = typed === "reviewer" && declared.with ? "with" : nearest(typed, [...keys.keys()]);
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
  const startsAfterDashes = tokens.find(({ kind }) => kind !== "option")?.kind === "option-terminator";
  const idLeftOut = flags.all ? undefined : missingId(operation, args[0], startsAfterDashes);
  if (!flags.help) checkArguments(name, operation, idLeftOut ? ["", ...args] : args);
  return { args, flags, idLeftOut };
}

/** An empty or mistyped id is still an id, so that a script's unset variable never picks a job. */
function missingId(
  { args = {} }: Operation,
  first: string | undefined,
  afterDashes: boolean,
): Fit | undefined {
  const [id, next] = Object.entries(args);
  if (first === undefined) return id?.[1].fits;
  const isNext = next?.[0] === "command" ? afterDashes : next && (first === "-" || /\S\s+\S/.test(first));
  return isNext ? id?.[1].fits : undefined;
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
