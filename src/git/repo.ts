import { statSync } from "node:fs";
import { join } from "node:path";
import { ClaudorError } from "../errors.ts";
import { findRoot } from "./find-root.ts";
import { git } from "./git.ts";

export interface Repo {
  /** The top of the user's checkout. Named so that a repo is also a place to run git in. */
  cwd: string;
  /** This checkout's own git directory, which holds its index. */
  ownDir: string;
}

export async function openRepo(folder: string): Promise<Repo> {
  const { root, inGit } = findRoot(folder);
  if (!inGit) {
    throw new ClaudorError("not_a_repository", `${root} is not in a git repository.`, {
      fix: "Run `git init` first.",
    });
  }
  // Only a linked worktree or a submodule has a file there, which git must follow.
  if (statSync(join(root, ".git")).isDirectory()) return { cwd: root, ownDir: join(root, ".git") };
  const ownDir = await git({ cwd: root }, ["rev-parse", "--absolute-git-dir"]);
  return { cwd: root, ownDir: ownDir.slice(0, -1) };
}

/** The directory that all of a repository's checkouts share. */
export async function commonDir(repo: Repo): Promise<string> {
  return (await git(repo, ["rev-parse", "--path-format=absolute", "--git-common-dir"])).slice(0, -1);
}
