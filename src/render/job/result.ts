import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitApply } from "../../advice.ts";
import { AGENTS } from "../../agents/registry.ts";
import { isActive, type Job, type Saved } from "../../jobs/job.ts";
import { branchName, type Committed } from "../../jobs/landing.ts";
import { isErasure, testsToLookAt, UNCOUNTED_NOTE } from "../../jobs/outcome.ts";
import type { Proof } from "../../jobs/proof.ts";
import { splitQuestion } from "../../jobs/question.ts";
import { firstTitle, makerOf } from "../../jobs/records.ts";
import { isClosed, landedInstead } from "../../jobs/triage.ts";
import { jobFile } from "../../store/paths.ts";
import { listSome, plural } from "../../text/count.ts";
import { indent, lines } from "../../text/layout.ts";
import { oneLine, printable, showPath } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { kindOf } from "../../verify/proof/file-kinds.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import { failureText, word } from "../advice.ts";
import { paint } from "../colors.ts";
import { reviewDetails, verdictLabel, verdictText } from "../review.ts";
import { wrap, wrapMarkdown } from "../wrap.ts";
import { decisionText } from "./decision.ts";
import {
  changeSummary,
  headline,
  modelLabel,
  proofSummary,
  refusedLabel,
  routeText,
  usageSummary,
} from "./facts.ts";
import { publicJob } from "./json.ts";
import { landingNotes, landingOf, laterNotes, mergedFiles } from "./landing.ts";
import { nextActionsOf, nextActionsText } from "./next.ts";
import { progressText } from "./progress.ts";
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
    titleText(job),
    decisionText(job),
    progressText(job),
    raceText(job),
    job.review && `Review: ${verdictLabel(job.review)}, ${plural(job.review.findings.length, "finding")}`,
    job.proof && proofSummary(job.proof),
    obstaclesText(job),
    detailsText(job, session),
    nextActionsText(
      isActive(job) || job.runtime.read ? nextActionsOf(job) : { next: { op: "result", job: job.id } },
    ),
  );
}

export function titleText(job: Job): string {
  const first = firstTitle(job);
  return lines(first, first !== job.title && `Follow-up: ${job.title}`);
}

/** What a job came to: the decision and its grounds, then the agent's account, then the details. */
export function resultText(job: Job, { width, session = true }: ResultOptions = {}): string {
  if (isActive(job)) return wrap(cardText(job, { session }), width);
  const { review } = job;
  const proofs = proofsOf(job);
  const decision = lines(
    headline(job),
    decisionText(job),
    review && verdictText(review),
    ...proofs.map(({ proof, of }) => lines(of, proofSummary(proof))),
    obstaclesText(job),
  );
  const answer = accountOf(job);
  // The same proof on other files has much the same to say.
  const outputs = new Set(proofs.map(({ proof }) => failedOutput(proof)));
  const notes = new Set(proofs.flatMap(({ proof }) => proofNotes(proof)));
  return [
    wrap(decision, width),
    wrap(raceText(job) ?? "", width),
    answer && wrapMarkdown(answer, width),
    review && wrapMarkdown(lines(reviewDetails(review), reviewerText(job)), width),
    lines(...outputs, wrap(lines(...notes), width)),
    wrap(lines(detailsText(job, session), nextActionsText(nextActionsOf(job))), width),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The headline names whoever made the change, and a verdict is worth what its giver is. */
function reviewerText(job: Job): string | null {
  const { result } = makerOf(job);
  return "inspector" in result && result.inspector ? `Reviewer: ${modelLabel(result.inspector)}` : null;
}

function accountOf({ answer, review, role, question }: Job): string | null {
  // A reviewer's answer is its verdict.
  if (!answer || (review && ["review", "inspect", "ask", "pair"].includes(role))) return null;
  return printable(question ? splitQuestion(answer).rest : answer).trim();
}

function proofsOf(job: Job): { proof: Proof; of?: string }[] {
  const { proof } = job;
  const landing = landingOf(job);
  const [merged, committed] = [landing?.proof, job.result.commit?.proof];
  const landed = landedInstead(job)?.job;
  const isOfAnother = !!landed && landed !== job.result.adopted;
  return [
    proof && {
      proof,
      of: isOfAnother ? `On the files of job ${job.result.adopted}, not those that landed:` : undefined,
    },
    committed && committed.tree !== proof?.tree && { proof: committed, of: "On the commit's files:" },
    landing &&
      merged &&
      merged.tree !== committed?.tree && {
        proof: merged,
        of: landing.of_commit ? "On the files of the commit that was held:" : `On ${mergedFiles(landing)}:`,
      },
  ].filter((each) => !!each);
}

function failedOutput({ passed, excerpt, output }: Proof): string {
  const shown = passed ? "" : excerpt || output.trimEnd().split("\n").slice(-PROOF_LINES_SHOWN).join("\n");
  return shown && `From the proof's output:\n${paint.dim(indent(printable(shown)))}`;
}

function proofNotes({ rewrote, notes }: Proof): string[] {
  return [
    rewrote.length > 0 ? `It rewrote: ${listSome(rewrote.map(showPath))}` : "",
    ...notes.map(printable),
  ];
}

/** What stands in the way of taking the change. Once the user has moved on, none of it is theirs to mend. */
function obstaclesText(job: Job): string {
  const { error, result, conflicts, question, denied } = job;
  if (isClosed(job))
    return lines(
      question && `The agent asked: ${printable(question)}`,
      error && oneLine(error.message, 2000),
      job.proof &&
        job.runtime.landed?.part &&
        "Note: its proof was of the whole change, and only a part landed.",
      ...laterNotes(job),
    );
  const tests = testsToLookAt(job);
  const settings =
    job.proof?.evidence === "altered"
      ? job.files.map(({ path }) => path).filter((path) => kindOf(path) === "test-config")
      : [];
  const warnings = [
    conflicts.length > 0 &&
      !job.applied &&
      `Conflicts with your checkout: ${listSome(conflicts.map(showPath))}`,
    question && `The agent asked: ${printable(question)}`,
    result.stopped && printable(result.stopped),
    ...job.warnings.filter(isErasure).map(printable),
    tests.length > 0 && `Existing tests changed or deleted: ${listSome(tests.map(showPath))}`,
    settings.length > 0 && `Changed what says how tests run: ${listSome(settings.map(showPath))}`,
    denied.length > 0 && `${refusedLabel(job)}: ${listSome(denied)}`,
    allowText(job),
    ...(job.runtime.landed ? landingNotes(job) : []),
    ...laterNotes(job),
  ];
  return lines(error && paint.red(failureText(error)), ...warnings.map((text) => text && paint.yellow(text)));
}

function detailsText(job: Job, session: boolean): string {
  const { result } = job;
  const spent = [
    job.tool_calls > 0 && job.agent && plural(job.tool_calls, "tool call"),
    `${job.usage && result.usage_incomplete ? "over " : ""}${usageSummary(job.usage)}`,
    job.attempts > 1 && plural(job.attempts, "attempt"),
    "fix_rounds" in result && !!result.fix_rounds && plural(result.fix_rounds, "fix round"),
  ].filter(Boolean);
  const notes = new Set(
    job.discarded ? [] : job.warnings.filter((text) => !isErasure(text) && text !== UNCOUNTED_NOTE),
  );
  return lines(
    changeSummary(job),
    filesText(job.files),
    result.commit && commitText(result.commit, job),
    ignoredText(job),
    savedText(job),
    ...[...notes].map((note) => `Note: ${printable(note)}`),
    job.role !== "proof" && paint.dim(`Usage: ${spent.join(", ")}`),
    "harness" in result && paint.dim(routeText(publicJob(job))),
    session && job.session_id && paint.dim(`Session: ${oneLine(job.session_id)}`),
  );
}

function commitText({ id, branch, pull_request, pending }: Committed, { runtime }: Job): string {
  const where = runtime.branchGone ? "no branch any more" : branchName(branch);
  return printable(
    `Commit${pending ? " of a part" : ""}: ${id.slice(0, 7)} on ${where}${pull_request ? `, ${pull_request}` : ""}`,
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

export function savedText(job: Job): string {
  // An applied change has the edits that joined it.
  const items = (job.result.saved ?? []).filter(({ what }) => what !== "joined" || !job.applied);
  return lines(...items.map((item) => savedItemText(job, item)));
}

export function savedItemText({ id, repo }: Job, { what, path, names, repository }: Saved): string {
  if (what === "files") {
    const which = names ? ` (${listSome(names.map(showPath), 20)})` : "";
    return `Files that existed only in its workspace${which} are saved in ${showPath(path)}`;
  }
  if (what === "install")
    return `An install or a build in its workspace (${listSome((names ?? []).map(showPath))}) may hold edits of yours. Until the job is pruned, it is in ${showPath(path)}`;
  if (what === "filtered")
    return `A git filter strips part of ${listSome((names ?? []).map(showPath))}. What you had before is saved in ${showPath(path)}`;
  if (what === "original") return `The change as the agent left it is saved in ${showPath(path)}`;
  if (what === "joined") return `Your edits on top of the agent's change are saved in ${showPath(path)}`;
  if (what === "steps")
    return `Its copy was open while the agent worked. In case you edited there too, each step is saved in ${showPath(path)}`;
  if (what === "edits")
    return `Edits made by hand in its workspace are not in the change. To add them: ${gitApply(path, repo)}`;
  const saved = `The commits, stash and staged files that only its workspace had${repository ? ` in ${showPath(repository)}` : ""} are saved`;
  if (what === "repository")
    return `${saved}. To get them: git clone ${shellQuote(path)} ${shellQuote(path.replace(/\.bundle$/, ""))}`;
  const into = shellQuote(join(repo, repository ?? ""));
  // A submodule's commits are in a bundle of their own, and not at its remote.
  return `${saved}. To get them: git -C ${into} fetch --no-recurse-submodules ${shellQuote(path)} 'refs/heads/*:refs/heads/${id}/*'`;
}

/** Wider access is for a person to give. */
function allowText({ id, kind, agent, access, denied, ...job }: Job): string | null {
  const mayAllow = kind === "delegate" && agent && !AGENTS[agent].capabilities.noAllowRun && !job.resumed_by;
  if (!mayAllow || access.level !== "default" || !job.ended_at) return null;
  // Any command of a line may be the one that was refused.
  const programs = denied
    .filter((call) => !job.runtime.deniedByRule?.includes(call))
    .filter((call) => !/^(read|search|write|mcp|web|other) /.test(call))
    .flatMap((line) => line.replace(/'[^']*'?|"[^"]*"?|<<.*/gs, "").split(/&&|[;|]/))
    .flatMap((command) => command.match(/^ *(?:\w+=\S* +)*(\w[\w.+-]*)(?= |$)/)?.[1] ?? []);
  if (programs.length === 0) return null;
  const allowRun = [...new Set([...access.run, ...programs])];
  return `A person can allow that: ${word({ op: "resume", job: id, example: "run what was refused", allowRun })}`;
}
