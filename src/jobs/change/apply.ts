import { type Advice, advice, gitApply } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import { isPinned, pin } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import type { Options } from "../../operations/catalog.ts";
import { ringBell } from "../../store/bell.ts";
import { jobFile, PATCH } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { land } from "../../workspace/landing/land.ts";
import { type Landing, planLanding } from "../../workspace/landing/plan-landing.ts";
import { withConflictMarkers } from "../../workspace/merge.ts";
import { requireEnded } from "../find.ts";
import { isActive, type Job, treesOf } from "../job.ts";
import { getJob, threadOf, updateJob } from "../records.ts";
import { CANCELLED } from "../run/finalize.ts";
import { withSavedChange } from "./diff.ts";
import { releaseJob, sweepSoon } from "./discard.ts";
import { repoOf } from "./job-workspace.ts";

export const ORIGINALS = "originals";

/** Merges an ended job's change into the checkout, all or nothing. `check` only finds out whether it would. */
export async function applyJob(found: Job, { cwd, check }: Options<"apply">): Promise<Job> {
  const job = await withSavedChange(requireEnded(found), cwd);
  const repo = await repoHolding(job, cwd);
  await refuseUnresolved(job, repo);
  const { conflicts } = check ? await checkChange(job, repo) : await landChange(job, repo);
  if (conflicts.length > 0) {
    throw conflict(`Job ${job.id} conflicts with your checkout in`, conflicts, {
      op: "resume",
      job: job.id,
      rebase: true,
    });
  }
  return check ? job : updateJob(job.id, { runtime: { read: true } });
}

/** The files in which a rebase that the agent never finished may have left conflict markers. */
export function maybeUnresolved({ error, params }: Job): string[] {
  return (error && "unresolved" in params && params.unresolved) || [];
}

async function refuseUnresolved(job: Job, repo: Repo): Promise<void> {
  const unresolved = maybeUnresolved(job);
  if (unresolved.length === 0) return;
  const marked = await withConflictMarkers(repo, treesOf(job).tree, unresolved);
  if (marked.length > 0)
    throw conflict(`Job ${job.id} still has conflict markers in`, marked, { op: "resume", job: job.id });
}

function checkChange(job: Job, repo: Repo): Promise<Landing> {
  const { from, to } = unappliedChange(job);
  return planLanding(repo, from, to);
}

/** Also for a supervisor that applies its own job, whose conflicts go into the record. */
export async function landChange({ id }: Job, repo: Repo): Promise<Job> {
  const { conflicts } = await land(repo, {
    originals: jobFile(id, ORIGINALS),
    choose: () => unappliedChange(getJob(id)),
    async prepare({ before, after }) {
      await pin(repo, id, { before: before.tree, after });
    },
    commit({ before, after }) {
      const landed = { before: before.tree, after };
      // A cancel that is on record is in time, even if the supervisor has yet to hear of it.
      if (isActive(getJob(id)) && getJob(id).runtime.cancelling) throw ClaudorError.from(CANCELLED);
      updateJob(id, {
        applied: true,
        discarded: false,
        conflicts: [],
        runtime: { landed, releasedAt: Date.now() },
      });
    },
  });
  if (conflicts.length > 0) updateJob(id, { conflicts });
  else await releaseJob(getJob(id)).finally(sweepSoon);
  ringBell();
  return getJob(id);
}

/** The part of the job's change that the checkout does not have yet. */
export function unappliedChange(job: Job): { from: string; to: string } {
  const refuse = (code: string, message: string, fix: Advice): never => {
    throw new ClaudorError(code, `Job ${job.id} ${message}`, { fix });
  };
  if (job.applied)
    refuse("already_applied", "is already applied.", advice`To take it out: ${{ op: "undo", job: job.id }}`);
  if (job.discarded && !job.runtime.passedOver)
    refuse("discarded", "was discarded.", gitApply(jobFile(job.id, PATCH), job.repo));
  if (!job.base || !job.tree || job.files.length === 0) {
    return refuse("no_change", "has no change to apply.", { op: "result", job: job.id });
  }
  const thread = threadOf(job);
  const position = thread.findIndex(({ id }) => id === job.id);
  const landedAt = thread.findLastIndex(
    ({ applied, base }, at) => applied && base === job.base && (at < position || !job.runtime.standsAlone),
  );
  const landed = thread[landedAt];
  if (landed && landedAt > position) {
    refuse("already_applied", `is part of job ${landed.id}, which is already applied.`, {
      op: "undo",
      job: landed.id,
    });
  }
  return { from: landed?.tree ?? job.base, to: job.tree };
}

export async function repoHolding(job: Job, cwd: string): Promise<Repo> {
  if (!job.base) {
    throw new ClaudorError(
      "not_a_repository",
      `Job ${job.id} ran outside git, so it has no recorded change.`,
      {
        fix: "Whatever it edited is in the folder already.",
      },
    );
  }
  const repo = await repoOf(job, cwd);
  if (await isPinned(repo, job.id)) return repo;
  throw new ClaudorError(
    "repository_missing",
    `${repo.cwd} no longer holds the snapshots of job ${job.id}.`,
    {
      fix: gitApply(jobFile(job.id, PATCH), repo.cwd),
    },
  );
}

export function conflict(what: string, files: string[], fix: Advice): ClaudorError {
  return new ClaudorError("conflict", `${what} ${listSome(files, 20)}. Nothing was changed.`, {
    fix,
    exit: EXIT.no,
    extra: { files },
  });
}
