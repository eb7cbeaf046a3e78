// The job that a command last showed or acted on, which the user may take a command without an id to mean.
// It is a file, since a write to the store would make every read wait for the disk.
import { statSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, writeCache } from "../store/files.ts";
import { cacheFolder } from "../store/paths.ts";
import type { Job } from "./job.ts";
import { storedJob } from "./records.ts";

const fileOf = ({ spec }: Job): string => join(cacheFolder(), `named-${spec.project}`);

export function noteNamed(job: Job): void {
  if (!process.env.CLAUDOR_JOB) writeCache(fileOf(job), job.id);
}

/** The one that was named after `time`, if it holds other work than `job`. */
export function namedInstead(job: Job, time: number): Job | undefined {
  const at = statSync(fileOf(job), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const named = at > time ? storedJob(readIfPresent(fileOf(job)) ?? "") : undefined;
  if (!named || named.thread === job.thread) return undefined;
  return named.id === job.result.adopted || job.id === named.result.adopted ? undefined : named;
}
