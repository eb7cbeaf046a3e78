// A workspace is a copy of the checkout in a conversation's folder. claudor reads and writes it through the
// user's git directory and an index of its own, so nothing that the agent puts in its `.git` is ever run.
import { existsSync, mkdirSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Bytes, bytes, joinNul, splitNul } from "../git/bytes.ts";
import { type GitPlace, git, gitBytes } from "../git/git.ts";
import { fillLfsPointers } from "../git/lfs.ts";
import type { Repo } from "../git/repo.ts";
import { allFinished } from "./all-finished.ts";
import type { Snapshot } from "./change-types.ts";
import { changedEntries } from "./changes.ts";
import { type BringOptions, bringEnvironment, type Environment } from "./environment/bring.ts";
import { stampOf } from "./environment/files.ts";
import { keepTimes } from "./environment/keep-times.ts";
import { type Manifest, readManifest, saveManifest } from "./environment/manifest.ts";
import { surveyCheckout } from "./environment/survey.ts";
import { createPrivateGitDir } from "./git-dir/create.ts";
import { statAt, statInTree, within, withoutSlash } from "./paths.ts";
import { copyIndex, privateIndex } from "./private-index.ts";
import { recordFiles } from "./snapshot.ts";
import { readHiddenEntries } from "./status.ts";
import { listWithheld } from "./withhold.ts";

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
}

/** Named after the checkout, since tools take a project's name from its folder. `..` and `../..` are the copy's own. */
export function workspacePath(folder: string, root: string): string {
  return join(folder, "work", basename(dirname(root)) || "root", basename(root) || "root");
}

/** claudor's index, which holds the tree that the workspace was last filled with. */
export function indexOf(workspace: Workspace): string {
  return join(workspace.folder, "work.index");
}

function placeOf({ repo, path, inert }: Workspace, index: string): GitPlace & { index: string } {
  return { cwd: path, gitDir: repo.ownDir, index, inert };
}

export interface FillOptions {
  tree: string;
  /** Paths that the agent's git overlooks. */
  withheld: string[];
  /** Left out for a copy that is only read. */
  environment?: BringOptions;
}

export interface Furnishings {
  environment: Environment;
  /** The tree's files, as they were left. */
  tracked: Map<Bytes, Stats>;
}

/** Sets the workspace to `tree`, with the snapshot's HEAD and the checkout's environment. A job's ignored files stay. */
export async function fillWorkspace(
  workspace: Workspace,
  snapshot: Snapshot,
  { tree, withheld, environment }: FillOptions,
): Promise<Furnishings | null> {
  mkdirSync(workspace.path, { recursive: true });
  const filled = environment
    ? furnish(workspace, tree, environment)
    : resetWorkspace(workspace, tree, { remember: true }).then(() => null);
  const index = filled.then(() => indexOf(workspace));
  const [furnishings] = await allFinished([
    filled,
    index,
    createPrivateGitDir(workspace.repo, workspace.path, snapshot, { index, withheld }),
  ]);
  return furnishings;
}

async function furnish(workspace: Workspace, tree: string, options: BringOptions): Promise<Furnishings> {
  const { repo, folder, path } = workspace;
  const { audience, manifest, signal } = options;
  const neverEarlier = audience === "agent" && existsSync(indexOf(workspace));
  const [survey] = await allFinished([
    surveyCheckout(repo.cwd, folder, signal),
    resetWorkspace(workspace, tree, { remember: true }),
  ]);
  const environment = await bringEnvironment(survey, path, options).finally(() =>
    saveManifest(folder, manifest),
  );
  const tracked = await keepTimes(repo, placeOf(workspace, indexOf(workspace)), {
    tree,
    neverEarlier,
    signal,
  });
  return { environment, tracked };
}

/** A test for what came from the checkout. A file of the `editable` kinds is the job's once it has changed it. */
function broughtTest(
  { brought, folder, path: copy }: Workspace,
  editable = ["source"],
): (path: Bytes) => boolean {
  const isListed = within(brought);
  let manifest: Manifest | undefined;
  return (path) => {
    if (isListed(path)) return true;
    manifest ??= readManifest(folder);
    const entry = manifest.get(withoutSlash(path));
    // A file that has taken a folder's place is the job's.
    if (entry?.kind === "folder") return statAt(copy, withoutSlash(path))?.isDirectory() !== false;
    const present = entry && editable.includes(entry.kind) && statAt(copy, path);
    return !!entry && (!present || stampOf(present) === entry.stamp);
  };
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
    const now = await recordFiles(place, { exclude: broughtTest(workspace) });
    if (now.tree === tree && !remember) return;
  }
  await git(place, [
    "-c",
    "checkout.workers=0",
    "read-tree",
    "--reset",
    "-u",
    "--no-recurse-submodules",
    tree,
  ]);
  if (existsSync(join(workspace.repo.ownDir, "info/sparse-checkout")))
    await writeUncommitted(workspace.repo, place, tree);
  const filled = await fillLfsPointers(workspace.repo, place, workspace.path);
  if (filled.length > 0) await gitBytes(place, ["update-index", "-z", "--stdin"], { input: joinNul(filled) });
  if (remember) copyIndex(index.path, indexOf(workspace));
}

/** A sparse checkout leaves out what is committed elsewhere, but work there must be on the disk. */
async function writeUncommitted(repo: Repo, place: GitPlace, tree: string): Promise<void> {
  const skipped = new Set(
    (await readHiddenEntries(place)).filter(({ skipped }) => skipped).map(({ path }) => path),
  );
  if (skipped.size === 0) return;
  const changed = (await changedEntries(repo, "HEAD", tree)).map(({ path }) => path);
  const input = joinNul(changed.filter((path) => skipped.has(path)));
  await gitBytes(place, ["update-index", "--no-skip-worktree", "-z", "--stdin"], { input });
  await gitBytes(place, ["checkout-index", "--force", "-z", "--stdin"], { input });
}

export async function snapshotWorkspace(workspace: Workspace): Promise<WorkspaceState> {
  using index = privateIndex(indexOf(workspace));
  const place = placeOf(workspace, index.path);
  const options = { exclude: broughtTest(workspace), absent: listWithheld(workspace), listIgnored: true };
  const state = await recordFiles(place, options);
  const isIgnored = within(state.ignored);
  if (state.ignored.every(within(workspace.brought))) return state;
  const isBrought = broughtTest(workspace, ["source", "build"]);
  const forced = (await trackedByAgent(workspace)).filter((path) => isIgnored(path) && !isBrought(path));
  return forced.length > 0 ? await recordFiles(place, { ...options, include: forced }) : state;
}

/** Has the agent's git overlook these files. It would show withheld ones as deleted, with their text. */
export async function overlook(workspace: Workspace, paths: Bytes[]): Promise<void> {
  if (!statInTree(workspace.path, bytes`.git/index`)?.isFile()) return;
  const input = joinNul((await trackedByAgent(workspace)).filter(within(paths)));
  const place = placeOf(workspace, join(workspace.path, ".git/index"));
  // A lock that a killed command left is the agent's to find.
  await gitBytes(place, ["update-index", "--skip-worktree", "-z", "--stdin"], { input, accept: [128] });
}

/** An ignored file that the agent added with `git add -f` is part of its change. Its index is only read as data. */
async function trackedByAgent(workspace: Workspace): Promise<Bytes[]> {
  if (!statAt(workspace.path, bytes`.git/index`)?.isFile()) return [];
  const place = placeOf(workspace, join(workspace.path, ".git/index"));
  const paths = splitNul(await gitBytes(place, ["ls-files", "-z"], { accept: [128] }));
  return paths.filter((path) => !path.split("/").includes(bytes`..`));
}
