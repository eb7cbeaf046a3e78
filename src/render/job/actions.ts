// What came of acting on a job.

import { hasUnappliedChange, type Job } from "../../jobs/job.ts";
import { describeProof, isYes } from "../../jobs/proof.ts";
import { threadOf } from "../../jobs/records.ts";
import { plural } from "../../text/count.ts";
import { lines } from "../../text/layout.ts";
import { printable, showPath } from "../../text/printable.ts";
import { word } from "../advice.ts";
import { sizeOfChange } from "./facts.ts";
import { landingNotes } from "./landing.ts";
import { ignoredText, savedText } from "./result.ts";

export function appliedText(job: Job, { check, only }: { check?: boolean; only?: string[] } = {}): string {
  const { landing } = job.result;
  if (check) {
    const what = only?.length
      ? `That part of job ${job.id} applies cleanly.`
      : `Job ${job.id} applies cleanly: ${sizeOfChange(job)}.`;
    return lines(what, ...landingNotes(job, { landed: false }));
  }
  const what = job.applied ? `${job.id}: ${sizeOfChange(job)}` : `part of ${job.id}`;
  const proof = landing?.proof ?? job.proof;
  return lines(
    `Applied ${what}. To take it out: ${word({ op: "undo", job: job.id })}`,
    job.error && `Note: the job ended as ${job.state}, so its change may be incomplete.`,
    landing?.proof && `On the merged files, its proof ${describeProof(landing.proof)}.`,
    job.proof && !isYes(job.proof, job.review) && `Note: its proof ${describeProof(job.proof)}.`,
    ...landingNotes(job),
    ...(proof?.passed ? proof.notes : []).map(printable),
    job.review && job.review.verdict !== "APPROVED" && `Note: its review said ${job.review.verdict}.`,
    savedText(job),
    job.applied && ignoredText(job),
  );
}

export function undoneText({ id }: Job): string {
  return `Took ${id} out of your checkout. To put it back: ${word({ op: "apply", job: id })}`;
}

export function discardedText(jobs: Job[]): string {
  return lines(
    ...jobs.flatMap((job) => [
      job.applied ? `Freed the files of ${job.id}. Its change stays applied.` : `Discarded ${job.id}.`,
      savedText(job),
    ]),
    ...new Set(jobs.flatMap((job) => (job.discarded ? leftPending(job) : []))),
  );
}

function leftPending(job: Job): string[] {
  const earlier = threadOf(job).findLast(hasUnappliedChange);
  if (!earlier?.runtime.standsAlone) return [];
  return [`The change of ${earlier.id} is still there: ${word({ op: "diff", job: earlier.id })}`];
}

export function prunedText({ pruned, saved }: { pruned: string[]; saved?: string }): string {
  return lines(
    `Pruned ${plural(pruned.length, "job")}. Unread results and unapplied changes are always kept.`,
    saved && `Work that existed only in jobs' copies stays in ${showPath(saved)} until you delete it.`,
  );
}

export function cancelledText(job: Job): string {
  if (job.state !== "cancelled") return `Job ${job.id} had already ended (${job.state}).`;
  return `Cancelled ${job.id}.${job.files.length > 0 ? ` Its work so far is kept: ${word({ op: "diff", job: job.id })}` : ""}`;
}
