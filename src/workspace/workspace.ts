// A workspace is a copy of the checkout in a conversation's folder. claudor reads and writes it through the
// user's git directory and an index of its own, so nothing that the agent puts in its `.git` is ever run.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytes, joinNul, splitNul } from "../git/bytes.ts";
import { type GitPlace, gitBytes } from "../git/git.ts";
import { readIndexFile } from "../git/index-file.ts";
import type { Repo } from "../git/repo.ts";
import { allFinished } from "./all-finished.ts";
import type { Snapshot } from "./change-types.ts";
import { checkOut, checkOutOverSwept } from "./check-out.ts";
import { type BringOptions, bringEnvironment, type Environment } from "./environment/bring.ts";
import { broughtTest, type Edits } from "./environment/edits.ts";
import { checkTimes, keepTimes } from "./environment/keep-times.ts";
import type { Kind } from "./environment/kinds.ts";
import { type Manifest, readManifest, readTaken, saveTaken } from "./environment/manifest.ts";
import type { Outline } from "./environment/outline.ts";
import { surveyCheckout } from "./environment/survey.ts";
import { clearWayTo, INDEX, recheck, sweep } from "./environment/sweep.ts";
import { createPrivateGitDir } from "./git-dir/create.ts";
import { unmaskHistory } from "./git-dir/mask-history.ts";
import { parentsOf, statAt, statInTree, within } from "./paths.ts";
import { copyIndex, privateIndex } from "./private-index.ts";
import { recordFiles } from "./snapshot.ts";
import { readStatus } from "./status.ts";
import { listWithheld, returnWithheld } from "./withhold.ts";

export interface Workspace {
  repo: Repo;
  /** The copy itself. */
  path: string;
  /** The conversation's folder, out of the agent's reach, which also holds what we know about the copy. */
  folder: string;
  /** Paths that never count as a change, besides the files in the manifest of its environment. */
  brought: Bytes[];
  /** As its snapshot is. */
  inert?: boolean;
}

export interface WorkspaceState {
  tree: string;
  ignored: Bytes[];
  edited?: Edits["edited"];
  heldBack?: Bytes[];
}

export function indexOf(workspace: Workspace): string {
  return join(workspace.folder, INDEX);
}

function placeOf(
  { repo, path, inert }: Pick<Workspace, "repo" | "path" | "inert">,
  index: string,
): GitPlace & { index: string } {
  return { cwd: path, gitDir: repo.ownDir, index, inert };
}

export interface FillOptions {
  /** Much is done before it is needed. */
  tree: string | Promise<string>;
  /** Paths that the agent's git overlooks. */
  withheld: string[];
  /** What is in the copy now: a job's, whose ignored files stay; anything at all; or what a sweep has left. */
  found: "work" | "leftovers" | "swept";
  /** Left out for a copy that is only read. */
  environment?: BringOptions;
  /** Whether builds of what was in the copy may outlive it, so that no file may get an earlier date. */
  neverEarlier?: boolean;
  /** Exempts a file that the last proof wrote. */
  mayGoBack?(path: Bytes): boolean;
  signal: AbortSignal;
}

export interface Furnishings {
  environment: Environment;
  manifest: Manifest;
}

/** Sets the workspace to `tree`, with the snapshot's HEAD and the checkout's environment. Only what differs is written. */
export async function fillWorkspace(
  workspace: Workspace,
  snapshot: Snapshot,
  options: FillOptions,
): Promise<Furnishings | null> {
  if (options.found !== "work") clearWayTo(workspace);
  const { indexed, filled } = fillFiles(workspace, options);
  const progress = { ...options, index: indexed.then(() => indexOf(workspace)), filled };
  const [furnishings] = await allFinished([
    filled,
    progress.index,
    createPrivateGitDir(workspace.repo, workspace.path, snapshot, progress),
  ]);
  await outlastStamps(workspace.folder);
  return furnishings;
}

/** On a disk that keeps times in whole seconds, an edit in the second of the fill's last write would not show. */
async function outlastStamps(onThatDisk: string): Promise<void> {
  if (statSync(onThatDisk).ctimeMs % 1000 === 0) await Bun.sleep(1020 - (Date.now() % 1000));
}

/** `indexed` settles once the tracked files are in place, with their times. The ignored ones are brought meanwhile. */
function fillFiles(
  workspace: Workspace,
  { tree, found, environment: wanted, neverEarlier = found === "work", mayGoBack, signal }: FillOptions,
): { indexed: Promise<unknown>; filled: Promise<Furnishings | null> } {
  const { repo, folder, path } = workspace;
  const holdsWork = found === "work";
  const place = placeOf(workspace, indexOf(workspace));
  const beforeProof =
    neverEarlier && mayGoBack ? { index: readIndexFile(place.index), mayGoBack } : undefined;
  const setTracked = async (): Promise<Manifest> => {
    if (holdsWork) {
      await resetWorkspace(workspace, await tree, { remember: true });
      return readManifest(folder, path);
    }
    const manifest =
      found === "swept" ? await recheck(workspace, signal) : (await sweep(workspace, signal)).intact;
    await checkOutOverSwept(repo, place, { tree: await tree, folder });
    return manifest;
  };
  const tracked = setTracked();
  if (!wanted) return { indexed: tracked, filled: tracked.then(() => null) };

  const setTimes = async (outline?: Outline): Promise<number> => {
    const [checked] = await allFinished([checkTimes(repo, place.index, { outline, signal }), tracked]);
    await keepTimes(repo, place, { checked, tree: await tree, neverEarlier, beforeProof, signal });
    return checked.at;
  };
  const bring = async (): Promise<Furnishings> => {
    const [supply = null, survey, manifest] = await allFinished([
      wanted.supply?.(),
      surveyCheckout(repo.cwd, folder, { outline: wanted.outline, signal }),
      tracked,
    ]);
    const destination = { path, folder, manifest, holdsWork };
    return {
      environment: await bringEnvironment(survey, destination, { ...wanted, supply, signal }),
      manifest,
    };
  };
  const [brought, indexed] = [bring(), setTimes(wanted.outline)];
  const filled = allFinished([brought, indexed]).then(async ([furnishings, checkedAt]) => {
    // A build that ran meanwhile may have read an edit that the times do not show yet.
    if (!furnishings.environment.isAsOf(checkedAt)) await setTimes();
    saveTaken(folder, null);
    return furnishings;
  });
  return { indexed, filled };
}

/** Brings back the ignored files that were taken out, as the checkout has them now. The job's own are left alone. */
export async function replenishWorkspace(
  workspace: Workspace,
  wanted: BringOptions,
  signal: AbortSignal,
): Promise<Furnishings> {
  const { repo, folder, path: copy } = workspace;
  using index = privateIndex(indexOf(workspace));
  const place = placeOf(workspace, index.path);
  const [survey, { tree }, supply = null] = await allFinished([
    surveyCheckout(repo.cwd, folder, { signal }),
    recordFiles(place, { exclude: broughtTest(workspace).isBrought }),
    wanted.supply?.(),
  ]);
  const manifest = readManifest(folder, copy);
  const taken = readTaken(folder) ?? [];
  const [isTaken, holders] = [within(taken), new Set(taken.flatMap(parentsOf))];
  const isAside = (path: Bytes): boolean => !holders.has(path) && !isTaken(path);
  const added = survey.entries.filter(
    ({ path, stats }) => stats.isDirectory() && !manifest.has(path) && isAside(path),
  );
  // A folder that gave up nothing, such as a package that the job installed, replaced or deleted, is not added to.
  const isJobs = within([
    ...manifest.entries().flatMap(([path, { kind }]) => (kind === "folder" && isAside(path) ? [path] : [])),
    ...added
      .filter(({ path, zone }) => zone === "dependencies" && statAt(copy, path))
      .map(({ path }) => path),
  ]);
  // If this is cut short, the folders that it began must not pass for the job's.
  saveTaken(folder, [
    ...taken,
    ...added.map(({ path }) => path).filter((path) => !isJobs(path) && !statAt(copy, path)),
  ]);
  const destination = { path: copy, folder, manifest, holdsWork: true, isJobs };
  const environment = await bringEnvironment(survey, destination, { ...wanted, supply, signal });
  const checked = await checkTimes(repo, place.index, { signal });
  await keepTimes(repo, place, { checked, tree, neverEarlier: true, signal });
  await outlastStamps(folder);
  return { environment, manifest };
}

/** Makes the files match `tree` again. With `remember`, later snapshots start from it too. */
export async function resetWorkspace(
  workspace: Workspace,
  tree: string,
  { remember = false } = {},
): Promise<void> {
  using index = privateIndex(indexOf(workspace));
  const place = placeOf(workspace, index.path);
  if (existsSync(indexOf(workspace))) {
    const now = await recordFiles(place, { exclude: broughtTest(workspace).isBrought });
    if (now.tree === tree && !remember) return;
  }
  await checkOut(workspace.repo, place, tree);
  if (remember) copyIndex(index.path, indexOf(workspace));
}

/** Of the files that were brought, only changed ones of the `editable` kinds can be in the tree. */
export async function snapshotWorkspace(workspace: Workspace, editable?: Kind[]): Promise<WorkspaceState> {
  using index = privateIndex(indexOf(workspace));
  const place = placeOf(workspace, index.path);
  const { isBrought, found } = broughtTest(workspace, editable);
  const options = { exclude: isBrought, absent: listWithheld(workspace), listIgnored: true };
  const first = await recordFiles(place, options);
  const isIgnored = within(first.ignored);
  const tracked = first.ignored.length > 0 ? await trackedByAgent(workspace) : [];
  const forced = tracked.filter((path) => isIgnored(path) && !isBrought(path));
  const { tree } = forced.length > 0 ? await recordFiles(place, { ...options, include: forced }) : first;
  const { ignored } = forced.length > 0 ? await readStatus(place, { ignored: true }) : first;
  return {
    tree,
    ignored: [...ignored, ...found.repositories],
    edited: found.edited,
    heldBack: [...found.heldBack],
  };
}

/** The agent's git would show withheld files as deleted, with their text. */
export function overlookWithheld(workspace: Workspace): Promise<void> {
  return markWithheld(workspace, "--skip-worktree");
}

/** Puts them back, and has git in the copy see their changes again. */
export async function restoreWithheld(workspace: Workspace): Promise<void> {
  await markWithheld(workspace, "--no-skip-worktree");
  returnWithheld(workspace);
  unmaskHistory(workspace.path);
}

async function markWithheld(workspace: Workspace, mark: string): Promise<void> {
  const paths = listWithheld(workspace);
  if (paths.length === 0 || !statInTree(workspace.path, bytes`.git/index`)?.isFile()) return;
  const input = joinNul((await trackedByAgent(workspace)).filter(within(paths)));
  const place = placeOf(workspace, join(workspace.path, ".git/index"));
  // A lock that a killed command left is the agent's to find.
  await gitBytes(place, ["update-index", mark, "-z", "--stdin"], { input, accept: [128] });
}

/** An ignored file that the agent added with `git add -f` is part of its change. Its index is only read as data. */
async function trackedByAgent(workspace: Workspace): Promise<Bytes[]> {
  if (!statAt(workspace.path, bytes`.git/index`)?.isFile()) return [];
  const place = placeOf(workspace, join(workspace.path, ".git/index"));
  const paths = splitNul(await gitBytes(place, ["ls-files", "-z"], { accept: [128] }));
  return paths.filter((path) => !path.split("/").includes(bytes`..`));
}

/** The files of `head` that are still in the copy, but that the agent took out of its index. */
export async function untrackedByAgent(
  workspace: Pick<Workspace, "repo" | "path" | "inert">,
  { head, gitDir }: { head: string; gitDir: string },
): Promise<{ path: Bytes; isIgnored: boolean }[]> {
  const place = placeOf(workspace, join(gitDir, "index"));
  const removal = ["diff-index", "--cached", "--no-renames", "--diff-filter=D", "--name-only", "-z", head];
  const removed = splitNul(await gitBytes(place, removal, { accept: [128] }));
  const present = removed.filter((path) => statInTree(workspace.path, path)?.isDirectory() === false);
  const ignored = await ignoredAmong(workspace, present);
  return present.map((path) => ({ path, isIgnored: ignored.has(path) }));
}

/** The paths that the agent's index has otherwise than `head`. */
export async function stagedByAgent(
  workspace: Pick<Workspace, "repo" | "path" | "inert">,
  { head, gitDir }: { head: string; gitDir: string },
): Promise<Bytes[]> {
  const compare = ["diff-index", "--cached", "--no-renames", "--name-only", "-z", head];
  return splitNul(await gitBytes(placeOf(workspace, join(gitDir, "index")), compare, { accept: [128] }));
}

export async function ignoredAmong(
  { repo, path }: Pick<Workspace, "repo" | "path">,
  paths: Bytes[],
): Promise<Set<Bytes>> {
  if (paths.length === 0) return new Set();
  const check = ["check-ignore", "--no-index", "-z", "--stdin"];
  // Without the `./`, a name that starts with a colon is read as a pathspec's magic.
  const options = { input: joinNul(paths.map((each) => bytes`./${each}`)), accept: [1, 128] };
  const listing = await gitBytes({ cwd: path, gitDir: repo.ownDir }, check, options);
  return new Set(splitNul(listing).map((each) => each.slice(2)));
}
