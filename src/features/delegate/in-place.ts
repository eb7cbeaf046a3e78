import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { advice, option } from "../../advice.ts";
import { ClaudorError } from "../../errors.ts";
import { joinNul, splitNul } from "../../git/bytes.ts";
import type { Location } from "../../git/find-root.ts";
import { git } from "../../git/git.ts";
import { projectConfigPaths } from "../../jobs/change/job-workspace.ts";
import { type ResolvedAgent, writes } from "../../jobs/job.ts";

/** Refuses what a job in the checkout itself cannot be kept from. Returns what its user must be told. */
export async function checkInPlace(worker: ResolvedAgent, { root, cwd, inGit }: Location): Promise<string[]> {
  // A workspace can leave these out; the checkout cannot. Ignored ones are the user's own, not the project's.
  const present = projectConfigPaths(worker, relative(root, cwd)).filter((path) =>
    existsSync(join(root, path)),
  );
  const ignored =
    inGit && present.length > 0
      ? splitNul(
          await git({ cwd: root }, ["check-ignore", "-z", "--stdin"], {
            input: joinNul(present),
            accept: [1, 128],
          }),
        )
      : [];
  const loaded = present.filter((path) => !ignored.includes(path));
  if (loaded.length > 0) {
    throw new ClaudorError(
      "project_config",
      `In place, ${worker.agent} would load this project's ${loaded.join(", ")}.`,
      {
        fix: advice`Work in a copy (${option("worktree")}, in git), use another ${option("agent")}, or trust the project with ${option("allowAll")}.`,
      },
    );
  }
  if (!writes(worker)) return [];
  return inGit
    ? ["This job edits your checkout in place, so its diff can include your concurrent edits."]
    : ["This job edits the folder in place. Outside git, claudor cannot show or undo its change."];
}
