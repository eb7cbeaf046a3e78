// Who wrote what in a checkout. It outlives the jobs, or pruning would let a vendor inspect its own code.

import { latin1 } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import { openRepo, type Repo } from "../../git/repo.ts";
import * as s from "../../schema.ts";
import { anyWorktreeOf, relatedCheckouts, worktreesOf } from "../../store/checkouts.ts";
import { type Documents, documents } from "../../store/documents.ts";
import { findProject } from "../../store/projects.ts";
import { changedLines } from "../../workspace/changed-lines.ts";
import { changedEntries, type TreeEntryChange } from "../../workspace/changes.ts";
import type { Job } from "../job.ts";
import { agentTookPart } from "../job.ts";
import { inRecord, makerOf, selectJobs, storedJob, threadOf } from "../records.ts";

const Writer = s.object({ model: s.nullable(s.string), observed_model: s.nullable(s.string) });
type Writer = s.Infer<typeof Writer>;

/** A job's change, with each file's object before and after. */
export const Contribution = s.object({
  job: s.string,
  at: s.string,
  /** The tree that it left. */
  tree: s.string,
  writers: s.array(Writer),
  /** By git's bytes of each path, as Latin-1. */
  files: s.record(s.pair(s.string, s.string)),
  /** Those that the user edited in the job's copy, which are their work too. */
  edited: s.optional(s.strings),
  /** By the same paths, some of their `changedLines`. 0.1 kept none. */
  lines: s.withDefault(s.record(s.strings), {}),
});
export type Contribution = s.Infer<typeof Contribution>;

const REMEMBERED = 200;
const OFFERS_REMEMBERED = 50;
const LINES_PER_JOB = 1000;
const records = documents(
  "contributions",
  s.array(Contribution),
  "It is made again from the stored jobs. Who wrote the changes of pruned jobs is lost, so choose their inspector yourself.",
);
const offers = documents("offers", s.array(Contribution), "It is made again from the stored jobs.");

/** Every agent turn that went into a job's change. Those that were applied earlier speak for themselves. */
export function writersOf(job: Job): Writer[] {
  const maker = makerOf(job);
  const thread = threadOf(maker);
  const turns = thread.slice(0, thread.findIndex(({ id }) => id === maker.id) + 1);
  const lastApplied = turns.slice(0, -1).findLastIndex(({ applied }) => applied);
  return turns
    .slice(lastApplied + 1)
    .flatMap((turn) => [
      ...(turn.spec.handedOverBy ? [turn.spec.handedOverBy] : []),
      ...turn.taken_over_from.filter(({ took_part }) => took_part),
      ...(agentTookPart(turn) ? [turn] : []),
    ])
    .map(({ model, observed_model }) => ({ model, observed_model }));
}

/** The changes that reached the checkout, oldest first. It brings their record up to date with the jobs. */
export function noteContributions(repo: Repo, project = findProject(repo.cwd)): Promise<Contribution[]> {
  const where = `${inRecord("inner.landed")} IS NOT NULL OR ${inRecord("in_place")}`;
  return note(repo, records, { project, where, most: REMEMBERED, changeOf: changeInCheckout });
}

/** The same for those that claudor has not applied, which the user may have applied by hand. */
function noteOffers(repo: Repo, project: number | undefined): Promise<Contribution[]> {
  const where = `${inRecord("files[0]")} IS NOT NULL AND ${inRecord("inner.landed")} IS NULL`;
  const changeOf = (job: Job): Change =>
    job.base && job.tree && !changeInCheckout(job) ? { before: job.base, after: job.tree } : null;
  return note(repo, offers, { project, where, most: OFFERS_REMEMBERED, changeOf });
}

export interface Contributions {
  applied: Contribution[];
  /** Applied in another worktree or clone, from which git may have brought them here. */
  elsewhere: Contribution[];
  /** Changes that claudor did not apply, though the user may have. */
  offered: Contribution[];
}

/** Both records, for every checkout of the project, also one that has been removed. */
export async function noteAllContributions(repo: Repo): Promise<Contributions> {
  const own = findProject(repo.cwd);
  // 0.1 noted no checkout.
  const present = Object.values(worktreesOf(repo.commonDir)).flatMap((roots) => roots.map(findProject));
  const places = new Map([own, ...present].map((project) => [project, repo]));
  for (const { project, commonDir, isClone } of relatedCheckouts(repo.commonDir)) {
    if (places.has(project)) continue;
    // A clone's trees are in its own store. Without them, what is already on record still counts.
    const root = isClone && anyWorktreeOf(commonDir);
    places.set(project, root ? await openRepo(root).catch(() => repo) : repo);
  }
  const all: Contributions = { applied: [], elsewhere: [], offered: [] };
  for (const [project, place] of places) {
    if (project === undefined) continue;
    const [applied, offered] = await Promise.all([
      noteContributions(place, project),
      noteOffers(place, project),
    ]);
    all[project === own ? "applied" : "elsewhere"].push(...applied);
    all.offered.push(...offered);
  }
  return all;
}

type Change = { before: string; after: string } | null | undefined;

async function note(
  repo: Repo,
  kept: Documents<Contribution[]>,
  {
    project = -1,
    where,
    most,
    changeOf,
  }: { project?: number; where: string; most: number; changeOf(job: Job): Change },
): Promise<Contribution[]> {
  const known = kept.get(String(project)) ?? [];
  const standing = known.filter(({ job, tree }) => {
    const stored = storedJob(job);
    return !stored || changeOf(stored)?.after === tree;
  });
  const added: Contribution[] = [];
  for (const job of selectJobs(`project = ? AND (${where}) ORDER BY seq DESC LIMIT ${most}`, project)) {
    const change = changeOf(job);
    if (!change || standing.some((each) => each.job === job.id) || !(await hasTrees(repo, change))) continue;
    added.push(await contributionOf(repo, job, change));
  }
  const all = [...standing, ...added].sort((a, b) => a.at.localeCompare(b.at)).slice(-most);
  if (added.length > 0 || standing.length < known.length) kept.set(String(project), all);
  return all;
}

/** Another clone at the same path has not, and a discarded job's may be gone. */
async function hasTrees(repo: Repo, { before, after }: NonNullable<Change>): Promise<boolean> {
  const found = await git(repo, ["cat-file", "--batch-check"], { input: `${before}\n${after}\n` });
  return !found.includes("missing");
}

async function contributionOf(
  repo: Repo,
  job: Job,
  { before, after }: NonNullable<Change>,
): Promise<Contribution> {
  const [entries, lines] = await Promise.all([
    changedEntries(repo, before, after),
    changedLines(repo, before, after),
  ]);
  // Added lines sort first, and their hashes make the cut an even sample.
  const sample = (key: string): string[] =>
    (lines.get(key) ?? []).sort().slice(0, Math.max(8, LINES_PER_JOB / entries.length));
  const byPath = <T>(value: (entry: TreeEntryChange) => T): Record<string, T> =>
    Object.fromEntries(entries.map((entry) => [latin1(entry.path), value(entry)]));
  return {
    job: job.id,
    at: job.ended_at ?? new Date().toISOString(),
    tree: after,
    writers: writersOf(job),
    edited: job.runtime.opened?.paths,
    files: byPath(({ oldObject, object }) => [oldObject, object]),
    lines: byPath(({ oldObject, object }) => sample(`${oldObject}..${object}`)),
  };
}

function changeInCheckout({ in_place, base, tree, files, runtime }: Job): Job["runtime"]["landed"] {
  return (
    runtime.landed ?? (in_place && base && tree && files.length > 0 ? { before: base, after: tree } : null)
  );
}
