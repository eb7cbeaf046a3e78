import { type Advice, advice, gitApply } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import { decode } from "../../git/bytes.ts";
import { pausedOperation } from "../../git/operation.ts";
import { isPinned, pin } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { ringBell } from "../../store/bell.ts";
import { jobFile, PATCH } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { allFinished } from "../../workspace/all-finished.ts";
import type { Snapshot } from "../../workspace/change-types.ts";
import { changedEntries, writePatch } from "../../workspace/changes.ts";
import { land } from "../../workspace/landing/land.ts";
import type { Landing } from "../../workspace/landing/plan-landing.ts";
import { withConflictMarkers } from "../../workspace/merge.ts";
import { stampOfChange } from "../applied/in-checkout.ts";
import { notePutBack } from "../applied/on-top.ts";
import { requireEnded } from "../find.ts";
import { isActive, isGivenUp, type Job, landedNothing, treesOf } from "../job.ts";
import type { LandingReport } from "../landing.ts";
import type { Proof } from "../proof.ts";
import { getJob, turnsOnSameBase, updateJob } from "../records.ts";
import { CANCELLED } from "../run/finalize.ts";
import { pendingSteers, steered } from "../steering/steers.ts";
import { withSavedChange } from "./diff.ts";
import { releaseJob, sweepSoon } from "./discard.ts";
import { repoOf } from "./job-workspace.ts";
import { joinLandings, type PendingChange } from "./part.ts";
import { lossesBy, writeReplaced } from "./reverted-work.ts";
import { noteFiltered } from "./saving/saved-work.ts";

export const ORIGINALS = "originals";

export const UNPROVED_KEPT = 20;

/** An ended job with its change saved, and the repository that it goes to. */
export async function readyToLand(found: Job, cwd: string): Promise<{ job: Job; repo: Repo }> {
  const job = await withSavedChange(requireEnded(found), cwd);
  const repo = await repoHolding(job, cwd);
  await refuseUnresolved(job, repo);
  return { job, repo };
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

export interface LandRequest {
  change: PendingChange;
  /** Land just these trees, and not whatever is pending by then. */
  exact?: boolean;
  /** The latest proof of the change, alone or merged. */
  proof: Proof | null;
  /** Sees the checkout and the merged tree at the last moment, and throws to keep the change out. */
  admit(before: Snapshot, after: string): Promise<void>;
}

/** Merges a change into the checkout, all or nothing. Conflicts go into the record. */
export async function landChange(
  { id }: Job,
  repo: Repo,
  { change, exact, proof, admit }: LandRequest,
): Promise<Job> {
  const part = change.pending && { tree: change.to, pending: change.pending };
  let record: { landed: Job["runtime"]["landed"]; landing: LandingReport };
  const { conflicts } = await land(repo, {
    owner: id,
    originals: jobFile(id, ORIGINALS),
    replaces: getJob(id).runtime.replaces,
    choose() {
      const job = getJob(id);
      // Another command may have landed it again meanwhile.
      const lost = change.again?.releasedAt === job.runtime.releasedAt ? change.again?.lost : [];
      const now = unappliedChange(job, lost);
      if (!part && !exact) return now;
      if (now.from === change.from) return change;
      throw new ClaudorError("checkout_busy", `Another part of job ${id} has just landed.`, {
        fix: "Try again. Nothing was changed.",
      });
    },
    async prepare({ before, after }) {
      await admit(before, after);
      const job = getJob(id);
      // A turn that was cut short has not looked.
      if (job.error) await writeReplaced(job, await lossesBy(job, repo.cwd), repo.cwd);
      const trees = { before: before.tree, after };
      const whole = job.runtime.landed ? await joinLandings(repo, job.runtime.landed, trees) : trees;
      const [landing] = await allFinished([
        reportOn(job, repo, { before, after }, proof),
        pin(repo, id, { ...whole, part: part?.tree ?? null }),
      ]);
      record = { landed: { ...whole, part }, landing };
    },
    commit(_, filtered) {
      // A cancel that is on record is in time, even if the supervisor has yet to hear of it.
      if (isActive(getJob(id)) && getJob(id).runtime.cancelling) throw ClaudorError.from(CANCELLED);
      if (isActive(getJob(id)) && pendingSteers(getJob(id)).length > 0) throw steered();
      const job = getJob(id);
      if (!part && job.runtime.standsAlone) notePutBack(job);
      noteFiltered(id, filtered);
      updateJob(id, ({ result }) => ({
        applied: !part,
        discarded: false,
        conflicts: [],
        result: { landing: record.landing, ...(result.landing?.held && { stopped: undefined }) },
        runtime: {
          landed: record.landed,
          // An earlier part may be gone.
          seen: job.runtime.landed ? undefined : { stamp: stampOfChange(job), state: "there", files: [] },
          releasedAt: Date.now(),
        },
      }));
    },
  });
  if (conflicts.length > 0) updateJob(id, { conflicts });
  else if (!part) await releaseJob(getJob(id)).finally(sweepSoon);
  ringBell();
  return getJob(id);
}

/** Where a change is landing, and how the files that result stand to its latest proof. */
export async function reportOn(
  job: Job,
  repo: Repo,
  { before, after }: Pick<Landing, "before" | "after">,
  given: Proof | null,
): Promise<LandingReport> {
  // A change that was held for its merged files can be applied by hand, and that failure still stands.
  const proof = [given, job.result.landing?.proof].find((each) => each?.tree === after) ?? given;
  const unproved = proof ? await unprovedFiles(job, repo, proof, after) : [];
  return {
    branch: before.branch,
    during: await pausedOperation(repo),
    proof: proof && !Bun.deepEquals(proof, job.proof) ? proof : null,
    unproved: unproved.slice(0, UNPROVED_KEPT),
    held: null,
  };
}

/** The files in which `tree` differs from what was proved. A loop's log, which claudor itself writes, is none. */
export async function unprovedFiles(
  { params }: Job,
  repo: Repo,
  proof: Proof,
  tree: string,
): Promise<string[]> {
  const [entries, folders] = await Promise.all([
    changedEntries(repo, proof.tree, tree),
    reinstalledSince(repo, proof),
  ]);
  const paths = entries.map(({ path }) => decode(path));
  return [...paths.filter((path) => !("log" in params && path === params.log)), ...folders];
}

/** The checkout's folders of dependencies that are no longer as the proof had them. */
async function reinstalledSince(repo: Repo, { dependencies }: Proof): Promise<string[]> {
  if (!dependencies) return [];
  const { changedDependencies } = await import("../../workspace/environment/dependency-stamps.ts");
  return changedDependencies(repo.cwd, dependencies);
}

/** The part of the job's change that the checkout does not have yet. The landings of the jobs in `lost` do not count. */
export function unappliedChange(job: Job, lost: string[] = []): PendingChange {
  const refuse = (code: string, message: string, fix: Advice): never => {
    throw new ClaudorError(code, `Job ${job.id} ${message}`, { fix });
  };
  if (job.applied && !lost.includes(job.id))
    refuse(
      "already_applied",
      "is already applied.",
      landedNothing(job)
        ? { op: "diff", job: job.id }
        : advice`To take it out: ${{ op: "undo", job: job.id }}`,
    );
  if (isGivenUp(job)) refuse("discarded", "was discarded.", gitApply(jobFile(job.id, PATCH), job.repo));
  if (!job.base || !job.tree || job.files.length === 0) {
    return refuse("no_change", "has no change to apply.", { op: "result", job: job.id });
  }
  const thread = turnsOnSameBase(job);
  const position = thread.findIndex(({ id }) => id === job.id);
  const landedAt = thread.findLastIndex(
    ({ id, runtime }, at) =>
      runtime.landed && !lost.includes(id) && (at < position || !job.runtime.standsAlone),
  );
  const landed = thread[landedAt];
  if (landed && landedAt > position) {
    refuse(
      "already_applied",
      `is part of job ${landed.id}, which is already ${landed.applied ? "" : "partly "}applied.`,
      {
        op: "undo",
        job: landed.id,
      },
    );
  }
  return { from: landed?.runtime.landed?.part?.tree ?? landed?.tree ?? job.base, to: job.tree };
}

/** The whole patch would not fit where a part of the change has landed. */
export async function refuseGivenUp(job: Job, repo: Repo, lost: string[]): Promise<void> {
  if (!isGivenUp(job) || job.files.length === 0) return;
  const fix = await applyByHand(job, repo, unappliedChange({ ...job, discarded: false }, lost));
  throw new ClaudorError("discarded", `Job ${job.id} was discarded.`, { fix });
}

/** The command that puts just this much of the job's change into the checkout. */
export async function applyByHand(job: Job, repo: Repo, { from, to }: PendingChange): Promise<string> {
  if (from === job.base && to === job.tree) return gitApply(jobFile(job.id, PATCH), repo.cwd);
  const patch = jobFile(job.id, `part-${from.slice(0, 8)}-${to.slice(0, 8)}.patch`);
  await writePatch(repo, from, to, patch);
  return gitApply(patch, repo.cwd);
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
