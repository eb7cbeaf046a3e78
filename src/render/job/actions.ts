// What came of acting on a job.

import type { Job } from "../../jobs/job.ts";
import { describeProof, isYes } from "../../jobs/proof.ts";
import { lines } from "../../text/layout.ts";
import { printable } from "../../text/printable.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import { word } from "../advice.ts";
import { sizeOfChange } from "./facts.ts";
import { ignoredText } from "./result.ts";

export function appliedText(job: Job): string {
  if (!job.applied) return `Job ${job.id} applies cleanly: ${sizeOfChange(job)}.`;
  const { later_edits } = job.result;
  return lines(
    `Applied ${job.id}: ${sizeOfChange(job)}. To take it out: ${word({ op: "undo", job: job.id })}`,
    job.error && `Note: the job ended as ${job.state}, so its change may be incomplete.`,
    job.proof && !isYes(job.proof, job.review) && `Note: its proof ${describeProof(job.proof)}.`,
    ...(job.proof?.passed ? job.proof.notes : []).map(printable),
    job.review && job.review.verdict !== "APPROVED" && `Note: its review said ${job.review.verdict}.`,
    typeof later_edits === "string" &&
      `Edits made in its workspace after it ended were left out. To add them: git apply ${shellQuote(later_edits)}`,
    ignoredText(job),
  );
}

export function undoneText({ id }: Job): string {
  return `Took ${id} out of your checkout. To put it back: ${word({ op: "apply", job: id })}`;
}

export function discardedText({ id, applied }: Job): string {
  return applied ? `Freed the files of ${id}. Its change stays applied.` : `Discarded ${id}.`;
}

export function cancelledText(job: Job): string {
  if (job.state !== "cancelled") return `Job ${job.id} had already ended (${job.state}).`;
  return `Cancelled ${job.id}.${job.files.length > 0 ? ` Its work so far is kept: ${word({ op: "diff", job: job.id })}` : ""}`;
}
