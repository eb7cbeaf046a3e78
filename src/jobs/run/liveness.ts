import { errorFileOf, exists, pidNamespace } from "../../process/identity.ts";
import { isLocked } from "../../store/lock.ts";
import { jobFile, SUPERVISOR_LOG } from "../../store/paths.ts";
import type { Job } from "../job.ts";

const LAUNCH_MS = 60_000;

/** Held by the supervisor for as long as it lives. */
export function supervisorLock(id: string): string {
  return jobFile(id, "lock");
}

/** What tells whether something is working on a job. */
export type Vitals = Pick<Job, "id" | "created_at"> & {
  runtime: { launcher: number | null; supervisor: { pid: number } | null; pidNamespace?: number | null };
};

/** Whether the record says that the job is under way while nothing is working on it. */
export function isAbandoned(job: Job): boolean {
  return !job.ended_at && !isWorkedOn(job);
}

export function isWorkedOn(job: Vitals): boolean {
  const { launcher, supervisor } = job.runtime;
  // Seeing the process with this job's log open is far quicker than trying its lock. Not seeing it proves nothing.
  if (supervisor && errorFileOf(supervisor.pid)?.endsWith(`/${job.id}/${SUPERVISOR_LOG}`)) return true;
  const launching =
    launcher !== null &&
    Date.now() - Date.parse(job.created_at) < LAUNCH_MS &&
    (!sharesProcesses(job) || exists(launcher));
  return launching || isLocked(supervisorLock(job.id));
}

/** Whether the job's process ids mean the same here. From a container they do not. */
export function sharesProcesses({ runtime }: Vitals): boolean {
  return (runtime.pidNamespace ?? pidNamespace()) === pidNamespace();
}
