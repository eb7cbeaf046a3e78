// Finds the work that exists only in a job's copy. Nothing here takes a file out of it.
import { mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { type Bytes, bytePath, bytes, decode, encode, NO_BYTES, onDisk } from "../../../git/bytes.ts";
import type { Repo } from "../../../git/repo.ts";
import { savedFolder, threadFile } from "../../../store/paths.ts";
import { listTree } from "../../../workspace/edit-tree.ts";
import { disturbedPaths, findHandEdits, patchedByAgent } from "../../../workspace/environment/hand-edits.ts";
import { findHandiwork } from "../../../workspace/environment/handiwork.ts";
import { readManifest } from "../../../workspace/environment/manifest.ts";
import { strippedFiles } from "../../../workspace/filtered.ts";
import { flush } from "../../../workspace/flush.ts";
import { bundleSetAside, uncommittedElsewhere } from "../../../workspace/git-dir/bundle.ts";
import { type CopyHistory, findSuspects, type Suspect } from "../../../workspace/git-dir/suspects.ts";
import { copyFileOrLink } from "../../../workspace/landing/staging.ts";
import { makeParent, namesAt, statAt, statInTree, within, withoutSlash } from "../../../workspace/paths.ts";
import type { WorkspaceState } from "../../../workspace/workspace.ts";
import { isActive, type Job, type Saved, writes } from "../../job.ts";
import { threadOf } from "../../records.ts";
import { LOCAL_FOLDER } from "../../surroundings/local-folder.ts";
import { presentState } from "../capture.ts";
import { wasOpened } from "../idle-copies.ts";
import { ignoredByJob } from "../ignored-files.ts";
import { commandPeriods, hasLateFiles, readReadiness, repoOf, visitedMark } from "../job-workspace.ts";
import { historyOf } from "../set-aside-work.ts";
import { noteSaved, savedFiles, savePatch } from "./saved-work.ts";

/** A file's time lags the clock by up to this. */
export const TICK_MS = 10;

/** What exists only in a copy: some of it written out already, and the paths that must be moved out as they are. */
interface Leftovers {
  saved: Saved[];
  paths: Bytes[];
  /** Ignored folders that an install or a build of the user's wrote in. */
  installs?: Bytes[];
}

export async function findLeftovers(
  job: Job,
  copy: string,
  { freeing }: { freeing: boolean },
): Promise<Leftovers> {
  const ready = readReadiness(job);
  if (!ready && hasLateFiles(job))
    return { saved: [], paths: namesAt(copy, NO_BYTES).filter((name) => holdsNewer(copy, name, -Infinity)) };
  // Nobody has worked in a copy that never was ready, and a reader's has just been found unchanged.
  if (!ready || (freeing && isActive(job) && !writes(job))) return { saved: [], paths: [] };
  // A job that has yet to reset the copy finds the files of an earlier one there.
  const holder = threadOf(job).findLast(({ runtime }) => !runtime.resetToTree) ?? job;
  const since = holder.ended_at && !holder.runtime.dirty ? Date.parse(holder.ended_at) : ready.at;
  const asTheyAre = (): Leftovers => ({ saved: [], ...writtenSince(job, copy, since) });
  const parts = await Promise.all([
    // Git has failed on these files before, or hung.
    holder.runtime.dirty ? asTheyAre() : saveEdits(job, holder, copy, freeing).catch(asTheyAre),
    saveRepositories(job, holder, copy, ready.at),
  ]);
  const paths = parts.flatMap(({ paths }) => paths);
  // A folder goes before what is in it.
  return { saved: parts.flatMap(({ saved }) => saved), paths: paths.toSorted(), installs: parts[0].installs };
}

async function saveEdits(job: Job, holder: Job, copy: string, freeing: boolean): Promise<Leftovers> {
  const repo = await repoOf(job);
  const present = await presentState(holder, repo);
  const { tree } = present;
  // A reset leaves ignored files where they are.
  const files: Omit<Leftovers, "saved"> = freeing ? ignoredEdits(job, holder, copy, present) : { paths: [] };
  files.paths = [...files.paths, ...(await strippedIn(job, repo, copy, tree))];
  if (!holder.tree) return { saved: [], ...files };
  const saved = await savePatch(job, repo, "edits", holder.tree, tree, `edits-${tree.slice(0, 8)}`);
  return { saved, ...files };
}

function ignoredEdits(
  job: Job,
  holder: Job,
  copy: string,
  present: WorkspaceState,
): Omit<Leftovers, "saved"> {
  const ended = holder.ended_at;
  const made = (ended ? ignoredByJob(holder, present) : [])
    .map((path) => withoutSlash(encode(path)))
    .filter((path) => holdsNewer(copy, path, Date.parse(ended ?? "")));
  return withHandEdits(job, copy, made, present.ignored);
}

/** What was written in the copy, and is only in part in its `tree`. */
async function strippedIn(job: Job, repo: Repo, copy: string, tree: string): Promise<Bytes[]> {
  const since = readReadiness(job)?.at ?? 0;
  const written = async () =>
    (await listTree(repo, tree)).filter(
      ({ path }) => (statInTree(copy, path)?.ctimeMs ?? 0) >= since - TICK_MS,
    );
  const scratch = threadFile(job.thread, "unfiltered");
  try {
    return await strippedFiles({ cwd: copy, gitDir: repo.ownDir, inert: job.spec.snapshot?.inert }, written, {
      scratch,
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The paths that are `kept` anyway, and what the user has edited at or below the `others`, or an agent has patched. */
function withHandEdits(job: Job, copy: string, kept: Bytes[], others: Bytes[]): Omit<Leftovers, "saved"> {
  const visitedAt = statSync(visitedMark(job), { throwIfNoEntry: false })?.ctimeMs;
  const manifest = readManifest(threadFile(job.thread), copy);
  const { at = Date.now(), firstAt: ready = at } = readReadiness(job) ?? {};
  const ended = job.ended_at ? Math.max(ready, Date.parse(job.ended_at)) : Infinity;
  const disturbed = disturbedPaths(copy, others, manifest, ready);
  // A plain `cd` leaves no mark.
  const { edits, bulk } = findHandEdits(copy, visitedAt === undefined ? disturbed : others, {
    manifest,
    during: [Math.min(visitedAt ?? Infinity, ended), Infinity],
    output: wasOpened(job) ? [] : [[0, ended], ...commandPeriods(job)],
  });
  const isListed = within(job.ignored_files.map((path) => withoutSlash(encode(path))));
  const patched = patchedByAgent(copy, disturbed, [ready, ended], manifest).filter((path) => !isListed(path));
  const isSettled = within([...kept, encode(LOCAL_FOLDER)]);
  return {
    paths: [...kept, ...[...new Set([...edits, ...patched])].filter((path) => !isSettled(path))],
    installs: [...bulk].flatMap(([top, files]) => (files.every(isSettled) ? [] : [top])),
  };
}

/** More are a test suite's, and not worth the wait: they move out as they are. */
const MOST_BUNDLES = 20;

async function saveRepositories(job: Job, holder: Job, copy: string, readyAt: number): Promise<Leftovers> {
  const history = historyOf(holder, copy, readyAt);
  const { suspects, opaque } = findSuspects(history);
  const found: Leftovers = { saved: [], paths: opaque };
  for (const suspect of suspects.slice(0, MOST_BUNDLES)) {
    try {
      found.saved.push(...(await saveBundle(job, suspect, history)));
    } catch {
      found.paths.push(suspect.gitDir);
    }
  }
  found.paths.push(...suspects.slice(MOST_BUNDLES).map(({ gitDir }) => gitDir));
  found.paths.push(...(await uncommittedElsewhere(history)));
  return found;
}

async function saveBundle(job: Job, suspect: Suspect, history: CopyHistory): Promise<Saved[]> {
  const draft = threadFile(job.thread, "branches.bundle");
  if (!(await bundleSetAside(suspect, history, draft))) return [];
  const { gitDir, workTree, twin } = suspect;
  const repository = decode(twin ?? workTree ?? gitDir);
  const name = Bun.hash(await Bun.file(draft).bytes(), Bun.hash(repository)).toString(36);
  const path = savedFolder(job.id, `branches-${name}.bundle`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  renameSync(draft, path);
  return [{ what: twin === null ? "repository" : "branches", path, ...(repository && { repository }) }];
}

/** Without git, times are all there is to tell work from what the copy began with. */
function writtenSince(job: Job, copy: string, time: number): Omit<Leftovers, "saved"> {
  const names = namesAt(copy, NO_BYTES).filter((name) => name !== bytes`.git`);
  const isNew = (path: Bytes): boolean => holdsNewer(copy, path, time);
  const manifest = readManifest(threadFile(job.thread), copy);
  const made = findHandiwork(copy, names, { manifest, isNew }).map(withoutSlash).filter(isNew);
  return withHandEdits(job, copy, made, names);
}

function holdsNewer(copy: string, path: Bytes, time: number): boolean {
  try {
    const stats = statInTree(copy, path);
    if (!stats?.isDirectory()) return !!stats && Math.max(stats.mtimeMs, stats.birthtimeMs) > time + 1;
    return namesAt(copy, path).some((name) => holdsNewer(copy, bytes`${path}/${name}`, time));
  } catch {
    // What cannot be read is kept.
    return true;
  }
}

/**
 * A follow-up's agent may build or install over the ignored files that were edited since the `previous` turn, and
 * from then on they pass for its output. They stay where they are too, since it may need them.
 */
export async function saveIgnoredEdits(
  job: Job,
  previous: Job,
  present: WorkspaceState | null,
): Promise<void> {
  const copy = job.workspace as string;
  const ended = Date.parse(previous.ended_at ?? job.created_at);
  const found = present
    ? ignoredEdits(previous, previous, copy, present)
    : writtenSince(previous, copy, ended);
  const isUsers = (path: Bytes): boolean => wasOpened(job) || holdsNewer(copy, path, ended);
  const folder = savedFolder(job.id, `files-${Date.now().toString(36)}`);
  const paths = found.paths.filter(isUsers).toSorted();
  const written = paths.flatMap((path) => copyOut(copy, path, folder));
  if (written.length === 0) return;
  const folders = [folder, dirname(folder)].map(encode);
  await flush([...written, ...folders], folders);
  noteSaved(job.id, [savedFiles("files", folder, paths)]);
}

/** Returns the files and folders that it made. */
function copyOut(copy: string, path: Bytes, folder: string): Bytes[] {
  try {
    const stats = statInTree(copy, path);
    if (stats?.isDirectory())
      return namesAt(copy, path).flatMap((name) => copyOut(copy, bytes`${path}/${name}`, folder));
    if (!(stats?.isFile() || stats?.isSymbolicLink()) || statAt(folder, path)) return [];
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    makeParent(folder, path);
    copyFileOrLink(onDisk(copy, path), onDisk(folder, path));
    return [path, bytePath.dirname(path)].map((each) => bytes`${encode(folder)}/${each}`);
  } catch (error) {
    // Such as a container's volume, which the agent cannot write either.
    if ((error as NodeJS.ErrnoException).code !== "EACCES") throw error;
    return [];
  }
}
