import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { threadFile } from "../store/paths.ts";
import type { Job } from "./job.ts";
import { storedJob } from "./records.ts";

/**
 * For a folder inside a job's copy, its twin in the checkout. A copy is freed with its job, and so is no home for
 * another. An agent's own commands stay in its copy.
 */
export function realCheckout(folder: string): { job: Job; folder: string } | null {
  const [, threads = "", thread = "", inner = ""] =
    folder.match(/^(.*\/threads)\/(\w+)\/work\/[^/]+\/[^/]+(\/.*)?$/s) ?? [];
  if (!thread || process.env.CLAUDOR_JOB || !existsSync(threadFile(""))) return null;
  const job = threads === realpathSync.native(threadFile("")) ? storedJob(thread) : undefined;
  if (!job) return null;
  let twin = join(job.repo, inner);
  while (twin !== job.repo && !existsSync(twin)) twin = dirname(twin);
  return { job, folder: twin };
}
