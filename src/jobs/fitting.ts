// The jobs that a command without an id could mean.
import { findRoot } from "../git/find-root.ts";
import type { Fit } from "../operations/operation.ts";
import { findProject } from "../store/projects.ts";
import { hasUnappliedChange, isActive, isUnread, type Job, writes } from "./job.ts";
import { namedInstead } from "./last-named.ts";
import { inRecord, selectJobs } from "./records.ts";
import { reapActiveJobs } from "./run/reap.ts";

const MOST_LISTED = 10;

/** This repository's, newest first. One that is under way competes also where it cannot be acted on yet. */
export async function jobsThatFit(fit: Fit, cwd: string): Promise<Job[]> {
  const project = findProject(findRoot(cwd).root) ?? -1;
  const select = (clause: string, limit = MOST_LISTED): Job[] =>
    selectJobs(
      `project = ? AND parent IS NULL AND ${inRecord("inner.quiet")} IS NOT 1 AND ${clause} LIMIT ?`,
      project,
      limit,
    );
  // A race's entrant is applied under its own id.
  if (fit === "applied")
    return selectJobs(
      `project = ? AND ${inRecord("inner.landed")} IS NOT NULL ORDER BY seq DESC LIMIT ?`,
      project,
      MOST_LISTED,
    );

  const active = (await reapActiveJobs(project))
    .filter((job) => isActive(job) && !job.parent && !job.spec.quiet)
    .reverse();
  const latest = (limit?: number): Job[] =>
    select(`${inRecord("resumed_by")} IS NULL ORDER BY seq DESC`, limit);
  if (fit === "active") return withRivals(active, latest, ({ state }) => state === "cancelled");
  // A job may have ended between the two reads.
  const ended = select("kept ORDER BY +seq DESC", -1).filter(
    (job) => !active.some(({ id }) => id === job.id) && (hasUnappliedChange(job) || !job.resumed_by),
  );
  const mayHaveChanged = (job: Job): boolean =>
    hasUnappliedChange(job) || (writes(job) && !job.applied && !job.discarded);
  if (fit === "change") return withRivals([...active, ...ended.filter(mayHaveChanged)], latest);
  const awaited = [...active, ...ended.filter(isUnread)];
  if (fit === "awaited" && awaited.length > 0) return awaited;

  const open = [...active, ...ended];
  if (open.length === 0) return latest();
  return fit === "continued" ? withRivals(open, latest) : open;
}

/** A task that was started, read, applied or discarded since is as likely to be on the user's mind as the only one that is still open. */
function withRivals(
  open: Job[],
  latest: () => Job[],
  mayBeMeant: (named: Job) => boolean = () => true,
): Job[] {
  const [only, another] = open;
  if (!only || another) return open;
  const since = Math.max(Date.parse(only.created_at), only.runtime.releasedAt ?? 0);
  const later = latest().filter(
    (job) =>
      job.thread !== only.thread && Math.max(Date.parse(job.created_at), job.runtime.releasedAt ?? 0) > since,
  );
  const named = namedInstead(only, since);
  const others =
    named && mayBeMeant(named) && !later.some(({ id }) => id === named.id) ? [named, ...later] : later;
  return [only, ...others.filter(isTask)];
}

function isTask({ role, kind, files }: Job): boolean {
  return role === "delegate" || kind === "race" || files.length > 0;
}

/** Why the only applied job may not be the one that a bare `undo` means, if so. */
export async function doubtAboutUndoing(job: Job, cwd: string): Promise<string | null> {
  const [newer] = selectJobs(
    `project = ?1 AND parent IS NULL AND seq > (SELECT seq FROM jobs WHERE id = ?2)
     AND ${inRecord("inner.quiet")} IS NOT 1 AND ${inRecord("role")} != 'proof' ORDER BY seq DESC LIMIT 1`,
    job.spec.project,
    job.id,
  );
  if (newer) return `is older than job ${newer.id}, which is not applied`;
  const landedAt = job.runtime.releasedAt ?? Date.parse(job.created_at);
  const [handled = namedInstead(job, landedAt)] = selectJobs(
    `project = ? AND family != ? AND ${inRecord("inner.releasedAt")} > ? ORDER BY seq DESC LIMIT 1`,
    job.spec.project,
    job.spec.rootJob,
    landedAt,
  );
  if (handled && handled.id !== job.parent && isTask(handled))
    return `landed before you last dealt with job ${handled.id}`;
  const { isCommitted } = await import("./change/branched.ts");
  return (await isCommitted(job, cwd)) ? "is already committed" : null;
}
