// A file that is withheld by its name stays so under the next, also when the change itself brought it.
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import { describeChange } from "../../workspace/changes.ts";

const LOG = ["log", "-200", "--format=", "-z", "--name-status", "--diff-filter=DR", "--no-show-signature"];

/** The names that each file of the tree `to` has had, in the last commits up to `head` and since. */
export async function earlierNames(
  repo: Repo,
  { head, to, isBarred }: { head: string; to: string; isBarred(path: string): unknown },
): Promise<Map<string, string[]>> {
  // Before the first commit, both of these fail.
  const log = (renames: string): Promise<string> =>
    git(repo, [...LOG, renames, head, "--"], { accept: [128] });
  const [exact, { files }] = await Promise.all([
    log("-M100%"),
    describeChange(repo, head, to).catch(() => ({ files: [] as FileChange[] })),
  ]);
  // Finding a rename with an edit means reading files, which is worth it only if a withheld one has gone.
  const hasGone = exact.matchAll(/(?<=^|\0)D\0([^\0]*)/g).some(([, path = ""]) => isBarred(path));
  const committed = Array.from(
    (hasGone ? await log("-M") : exact).matchAll(/(?<=^|\0)R\d+\0([^\0]*)\0([^\0]*)/g),
    ([, from = "", path = ""]) => ({ from, path }),
  );
  const names = new Map<string, string[]>();
  for (const { from, path } of [...committed.reverse(), ...files])
    if (from) names.set(path, [from, ...(names.get(from) ?? [])]);
  return names;
}
