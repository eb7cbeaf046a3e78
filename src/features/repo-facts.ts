// What several features ask git.
import { git } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";

/** With no commit, the empty tree. */
export async function treeOfCommit(repo: Repo, commit: string | null): Promise<string> {
  return (await git(repo, commit ? ["rev-parse", `${commit}^{tree}`] : ["mktree"])).trim();
}

export async function remoteNames(repo: Repo): Promise<string[]> {
  return (await git(repo, ["remote"])).split("\n").filter(Boolean);
}
