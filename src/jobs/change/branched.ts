// A change on a branch of its own is safe without its job only for as long as that branch is there.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { sharedGitDir } from "../../git/find-root.ts";
import { git } from "../../git/git.ts";
import { presenceIn } from "../../workspace/landing/presence.ts";
import { hasUnappliedChange, type Job, treesOf } from "../job.ts";
import { inRecord, selectJobs, updateJob } from "../records.ts";
import { repoOf } from "./job-workspace.ts";

/** Makes each job that ended by `cutoff` pending while it has the only copy of its change, or git cannot tell. */
export async function checkBranches(cutoff: number, project: number | null): Promise<void> {
  const jobs = selectJobs(
    `ended_at <= ? AND project = coalesce(?, project) AND ${inRecord("inner.branched")} IS NOT NULL`,
    cutoff,
    project,
  );
  for (const job of jobs.filter((job) => hasUnappliedChange(job) && job.runtime.branched === job.tree)) {
    const branchGone = await isCommitGone(job).catch(() => true);
    if (branchGone !== !!job.runtime.branchGone) updateJob(job.id, { runtime: { branchGone } });
  }
}

export async function isCommitGone(job: Job): Promise<boolean> {
  return !(await isOnSomeRef(job).catch(() => false)) && !(await reachedHead(job));
}

async function isOnSomeRef({ repo, spec, result }: Job): Promise<boolean> {
  const shared = !existsSync(join(repo, ".git")) && spec.gitDir && sharedGitDir(spec.gitDir);
  const place = shared ? { cwd: shared, gitDir: shared } : { cwd: repo };
  const holding = ["for-each-ref", "--count=1", `--contains=${result.commit?.id}`];
  return (await git(place, [...holding, "refs/heads", "refs/remotes"])).trim() !== "";
}

/** Whether any of what the job landed is in a commit, be that claudor's or the user's. */
export async function isCommitted(job: Job, cwd: string): Promise<boolean> {
  const { landed } = job.runtime;
  if (!landed) return false;
  const repo = await repoOf(job, cwd);
  const head = (await git(repo, ["rev-parse", "-q", "--verify", "HEAD^{tree}"], { accept: [1] })).trim();
  return !!head && (await presenceIn(repo, landed, head)).values().some((presence) => presence === "there");
}

/** As after a squash merge or a cherry-pick. */
async function reachedHead(job: Job): Promise<boolean> {
  const { base, tree } = treesOf(job);
  const found = await presenceIn(await repoOf(job), { before: base, after: tree }, "HEAD");
  return found.values().every((presence) => presence === "there");
}
