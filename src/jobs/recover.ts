import { ClaudorError } from "../errors.ts";
import { transaction } from "../store/database.ts";
import { tryLock } from "../store/lock.ts";
import { type Ending, isActive, type Job } from "./job.ts";
import { supervisorLock } from "./liveness.ts";
import { getJob } from "./records.ts";
import { CANCELLED, windUp } from "./wind-up.ts";

const CRASHED: Ending = {
  state: "crashed",
  error: {
    code: "supervisor_lost",
    message: "The job's supervisor was killed, or the machine restarted. The work so far was kept.",
    fix: "claudor resume <id>",
  },
};

/** Takes the place of a dead supervisor, just long enough to end its job. */
export async function recoverJob(seen: Job): Promise<Job> {
  // A reader that may not write still must not call the job running.
  if (!canWrite()) return { ...seen, ...CRASHED, ended_at: new Date().toISOString() };
  using only = tryLock(supervisorLock(seen.id));
  const job = getJob(seen.id);
  // The launcher may have handed over, or the job ended, since it was seen.
  if (!only || !isActive(job) || job.inner.launcher !== seen.inner.launcher) return job;
  return await windUp(job.id, job.inner.cancelling ? { state: "cancelled", error: CANCELLED } : CRASHED);
}

function canWrite(): boolean {
  try {
    return transaction(() => true);
  } catch (error) {
    if (error instanceof ClaudorError && error.code === "store_unwritable") return false;
    throw error;
  }
}
