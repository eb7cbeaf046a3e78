// `inspect` is a step of the loop on the checkout, unless it is given commits.
import type { Job } from "../jobs/job.ts";
import { inspectCode } from "./loop/host-steps.ts";
import { inspectRange, type RangeOptions } from "./range/range.ts";
import { refuseCommitsAsFocus } from "./range/suggest.ts";

export function namesCommits({ range, pr }: Pick<RangeOptions, "range" | "pr">): boolean {
  return range !== undefined || pr !== undefined;
}

export async function inspect(options: RangeOptions): Promise<Job> {
  if (namesCommits(options)) return inspectRange(options);
  if (options.base === undefined) await refuseCommitsAsFocus(options.cwd, options.focus);
  return inspectCode(options);
}
