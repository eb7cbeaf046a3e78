import { existsSync } from "node:fs";
import { ClaudorError } from "../../errors.ts";
import { jobFile, PATCH } from "../../store/paths.ts";
import { isActive, type Job, treesOf } from "../job.ts";
import { updateJob } from "../records.ts";

export interface Diff {
  job: Job;
  /** A patch that `git apply` accepts. */
  patch: Blob;
}

/** An ended job's saved change, less any part that has landed alone, or what a running job has changed so far. */
export async function diffJob(found: Job, cwd: string): Promise<Diff> {
  if (!found.base) {
    throw new ClaudorError("not_a_repository", `Job ${found.id} ran outside git, so its change is unknown.`, {
      fix: "Run `git init` before the next job.",
    });
  }
  const job = await withSavedChange(found, cwd);
  const saved = jobFile(job.id, PATCH);
  if (isActive(job) && (job.runtime.dirty || !existsSync(saved)))
    return (await import("./capture.ts")).liveDiff(job, cwd);
  const { landed } = job.runtime;
  if (landed?.part) {
    const repo = await (await import("./job-workspace.ts")).repoOf(job, cwd);
    return (await import("./capture.ts")).diffBetween(job, repo, landed.part.tree, treesOf(job).tree);
  }
  return { job, patch: existsSync(saved) ? Bun.file(saved) : new Blob() };
}

/** Saves an ended job's change if that failed at the time, as on a full disk or in a moved repository. */
export async function withSavedChange(job: Job, cwd: string): Promise<Job> {
  if (isActive(job) || !job.runtime.dirty || job.discarded || job.resumed_by) return job;
  return updateJob(job.id, await (await import("./capture.ts")).captureChange(job, cwd));
}
