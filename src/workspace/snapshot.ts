import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ClaudorError } from "../errors.ts";
import type { Bytes } from "../git/bytes.ts";
import { bytes, decode, joinNul, onDisk, splitNul } from "../git/bytes.ts";
import type { GitPlace } from "../git/git.ts";
import { git, gitBytes, namedSettings } from "../git/git.ts";
import type { Setting } from "../git/overrides.ts";
import type { Repo } from "../git/repo.ts";
import { openRepo } from "../git/repo.ts";
import { listSome } from "../text/count.ts";
import type { Snapshot } from "./change-types.ts";
import { ABSENT } from "./changes.ts";
import type { TreeEntry } from "./edit-tree.ts";
import { setIndexEntries } from "./edit-tree.ts";
import type { Outline } from "./environment/outline.ts";
import { LARGE_BYTES, recallLargeFiles, UNCOMPRESSED } from "./large-files.ts";
import { isInside, statAt, statInTree, statOnce, within, withoutSlash } from "./paths.ts";
import { privateIndex } from "./private-index.ts";
import { type HiddenEntry, readIndex, readStatus, type Status } from "./status.ts";

export const SUBMODULE_MODE = "160000";
/** With fewer than some 2,500 files, a look at each is as quick as passing the index on. */
const LARGE_INDEX_BYTES = 200_000;
const MAX_UNTRACKED_BYTES = 2 * 1024 ** 3;

export interface SnapshotOptions {
  /** Paths to take even if they are ignored. */
  include?: Bytes[];
  /** Untracked paths to leave out. */
  exclude?: Bytes[] | ((path: Bytes) => boolean);
  /** Paths that are off the disk for now, and not deleted. */
  absent?: Bytes[];
  listIgnored?: boolean;
  /** Leaves the index with the present times of all its files. */
  refresh?: boolean;
}

/** The user's checkout as it is now, with nested repositories as plain folders. The user's index is not touched. */
export async function snapshotCheckout(repo: Repo, options?: SnapshotOptions): Promise<Snapshot> {
  using index = privateIndex(join(repo.ownDir, "index"));
  const { tree, head, branch } = await recordFiles({ cwd: repo.cwd, index: index.path }, options, repo);
  return { tree, head, branch };
}

/** Brings the private index of `place` up to date with the files, and writes it as a tree. A copy has no `checkout`. */
export async function recordFiles(
  place: GitPlace & { index: string },
  { include = [], exclude = [], absent = [], listIgnored, refresh }: SnapshotOptions = {},
  checkout?: Repo,
): Promise<Snapshot & Outline> {
  const [status, { hidden, unlisted }] = await Promise.all([
    readStatus(place, { ignored: listIgnored, refresh }),
    readIndex(place, include),
    // The later commands need them.
    namedSettings(place),
  ]);
  const stat = statOnce();
  const isFile = (path: Bytes): boolean => statInTree(place.cwd, path, stat)?.isDirectory() === false;
  const isRepository = (path: Bytes): boolean =>
    !!stat(place.cwd, path)?.isDirectory() && !!statInTree(place.cwd, bytes`${path}/.git`, stat);
  const sizeOf = (path: Bytes): number => stat(place.cwd, path)?.size ?? 0;
  const [isExcluded, isAbsent] = [Array.isArray(exclude) ? within(exclude) : exclude, within(absent)];
  const untracked = status.untracked.filter((path) => !isExcluded(path) && !isOtherWorktree(place, path));
  const nested = untracked.filter((path) => path.endsWith("/")).map(withoutSlash);
  const fresh = untracked.filter((path) => !path.endsWith("/"));
  const removed = [...status.deleted.filter((path) => !isAbsent(path)), ...status.unmerged];
  const reread = [
    ...status.modified.filter((path) => !isRepository(path)),
    ...status.unmerged.filter(isFile),
    ...unlisted.filter(isFile),
  ];
  const unmarked: TreeEntry[] = [];

  // Git lists nothing inside a repository that has taken a tracked file's place.
  for (const path of [...status.deleted, ...status.modified].filter(isRepository)) {
    removed.push(path);
    nested.push(path);
  }

  for (const { path, mode, object, skipped } of hidden) {
    if (isFile(path)) {
      unmarked.push({ path, mode, object });
      reread.push(path);
    } else if (mode === SUBMODULE_MODE) {
      if (!statInTree(place.cwd, path) || readdirSync(onDisk(place.cwd, path)).length === 0) continue;
      removed.push(path);
      nested.push(path);
    } else if (!skipped) removed.push(path);
  }
  const listings = await Promise.all(nested.map((folder) => listNested(place, folder)));
  const inner = listings.flat().filter(isFile);
  checkSize(place.cwd, [...fresh, ...inner.filter(within(untracked))], sizeOf);

  if (removed.length + unmarked.length > 0) {
    const nothing = await nullObject(place, status.head);
    await setIndexEntries(place, [
      ...removed.map((path) => ({ path, mode: ABSENT, object: nothing })),
      ...unmarked,
    ]);
  }
  const isLarge = (path: Bytes): boolean => sizeOf(path) >= LARGE_BYTES;
  const large = checkout && (await recallLargeFiles(checkout, place, [...fresh, ...inner].filter(isLarge)));
  const added = [...reread, ...fresh, ...inner].filter((path) => !large?.unchanged.has(path));
  await addFiles(
    place,
    added.filter((path) => !isLarge(path)),
  );
  await addFiles(place, added.filter(isLarge), [UNCOMPRESSED]);
  await large?.remember();
  // A copy's index may still name the files of a tree that has been pruned since.
  const lenient = place.gitDir ? ["--missing-ok"] : [];
  const tree = (await git(place, [...unhashed(place), "write-tree", ...lenient])).trim();
  return { tree, head: status.head, branch: status.branch, ...outlineOf(status, hidden) };
}

export function outlineOf({ ignored, untracked }: Status, hidden: HiddenEntry[]): Outline {
  const submodules = hidden.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => bytes`${path}/`);
  return {
    at: Date.now(),
    ignored,
    nested: [...untracked.filter((path) => path.endsWith("/")), ...submodules],
  };
}

/** A worktree holds other work, and a second set of the project's files. In a copy, only one of the copy's own counts. */
function isOtherWorktree({ cwd, gitDir }: GitPlace, path: Bytes): boolean {
  const link = bytes`${path}.git`;
  if (!path.endsWith("/") || !statAt(cwd, link)?.isFile()) return false;
  const target = readFileSync(onDisk(cwd, link), "utf8").match(/^gitdir: (.*\/worktrees\/[^/]+)$/s)?.[1];
  if (!target || !gitDir) return !!target;
  const copy = realpathSync(cwd);
  return isInside(join(copy, ".git"), resolve(copy, decode(path), target));
}

/** The checkout's private index is thrown away, so it can do without a checksum. Git before 2.40 ignores this. */
function unhashed({ gitDir }: GitPlace): string[] {
  return gitDir ? [] : ["-c", "index.skipHash=true"];
}

/** Git gives up on a file that vanishes or shrinks as it reads, as those of an editor or a watcher do. */
async function addFiles(place: GitPlace, paths: Bytes[], settings: Setting[] = [], tries = 5): Promise<void> {
  if (paths.length === 0) return;
  try {
    await gitBytes(
      place,
      [...unhashed(place), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
      { input: joinNul(paths), settings },
    );
  } catch (error) {
    if (tries === 1 || !/No such file|short read|SIGBUS/.test((error as Error).message)) throw error;
    await addFiles(place, paths, settings, tries - 1);
  }
}

/** The files of a nested repository. In a workspace its `.git` is the agent's, so ours stands in for it. */
async function listNested(outer: GitPlace, folder: Bytes): Promise<Bytes[]> {
  const cwd = join(outer.cwd, decode(folder));
  using empty = privateIndex();
  const trusted = !outer.gitDir && existsSync(join(cwd, ".git"));
  const place = trusted
    ? { cwd }
    : { cwd, gitDir: outer.gitDir ?? join(outer.cwd, ".git"), index: empty.path };
  const paths = splitNul(
    await gitBytes(place, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]),
  );
  const files: Bytes[][] = [];
  for (const path of paths.map((path) => bytes`${folder}/${withoutSlash(path)}`)) {
    if (outer.gitDir && isOtherWorktree(outer, bytes`${path}/`)) continue;
    files.push(statAt(outer.cwd, path)?.isDirectory() ? await listNested(outer, path) : [path]);
  }
  return files.flat();
}

async function nullObject(place: GitPlace, head: string | null): Promise<string> {
  return "0".repeat((head ?? (await git(place, ["hash-object", "--stdin"])).trim()).length);
}

function checkSize(root: string, untracked: Bytes[], sizeOf: (path: Bytes) => number): void {
  const files = untracked.map((path) => ({ path, size: sizeOf(path) }));
  if (files.reduce((sum, { size }) => sum + size, 0) <= MAX_UNTRACKED_BYTES) return;
  const largest = files.sort((a, b) => b.size - a.size).map(({ path }) => decode(path));
  throw new ClaudorError(
    "snapshot_too_large",
    `Untracked files in ${root} exceed 2 GB: ${listSome(largest, 3)}.`,
    {
      fix: "Add the large ones to .gitignore or .git/info/exclude.",
    },
  );
}

/** A repository and the snapshot that work in it starts from. */
export interface Source {
  repo: Repo;
  snapshot: Snapshot;
  outline?: Outline;
}

export async function takeSource(folder: string): Promise<Source> {
  const [repo, since] = [await openRepo(folder), Date.now()];
  using index = privateIndex(join(repo.ownDir, "index"));
  const refresh = (statSync(index.path, { throwIfNoEntry: false })?.size ?? 0) > LARGE_INDEX_BYTES;
  const place = { cwd: repo.cwd, index: index.path };
  const { tree, head, branch, ...listed } = await recordFiles(place, { listIgnored: true, refresh }, repo);
  const outline = { ...listed, since, index: refresh ? readFileSync(index.path) : undefined };
  return { repo, snapshot: { tree, head, branch }, outline };
}
