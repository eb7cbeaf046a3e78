// What came of acting on a job.

import { existsSync } from "node:fs";
import { gitApply } from "../../advice.ts";
import { findRoot } from "../../git/find-root.ts";
import { hasUnappliedChange, isActive, isGivenUp, type Job, landedNothing } from "../../jobs/job.ts";
import { branchName, type Committed } from "../../jobs/landing.ts";
import { isBeyondChange, isErasure, needsAnswer } from "../../jobs/outcome.ts";
import { describeProof, isEarlyPass, isYes } from "../../jobs/proof.ts";
import { relativesOf, threadOf } from "../../jobs/records.ts";
import { isPending } from "../../jobs/triage.ts";
import type { JOBS } from "../../operations/jobs.ts";
import type { FlagsOf } from "../../operations/operation.ts";
import { jobFile, UNDONE_PATCH } from "../../store/paths.ts";
import { listSome, plural } from "../../text/count.ts";
import { lines } from "../../text/layout.ts";
import { printable, showPath } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { formatSize } from "../../text/size.ts";
import { word } from "../advice.ts";
import { sizeOfChange } from "./facts.ts";
import { landingNotes, mergedFiles } from "./landing.ts";
import { ignoredText, savedItemText, savedText } from "./result.ts";

type ApplyInput = FlagsOf<typeof JOBS.apply> & { cwd: string };

/** Names the job's checkout, unless the user is in it. */
function elsewhere({ repo }: Job, cwd: string): string {
  return existsSync(cwd) && findRoot(cwd).root === repo ? "" : ` in ${showPath(repo)}`;
}

export function appliedText(job: Job, flags: ApplyInput): string {
  const { check, only } = flags;
  const { landing, commit } = job.result;
  const where = elsewhere(job, flags.cwd);
  if (check) {
    const what = only?.length
      ? `That part of job ${job.id} applies cleanly${where}.`
      : `Job ${job.id} applies cleanly${where}: ${sizeOfChange(job)}.`;
    return lines(what, ...landingNotes(job, { landed: false }), ...caveatsOf(job));
  }
  if (commit && (flags.commit || flags.pr || flags.branch !== undefined))
    return committedText(job, commit, flags);
  const what = job.applied ? `${job.id}${where}: ${sizeOfChange(job)}` : `part of ${job.id}${where}`;
  const proof = landing?.proof ?? job.proof;
  return lines(
    `Applied ${what}. ${landedNothing(job) ? "Your checkout had it already, so no file was changed." : `To take it out: ${word({ op: "undo", job: job.id })}`}`,
    job.error && `Note: the job ended as ${job.state}, so its change may be incomplete.`,
    landing?.proof && `On ${mergedFiles(landing)}, its proof ${describeProof(landing.proof)}.`,
    job.proof &&
      (!isYes(job.proof, job.review) || isEarlyPass(proof)) &&
      `Note: its proof ${describeProof(job.proof)}.`,
    ...landingNotes(job),
    ...caveatsOf(job),
    ...(proof?.passed ? proof.notes : []).map(printable),
    job.review && job.review.verdict !== "APPROVED" && `Note: its review said ${job.review.verdict}.`,
    savedText(job),
    ...freedNotes(job),
    job.applied && ignoredText(job),
  );
}

function caveatsOf(job: Job): string[] {
  const unanswered = needsAnswer(job)
    ? [`The agent's question is unanswered, so its change may be incomplete: ${job.question}`]
    : [];
  const beyond = job.warnings.filter((text) => isBeyondChange(text) || isErasure(text));
  return [...unanswered, ...beyond, ...(job.result.caveats ?? []), ...userEdits(job), ...laterWork(job)].map(
    (caveat) => printable(`Note: ${caveat}`),
  );
}

/** The id that a user remembers is often the task's first, and that is only its first attempt. */
function laterWork(job: Job): string[] {
  const thread = job.resumed_by ? threadOf(job) : [];
  const latest = thread
    .slice(thread.findIndex(({ id }) => id === job.id) + 1)
    .findLast((later) => isActive(later) || (isPending(later) && later.tree !== job.tree));
  if (!latest) return [];
  return [
    `this is an earlier attempt. The task went on in ${latest.id}: ${word({ op: "result", job: latest.id })}`,
  ];
}

function userEdits(job: Job): string[] {
  const edited = job.runtime.opened?.paths ?? [];
  const changed = changedPaths(job);
  const names = edited.map((path) => `${showPath(path)}${changed.has(path) ? "" : " (left the change)"}`);
  return names.length > 0 ? [`edited by you in its copy: ${listSome(names, 20)}.`] : [];
}

function changedPaths({ files }: Job): Set<string> {
  return new Set(files.flatMap(({ path, from }) => (from ? [from, path] : [path])));
}

/** An editor may still be open on a copy that is gone. */
function freedNotes(job: Job): string[] {
  const opened = [job, ...relativesOf(job)].flatMap(({ runtime, workspace }) =>
    runtime.opened && workspace && !existsSync(workspace) ? [workspace] : [],
  );
  return [...new Set(opened)].map(
    (copy) =>
      `The opened copy was freed, so close it in your editor. Later saves there join no change: ${showPath(copy)}`,
  );
}

function committedText(
  job: Job,
  { id, subject, branch, proof, pending, amended }: Committed,
  flags: ApplyInput,
): string {
  const began = job.spec.snapshot?.branch ?? null;
  return lines(
    printable(
      `Committed ${job.id} as ${id.slice(0, 7)} on ${branchName(branch)}${elsewhere(job, flags.cwd)}: ${subject}`,
    ),
    amended &&
      `Note: your post-commit hook amended it, with changes to ${listSome(amended.map(showPath))} that are not the job's. Check that they are not your uncommitted work.`,
    proof && `On the commit's files, its proof ${describeProof(proof)}.`,
    !proof &&
      job.proof &&
      `Note: its proof ${describeProof(job.proof)}, and the commit's files were not proved.`,
    job.error && `Note: the job ended as ${job.state}, so its change may be incomplete.`,
    job.review && job.review.verdict !== "APPROVED" && `Note: its review said ${job.review.verdict}.`,
    flags.commit && began !== branch && printable(`Note: it began on ${branchName(began)}.`),
    ...caveatsOf(job),
    ...(proof?.passed ? proof.notes : []).map(printable),
    pending && `${job.applied ? "Not in this commit" : "Still pending"}: ${listSome(pending.map(showPath))}`,
    savedText(job),
    ...freedNotes(job),
    job.applied && ignoredText(job),
  );
}

/** What follows the jobs' own lines, if they are in a pull request. */
export function pullRequestText([job]: Job[]): string | null {
  const { pull_request, pushed_with } = job?.result.commit ?? {};
  if (!pull_request) return null;
  return lines(
    !!pushed_with &&
      `Note: the push also published ${plural(pushed_with, "commit")} of yours that it builds on.`,
    `Pull request: ${printable(pull_request)}`,
  );
}

export function undoneText(job: Job, { cwd }: { cwd: string }): string {
  const {
    id,
    repo,
    result: { commit, caveats = [] },
  } = job;
  const back = isGivenUp(job) ? gitApply(jobFile(id, UNDONE_PATCH), repo) : word({ op: "apply", job: id });
  const stays = commit ? ` Its commit ${commit.id.slice(0, 7)} stays.` : "";
  return lines(
    `Took ${id} out of your checkout${elsewhere(job, cwd)}.${stays} To put it back: ${back}`,
    ...caveats.map(printable),
  );
}

export function discardedText(jobs: Job[]): string {
  return lines(
    ...jobs.flatMap((job) => [
      job.applied
        ? `Freed the files of ${job.id}. Your checkout was not touched.`
        : `Discarded ${job.runtime.landed ? "the rest of " : ""}${job.id}.`,
      savedText(job),
      ...freedNotes(job),
    ]),
    ...new Set(jobs.flatMap((job) => (job.discarded ? leftPending(job) : []))),
  );
}

function leftPending(job: Job): string[] {
  const earlier = threadOf(job).findLast(hasUnappliedChange);
  if (!earlier?.runtime.standsAlone) return [];
  return [`The change of ${earlier.id} is still there: ${word({ op: "diff", job: earlier.id })}`];
}

export function prunedText({
  pruned,
  freed_bytes,
  saved,
}: {
  pruned: string[];
  freed_bytes: number;
  saved?: string;
}): string {
  return lines(
    `Pruned ${plural(pruned.length, "job")} and freed ${formatSize(freed_bytes)}. Unread results and unapplied changes are always kept.`,
    saved && `Work that only jobs held stays in ${showPath(saved)} until you delete it.`,
  );
}

export function steeredText({ job, recipients }: { job: Job; recipients: Job[] }): string {
  const ids = recipients.map(({ id }) => id).join(", ");
  return lines(
    `Sent the correction to ${ids}. The result will say if it was not delivered.`,
    `Next: ${word({ op: "wait", job: job.id })}`,
  );
}

export function cancelledText(job: Job): string {
  if (job.state === "failed" && job.runtime.cancelling)
    return `Stopped ${job.id}, and it ended as failed. See why: ${word({ op: "result", job: job.id })}`;
  if (job.state !== "cancelled") return `Job ${job.id} had already ended (${job.state}).`;
  return `Cancelled ${job.id}.${job.files.length > 0 ? ` Its work so far is kept: ${word({ op: "diff", job: job.id })}` : ""}`;
}

export function conversedText(before: Job, after: Job): string {
  if (before.tree === after.tree) return `The change of job ${after.id} is as it was.`;
  return lines(
    `The change of job ${after.id} is now ${sizeOfChange(after)}. No earlier proof or approval counts.`,
    `Next: ${word({ op: "diff", job: after.id })}`,
    before.proof && `Then: ${word({ op: "proof", job: after.id })}`,
  );
}

/** What a command did to the change in an opened copy. `paths` are the files that it altered. */
export function ranText(before: Job, after: Job, paths: string[]): string {
  const changed = changedPaths(after);
  const [joined, left] = [
    paths.filter((path) => changed.has(path)),
    paths.filter((path) => !changed.has(path)),
  ];
  const original = after.result.saved?.find(({ what }) => what === "original");
  const restorable = left.filter((path) => !before.runtime.opened?.paths.includes(path));
  const only = restorable
    .map((path) => shellQuote(`--include=${path.replace(/[*?[\\]/g, "\\$&")}`))
    .join(" ");
  return lines(
    `The copy is open, so the command altered the change of job ${after.id}. No earlier proof or approval counts.`,
    joined.length > 0 && `Joined it: ${listSome(joined.map(showPath), 20)}`,
    left.length > 0 && `Left it: ${listSome(left.map(showPath), 20)}`,
    original && savedItemText(after, original),
    original && only && `To bring back what left: ${gitApply(original.path, after.workspace ?? "")} ${only}`,
  );
}

/** What becomes of the files that a command wrote in a copy that is not opened. */
export function leftInCopyText({ id }: Job, paths: string[]): string {
  return lines(
    `The command changed ${listSome(paths.map(showPath))} in the copy, and not the change of job ${id}. That is saved as a patch when the copy is freed.`,
    `For later edits to join the change, first: claudor open ${id}`,
  );
}

export function openedText({ id, workspace }: Job, inEditor: boolean): string {
  return lines(
    `${inEditor ? "Opened" : "No editor is set in VISUAL or EDITOR. The copy is"} ${shellQuote(workspace ?? "")}`,
    `What you change there, by hand or with a command, joins job ${id}, and voids its proof and approval.`,
    `Next: ${word({ op: "diff", job: id })}`,
  );
}
