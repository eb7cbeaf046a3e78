// For those who only show a job: whether the checkout still has its applied change, and its commit. Each answer is kept
// with the stamp of the change's files or of the branch, so git is asked only after one of those was written.
import { encode } from "../../git/bytes.ts";
import { gitDirOf, sharedGitDir } from "../../git/find-root.ts";
import { isUnwritable } from "../../store/failures.ts";
import { stampOf } from "../../workspace/environment/files.ts";
import { statAt } from "../../workspace/paths.ts";
import { hasUnappliedChange, type Job, type JobPatch, namesOf, patched } from "../job.ts";
import type { Sighting } from "../landing.ts";
import { storedJob, threadOf, updateJob } from "../records.ts";
import { landedInstead } from "../triage.ts";
import type { Gap } from "./still-applied.ts";

/** How many files may be looked up, and how many changes searched for with git. */
interface Effort {
  files: number;
  searches: number;
}

/** What a list can spend. The next one goes on where this one stopped. */
const FOR_A_LIST: Effort = { files: 1000, searches: 5 };

export function stampOfChange(job: Job): string {
  const files = [...landedBefore(job), job].flatMap((each) => each.files);
  return stampOfFiles(job.repo, files.flatMap(namesOf));
}

/** A follow-up stands for its whole task. */
function landedBefore(job: Job): Job[] {
  if (!job.resumed_from) return [];
  return threadOf(job).filter(({ runtime, created_at }) => runtime.landed && created_at < job.created_at);
}

export function stampOfBranch(root: string, branch: string | null): string {
  const own = gitDirOf(root);
  if (!branch) return stampOfFiles(own, ["HEAD", "reftable/tables.list"]);
  return stampOfFiles(sharedGitDir(own), [`refs/heads/${branch}`, "packed-refs", "reftable/tables.list"]);
}

function stampOfFiles(root: string, paths: string[]): string {
  const stamps = paths.map((path) => statAt(root, encode(path))).map((stats) => stats && stampOf(stats));
  return Bun.hash(stamps.join()).toString(32);
}

export async function withPresence(job: Job): Promise<Job> {
  const effort = { files: Infinity, searches: Infinity };
  return look(await withCommitChecked(job, effort), (each) => sight(each, effort));
}

/** The first in the list come first. With `search` false it never starts git. */
export function allWithPresence(jobs: Job[], { search = true } = {}): Promise<Job[]> {
  const effort = { ...FOR_A_LIST, ...(!search && { searches: 0 }) };
  // A job may be listed, and be beneath another.
  const found = new Map<string, ReturnType<Sight>>();
  const once: Sight = (job) => {
    if (!found.has(job.id)) found.set(job.id, sight(job, effort));
    return found.get(job.id) as ReturnType<Sight>;
  };
  const forCommits = { ...effort };
  return Promise.all(jobs.map(async (job) => look(await withCommitChecked(job, forCommits), once)));
}

/** A reset or a deleted branch can drop the commit that `apply` made. */
async function withCommitChecked(job: Job, effort: Effort): Promise<Job> {
  const { runtime, result, tree, repo } = job;
  const { commit } = result;
  if (!commit || !(job.applied || (hasUnappliedChange(job) && runtime.branched === tree))) return job;
  try {
    const branchSeen = stampOfBranch(repo, commit.branch);
    if (branchSeen === runtime.branchSeen || effort.searches-- <= 0) return job;
    const { isCommitGone } = await import("../change/branched.ts");
    const patch = { runtime: { branchSeen, branchGone: await isCommitGone(job) } };
    remember(job.id, (now) => now.result.commit?.id === commit.id, patch);
    return patched(job, patch);
  } catch {
    return job;
  }
}

type Sight = (job: Job) => Promise<Sighting | undefined>;

async function look(job: Job, see: Sight): Promise<Job> {
  const instead = landedInstead(job)?.job;
  const holder = instead ? storedJob(instead) : job;
  if (!holder?.runtime.landed) return job;
  const first = holder.runtime.after ? storedJob(holder.runtime.after) : undefined;
  const [seen, beneath] = await Promise.all([see(holder), first?.runtime.landed ? see(first) : undefined]);
  const shown = seen?.state === "there" ? job : { ...job, sinceApplied: seen };
  const { landed } = job.runtime;
  if (!first || beneath?.state !== "absent" || !landed) return shown;
  const without = [...new Set([...(landed.without ?? []), first.id])];
  return patched(shown, { runtime: { landed: { ...landed, without } } });
}

async function sight(job: Job, effort: Effort): Promise<Sighting | undefined> {
  const { seen, landed } = job.runtime;
  const unknown: Sighting = { stamp: "", state: "unknown", files: [] };
  if (job.files.length > effort.files) return unknown;
  effort.files -= job.files.length;
  try {
    const stamp = stampOfChange(job);
    if (stamp === seen?.stamp) return seen;
    if (effort.searches-- <= 0) return seen && unknown;
    const gap = await gapInTask(job);
    const state = !gap ? "there" : gap.kind === "lost" && gap.job === job.id ? "absent" : "changed";
    const found: Sighting = { stamp, state, files: gap?.files.slice(0, 20) ?? [] };
    remember(job.id, (now) => Bun.deepEquals(now.runtime.landed, landed), { runtime: { seen: found } });
    return found;
  } catch {
    // A checkout that cannot be read must not take the job's record with it.
    return unknown;
  }
}

/** The job's own, or else an earlier turn's that was still there when it landed. */
async function gapInTask(job: Job): Promise<Gap | undefined> {
  const { gapsIn } = await import("./still-applied.ts");
  const gaps = await gapsIn(job);
  const own = gaps.find((gap) => gap.job === job.id);
  const earlier = gaps.filter(
    (gap) => gap.kind !== "unclear" && landedBefore(job).some(({ id }) => id === gap.job),
  );
  if (own || earlier.length === 0) return own;
  const then = await gapsIn(job, { tree: job.runtime.landed?.after });
  return earlier.find((gap) => !then.some((old) => old.job === gap.job));
}

/** It may have been undone or applied again meanwhile. */
function remember(id: string, stillHolds: (now: Job) => boolean, patch: JobPatch): void {
  try {
    updateJob(id, (now) => (stillHolds(now) ? patch : {}));
  } catch (error) {
    if (!isUnwritable(error)) throw error;
  }
}
