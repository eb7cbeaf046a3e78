import { advice } from "../advice.ts";
import { ClaudorError, EXIT, usageError } from "../errors.ts";
import { findRoot } from "../git/find-root.ts";
import { isUnwritable } from "../store/failures.ts";
import { findProject } from "../store/projects.ts";
import { isActive, isUnread, type Job } from "./job.ts";
import { noteNamed } from "./last-named.ts";
import { type JobRow, jobIn, selectJobs, selectRows, unknownJob, updateJob } from "./records.ts";
import { reapActiveJobs, reapIfDead } from "./run/reap.ts";

/** Finds a job by any unique prefix of its id. Jobs of the repository at `cwd` come first. */
export async function findJob(prefix: string, cwd: string): Promise<Job> {
  const project = findProject(findRoot(cwd).root) ?? -1;
  const matching = (also: string): JobRow[] =>
    selectRows(`id >= ?1 AND id < ?1 || '~' AND ?1 != '' ${also} ORDER BY id LIMIT 6`, prefix.toLowerCase());
  const anywhere = matching("");
  const here = anywhere.length > 1 ? matching(`AND +project = ${project}`) : [];
  const [job, ...others] = here.length > 0 ? here : anywhere;
  if (!job) throw unknownJob(prefix);
  if (others.length > 0) {
    const ids = [job, ...others].map(({ id }) => id).join(", ");
    throw new ClaudorError("ambiguous_job", `Several jobs start with "${prefix}": ${ids}.`, {
      fix: "Give more of the id.",
      exit: EXIT.usage,
    });
  }
  noteNamed(jobIn(job));
  return withUserEdits(await reapIfDead(jobIn(job)), cwd);
}

/** No command may show or land a change as it was before the user's edits in its opened copy. */
export async function withUserEdits(job: Job, cwd: string): Promise<Job> {
  if (!job.runtime.opened) return job;
  try {
    return await (await import("./change/opened-copy.ts")).takeUserEdits(job, cwd);
  } catch (error) {
    if (!isUnwritable(error)) throw error;
    const note =
      "Its copy is open, and your latest edits there cannot be seen from a shell that may not write.";
    return { ...job, warnings: [...job.warnings, note] };
  }
}

export interface ListOptions {
  cwd: string;
  /** Every repository, not only the one at `cwd`. */
  all?: boolean;
  /** How many ended jobs. */
  limit?: number;
}

/** Newest first: the jobs under way, then the ended ones. Children of other jobs are left out. */
export async function listJobs({ cwd, all, limit = 20 }: ListOptions): Promise<Job[]> {
  const project = all ? undefined : (findProject(findRoot(cwd).root) ?? -1);
  const active = (await reapActiveJobs(project)).filter((job) => isActive(job) && !job.parent).reverse();
  const here = project === undefined ? "" : `AND project = ${project}`;
  const ended = selectJobs(
    `parent IS NULL AND +ended_at IS NOT NULL ${here} ORDER BY seq DESC LIMIT ?`,
    limit,
  );
  // A job may have ended between the two reads.
  const stillActive = active.filter(({ id }) => !ended.some((job) => job.id === id));
  // One copy that cannot be read must not take the list with it.
  return [
    ...stillActive,
    ...(await Promise.all(ended.map((job) => withUserEdits(job, cwd).catch(() => job)))),
  ];
}

export const NOTHING_TO_AWAIT = "No job of this repository is running or unread.";

/** With `all`, those of the repository that are under way, or have ended unread, oldest first. */
export async function jobsToAwait(
  named: string[],
  { all, cwd }: { all?: boolean; cwd: string },
): Promise<string[]> {
  if (!all === (named.length === 0))
    throw usageError(`wait takes ids or ${all ? "--all, not both" : "--all"}.`, { op: "status" });
  if (!all) return Promise.all(named.map(async (id) => (await findJob(id, cwd)).id));
  const project = findProject(findRoot(cwd).root) ?? -1;
  return selectJobs("project = ? AND parent IS NULL AND (kept OR ended_at IS NULL) ORDER BY seq", project)
    .filter((job) => isUnread(job) || (isActive(job) && !job.spec.quiet))
    .map(({ id }) => id);
}

/** A result that was shown is not announced, and may be pruned. */
export function markRead(job: Job): Job {
  if (isActive(job) || job.runtime.read) return job;
  try {
    if (!job.parent && !job.spec.quiet) noteNamed(job);
    return updateJob(job.id, { runtime: { read: true } });
  } catch (error) {
    // As on a full disk, or in a host's sandbox. The result still matters more.
    if (isUnwritable(error)) return job;
    throw error;
  }
}

export function requireEnded(job: Job): Job {
  if (!isActive(job)) return job;
  throw new ClaudorError("still_running", `Job ${job.id} is still ${job.state}.`, {
    fix: advice`${{ op: "wait", job: job.id }}, or ${{ op: "cancel", job: job.id }}`,
  });
}

/** Whoever cancelled a job needs no notice of that. One that ended by itself first still has news. */
export function markCancelSeen(job: Job): Job {
  return job.state === "cancelled" ? markRead(job) : job;
}
