import { type UntilOptions, until } from "../../store/bell.ts";
import { isActive, type Job } from "../job.ts";
import { type LogEntry, logFile, logReader } from "../log.ts";
import { getJob } from "../records.ts";
import { reapDeadJobs, reapIfDead } from "./reap.ts";

/** Hands over the log from its start, then each new part of it, until the job has ended. */
export async function followLog(
  id: string,
  onEntries: (entries: LogEntry[]) => Promise<void>,
): Promise<void> {
  const read = logReader(id);
  await until(
    async () => {
      const ended = !isActive(await reapIfDead(getJob(id)));
      const entries = await read();
      if (entries.length > 0) await onEntries(entries);
      return ended || undefined;
    },
    { files: [logFile(id)] },
  );
}

export interface WaitOptions extends UntilOptions {
  /** Stop waiting once this holds. By default, when every job has ended. */
  enough?(jobs: Job[]): boolean;
}

/** Returns the jobs as they are when the wait ends, which the signal may bring about early. */
export async function waitForJobs(
  ids: string[],
  { enough = (jobs) => !jobs.some(isActive), ...options }: WaitOptions = {},
): Promise<Job[]> {
  let jobs: Job[] = [];
  await until(async () => {
    jobs = await reapDeadJobs(ids.map(getJob));
    return enough(jobs) || undefined;
  }, options);
  return jobs;
}

export async function waitForJob(id: string, options?: WaitOptions): Promise<Job> {
  return (await waitForJobs([id], options))[0] as Job;
}
