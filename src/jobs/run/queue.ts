import { ringBell, until } from "../../store/bell.ts";
import { row, transaction } from "../../store/database.ts";
import type { Job } from "../job.ts";
import { getJob, saveJob, selectJobs } from "../records.ts";
import { reapDeadJobs } from "./reap.ts";

const HOLDS_PLACE = "ended_at IS NULL AND record ->> '$.inner.maxJobs' IS NOT NULL";

/** Turns the job from queued to running once it is first in line for a free place. */
export async function takePlace(id: string, signal: AbortSignal): Promise<void> {
  let settledAt = 0;
  await until(
    async () => {
      if (tryStart(id)) return true;
      // A dead supervisor frees no place by itself. With many waiting, looking on every ring would be a storm.
      if (Date.now() - settledAt < 2000) return undefined;
      settledAt = Date.now();
      await reapDeadJobs(
        selectJobs(`${HOLDS_PLACE} AND id != ? ORDER BY seq LIMIT ?`, id, getJob(id).spec.maxJobs),
      );
      return tryStart(id) || undefined;
    },
    { signal, everyMs: 2500 },
  );
  signal.throwIfAborted();
  ringBell();
}

function tryStart(id: string): boolean {
  const mayStart = (job: Job): boolean => job.spec.maxJobs === null || countAhead(id) < job.spec.maxJobs;
  return (
    mayStart(getJob(id)) &&
    transaction(() => {
      const job = getJob(id);
      if (job.state !== "queued" || job.runtime.cancelling || !mayStart(job)) return false;
      return !!saveJob({ ...job, state: "running", started_at: new Date().toISOString() });
    })
  );
}

function countAhead(id: string): number {
  const ahead = row<{ count: number }>(
    `SELECT count(*) AS count FROM jobs WHERE ${HOLDS_PLACE}
     AND (record ->> '$.state' = 'running' OR +seq < (SELECT seq FROM jobs WHERE id = ?))`,
    id,
  );
  return ahead?.count ?? 0;
}
