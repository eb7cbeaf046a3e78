import { findJob } from "../../jobs/find.ts";
import type { Job } from "../../jobs/job.ts";

/** The job that the first argument names. */
export function namedJob({ args, cwd }: { args: string[]; cwd: string }): Promise<Job> {
  return findJob(args[0] ?? "", cwd);
}
