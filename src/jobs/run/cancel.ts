import type { Job } from "../job.ts";
import { storedJob } from "../records.ts";
import { reapIfDead } from "./reap.ts";
import { stopSupervisor } from "./stop.ts";

/** Returns once the job has ended and its processes are gone. A job that got there first keeps its ending. */
export function cancelJob(id: string): Promise<Job> {
  return stopSupervisor(id, reapIfDead);
}

/** For an id that was noted some time ago, whose job may have been pruned since. */
export async function cancelIfStored(id: string): Promise<void> {
  if (storedJob(id)) await cancelJob(id);
}
