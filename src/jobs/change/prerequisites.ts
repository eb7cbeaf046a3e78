// A job that was started `--after` another lands only on top of that one's change.
import { type Advice, type ApplyFlags, advice } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import type { Gap } from "../applied/still-applied.ts";
import type { Job } from "../job.ts";
import { storedJob, threadOf } from "../records.ts";
import { chainsIn } from "../related/chain.ts";

export const { carriersOf, firstOf, latestOfWork, unlandedBefore } = chainsIn(storedJob);

/** Tells, for the jobs that this one builds on, whether they are applied and the checkout still has their change. */
export async function inCheckoutBefore(job: Job, cwd?: string): Promise<(first: Job) => boolean> {
  const lost = new Set<string>();
  const isThere = ({ id, applied }: Job): boolean => applied && !lost.has(id);
  for (let first = firstOf(job); first; first = firstOf(first)) {
    const { gapsIn, lostAmong } = await import("../applied/still-applied.ts");
    const carriers = carriersOf(first);
    for (const each of carriers.filter(isThere))
      for (const id of lostAmong(await gapsIn(each, { cwd }))) lost.add(id);
    if (carriers.some(isThere)) break;
  }
  return isThere;
}

/** What the job found of the applied changes that it builds on, and the checkout has ceased to show since. */
export async function gapsBeneath(job: Job, cwd?: string): Promise<Gap[]> {
  const first = firstOf(job);
  // A landing from the same base is part of the job's own change, and lands again with it.
  const earlier = threadOf(job).filter(
    ({ base, created_at }) => base !== job.base && created_at < job.created_at,
  );
  const beneath = [...(first ? carriersOf(first) : []), ...earlier].filter(({ runtime }) => runtime.landed);
  const gaps: Gap[] = [];
  for (const each of new Map(beneath.map((one) => [one.thread, one])).values()) {
    const { gapsIn } = await import("../applied/still-applied.ts");
    const now = (await gapsIn(each, { cwd })).filter((gap) => beneath.some(({ id }) => id === gap.job));
    const atStart = now.length > 0 ? await gapsIn(each, { cwd, tree: job.base ?? undefined }) : [];
    const isNew = (gap: Gap, path: string): boolean =>
      !atStart.some((old) => old.job === gap.job && old.files.includes(path));
    gaps.push(...now.filter((gap) => gap.files.some((path) => isNew(gap, path))));
  }
  return gaps;
}

/** The changes that went before the job's own, oldest first: those that it came after, and its thread's that landed. */
export function changesBefore(job: Job): Job[] {
  const thread = threadOf(job);
  const turns = thread.slice(
    0,
    thread.findIndex(({ id }) => id === job.id),
  );
  const firsts = [...turns, job].flatMap((each) => firstOf(each) ?? []);
  const landed = turns
    .flatMap(carriersOf)
    .filter(({ id, runtime, created_at }) => runtime.landed && id !== job.id && created_at < job.created_at);
  const all = [...firsts.flatMap((first) => [...changesBefore(first), first]), ...landed];
  return [...new Map(all.map((each) => [each.id, each])).values()];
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

export function buildsOn({ id }: Job, first: string[], flags: ApplyFlags, must = "land"): ClaudorError {
  const fix: Advice = { op: "apply", first, job: id, ...flags };
  return refusal(`Job ${id} builds on ${first.join(" and ")}, which must ${must} first.`, fix);
}

function refusal(message: string, fix: Advice): ClaudorError {
  return new ClaudorError("first_not_applied", `${message} Nothing was changed.`, { fix, exit: EXIT.no });
}
