import { loadSettings } from "../../config/settings.ts";
import type { Snapshot } from "../../workspace/snapshot.ts";
import { repoOf } from "../change/job-workspace.ts";
import { isActive, type Job } from "../job.ts";
import { getJob } from "../records.ts";
import { cancelJob } from "./cancel.ts";
import type { JobContext } from "./context.ts";
import { recordUsage } from "./context.ts";
import type { JobRequest } from "./start.ts";
import { type WaitOptions, waitForJobs } from "./wait.ts";

/** For a job that only waits for parts, each of which has a deadline of its own. */
export const LONGEST_DEADLINE_MS = 24 * 86_400_000;

/** What a part of this job inherits. It starts from `tree`, by default the job's own snapshot. */
export async function childRequest(
  run: JobContext,
  tree?: string,
): Promise<Pick<JobRequest, "cwd" | "source" | "settings" | "parent" | "patch">> {
  run.signal.throwIfAborted();
  const { job } = run;
  const snapshot = job.inner.snapshot as Snapshot;
  const [repo, settings] = await Promise.all([repoOf(job), loadSettings(job.repo)]);
  const { folder, timeoutMs, retries } = job.inner;
  return {
    cwd: job.repo,
    source: { repo, snapshot: { ...snapshot, tree: tree ?? snapshot.tree } },
    settings,
    parent: job,
    patch: { inner: { folder, timeoutMs, retries } },
  };
}

/**
 * Waits for parts, and adds their usage to the job's. Those still running once `enough` holds, or the job is
 * stopped, are cancelled.
 */
export async function waitForChildren(
  run: JobContext,
  parts: Job[],
  { enough }: Pick<WaitOptions, "enough"> = {},
): Promise<Job[]> {
  const ids = parts.map(({ id }) => id);
  const seen = await waitForJobs(ids, {
    signal: run.signal,
    enough: (jobs) => !jobs.some(isActive) || !!enough?.(jobs),
  });
  await Promise.all(seen.filter(isActive).map(({ id }) => cancelJob(id)));
  const ended = ids.map(getJob);
  for (const { usage, inner } of ended) {
    if (usage) recordUsage(run, usage);
    if (inner.details.usage_incomplete) recordUsage(run, null);
  }
  run.signal.throwIfAborted();
  return ended;
}
