import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  writeSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { advice, option } from "../../advice.ts";
import { usageError } from "../../errors.ts";
import type { Job } from "../../jobs/job.ts";
import { describeProof, type Proof } from "../../jobs/proof.ts";
import { childrenOf } from "../../jobs/records.ts";
import { describeScope, type Review } from "../../jobs/review.ts";
import { oneLine, printable } from "../../text/printable.ts";
import { DEFAULT_LOG } from "../../verify/approvals/record.ts";
import type { Loop } from "./loop.ts";

const HEADER = "# Plan review log\n";

/** The log is left out of every check, so it must not be able to stand for a file that matters. */
export function checkLogPath(path: string, plan: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const ours = (): boolean =>
    basename(path) === DEFAULT_LOG || stats?.size === 0 || readFileSync(path, "utf8").includes(HEADER.trim());
  if (path !== plan && /\.(md|txt|log)$/i.test(path) && (!stats || (stats.isFile() && ours()))) return;
  throw usageError(
    `${path} cannot be the log: it is a link, another file, or not named .md, .txt or .log.`,
    advice`Name a new file with ${option("log")}.`,
  );
}

export const UNVERIFIED_LINE = "Opt-out: an unverified model is accepted (--allow-unverified-model).";

export type Line = string | false | null | undefined;

/** Each line becomes a list item. Its further lines are indented, so that no text can pass for an entry. */
export function appendToLog({ log }: Pick<Loop, "log">, heading: string, lines: Line[]): void {
  if (!log) return;
  const items = lines.flatMap((line) =>
    line ? [`- ${printable(line).trim().replaceAll("\n", "\n    ")}\n`] : [],
  );
  mkdirSync(dirname(log), { recursive: true });
  const file = openSync(
    log,
    constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW,
    0o666,
  );
  try {
    const time = `${new Date().toISOString().slice(0, 16).replace("T", " ")} UTC`;
    writeSync(
      file,
      `${fstatSync(file).size === 0 ? HEADER : ""}\n## ${oneLine(heading)} (${time})\n\n${items.join("")}`,
    );
  } finally {
    closeSync(file);
  }
}

/** Who did a job: the model that was asked for, where that came from, and the model that answered. */
export function workerLines(job: Job, role: string): Line[] {
  const workers = job.agent ? [job] : childrenOf(job).filter(({ agent }) => agent);
  return workers.flatMap(({ id, agent, model, model_source, observed_model, effort, access, denied }) => [
    `${role}: ${agent}, job ${id}. Requested ${model ?? "its own default"} (${model_source})${effort ? `, effort ${effort}` : ""}; observed ${observed_model ?? "unknown"}.`,
    access.level === "read-only" && access.mcp && "Opt-out: MCP tools were allowed (--allow-cursor-mcp).",
    denied.length > 0 && `Refused: ${denied.join("; ")}`,
  ]);
}

export function reviewLines({
  summary,
  findings,
  coverage,
  limitations,
  independence,
  files_read,
  scope,
}: Review): Line[] {
  return [
    `Independence: ${independence}`,
    scope && `Scope: ${describeScope(scope)}`,
    `Summary: ${summary}`,
    ...findings.map(
      ({ id, severity, path, line, missing, evidence, fix }) =>
        `${id} (${severity}) ${path}${line ? `:${line}` : ""}${missing ? ` (no such ${missing})` : ""}: ${evidence}\nFix: ${fix}`,
    ),
    coverage.length > 0 && `Coverage: ${coverage.join("; ")}`,
    files_read && `Files read: ${files_read.join(", ") || "none"}`,
    ...limitations.map((limitation) => `Uncertain: ${limitation}`),
  ];
}

export function proofLine(proof: Proof): string {
  return `Proof \`${proof.command}\` ${describeProof(proof)} (tree ${proof.tree}).`;
}
