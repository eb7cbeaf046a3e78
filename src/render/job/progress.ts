// What a job under way is doing, for its card, its row, `wait` and `watch`.
import { isActive, type Job } from "../../jobs/job.ts";
import { logTail } from "../../jobs/log.ts";
import { childrenOf } from "../../jobs/records.ts";
import { formatDuration } from "../../text/duration.ts";
import { indent, lines } from "../../text/layout.ts";
import { oneLine } from "../../text/printable.ts";
import { paint } from "../colors.ts";

const OUTPUT_SHOWN = 5;

/** On one line. A job that only waits for others says what they are doing. */
export function doingText(job: Job): string {
  const children = job.agent && !job.phase ? [] : childrenOf(job).filter(isActive);
  if (children.length === 0 || presentRun(job)) return ownDoing(job) ?? job.activity.at(-1) ?? job.state;
  return children.map((child) => `${nameOf(child)}: ${doingText(child)}`).join(" · ");
}

/** The proof's runs so far, and what goes on now. With `latest`, also the last things said or printed. */
export function progressText(job: Job, { latest = true } = {}): string | null {
  if (!isActive(job)) return null;
  const [now, present] = [ownDoing(job), presentRun(job)];
  const runs = (job.runtime.proofRuns ?? []).filter((run) => run !== present);
  return lines(
    ...runs.map(({ number, purpose, at, ended }) =>
      paint.dim(
        ended
          ? `Run ${number}, ${purpose}: ${ended.outcome} (${formatDuration(ended.at - at)})`
          : `Meanwhile: ${purpose} (run ${number}, ${formatDuration(Date.now() - at)})`,
      ),
    ),
    now && `Now: ${now}`,
    ...(latest ? latestLines(job) : []).map((line) => paint.dim(indent(oneLine(line, 76)))),
    ...childrenOf(job)
      .filter(isActive)
      .map((child) => oneLine(`${child.id} ${nameOf(child)}: ${doingText(child)}`)),
  );
}

function presentRun({ runtime }: Job) {
  return runtime.proofRuns?.findLast(({ ended, early }) => !ended && !early);
}

/** Null during an agent's turn. */
function ownDoing(job: Job): string | null {
  const run = presentRun(job);
  if (run) return `${run.purpose} (run ${run.number}, ${formatDuration(Date.now() - run.at)})`;
  if (job.phase) return oneLine(job.phase);
  return job.state === "queued" && job.spec.maxJobs ? `queued: ${job.spec.maxJobs} may run at once` : null;
}

function nameOf({ role, agent }: Job): string {
  return role === "delegate" ? `${agent}` : [role, agent].filter(Boolean).join(" by ");
}

function latestLines(job: Job): string[] {
  if (!presentRun(job)) return job.activity;
  const log = logTail(job.id);
  return log
    .slice(log.findLastIndex(({ kind }) => kind !== "proof") + 1)
    .flatMap(({ text }) => text.split("\n"))
    .slice(-OUTPUT_SHOWN);
}
