// The user's own index, which only a commit and an undo write to.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ClaudorError, EXIT } from "../../errors.ts";
import { type Bytes, bytes, decode, joinNul, splitNul } from "../../git/bytes.ts";
import { type GitPlace, git, gitBytes } from "../../git/git.ts";
import { copyIntoRepository } from "../../git/objects.ts";
import type { Repo } from "../../git/repo.ts";
import { ABSENT, changedEntries } from "../changes.ts";
import { editTree, mixTrees, setIndexEntries, type TreeEntry } from "../edit-tree.ts";
import { mergeTrees } from "../merge.ts";
import { parentsOf, statInTree } from "../paths.ts";
import { privateIndex } from "../private-index.ts";
import { readHiddenEntries } from "../status.ts";
import { presenceIn, type Trees } from "./presence.ts";

export async function stagedTree(repo: Repo): Promise<string> {
  using index = privateIndex(join(repo.ownDir, "index"));
  const place = { ...repo, index: index.path };
  try {
    return (await git(place, ["write-tree"])).trim();
  } catch (error) {
    if (!(await git(place, ["ls-files", "--unmerged"]))) throw error;
    throw new ClaudorError(
      "conflict",
      "Your checkout has conflicts that are not resolved. Nothing was changed.",
      {
        fix: "Resolve and stage the files that `git status` lists as unmerged, then try again.",
        exit: EXIT.no,
      },
    );
  }
}

/** Files of the repository at `root`, which is the checkout or one inside it. */
export interface StillStaged {
  root: string;
  files: string[];
}

/** Takes a change out of the index where it is staged, and leaves all else. Returns where it could not. */
export async function unstage(repo: Repo, change: Trees): Promise<StillStaged[]> {
  const paths = (await changedEntries(repo, change.before, change.after)).map(({ path }) => path);
  const byRepository = Map.groupBy(paths, (path) =>
    parentsOf(path).findLast((parent) => statInTree(repo.cwd, bytes`${parent}/.git`)),
  );
  const left: StillStaged[] = [];
  for (const [inner, own] of byRepository) {
    const root = inner ? join(repo.cwd, decode(inner)) : repo.cwd;
    const staged = new Set(await stagedPaths(inner ? { cwd: root } : repo));
    const found = own
      .map((path) => (inner ? path.slice(inner.length + 1) : path) as Bytes)
      .filter((path) => staged.has(path))
      .map(decode);
    // An index that is locked, or holds conflicts, cannot be written.
    const files = inner || found.length === 0 ? found : await takeOut(repo, change, found).catch(() => found);
    if (files.length > 0) left.push({ root, files });
  }
  return left;
}

/** Of a file in conflict, the index has only git's own sides. */
async function stagedPaths(place: GitPlace): Promise<Bytes[]> {
  return splitNul(
    await gitBytes(place, ["diff", "--cached", "--name-only", "--no-renames", "--diff-filter=u", "-z"]),
  );
}

/** Returns the files in which the user has staged edits to the same lines. */
async function takeOut(repo: Repo, change: Trees, paths: string[]): Promise<string[]> {
  await requireFreeIndex(repo);
  const staged = await stagedTree(repo);
  const head = (await git(repo, ["rev-parse", "HEAD^{tree}"]).catch(() => git(repo, ["mktree"]))).trim();
  const [inIndex, inHead, sinceHead] = await Promise.all([
    presenceIn(repo, change, staged),
    presenceIn(repo, change, head),
    changedEntries(repo, head, staged),
  ]);
  const added = new Set(
    sinceHead.filter(({ oldMode }) => oldMode === ABSENT).map(({ path }) => decode(path)),
  );
  // Taking out what is committed would stage a revert.
  const isCommitted = (path: string): boolean => inHead.get(path) === "there" && !added.has(path);
  const holding = paths.filter(
    (path) => inIndex.get(path) !== "gone" && inIndex.get(path) !== "missing" && !isCommitted(path),
  );
  const without = await mixTrees(repo, change.after, change.before, holding);
  const { tree, conflicts } = await mergeTrees(repo, change.after, staged, without);
  const entries = (await changedEntries(repo, staged, tree)).filter(
    ({ path }) => !conflicts.includes(decode(path)),
  );
  if (entries.length === 0) return conflicts;
  await copyIntoRepository(repo, await editTree(repo, staged, entries));
  await stage(repo, entries);
  return conflicts;
}

/** Editors take this lock for a moment all the time. */
export async function requireFreeIndex({ ownDir }: Repo): Promise<void> {
  const lock = join(ownDir, "index.lock");
  for (let tries = 0; tries < 40 && existsSync(lock); tries++) await Bun.sleep(50);
  if (!existsSync(lock)) return;
  throw new ClaudorError("checkout_busy", `Another git holds ${lock}. Nothing was changed.`, {
    fix: "Let it finish, or remove that file if none is running.",
  });
}

/** Only these entries change, and they keep their marks, which may hide the user's local edits from `git add`. */
export async function stage(repo: Repo, entries: TreeEntry[]): Promise<void> {
  const staying = new Set(entries.filter(({ object }) => !/^0+$/.test(object)).map(({ path }) => path));
  const marked = (await readHiddenEntries(repo)).filter(({ path }) => staying.has(path));
  await setIndexEntries(repo, entries);
  for (const { path, skipped } of marked) {
    const mark = skipped ? "--skip-worktree" : "--assume-unchanged";
    await gitBytes(repo, ["update-index", mark, "-z", "--stdin"], { input: joinNul([path]) });
  }
  await git(repo, ["update-index", "-q", "--refresh"], { accept: [1, 128] });
}
