// Which change is under review: the checkout's files since a base, without the log that claudor itself writes.

import { join, resolve } from "node:path";
import { usageError } from "../errors.ts";
import { type Bytes, decode, encode, NO_BYTES } from "../git/bytes.ts";
import { git } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import type { Base, Snapshot } from "../workspace/change-types.ts";
import { ABSENT, changedEntries } from "../workspace/changes.ts";
import { displayPath } from "../workspace/paths.ts";
import { privateIndex } from "../workspace/private-index.ts";
import { SUBMODULE_MODE, snapshotCheckout } from "../workspace/snapshot.ts";

/** Absolute paths of the files in the checkout that are about the work, not part of it. */
export interface Paperwork {
  log: string | null;
  plan: string | null;
}

/** A path as git reports it. */
export function inRepo(repo: Repo, path: string | null): Bytes {
  return path ? encode(displayPath(repo.cwd, path)) : NO_BYTES;
}

export function snapshotCode(repo: Repo, { log }: Paperwork): Promise<Snapshot> {
  return snapshotCheckout(repo, { exclude: [inRepo(repo, log)] });
}

/** The paths in which two trees differ. */
export async function codeChanges(
  repo: Repo,
  { log }: Paperwork,
  from: string,
  to: string,
): Promise<string[]> {
  const entries = await changedEntries(repo, from, to);
  return entries.filter(({ path }) => path !== inRepo(repo, log)).map(({ path }) => decode(path));
}

/** The paths in which the index differs from `tree`. A plan that is not to be committed makes no difference. */
export async function stagedChanges(repo: Repo, papers: Paperwork, tree: string): Promise<string[]> {
  // `git commit -a` gives its hooks an index of its own.
  using index = privateIndex(resolve(repo.cwd, process.env.GIT_INDEX_FILE || join(repo.ownDir, "index")));
  const staged = (await git({ cwd: repo.cwd, index: index.path }, ["write-tree"])).trim();
  const entries = await changedEntries(repo, tree, await expandSubmodules(repo, staged, tree));
  return entries
    .filter(
      ({ path, mode }) =>
        path !== inRepo(repo, papers.log) && !(path === inRepo(repo, papers.plan) && mode === ABSENT),
    )
    .map(({ path }) => decode(path));
}

/** Where the present work began: at `ref`, or by default where it left the main branch. */
export async function findBase(repo: Repo, snapshot: Snapshot, ref?: string): Promise<Base> {
  const answer = async (...args: string[]): Promise<string> =>
    (await git(repo, args, { accept: [1, 128] })).trim();
  const named =
    ref === undefined
      ? undefined
      : await answer("rev-parse", "--verify", "-q", "--end-of-options", `${ref}^{commit}`);
  if (named === "")
    throw usageError(`--base "${ref}" is not a commit of this repository.`, "Name a branch, tag or commit.");
  let commit = "";
  for (const branch of named
    ? [named]
    : ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"]) {
    commit ||= await answer("merge-base", "HEAD", branch);
  }
  commit ||= named ?? snapshot.head ?? "";
  if (!commit) return { tree: await answer("mktree"), at: new Date(0).toISOString() };
  const [tree = "", seconds] = (
    await answer("rev-list", "-1", "--no-commit-header", "--format=%T %ct", commit)
  ).split(" ");
  return {
    tree: await expandSubmodules(repo, tree, snapshot.tree),
    at: new Date(Number(seconds) * 1000).toISOString(),
  };
}

/** A commit names its submodules while a snapshot holds their files. Where those agree, this spells them alike. */
async function expandSubmodules(repo: Repo, tree: string, snapshot: string): Promise<string> {
  const links = (await changedEntries(repo, snapshot, tree)).filter(({ mode }) => mode === SUBMODULE_MODE);
  if (links.length === 0) return tree;
  using index = privateIndex();
  const place = { cwd: repo.cwd, index: index.path };
  await git(place, ["read-tree", tree]);
  for (const { path, object } of links.map((link) => ({ ...link, path: decode(link.path) }))) {
    // A submodule has objects of its own.
    const find = async (...args: string[]): Promise<string> =>
      (await git(repo, args, { accept: [1, 128], withoutStore: args[0] === "-C" })).trim();
    const files = await find("rev-parse", "-q", "--verify", `${snapshot}:${path}`);
    if (!files || files !== (await find("-C", path, "rev-parse", "-q", "--verify", `${object}^{tree}`)))
      continue;
    await git(place, ["update-index", "--force-remove", "--", path]);
    await git(place, ["read-tree", `--prefix=${path}/`, files]);
  }
  return (await git(place, ["write-tree"])).trim();
}
