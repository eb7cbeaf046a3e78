import { ClaudorError, toFailure } from "../../errors.ts";
import type { Bytes } from "../../git/bytes.ts";
import { bytes, decode, splitNul } from "../../git/bytes.ts";
import { gitBytes } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { shellQuote } from "../../text/shell-quote.ts";
import type { Snapshot } from "../change-types.ts";
import type { TreeEntryChange } from "../changes.ts";
import { ABSENT, changedEntries } from "../changes.ts";
import { editTree, mixTrees } from "../edit-tree.ts";
import { versionOf } from "../environment/edits.ts";
import { mergeTrees } from "../merge.ts";
import { blockingParent, namesAt, parentsOf, statAt, statOnce, withoutSlash } from "../paths.ts";
import { SUBMODULE_MODE, snapshotCheckout } from "../snapshot.ts";
import { readStatus } from "../status.ts";

const QUICK_BYTES = 64 * 1024 ** 2;

/** What carrying a change onto the checkout would do. */
export interface Landing {
  before: Snapshot;
  /** The merged tree. With conflicts it holds their markers, and must not be written. */
  after: string;
  conflicts: string[];
  entries: TreeEntryChange[];
}

/**
 * Merges the change `from` → `to` with the checkout as it is now. Writes no file. Untracked files that are too large
 * for a snapshot, and that the change knows nothing of, are left out of both trees unless `whole` is asked for.
 * The files of `hidden` count as unchanged since `from`, so neither tree has their text.
 */
export async function planLanding(
  repo: Repo,
  from: string,
  to: string,
  {
    whole = false,
    replaces = [],
    hidden = [],
  }: { whole?: boolean; replaces?: string[]; hidden?: string[] } = {},
): Promise<Landing> {
  const wanted = await changedEntries(repo, from, to);
  // A file of the user's at one of these paths takes part in the merge even if it is ignored.
  const include = wanted.map(({ path }) => path);
  const found = await snapshotCheckout(repo, { include }).catch(async (error) => {
    if (whole || toFailure(error).code !== "snapshot_too_large") throw error;
    return snapshotCheckout(repo, { include, exclude: await unrelatedBulk(repo, from, include) });
  });
  const before = { ...found, tree: await mixTrees(repo, found.tree, from, hidden) };
  const base = await withReplaced(repo, from, before.tree, { wanted, replaces });
  const { tree: after, conflicts } = await mergeTrees(repo, base, before.tree, to);
  if (conflicts.length > 0) return { before, after, conflicts, entries: [] };
  const entries = before.tree === from ? wanted : await changedEntries(repo, before.tree, after);
  refuseSubmodules(repo.cwd, entries);
  return { before, after, conflicts: findObstacles(repo.cwd, entries), entries };
}

/** A change adds the ignored files that it edited. They began as the user's, which are so no rival additions. */
async function withReplaced(
  repo: Repo,
  from: string,
  checkout: string,
  { wanted, replaces }: { wanted: TreeEntryChange[]; replaces: string[] },
): Promise<string> {
  if (replaces.length === 0) return from;
  const added = new Set(wanted.filter(({ oldMode }) => oldMode === ABSENT).map(({ path }) => path));
  const versions = new Set(replaces);
  const users = await changedEntries(repo, from, checkout);
  return editTree(
    repo,
    from,
    users.filter((entry) => added.has(entry.path) && versions.has(versionOf(entry))),
  );
}

/** The largest untracked files, down to where the rest is quick to read, and new nested repositories. */
async function unrelatedBulk(repo: Repo, from: string, wanted: Bytes[]): Promise<Bytes[]> {
  const [{ untracked }, listing] = await Promise.all([
    readStatus(repo),
    gitBytes(repo, ["ls-tree", "-r", "-t", "-z", "--name-only", from]),
  ]);
  const known = new Set([...splitNul(listing), ...wanted, ...wanted.flatMap(parentsOf)]);
  const sized = untracked
    .filter((path) => !known.has(withoutSlash(path)))
    .map((path) => ({ path, size: path.endsWith("/") ? Infinity : (statAt(repo.cwd, path)?.size ?? 0) }))
    .sort((a, b) => a.size - b.size);
  let total = 0;
  return sized.flatMap(({ path, size }) => {
    total += size;
    return total > QUICK_BYTES ? [path] : [];
  });
}

function refuseSubmodules(root: string, entries: TreeEntryChange[]): void {
  const entry = entries.find(({ oldMode, mode }) => oldMode === SUBMODULE_MODE || mode === SUBMODULE_MODE);
  if (!entry) return;
  const path = decode(entry.path);
  throw new ClaudorError("submodule", `The change touches the submodule ${path}, which is not checked out.`, {
    fix: `Run \`git -C ${shellQuote(root)} submodule update --init ${shellQuote(path)}\`, then try again.`,
  });
}

/** What git does not know about but writing would destroy, or would follow out of the checkout. */
function findObstacles(root: string, entries: TreeEntryChange[]): string[] {
  const leaving = new Set(entries.filter(({ mode }) => mode === ABSENT).map(({ path }) => path));
  // Where the disk ignores case, the old spelling of a renamed file answers to the new one.
  const leavingFiles = new Set(
    [...leaving].map((path) => `${statAt(root, path)?.ino} ${decode(path).toLowerCase()}`),
  );
  const staysBehind = (path: Bytes): boolean => {
    const stats = statAt(root, path);
    if (!stats?.isDirectory())
      return !!stats && !leavingFiles.has(`${stats.ino} ${decode(path).toLowerCase()}`);
    return namesAt(root, path).some((name) => staysBehind(bytes`${path}/${name}`));
  };
  const obstacles = new Set<string>();
  const stat = statOnce();
  for (const { path, oldMode } of entries) {
    const blocker = blockingParent(root, path, stat);
    if (blocker ? !leaving.has(blocker) : oldMode === ABSENT && staysBehind(path))
      obstacles.add(decode(blocker ?? path));
  }
  return [...obstacles];
}
