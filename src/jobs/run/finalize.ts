import { TRY_AGAIN } from "../../advice.ts";
import { fixed, toFailure } from "../../errors.ts";
import { stopProcesses } from "../../process/stop-processes.ts";
import { transaction } from "../../store/database.ts";
import { isUnwritable } from "../../store/failures.ts";
import { tryLock } from "../../store/lock.ts";
import { captureChange, recordChange } from "../change/capture.ts";
import { clearCopy } from "../change/clear-copy.ts";
import { repoOf } from "../change/job-workspace.ts";
import { type Ending, isActive, type Job, writes } from "../job.ts";
import { childrenOf, endJob, getJob, storedJob, updateJob } from "../records.ts";
import { pendingSteers } from "../steering/steers.ts";
import { withFixFor } from "../try-again.ts";
import { isAbandoned, supervisorLock } from "./liveness.ts";
import { stopSupervisor } from "./stop.ts";

/** Ends a job, for its supervisor or for whoever found that dead: nothing keeps running and no work is lost. */
export async function finalize(id: string, ending: Ending): Promise<Job> {
  let job = getJob(id);
  await Promise.all([
    ending.error && stopProcesses({ job: id, leader: job.runtime.leader }),
    ending.error && stopProcesses({ job: earlyMark(id), leader: null }),
    ending.error && stopGit(id),
    ...childrenOf(job)
      .filter(isActive)
      .map((child) => stopSupervisor(child.id, recoverJob)),
  ]);
  try {
    job = updateJob(id, { runtime: { takesSteers: false } });
    if (pendingSteers(job).length > 0) await (await import("../steering/delivery.ts")).reportUndelivered(job);
    if (job.runtime.dirty) job = updateJob(id, await captureChange(job));
    // A resumed job that never ran still carries its thread's change.
    else if (job.attempts === 0 && job.resumed_from && job.base && job.tree) {
      job = updateJob(id, await recordChange(job, await repoOf(job), job.base, job.tree));
    }
    if (writes(job) && job.agent && (job.files.length > 0 || job.runtime.forbiddenRuns))
      (await import("../change/denied-change.ts")).recordObjection(job);
    if (!writes(job) && job.files.length === 0) await clearCopy(job);
  } catch (error) {
    const failure = toFailure(error);
    const message = `${failure.message} The job's change is not saved yet; its files are in ${job.workspace ?? job.repo}.`;
    return endJob(id, { state: ending.error ? ending.state : "failed", error: { ...failure, message } });
  }
  return endJob(id, ending);
}

/** Takes the place of a dead supervisor, just long enough to end its job. A job with a live one is left alone. */
export async function recoverJob(seen: Job): Promise<Job> {
  if (!isAbandoned(seen)) return seen;
  try {
    // Fails for a reader that may not write, before it has touched anything.
    transaction(() => {});
    using only = tryLock(supervisorLock(seen.id));
    const job = getJob(seen.id);
    // The launcher may have handed over, or the job ended, since it was seen.
    if (!only || !isActive(job) || job.runtime.launcher !== seen.runtime.launcher) return job;
    return await finalize(
      job.id,
      job.runtime.cancelling
        ? { state: "cancelled", error: CANCELLED }
        : { state: "crashed", error: CRASHED },
    );
  } catch (error) {
    if (!isUnwritable(error)) throw error;
    // Such a reader still must not call the job running.
    const job = getJob(seen.id);
    if (!isActive(job)) return job;
    const failure = withFixFor(job, CRASHED, storedJob);
    return { ...job, state: "crashed", error: failure, phase: null, ended_at: new Date().toISOString() };
  }
}

/** For the proof's run on the base, which must outlast the clean-up after an agent's turn. */
export function earlyMark(id: string): string {
  return `${id}-base`;
}

export function gitMark(id: string): string {
  return `${id}-git`;
}

/** A filter such as Git LFS can wait on the network for ever. */
export function stopGit(id: string): Promise<void> {
  return stopProcesses({ job: gitMark(id), leader: null });
}

export const CRASHED = {
  code: "supervisor_lost",
  message: "The job's supervisor was killed, or the machine restarted. The work so far was kept.",
  ...fixed(TRY_AGAIN),
};

export const CANCELLED = { code: "cancelled", message: "The job was cancelled.", ...fixed(TRY_AGAIN) };
