// A job that was started `--after` another lands only on top of that one's change.
import { type Advice, type ApplyFlags, advice } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import type { Job } from "../job.ts";
import { storedJob } from "../records.ts";

/** The job, then each that carries its change on: one that resumed it, or the race that it won. */
function carriersOf(job: Job): Job[] {
  const parent = job.parent ? storedJob(job.parent) : undefined;
  const next = job.resumed_by ? storedJob(job.resumed_by) : undefined;
  return [job, ...(parent?.result.adopted === job.id ? [parent] : []), ...(next ? carriersOf(next) : [])];
}

/** Where the job's work stands now. A follow-up that was discarded does not count. */
export function latestOfWork(job: Job): Job {
  return carriersOf(job).findLast(({ discarded }) => !discarded) ?? job;
}

/** The jobs that must land before this one, in order. One that is pruned was applied or given up long ago. */
export function unlandedBefore(job: Job, hasLanded = ({ applied }: Job) => applied): Job[] {
  const first = firstOf(job);
  if (!first || carriersOf(first).some(hasLanded)) return [];
  return [...unlandedBefore(first, hasLanded), ...(first.files.length > 0 ? [latestOfWork(first)] : [])];
}

/** Tells, for the jobs that this one builds on, whether they are applied and the checkout still has their change. */
export async function inCheckoutBefore(job: Job, cwd?: string): Promise<(first: Job) => boolean> {
  const lost = new Set<string>();
  const isThere = ({ id, applied }: Job): boolean => applied && !lost.has(id);
  for (let first = firstOf(job); first; first = firstOf(first)) {
    const { lostLandings } = await import("./still-applied.ts");
    const carriers = carriersOf(first);
    for (const each of carriers.filter(isThere)) for (const id of await lostLandings(each, cwd)) lost.add(id);
    if (carriers.some(isThere)) break;
  }
  return isThere;
}

function firstOf({ runtime }: Job): Job | undefined {
  return runtime.after ? storedJob(runtime.after) : undefined;
}

export function requireFirstLanded(
  job: Job,
  hasLanded?: (job: Job) => boolean,
  flags: ApplyFlags = {},
): void {
  const before = unlandedBefore(job, hasLanded);
  const lost = before.find(({ discarded }) => discarded);
  if (lost) {
    const fix = advice`To move it onto your checkout without that: ${{ op: "resume", job: job.id, rebase: true }}`;
    throw refusal(`Job ${job.id} builds on ${lost.id}, which was discarded.`, fix);
  }
  const first = before.map(({ id }) => id);
  if (first.length > 0) throw buildsOn(job, first, flags);
}

export function buildsOn({ id }: Job, first: string[], flags: ApplyFlags): ClaudorError {
  const fix: Advice = { op: "apply", first, job: id, ...flags };
  return refusal(`Job ${id} builds on ${first.join(" and ")}, which must land first.`, fix);
}

function refusal(message: string, fix: Advice): ClaudorError {
  return new ClaudorError("first_not_applied", `${message} Nothing was changed.`, { fix, exit: EXIT.no });
}
