// Refs under refs/claudor/ keep the objects that a job or a loop needs from `git gc`.

import { type GitPlace, git } from "./git.ts";
import type { Repo } from "./repo.ts";

export async function pin(repo: Repo, owner: string, objects: Record<string, string | null>): Promise<void> {
  const updates = Object.entries(objects)
    .filter(([, object]) => object)
    .map(([name, object]) => `update refs/claudor/${owner}/${name} ${object}\n`);
  await git(repo, ["update-ref", "--stdin"], { input: updates.join("") });
}

export async function isPinned(repo: Repo, owner: string): Promise<boolean> {
  return (await git(repo, ["for-each-ref", "--count=1", `refs/claudor/${owner}/`])) !== "";
}

export async function unpin(repo: GitPlace, owners: string[]): Promise<void> {
  const wanted = new Set(owners);
  const refs = (await git(repo, ["for-each-ref", "--format=%(refname)", "refs/claudor/"])).split("\n");
  const deletions = refs.filter((ref) => wanted.has(ref.split("/")[2] ?? "")).map((ref) => `delete ${ref}\n`);
  if (deletions.length > 0) await git(repo, ["update-ref", "--stdin"], { input: deletions.join("") });
}
