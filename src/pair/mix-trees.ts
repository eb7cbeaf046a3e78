import { decode, git, joinNul } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { changedEntries } from "../workspace/changes.ts";
import { privateIndex } from "../workspace/private-index.ts";

/** The tree `base`, with these paths as they are in the tree `other`. */
export async function mixTrees(repo: Repo, base: string, other: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return base;
  const named = new Set(paths);
  const entries = await changedEntries(repo, base, other);
  const taken = entries.filter(({ path }) => named.has(decode(path)));
  if (taken.length === entries.length) return other;
  using index = privateIndex();
  const place = { cwd: repo.cwd, index: index.path };
  await git(place, ["read-tree", base]);
  const input = joinNul(taken.map(({ mode, object, path }) => `${mode} ${object}\t${path}`));
  await git(place, ["update-index", "-z", "--index-info"], { input });
  return (await git(place, ["write-tree"])).trim();
}
