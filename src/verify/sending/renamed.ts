// A file that is withheld by its name stays so under the next, also when the change itself brought it.
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import { describeChange } from "../../workspace/changes.ts";

const COMMITS_SEARCHED = 200;

/** The names that each file of the tree `to` has had, in the last commits up to `head` and since. */
export async function earlierNames(repo: Repo, head: string, to: string): Promise<Map<string, string[]>> {
  const log = [
    "log",
    `-${COMMITS_SEARCHED}`,
    "--format=",
    "-z",
    "-M100%",
    "--name-status",
    "--no-show-signature",
  ];
  // In commits only exact renames count, which needs no file to be read. Before the first, both of these fail.
  const [listing, { files }] = await Promise.all([
    git(repo, [...log, head, "--"], { accept: [128] }),
    describeChange(repo, head, to).catch(() => ({ files: [] as FileChange[] })),
  ]);
  const committed = Array.from(
    listing.matchAll(/(?<=^|\0)R\d+\0([^\0]*)\0([^\0]*)/g),
    ([, from = "", path = ""]) => ({ from, path }),
  );
  const names = new Map<string, string[]>();
  for (const { from, path } of [...committed.reverse(), ...files])
    if (from) names.set(path, [from, ...(names.get(from) ?? [])]);
  return names;
}
