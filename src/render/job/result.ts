import { existsSync } from "node:fs";
import { gitApply } from "../../advice.ts";
import { AGENTS } from "../../agents/registry.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { branchName, type Committed } from "../../jobs/landing.ts";
import { changedTests } from "../../jobs/outcome.ts";
import type { Proof } from "../../jobs/proof.ts";
import { makerOf } from "../../jobs/records.ts";
import { jobFile } from "../../store/paths.ts";
import { listSome, plural } from "../../text/count.ts";
import { indent, lines } from "../../text/layout.ts";
import { oneLine, printable, showPath } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import { failureText, word } from "../advice.ts";
import { paint } from "../colors.ts";
import { reviewText, verdictLabel } from "../review.ts";
import { wrap, wrapMarkdown } from "../wrap.ts";
import { changeSummary, headline, proofSummary, routeText, usageSummary } from "./facts.ts";
import { publicJob } from "./json.ts";
import { landingNotes, landingOf } from "./landing.ts";
import { type NextActions, nextActionsOf, nextActionsText } from "./next.ts";
import { raceText } from "./race.ts";

const FILES_SHOWN = 20;
const PROOF_LINES_SHOWN = 15;

export interface ResultOptions {
  /** The terminal's, if the text is for one. */
  width?: number;
  /** Whether to give the agent's own session id, which no claudor command needs. */
  session?: boolean;
}

/** How a job is getting on. */
export function cardText(job: Job, { session = false }: ResultOptions = {}): string {
  return lines(
    headline(job),
    job.title,
    job.phase && `Now: ${oneLine(job.phase)}`,
    ...(isActive(job) ? job.activity : []).map((line) => paint.dim(indent(oneLine(line, 76)))),
    raceText(job),
    job.proof && proofSummary(job.proof),
    job.review && `Review: ${verdictLabel(job.review)}, ${plural(job.review.findings.length, "finding")}`,
    footer(
      job,
      isActive(job) || job.runtime.read ? nextActionsOf(job) : { next: { op: "result", job: job.id } },
      session,
    ),
  );
}

/** What a job came to. */
export function resultText(job: Job, { width, session = true }: ResultOptions = {}): string {
  if (isActive(job)) return wrap(cardText(job, { session }), width);
  const { proof, review } = job;
  // A reviewer's answer is its verdict.
  const answer = review && ["review", "inspect", "ask", "pair"].includes(job.role) ? null : job.answer;
  const { commit } = job.result;
  const [merged, committed] = [landingOf(job)?.proof, commit?.proof];
  const body = [
    wrap(raceText(job) ?? "", width),
    answer && wrapMarkdown(printable(answer).trim(), width),
    review && wrapMarkdown(reviewText(review), width),
    proof && proofText(proof, width),
    committed && committed.tree !== proof?.tree && `On the commit's files:\n${proofText(committed, width)}`,
    merged &&
      merged.tree !== committed?.tree &&
      `On the files as merged with your checkout:\n${proofText(merged, width)}`,
  ];
  return [headline(job), ...body, wrap(footer(job, nextActionsOf(job), session), width)]
    .filter(Boolean)
    .join("\n\n");
}

function proofText(proof: Proof, width?: number): string {
  const { passed, excerpt, output, rewrote, notes } = proof;
  const shown = excerpt || output.trimEnd().split("\n").slice(-PROOF_LINES_SHOWN).join("\n");
  return lines(
    wrap(proofSummary(proof), width),
    !passed && shown && paint.dim(indent(printable(shown))),
    rewrote.length > 0 && wrap(`It rewrote: ${listSome(rewrote.map(showPath))}`, width),
    ...notes.map((note) => wrap(printable(note), width)),
  );
}

function footer(job: Job, next: NextActions, session: boolean): string {
  const { result } = job;
  const tests = changedTests(job);
  const spent = [
    job.tool_calls > 0 && job.agent && plural(job.tool_calls, "tool call"),
    usageSummary(job.usage),
    job.attempts > 1 && plural(job.attempts, "attempt"),
    "fix_rounds" in result && !!result.fix_rounds && plural(result.fix_rounds, "fix round"),
  ].filter(Boolean);
  return lines(
    changeSummary(job),
    filesText(job.files),
    result.commit && commitText(result.commit),
    tests.length > 0 && paint.yellow(`Existing tests changed or deleted: ${listSome(tests.map(showPath))}`),
    ignoredText(job),
    savedText(job),
    job.conflicts.length > 0 &&
      paint.yellow(`Conflicts with your checkout: ${listSome(job.conflicts.map(showPath))}`),
    job.question && paint.yellow(`The agent asked: ${printable(job.question)}`),
    job.denied.length > 0 && paint.yellow(`Refused, so not done: ${listSome(job.denied)}`),
    allowText(job),
    ...job.warnings.map((warning) => paint.yellow(`Note: ${printable(warning)}`)),
    ...(job.runtime.landed ? landingNotes(job) : []).map((note) => paint.yellow(note)),
    result.stopped && paint.yellow(printable(result.stopped)),
    job.error && paint.red(failureText(job.error)),
    job.role !== "proof" && paint.dim(`Usage: ${spent.join(", ")}`),
    "harness" in result && paint.dim(routeText(publicJob(job))),
    session && job.session_id && paint.dim(`Session: ${oneLine(job.session_id)}`),
    nextActionsText(next),
  );
}

function commitText({ id, branch, pull_request }: Committed): string {
  return printable(
    `Commit: ${id.slice(0, 7)} on ${branchName(branch)}${pull_request ? `, ${pull_request}` : ""}`,
  );
}

export function fileLabel({ path, status, from }: FileChange): string {
  return `${status[0]?.toUpperCase()} ${from ? `${showPath(from)} → ` : ""}${showPath(path)}`;
}

function filesText(files: FileChange[]): string {
  const more = files.length > FILES_SHOWN && `and ${files.length - FILES_SHOWN} more`;
  return indent(lines(...files.slice(0, FILES_SHOWN).map(fileLabel), more));
}

export function ignoredText(job: Job): string | null {
  if (job.ignored_files.length === 0 || job.resumed_by) return null;
  const maker = makerOf(job);
  const kept = jobFile(maker.id, "kept");
  const folder = existsSync(kept) ? kept : (maker.workspace ?? kept);
  return `Ignored files, not part of the change: ${listSome(job.ignored_files.map(showPath))}\n  kept in ${showPath(folder)}`;
}

export function savedText({ id, repo, result }: Job): string {
  return lines(
    ...(result.saved ?? []).map(({ what, path }) => {
      if (what === "files") return `Files that existed only in its workspace are saved in ${showPath(path)}`;
      if (what === "edits")
        return `Edits made by hand in its workspace are not in the change. To add them: ${gitApply(path, repo)}`;
      return `The agent's branches and stash are saved. To get them: git fetch ${shellQuote(path)} 'refs/heads/*:refs/heads/${id}/*'`;
    }),
  );
}

/** Wider access is for a person to give. */
function allowText({ id, kind, agent, access, denied, ...job }: Job): string | null {
  const mayAllow = kind === "delegate" && agent && !AGENTS[agent].capabilities.noAllowRun && !job.resumed_by;
  if (!mayAllow || access.level !== "default" || !job.ended_at) return null;
  const programs = denied.flatMap(
    (call) => call.match(/^(?!(?:read|search|write|mcp|web|other) )[\w][\w.+-]*(?= |$)/) ?? [],
  );
  if (programs.length === 0) return null;
  const allowRun = [...new Set([...access.run, ...programs])];
  return `A person can allow that: ${word({ op: "resume", job: id, example: "run what was refused", allowRun })}`;
}
