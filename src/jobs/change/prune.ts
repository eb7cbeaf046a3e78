import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { loadSettings } from "../../config/settings.ts";
import { sharedGitDir } from "../../git/find-root.ts";
import { deleteOldRefs } from "../../git/old-refs.ts";
import { adoptOldRefs, dropPins } from "../../git/pins.ts";
import { openRepo } from "../../git/repo.ts";
import { removeAbandonedScratch } from "../../process/scratch.ts";
import * as s from "../../schema.ts";
import { anyWorktreeOf, checkouts } from "../../store/checkouts.ts";
import { execute, row, rows, transaction } from "../../store/database.ts";
import { documents } from "../../store/documents.ts";
import { isLocked, lockFile } from "../../store/lock.ts";
import { jobFile, SUPERVISOR_LOG, stateHome, threadFile } from "../../store/paths.ts";
import { goneFromCheckout, saveLastCopies } from "../applied/last-copies.ts";
import type { Job } from "../job.ts";
import { inRecord, selectJobs, storedJob, updateJob } from "../records.ts";
import { checkBranches } from "./branched.ts";
import { tendCaches } from "./caches.ts";
import { clearCopy } from "./clear-copy.ts";
import { noteAllContributions } from "./contributions.ts";
import { hasCopy, moveToTrash } from "./job-workspace.ts";
import { takeUserEdits } from "./opened-copy.ts";
import { noteSaved } from "./saving/saved-work.ts";

const BATCH = 200;
const DAY_MS = 86_400_000;

/** Families that a pending job was started after. Only their records tell whether it may land. */
const BUILT_ON = `SELECT family FROM jobs WHERE id IN
  (SELECT ${inRecord("inner.after")} FROM jobs WHERE kept
   UNION SELECT ${inRecord("inner.after")} FROM jobs WHERE ended_at IS NULL)`;

/** Pruned jobs whose pins are still to be removed, so that a kill in between leaks none. */
const stalePins = documents(
  "stale-pins",
  s.object({ key: s.string, root: s.string, gitDir: s.optional(s.string), ids: s.strings }),
  "The snapshots of some pruned jobs stay, and take up space.",
);

/** Each repository's jobs go by its own `pruneDays`, wherever this runs. */
export async function pruneExpired(): Promise<string[]> {
  const projects = rows<{ id: number; root: string }>(
    `SELECT id, root FROM projects WHERE id IN
       (SELECT project FROM jobs INDEXED BY jobs_expiring WHERE NOT kept AND ended_at <= ?)`,
    Date.now() - DAY_MS,
  );
  const pruned: string[][] = [];
  for (const { id, root } of projects) {
    // Its own commands tell the user of a repository whose settings cannot be read.
    const days = await loadSettings(existsSync(root) ? root : stateHome())
      .then((settings) => settings.get("pruneDays"))
      .catch(() => 0);
    if (days > 0) pruned.push(await removeExpired(Date.now() - days * DAY_MS, id));
  }
  await removeLeftovers();
  await tendCaches();
  return pruned.flat();
}

/** Removes each root job with its relatives, if all ended before `cutoff` and hold nothing unread, unapplied or unsaved. */
export async function pruneJobs(cutoff: number): Promise<string[]> {
  const pruned = await removeExpired(cutoff, null);
  await removeLeftovers();
  await tendCaches(cutoff);
  return pruned;
}

async function removeExpired(cutoff: number, project: number | null): Promise<string[]> {
  await rememberAuthors(cutoff, project);
  await checkBranches(cutoff, project);
  await freeExpiredCopies(cutoff, project);
  const gone = await goneFromCheckout(expiredFamilies(cutoff, project, [], -1));
  const pruned: string[] = [];
  const spared: string[] = [];
  const take = (): Job[] | null => takeExpired(cutoff, project, spared, gone);
  for (let jobs = take(); jobs; jobs = take()) pruned.push(...jobs.map(({ id }) => id));
  return pruned;
}

async function rememberAuthors(cutoff: number, project: number | null): Promise<void> {
  const roots = rows<{ id: number; root: string }>(
    `SELECT id, root FROM projects WHERE id = coalesce(?2, id) AND id IN
       (SELECT project FROM jobs INDEXED BY jobs_expiring WHERE NOT kept AND ended_at <= ?1)`,
    cutoff,
    project,
  );
  // The work of a removed worktree lives on in the others. A repository that is gone has no code left to inspect.
  const present = roots.flatMap(({ id, root }) => {
    const commonDir = checkouts.get(String(id))?.commonDir;
    return existsSync(join(root, ".git")) ? root : (commonDir && anyWorktreeOf(commonDir)) || [];
  });
  for (const root of new Set(present))
    await openRepo(root)
      .then(noteAllContributions)
      .catch(() => {});
}

function expiredFamilies(cutoff: number, project: number | null, except: string[], limit: number): string[] {
  return rows<{ id: string }>(
    `SELECT DISTINCT family AS id FROM jobs AS old INDEXED BY jobs_expiring
     WHERE NOT kept AND ended_at <= ?1 AND project = coalesce(?2, project) AND NOT EXISTS
       (SELECT 1 FROM jobs WHERE family = old.family
        AND (kept OR ended_at IS NULL OR ended_at > ?1 OR ${inRecord("inner.releasedAt")} > ?1))
     AND family NOT IN (SELECT value FROM json_each(?3)) AND family NOT IN (${BUILT_ON})
     LIMIT ${limit}`,
    cutoff,
    project,
    JSON.stringify(except),
  ).map(({ id }) => id);
}

/** A family with a damaged record may hold work that nothing shows. */
function isWhole(family: string, sound: Job[]): boolean {
  return sound.length === rows("SELECT 1 FROM jobs WHERE family = ?", family).length;
}

/** A job whose copy held work becomes unread, and so stays until its result has told the user where that is. */
async function freeExpiredCopies(cutoff: number, project: number | null): Promise<void> {
  for (const family of expiredFamilies(cutoff, project, [], -1)) {
    const jobs = selectJobs("family = ?", family);
    for (const job of isWhole(family, jobs) ? jobs.filter(hasCopy) : []) {
      // An edit in an opened copy makes its job pending again.
      if (job.runtime.opened && (await takeUserEdits(job).catch(() => job)).tree !== job.tree) break;
      await clearCopy(job);
      const saved = storedJob(job.id)?.result.saved ?? [];
      if (saved.length === (job.result.saved?.length ?? 0)) continue;
      const teller = job.parent ? family : job.id;
      noteSaved(teller, saved);
      updateJob(teller, { runtime: { read: false, announced: true } });
    }
  }
}

/** Null when none is left. A family that is damaged, or still has a copy, joins `spared`. */
function takeExpired(
  cutoff: number,
  project: number | null,
  spared: string[],
  gone: Set<string>,
): Job[] | null {
  return transaction(() => {
    const roots = expiredFamilies(cutoff, project, spared, BATCH);
    if (roots.length === 0) return null;
    const jobs = roots.flatMap((id) => {
      const sound = selectJobs("family = ?", id);
      if (isWhole(id, sound) && !sound.some(hasCopy)) return sound;
      spared.push(id);
      return [];
    });
    for (const job of jobs) saveLastCopies(job, gone.has(job.id));
    for (const job of jobs) {
      execute("DELETE FROM jobs WHERE id = ?", job.id);
      execute("DELETE FROM documents WHERE key = ? AND json_valid(value)", `job:${job.id}`);
      for (const folder of [jobFile(job.id), threadFile(job.thread)]) moveToTrash(folder);
    }
    for (const [root, own] of Map.groupBy(jobs, (job) => job.repo)) {
      const key = crypto.randomUUID();
      stalePins.set(key, { key, root, gitDir: own[0]?.spec.gitDir, ids: own.map(({ id }) => id) });
    }
    return jobs;
  });
}

async function removeLeftovers(): Promise<void> {
  for (const { key, root, gitDir, ids } of stalePins.all()) {
    try {
      dropPins(ids);
      const shared = gitDir && sharedGitDir(gitDir);
      if (existsSync(join(root, ".git"))) await deleteOldRefs(await openRepo(root), ids);
      else if (shared && existsSync(shared))
        await deleteOldRefs({ cwd: shared, gitDir: shared, commonDir: shared }, ids);
      stalePins.remove(key);
    } catch {
      // Another git holds the repository's refs. The next prune tries again.
    }
  }
  await migrateOldRefs();
  removeUnstartedJobs();
  removeAbandonedScratch();
}

/** Takes what 0.1 left under refs/claudor/ out of every repository in which no job or watcher can be one of its. */
export async function migrateOldRefs(): Promise<void> {
  const isRunning = (owner: string): boolean =>
    isLocked(lockFile(owner)) || !!row("SELECT 1 FROM jobs WHERE id = ? AND ended_at IS NULL", owner);
  for (const { root } of rows<{ root: string }>("SELECT root FROM projects")) {
    if (!existsSync(join(root, ".git"))) continue;
    // The refs still count, and the next prune tries again.
    await openRepo(root)
      .then((repo) => adoptOldRefs(repo, isRunning))
      .catch(() => {});
  }
}

/** A command killed while recording a job leaves its task. A folder with more belongs to a store set aside. */
function removeUnstartedJobs(): void {
  const known = new Set(rows<{ id: string }>("SELECT id FROM jobs").map(({ id }) => id));
  const folders = existsSync(jobFile("")) ? readdirSync(jobFile(""), { withFileTypes: true }) : [];
  const unstarted = (id: string): boolean => !existsSync(jobFile(id, SUPERVISOR_LOG));
  for (const { name: id } of folders.filter(({ name }) => !known.has(name) && unstarted(name))) {
    transaction(() => row("SELECT 1 FROM jobs WHERE id = ?", id) ?? moveToTrash(jobFile(id)));
  }
}
