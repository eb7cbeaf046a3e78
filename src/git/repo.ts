import { realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ClaudorError } from "../errors.ts";
import { readIfPresent } from "../store/files.ts";
import { findRoot } from "./find-root.ts";
import { git, writeToStore } from "./git.ts";
import { storeOf, useStore } from "./snapshot-store.ts";

export interface Repo {
  /** The top of the user's checkout. Named so that a repo is also a place to run git in. */
  cwd: string;
  /** This checkout's own git directory, which holds its index. */
  ownDir: string;
  /** The directory that all of a repository's checkouts share. */
  commonDir: string;
}

/** From here on, git in this checkout sees the snapshot store, and writes objects only there. */
export async function openRepo(folder: string): Promise<Repo> {
  const repo = await findRepo(folder);
  writeToStore(repo);
  return repo;
}

/** For a repository that is only looked at, such as a submodule. */
export async function findRepo(folder: string): Promise<Repo> {
  const { root, inGit } = findRoot(folder);
  if (!inGit) {
    throw new ClaudorError("not_a_repository", `${root} is not in a git repository.`, {
      fix: "Run `git init` first.",
    });
  }
  const entry = join(root, ".git");
  // Only a linked worktree or a submodule has a file there, which git must follow.
  if (statSync(entry).isDirectory())
    return { cwd: root, ownDir: entry, commonDir: realpathSync.native(entry) };
  const ownDir = (
    await git({ cwd: root }, ["rev-parse", "--absolute-git-dir"], { withoutStore: true })
  ).slice(0, -1);
  const common = readIfPresent(join(ownDir, "commondir"))?.trimEnd() ?? ".";
  return { cwd: root, ownDir, commonDir: realpathSync.native(resolve(ownDir, common)) };
}

/** The repository's snapshot store, which is not collected while this process uses it. */
export function storeFor(repo: Repo): string {
  const store = storeOf(repo.commonDir);
  useStore(store);
  return store;
}
