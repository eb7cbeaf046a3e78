import type { Job } from "../jobs/job.ts";
import { resultText } from "../render/job.ts";
import { lines } from "../render/table.ts";
import { oneLine } from "../text/printable.ts";

/** A job's result, with what was asked for beside what ran. */
export function turnText(job: Job): string {
  const { harness, effort } = job.inner.details;
  const observed = job.observed_model ? oneLine(job.observed_model, 40) : "not reported";
  return lines(
    resultText(job),
    `Route: host ${job.inner.origin.host}, agent ${job.agent}, harness ${harness}, effort ${effort ?? "default"}`,
    `Model: requested ${job.model ?? "default"}, observed ${observed}`,
  );
}
