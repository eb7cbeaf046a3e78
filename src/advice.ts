// What to do next, as data. render/advice.ts words it for whoever asked, and nothing reads the words back.
import { existsSync } from "node:fs";
import type { Job } from "./jobs/job.ts";
import { matching } from "./schema.ts";
import { lfsBeside } from "./store/paths.ts";
import { shellQuote } from "./text/shell-quote.ts";

/** Null is the job that a failure ends, whose id is filled in then. */
type JobRef = string | null;

interface Reviewers {
  with?: string[];
  host?: string;
  hostModel?: string;
}

/**
 * An operation with its input, in the order of the command line. `example` stands where the reader's own
 * text goes, and "-" is text that the reader supplies.
 */
export type NextAction =
  | { op: "wait" | "cancel" | "result" | "logs" | "diff" | "undo"; job: JobRef }
  | ({ op: "apply"; first?: string[]; job: JobRef } & ApplyFlags)
  | { op: "status"; job?: string; all?: true }
  | {
      op: "resume";
      job: string;
      text?: string;
      example?: string;
      agent?: string;
      allowRun?: string[];
      rebase?: true;
      timeout?: string;
    }
  | {
      op: "delegate" | "ask";
      agent?: string;
      model?: string;
      text?: string;
      example?: string;
      session?: string;
    }
  | { op: "steer"; job: string; text?: string; example?: string }
  | { op: "race"; example: string; with: string[] }
  | ({ op: "review"; plan?: string; feedback?: "-"; fresh?: true } & Reviewers & Allowance)
  | ({ op: "build"; feedback?: "-" } & Allowance)
  | ({ op: "inspect"; range?: string; pr?: string; proof?: string; text?: string } & Reviewers & Allowance)
  | ({ op: "check"; code?: true } & Allowance)
  | { op: "proof"; job?: string; example?: string; timeout?: string }
  | ({ op: "loop start" } & Reviewers)
  | { op: "loop run"; example?: string; proof?: string; timeout?: string }
  | { op: "loop status" | "loop end" | "pair on" | "pair off" | "pair resume" | "pair end" | "doctor" }
  | { op: "handoff" }
  | { op: "pair start"; help: true }
  | { op: "pair send"; example: string; timeout?: string }
  | { op: "pair ack"; id: string; example: string }
  | { op: "pair status"; wait?: true }
  | { op: "prune"; all?: true }
  | { op: "init"; proof?: string; yes?: true }
  | { op: "setup"; host?: string; project?: true }
  | { op: "config"; key?: string; value?: string; example?: string };

export interface ApplyFlags {
  prove?: true;
  commit?: true;
  branch?: string;
  pr?: true;
}

/** What lets a step of the loop go past a limit. */
export interface Allowance {
  rounds?: number;
  maxFixRounds?: number;
  maxInspectionRounds?: number;
  allowUnverifiedModel?: true;
  timeout?: string;
}

/** Have another go at the failed job. `way` is how, which depends on its kind and is chosen when it ends. */
export interface TryAgain {
  again: { example?: string; timeout?: string };
  way?: Advice;
}

/** One input of the operation that the reader has just asked for. */
export interface Option {
  option: string;
  value?: string;
}

export function option(name: string, value?: string): Option {
  return { option: name, value };
}

/** Words, an action, or both in a row. Older records hold only words. */
export type Advice = string | NextAction | TryAgain | Option | { stdin: string } | { parts: Advice[] };

/** Any action passes, so that a record outlives the operation that it names. */
export const StoredAdvice = matching("advice", function isAdvice(value): value is Advice {
  if (typeof value !== "object" || !value) return typeof value === "string";
  if ("parts" in value) return Array.isArray(value.parts) && value.parts.every(isAdvice);
  if ("again" in value) return !!value.again && (!("way" in value) || isAdvice(value.way));
  return ["op", "option", "stdin"].some((key) => typeof Reflect.get(value, key) === "string");
});

export const TRY_AGAIN: TryAgain = { again: {} };

/** Mixes words and actions: advice`Free some space, then: ${TRY_AGAIN}`. */
export function advice(words: TemplateStringsArray, ...values: Advice[]): Advice {
  return { parts: words.flatMap((text, at) => [text, values[at] ?? ""]).filter(Boolean) };
}

/** Run in a subfolder, a plain `git apply` passes over every file outside it without a word. */
export function gitApply(patch: string, root?: string): string {
  const top = root ? shellQuote(root) : '"$(git rev-parse --show-toplevel)"';
  const lfs = existsSync(lfsBeside(patch)) ? ` -c lfs.storage=${shellQuote(lfsBeside(patch))}` : "";
  return `git -C ${top}${lfs} apply ${shellQuote(patch)}`;
}

/** How one way in says each kind of advice. */
export interface Wording {
  action(action: NextAction): string;
  option(option: Option): string;
  /** Where the reader's text for this input goes. */
  stdin(name: string): string;
}

/** Here, and not in render/, because a stored failure holds its fix in these words too. */
export const CLI_WORDS: Wording = {
  action: commandLine,
  option: ({ option, value = true }) => flagsOf({ [option]: value }, (word) => word).join(" "),
  stdin: () => "on stdin",
};

/** `resume` continues only a task. Any other job is started again by the operation that made it. */
export function wayToRepeat(job: Job, how: TryAgain["again"]): Advice {
  const { timeout } = how;
  const longer = timeout ? `, with a timeout of ${timeout}` : "";
  switch (job.kind) {
    case "delegate":
    case "build":
      return { op: "resume", job: job.id, ...how };
    case "review":
    case "review-plan":
    case "inspect":
      if (job.role !== "pair") return { op: job.role, timeout };
      return job.spec.quiet ? { op: "pair resume" } : { op: "pair send", example: "your message", timeout };
    case "inspect-range":
      return { op: "inspect", ...job.params.asked, proof: job.params.proof?.command, timeout };
    case "proof":
      return { op: "proof", timeout };
    case "prove-job":
      return { op: "proof", job: job.result.proof_of, timeout };
    case "prove-tree":
      return { op: "apply", job: job.parent, prove: true };
    case "trial":
      return { op: "init", yes: true };
    case "race":
      return advice`Start the race again${longer}, or resume one of the entrants that \`${{ op: "result", job: job.id }}\` lists.`;
    case "loop":
      return advice`${{ op: "loop run", timeout }}, with the same goal and flags`;
    case "ask":
    case "plan":
      return `ask again${longer}`;
  }
}

export function spell(said: Advice, wording: Wording): string {
  if (typeof said === "string") return said;
  if ("parts" in said) return said.parts.map((part) => spell(part, wording)).join("");
  if ("again" in said) return spell(said.way ?? "try again", wording);
  if ("stdin" in said) return wording.stdin(said.stdin);
  return "option" in said ? wording.option(said) : wording.action(said);
}

export function suggestsTryingAgain(said: Advice): boolean {
  return (
    typeof said !== "string" && ("parts" in said ? said.parts.some(suggestsTryingAgain) : "again" in said)
  );
}

/** As records, logs and `--json` hold it, whoever asked. */
export function inCliWords(said: Advice): string {
  return spell(said, CLI_WORDS);
}

function commandLine(action: NextAction): string {
  const quote = (word: string, name: string): string =>
    (name === "example" || name === "proof") && !/["$`\\!]/.test(word) ? `"${word}"` : shellQuote(word);
  return ["claudor", ...argumentsOf(action, quote)].join(" ");
}

const POSITIONAL = ["job", "id", "key", "value", "text", "example"];

type Quote = (word: string, name: string) => string;

export function argumentsOf({ op, ...input }: NextAction, quote: Quote = (word) => word): string[] {
  const words = Object.entries(input).flatMap(([name, value]) => {
    if (name === "first") return (value ?? []) as string[];
    if (!POSITIONAL.includes(name) || (op === "proof" && name === "job"))
      return flagsOf({ [name]: value }, quote);
    if (value === undefined) return [];
    const word = String(value ?? "ID");
    return [...(/^-./s.test(word) ? ["--"] : []), quote(word, name)];
  });
  return [...op.split(" "), ...words];
}

export function flagsOf(input: object, quote: Quote = shellQuote): string[] {
  return Object.entries(input).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
    return value === true
      ? [flag]
      : [value ?? []].flat().flatMap((each) => [flag, quote(String(each), name)]);
  });
}
