import { splitNul } from "../git/bytes.ts";
import { git, namedSettings } from "../git/git.ts";
import { mergeOverrides } from "../git/overrides.ts";
import type { Repo } from "../git/repo.ts";

export interface Merge {
  /** Conflicted files hold conflict markers. */
  tree: string;
  conflicts: string[];
}

export const OWN_AUTHOR = {
  GIT_AUTHOR_NAME: "claudor",
  GIT_AUTHOR_EMAIL: "claudor@localhost",
  GIT_COMMITTER_NAME: "claudor",
  GIT_COMMITTER_EMAIL: "claudor@localhost",
};

/** Carries the change `base` → `theirs` onto `ours`, without touching any file. */
export async function mergeTrees(repo: Repo, base: string, ours: string, theirs: string): Promise<Merge> {
  if (ours === base || ours === theirs) return { tree: theirs, conflicts: [] };
  if (theirs === base) return { tree: ours, conflicts: [] };
  // merge-tree takes commits and finds the base through their parents.
  const commit = async (tree: string, ...parent: string[]): Promise<string> =>
    (
      await git(repo, ["commit-tree", "--no-gpg-sign", "-m", "claudor", ...parent, tree], { env: OWN_AUTHOR })
    ).trim();
  const ancestor = await commit(base);
  const sides = await Promise.all([ours, theirs].map((tree) => commit(tree, "-p", ancestor)));
  const output = await git(
    repo,
    ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides],
    {
      accept: [1],
      settings: mergeOverrides(await namedSettings(repo), sides),
    },
  );
  const [tree = "", ...conflicts] = splitNul(output);
  // Where a file meets a folder, git moves the file aside to "name~commit".
  const names = conflicts.map((path) => sides.reduce((name, side) => name.replace(`~${side}`, ""), path));
  return { tree, conflicts: [...new Set(names)] };
}

/** Those of `paths` that hold a conflict marker left by `mergeTrees`. */
export async function withConflictMarkers(repo: Repo, tree: string, paths: string[]): Promise<string[]> {
  const args = [
    "--literal-pathspecs",
    "grep",
    "--no-color",
    "-zlE",
    "^(<+|>+) [0-9a-f]{40}",
    tree,
    "--",
    ...paths,
  ];
  return splitNul(await git(repo, args, { accept: [1] })).map((name) => name.slice(tree.length + 1));
}
