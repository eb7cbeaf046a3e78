// Which branch a command's commits go to, decided before any is made.
import { advice, inCliWords, option } from "../../advice.ts";
import { ClaudorError, EXIT, usageError } from "../../errors.ts";
import { git } from "../../git/git.ts";
import { pausedOperation } from "../../git/operation.ts";
import type { Repo } from "../../git/repo.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { isOnBranch, type Job } from "../../jobs/job.ts";
import type { Committed } from "../../jobs/landing.ts";
import { applyFlags, type ShipOptions } from "../landing/options.ts";
import { currentBranch, requireNewBranch, tipOf } from "./commit.ts";
import { findHooks, type Hooks } from "./hooks.ts";

/** Where one command's commits go. `tip` is the last of them on a branch of their own. */
export interface Course {
  repo: Repo;
  hooks: Hooks;
  branch: string | null;
  toCheckout: boolean;
  tip?: string;
}

export async function chooseCourse(jobs: Job[], options: ShipOptions): Promise<Course> {
  const [first] = jobs as [Job];
  if (options.commit && (options.pr || options.branch !== undefined))
    throw usageError(
      "--commit is for the checkout's branch, so it excludes --branch and --pr.",
      "Leave out --commit.",
    );
  if (options.message !== undefined && (jobs.length > 1 || options.message.trim() === ""))
    throw usageError("--message takes the subject of one commit.", "Give it some text, and one job.");
  if (jobs.some(({ repo }) => repo !== first.repo))
    throw usageError("These jobs belong to different checkouts.", "Commit those of each by themselves.");
  const repo = await repoOf(first, options.cwd);
  const hooks = await findHooks(repo);
  const ids = jobs.map(({ id }) => id);
  const again = {
    op: "apply" as const,
    first: ids.slice(0, -1),
    job: ids.at(-1) ?? null,
    ...applyFlags(options),
  };
  if (options.withoutHooks && hooks.names.length > 0 && !options.check) {
    const command = inCliWords(again);
    throw new ClaudorError(
      "hooks_need_shell",
      `A commit would run your ${hooks.names[0]} hook, and a tool runs no command.`,
      {
        fix: `Run this in a shell: ${command}`,
      },
    );
  }
  if (options.commit) {
    const operation = await pausedOperation(repo);
    if (!operation) return { repo, hooks, branch: await currentBranch(repo), toCheckout: true };
    throw new ClaudorError("checkout_busy", `Your checkout is in the middle of \`git ${operation}\`.`, {
      fix: "Finish that first, or use --branch.",
      exit: EXIT.no,
    });
  }
  const earlier = await unfinishedBranch(repo, jobs, options.branch);
  if (earlier) return { repo, hooks, branch: earlier.branch, toCheckout: false, tip: earlier.id };
  const branch = options.branch ?? `claudor/${first.id}`;
  await requireNewBranch(repo, branch, (free) =>
    // An action has no words for these two.
    options.only?.length || options.message !== undefined
      ? advice`Run the same command with ${option("branch", free)}`
      : { ...again, branch: free },
  );
  return { repo, hooks, branch, toCheckout: false };
}

/** The same command goes on where it stopped, at a later job or at the push, if nobody has touched its branch since. */
async function unfinishedBranch(repo: Repo, jobs: Job[], name?: string): Promise<Committed | undefined> {
  for (const { commit } of jobs.filter(isOnBranch).map(({ result }) => result)) {
    if (!commit?.branch || commit.branch !== (name ?? commit.branch)) continue;
    const checkedOut = await git(repo, [
      "for-each-ref",
      "--format=%(worktreepath)",
      `refs/heads/${commit.branch}`,
    ]);
    if ((await tipOf(repo, commit.branch)) === commit.id && checkedOut.trim() === "") return commit;
  }
  return undefined;
}
