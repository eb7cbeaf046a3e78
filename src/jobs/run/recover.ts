import { transaction } from "../../store/database.ts";
import { isUnwritable } from "../../store/failures.ts";
import { tryLock } from "../../store/lock.ts";
import { isActive, type Job } from "../job.ts";
import { getJob } from "../records.ts";
import { CANCELLED, CRASHED, finalize } from "./finalize.ts";
import { supervisorLock } from "./liveness.ts";

/** Takes the place of a dead supervisor, just long enough to end its job. */
export async function recoverJob(seen: Job): Promise<Job> {
  try {
    // Fails for a reader that may not write, before it has touched anything.
    transaction(() => {});
    using only = tryLock(supervisorLock(seen.id));
    const job = getJob(seen.id);
    // The launcher may have handed over, or the job ended, since it was seen.
    if (!only || !isActive(job) || job.inner.launcher !== seen.inner.launcher) return job;
    return await finalize(
      job.id,
      job.inner.cancelling ? { state: "cancelled", error: CANCELLED } : { state: "crashed", error: CRASHED },
    );
  } catch (error) {
    if (!isUnwritable(error)) throw error;
    // Such a reader still must not call the job running.
    const job = getJob(seen.id);
    if (!isActive(job)) return job;
    const failure = { ...CRASHED, fix: CRASHED.fix.replace("<id>", job.id) };
    return { ...job, state: "crashed", error: failure, phase: null, ended_at: new Date().toISOString() };
  }
}
