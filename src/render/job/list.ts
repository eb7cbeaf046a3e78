import { basename } from "node:path";
import { elapsedMs, type Job } from "../../jobs/job.ts";
import { isYes } from "../../jobs/proof.ts";
import { plural } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { table } from "../../text/layout.ts";
import { oneLine } from "../../text/printable.ts";
import { changeState, proofWord, stateLabel } from "./facts.ts";

/** One line a job, cut to `width`. */
export function listText(jobs: Job[], { withRepo = false, width = 100 } = {}): string {
  const rows = jobs.map((job) => [
    job.id,
    stateLabel(job),
    job.role === "delegate" ? (job.agent as string) : job.role,
    formatDuration(elapsedMs(job)),
    outcomeLabel(job),
    ...(withRepo ? [oneLine(basename(job.repo), 16)] : []),
    job.title,
  ]);
  return table(rows, width);
}

function outcomeLabel(job: Job): string {
  if (job.resumed_by) return "resumed";
  if (job.applied || job.discarded || job.runtime.landed) return changeState(job);
  if (job.result.landing?.held) return "held";
  if (job.state === "failed") return job.error.code;
  if (job.proof && !isYes(job.proof, job.review))
    return `proof ${job.proof.rewrote.length ? "rewrote" : proofWord(job.proof)}`;
  if (job.review && (job.review.verdict !== "APPROVED" || job.files.length === 0)) return job.review.verdict;
  if (job.files.length > 0) return plural(job.files.length, "file");
  return job.proof ? "proof passed" : "";
}
