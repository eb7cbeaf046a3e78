import { type UntilOptions, until } from "../store/bell.ts";
import { isActive, type Job } from "./job.ts";
import { getJob } from "./records.ts";
import { settleJobs } from "./settle.ts";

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
    jobs = await settleJobs(ids.map(getJob));
    return enough(jobs) || undefined;
  }, options);
  return jobs;
}

export async function waitForJob(id: string, options?: WaitOptions): Promise<Job> {
  return (await waitForJobs([id], options))[0] as Job;
}
