import { loadSettings } from "../../config/settings.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { recordChange } from "../change/capture.ts";
import { repoOf } from "../change/job-workspace.ts";
import { isActive, type Job, treesOf } from "../job.ts";
import { getJob } from "../records.ts";
import type { Limits } from "../runtime.ts";
import { cancelJob } from "./cancel.ts";
import type { JobContext } from "./context.ts";
import { recordUsage } from "./context.ts";
import { takeoverNotes } from "./out-of-usage.ts";
import type { JobOptions } from "./start.ts";
import { type WaitOptions, waitForJobs } from "./wait.ts";

/** For a job that only waits for children, each of which has a deadline of its own. */
export const LONGEST_DEADLINE_MS = 24 * 86_400_000;

type ChildRequest = Required<Pick<JobOptions, "cwd" | "settings" | "parent" | "folder">> & {
  source: Source;
  limits: Limits;
};

/** What a child of this job inherits. It starts from `tree`, by default the job's own snapshot. */
export async function childRequest(run: JobContext, tree?: string): Promise<ChildRequest> {
  run.signal.throwIfAborted();
  const { job } = run;
  const { snapshot } = treesOf(job);
  const [repo, settings] = await Promise.all([repoOf(job), loadSettings(job.repo)]);
  const { folder, timeoutMs, retries, fallback, fallbackNamed, waitForQuota } = job.spec;
  return {
    cwd: job.repo,
    source: { repo, snapshot: { ...snapshot, tree: tree ?? snapshot.tree } },
    settings,
    parent: job,
    folder,
    limits: { timeoutMs, retries, fallback, fallbackNamed, waitForQuota },
  };
}

/**
 * Waits for children, and adds their usage to the job's. Those still running once `enough` holds, or the job is
 * stopped, are cancelled.
 */
export async function waitForChildren(
  run: JobContext,
  children: Job[],
  { enough }: Pick<WaitOptions, "enough"> = {},
): Promise<Job[]> {
  const ids = children.map(({ id }) => id);
  const wait = (): Promise<Job[]> =>
    waitForJobs(ids, { signal: run.signal, enough: (jobs) => !jobs.some(isActive) || !!enough?.(jobs) });
  // A child may sleep until its quota is back, and has a deadline of its own.
  const seen = await (run.job.spec.waitForQuota ? run.offTheClock(wait) : wait());
  await Promise.all(seen.filter(isActive).map(({ id }) => cancelJob(id)));
  const ended = ids.map(getJob);
  for (const note of ended.flatMap(takeoverNotes)) run.warn(note);
  for (const { usage, result } of ended) {
    if (usage) recordUsage(run, usage);
    if (result.usage_incomplete) recordUsage(run, null);
  }
  run.signal.throwIfAborted();
  return ended;
}

export async function waitForChild(run: JobContext, child: Job): Promise<Job> {
  await waitForChildren(run, [child]);
  return getJob(child.id);
}

/**
 * Makes a child's change the job's own, so that diff, apply and undo work on it as on any job. All that a reader
 * must know of the change comes along. `evidence` is for a change that other jobs have checked.
 */
export async function adoptChange(
  run: JobContext,
  child: Job,
  { proof, review }: Pick<Job, "proof" | "review"> = child,
): Promise<void> {
  const { base, tree } = treesOf(child);
  const change = await recordChange(run.job, await repoOf(run.job), base, tree);
  const { id, ignored_files, denied, question } = child;
  for (const warning of child.warnings) run.warn(warning);
  run.update({
    ...change,
    ignored_files,
    denied,
    question,
    proof,
    review,
    result: { adopted: id },
    runtime: { replaces: child.runtime.replaces },
  });
}
