import { ringBell, until } from "../../store/bell.ts";
import { rows, transaction } from "../../store/database.ts";
import type { Job } from "../job.ts";
import { getJob, inRecord, saveJob, selectJobs, storedJob, updateJob } from "../records.ts";
import { reapDeadJobs } from "./reap.ts";

const HOLDS_PLACE = `ended_at IS NULL AND ${inRecord("inner.maxJobs")} IS NOT NULL AND ${inRecord("inner.waiting")} IS NOT 1`;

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
        selectJobs(`${HOLDS_PLACE} AND id != ? ORDER BY seq`, id).slice(0, getJob(id).spec.maxJobs ?? 0),
      );
      return tryStart(id) || undefined;
    },
    { signal, everyMs: 2500 },
  );
  signal.throwIfAborted();
  ringBell();
}

/** For a running job that gave its place up. It goes before those that are still queued behind it. */
export async function retakePlace(id: string, maxJobs: number, signal: AbortSignal): Promise<void> {
  const take = (): boolean => hasPlace(id, maxJobs) && !!updateJob(id, { phase: null, spec: { maxJobs } });
  await until(
    async () => {
      await reapDeadJobs(selectJobs(HOLDS_PLACE));
      return transaction(take) || undefined;
    },
    { signal, everyMs: 2500 },
  );
}

function tryStart(id: string): boolean {
  const mayStart = (job: Job): boolean => job.spec.maxJobs === null || hasPlace(id, job.spec.maxJobs);
  return (
    mayStart(getJob(id)) &&
    transaction(() => {
      const job = getJob(id);
      if (job.state !== "queued" || job.runtime.cancelling || !mayStart(job)) return false;
      return !!saveJob({ ...job, state: "running", started_at: new Date().toISOString() });
    })
  );
}

function hasPlace(id: string, places: number): boolean {
  // A damaged record never ends, so it must hold no place. Reading stops at the first full set of sound ones.
  const ahead = rows<{ id: string }>(
    `SELECT id FROM jobs WHERE ${HOLDS_PLACE}
     AND (${inRecord("state")} = 'running' OR +seq < (SELECT seq FROM jobs WHERE id = ?))`,
    id,
  );
  let free = places;
  return ahead.length < places || !ahead.some((other) => storedJob(other.id) && --free === 0);
}
