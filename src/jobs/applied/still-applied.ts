// A job's record says that its change landed. Only the files say whether a stash, a checkout or a switch took it out.
import { isPinned } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { mixTrees } from "../../workspace/edit-tree.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { type Presence, presenceIn, type Trees } from "../../workspace/landing/presence.ts";
import { repoOf } from "../change/job-workspace.ts";
import { type Job, namesOf } from "../job.ts";
import { inRecord, selectJobs, threadOf, turnsOnSameBase } from "../records.ts";

/** Files that do not show an applied change. */
export interface Gap {
  job: string;
  files: string[];
  /** `lost` has a file with none of the change, or no file left. `missing` only lacks whole files. */
  kind: "lost" | "missing" | "unclear";
}

type Landed = Trees & { job: Job };

/** What the checkout, or else `tree`, lacks of the thread's landings, latest first. */
export async function gapsIn(job: Job, { cwd, tree }: { cwd?: string; tree?: string } = {}): Promise<Gap[]> {
  const landings = threadOf(job).flatMap((each) =>
    each.runtime.landed ? [{ job: each, ...each.runtime.landed }] : [],
  );
  const gaps: Gap[] = [];
  const standing = new Set<string>();
  for (let last = landings.pop(); last; last = landings.pop()) {
    if (standing.has(last.job.runtime.landed?.movedTo ?? "")) continue;
    const repo = await repoOf(last.job, cwd);
    const gap = (await gapOf(repo, last, landings, tree)) ?? (await gapInFound(repo, last, landings, tree));
    if (gap) gaps.push(gap);
    if (gap?.kind !== "lost" && landings.length > 0)
      for (const { id, discarded } of turnsOnSameBase(last.job)) if (!discarded) standing.add(id);
  }
  return gaps;
}

export function lostAmong(gaps: Gap[]): string[] {
  return gaps.filter(({ kind }) => kind === "lost").map(({ job }) => job);
}

/** Says what is known, and no more. */
export function describeGap({ job, files, kind }: Gap): string {
  const names = listSome(files.map(showPath), 20);
  if (kind === "lost")
    return `Job ${job} was applied, but its change to ${names} is not in your checkout now.`;
  if (kind === "missing") return `Job ${job} was applied, but your checkout no longer has ${names}.`;
  return `Job ${job} was applied, but not all of its lines are in ${names} now: they were rewritten or taken out.`;
}

async function gapOf(repo: Repo, landed: Landed, earlier: Landed[], tree?: string): Promise<Gap | null> {
  if (!(await isPinned(repo, landed.job.id))) return null;
  let now = tree;
  if (!now) {
    const again = await planLanding(repo, landed.before, landed.after);
    now = again.before.tree;
    if (again.after === now && again.conflicts.length === 0) return null;
  }
  const found = await presenceIn(repo, landed, now);
  const having = (...kinds: Presence[]): string[] =>
    [...found].filter(([, presence]) => kinds.includes(presence)).map(([path]) => path);
  const lacking = (): string[] => having("gone", "missing", "unclear");

  for (const path of await replacedByLaterJobs(repo, landed, now, lacking())) found.set(path, "there");
  // A follow-up that is taken out together with what it followed leaves neither its new lines nor its old ones.
  for (const { before } of lacking().length > 0 ? earlier : []) {
    const together = await presenceIn(repo, { before, after: landed.after }, now);
    for (const path of having("unclear")) if (together.get(path) === "gone") found.set(path, "gone");
  }

  const job = landed.job.id;
  if (lacking().length === 0) return null;
  if (having("gone").length > 0 || having("missing").length === found.size)
    return { job, files: having("gone", "missing"), kind: "lost" };
  return { job, files: lacking(), kind: having("unclear").length > 0 ? "unclear" : "missing" };
}

/** A landing writes only what the checkout lacks. What it found in place is the job's change just as much. */
async function gapInFound(repo: Repo, landed: Landed, earlier: Landed[], tree?: string): Promise<Gap | null> {
  const { job } = landed;
  const { base, tree: made } = job;
  if (!job.applied || !base || !made || landed.before === base) return null;
  if (earlier.some((each) => each.job.base === base) || !(await isPinned(repo, job.id))) return null;
  const own = { before: base, after: made };
  const [before, after] = await Promise.all([
    presenceIn(repo, own, landed.before),
    presenceIn(repo, own, landed.after),
  ]);
  const files = [...before].flatMap(([path, presence]) =>
    (presence === "there" || presence === "unclear") && after.get(path) === "there" ? [path] : [],
  );
  if (files.length === 0) return null;
  return gapOf(repo, { job, before: base, after: await mixTrees(repo, base, made, files) }, [], tree);
}

/** Those of `paths` that had the change until other jobs, which are still applied, wrote over it. */
async function replacedByLaterJobs(
  repo: Repo,
  landed: Landed,
  now: string,
  paths: string[],
): Promise<string[]> {
  if (paths.length === 0) return [];
  const replaced: string[] = [];
  for (const job of landedSince(landed.job)) {
    const later = { job, ...(job.runtime.landed as Trees) };
    if ((job.runtime.releasedAt ?? 0) <= (landed.job.runtime.releasedAt ?? 0)) continue;
    const [then, stands] = await Promise.all([
      presenceIn(repo, landed, later.before),
      presenceIn(repo, later, now),
    ]);
    const covered = paths.filter((path) => then.get(path) === "there" && stands.has(path));
    const buried = covered.filter((path) => stands.get(path) !== "there");
    replaced.push(...covered.filter((path) => !buried.includes(path)));
    replaced.push(...(await replacedByLaterJobs(repo, later, now, buried)));
  }
  return replaced;
}

/** The other jobs that have landed in one of this job's files since it began. */
export function landedSince(job: Job): Job[] {
  const own = new Set(job.files.flatMap(namesOf));
  return allLandedSince(job).filter(({ files }) => files.flatMap(namesOf).some((path) => own.has(path)));
}

export function allLandedSince(job: Job): Job[] {
  return selectJobs(
    `project = ? AND id != ? AND ${inRecord("inner.landed")} IS NOT NULL
     AND coalesce(${inRecord("inner.releasedAt")}, ended_at) >= ?`,
    job.spec.project,
    job.id,
    Date.parse(job.created_at),
  );
}
