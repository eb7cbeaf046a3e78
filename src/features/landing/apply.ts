// The `apply` operation.

import { advice } from "../../advice.ts";
import { ClaudorError, EXIT, toFailure, usageError } from "../../errors.ts";
import type { Repo } from "../../git/repo.ts";
import { describeGap, type Gap, gapsIn, lostAmong } from "../../jobs/applied/still-applied.ts";
import { conflict, readyToLand, refuseGivenUp, reportOn, unappliedChange } from "../../jobs/change/apply.ts";
import { type PendingChange, partOfChange } from "../../jobs/change/part.ts";
import { gapsBeneath, inCheckoutBefore, requireFirstLanded } from "../../jobs/change/prerequisites.ts";
import { findJob } from "../../jobs/find.ts";
import { type Job, type JobPatch, patched } from "../../jobs/job.ts";
import { describeProof, type Proof, type ProofOrder } from "../../jobs/proof.ts";
import { getJob, makerOf, updateJob } from "../../jobs/records.ts";
import { isUnwritable } from "../../store/failures.ts";
import { inWayError } from "../../workspace/landing/ignored-in-way.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import { type Destination, inWayOf, isInFiles, landJob, type Shipment, WORKING_FILES } from "./land-job.ts";
import { applyFlags, type ShipOptions } from "./options.ts";
import { type Candidate, proofOrderOf, type Waiting } from "./prove-tree.ts";

export interface ApplyOptions extends ShipOptions, Omit<Waiting, "onPhase"> {
  onPhase?(job: Job, text: string): void;
  /** Hears of each job as it lands, since a later one may stop the rest. */
  onLanded?(job: Job): void | Promise<void>;
}

/** Lands ended jobs in order, each all or nothing, and throws at the first that cannot land. */
export async function applyJobs(ids: string[], options: ApplyOptions): Promise<Job[]> {
  if (options.check && options.prove)
    throw usageError("--check does not work with --prove.", "Keep one of them.");
  const found = await Promise.all(ids.map((id) => findJob(id, options.cwd)));
  const jobs = [...new Map(found.map((job) => [job.id, job])).values()];
  const destination = await chooseDestination(jobs, options);
  const orders = await Promise.all(jobs.map((job) => chooseProof(job, destination, options)));
  const tried: Tried[] = [];
  const done: Job[] = [];
  for (const [at, { id }] of jobs.entries()) {
    try {
      let job = getJob(id);
      if (!destination.hasAlready?.(job)) {
        const { doubt, ...shipment } = await shipmentOf(job, destination, options);
        const inCheckout = await inCheckoutBefore(job, options.cwd);
        const isThere = (first: Job): boolean =>
          inCheckout(first) ||
          done.some(({ id }) => id === first.id) ||
          !!(destination.citesEvidence && first.result.commit);
        requireFirstLanded(job, isThere, applyFlags(options));
        const gaps = touchesFiles(destination) ? [...(await gapsBeneath(job, options.cwd)), doubt] : [];
        const caveats = gaps
          .filter((gap) => !!gap)
          .filter((gap) => !tried.some((each) => each.job.id === gap.job))
          .map(describeGap);
        job = options.check
          ? patched(await checkOne(shipment, destination, tried), withCaveats(caveats))
          : await applyOne(shipment, destination, { order: orders[at] ?? null, caveats }, options);
      }
      done.push(job);
      await options.onLanded?.(job);
    } catch (error) {
      throw jobs.length > 1 ? stoppedAt(error, jobs, at, options) : error;
    }
  }
  if (options.check || !destination.finish) return done;
  await destination.finish();
  return done.map(({ id }) => getJob(id));
}

function touchesFiles(destination: Destination): boolean {
  return destination === WORKING_FILES || !!destination.alsoWritesFiles;
}

function withCaveats(caveats: string[]): JobPatch {
  return { result: { caveats: caveats.length > 0 ? caveats : undefined } };
}

async function chooseDestination(jobs: Job[], options: ApplyOptions): Promise<Destination> {
  if (options.commit || options.pr || options.branch !== undefined)
    return (await import("../ship/destination.ts")).commitDestination(jobs, options);
  if (options.message === undefined) return WORKING_FILES;
  throw usageError("--message is for a commit.", "Add --commit, --branch or --pr.");
}

async function chooseProof(
  job: Job,
  destination: Destination,
  { prove }: ApplyOptions,
): Promise<ProofOrder | null> {
  const { params } = makerOf(job);
  // A proof that failed, never ran or was voided by an edit still decides whether there is a commit.
  const isCited = destination.citesEvidence && (job.proof || ("proof" in params && params.proof));
  const order = prove || isCited ? await proofOrderOf(job) : null;
  if (order || !prove) return order;
  throw usageError(`Job ${job.id} has no proof, and none is configured.`, {
    op: "config",
    key: "proof",
    example: "npm test",
  });
}

async function shipmentOf(
  found: Job,
  destination: Destination,
  { cwd, only }: ApplyOptions,
): Promise<Shipment & { doubt?: Gap }> {
  const { job: recorded, repo } = await readyToLand(found, cwd);
  const gaps = await gapsIn(recorded, { cwd });
  const lost = lostAmong(gaps);
  await refuseGivenUp(recorded, repo, lost);
  const doubt = gaps.find(({ kind }) => kind !== "lost");
  if (doubt?.job === recorded.id && recorded.applied && destination === WORKING_FILES) {
    if (doubt.kind === "unclear") throw maybeApplied(doubt);
    // Whole files can be put back with no doubt about anybody's lines.
    lost.push(doubt.job);
  }
  // The record stays as it is until the change lands again, since a stash may yet be popped.
  const job = lost.includes(recorded.id) ? patched(recorded, { applied: false }) : recorded;
  const whole = destination.changeOf?.(job) ?? unappliedChange(job, lost);
  const change = only?.length
    ? await chosenPart({ job, repo, change: whole }, destination, { only, cwd })
    : whole;
  const again = { lost, releasedAt: job.runtime.releasedAt };
  // A landing from another base is no part of this change.
  const isOwn = doubt && !lost.includes(doubt.job) && getJob(doubt.job).base === job.base;
  return { job, repo, change: { ...change, again }, doubt: isOwn ? doubt : undefined };
}

/** Of what is pending or else, for a commit, of the part that has landed. */
async function chosenPart(
  { job, repo, change }: Shipment,
  destination: Destination,
  typed: { only: string[]; cwd: string },
): Promise<PendingChange> {
  const { landed } = job.runtime;
  try {
    return await partOfChange(job, repo, change, typed);
  } catch (error) {
    if (!landed?.part || destination === WORKING_FILES) throw error;
    const part = await partOfChange(job, repo, { from: landed.before, to: landed.after }, typed).catch(
      () => null,
    );
    if (!part) throw error;
    return { ...part, pending: [...(part.pending ?? []), ...landed.part.pending], isApplied: true };
  }
}

function maybeApplied(gap: Gap): ClaudorError {
  return new ClaudorError("changed_since_applied", `${describeGap(gap)} Nothing was changed.`, {
    fix: advice`If you rewrote them, nothing is left to do. To have its agent put them in again: ${{ op: "resume", job: gap.job, rebase: true }}`,
    exit: EXIT.no,
    extra: { files: gap.files },
  });
}

async function applyOne(
  shipment: Shipment,
  destination: Destination,
  { order, caveats }: { order: ProofOrder | null; caveats: string[] },
  options: ApplyOptions,
): Promise<Job> {
  const { prove, signal, over, onPhase } = options;
  const say = (text: string): void => onPhase?.(shipment.job, text);
  const proveFiles = prove && destination.alsoWritesFiles && !isInFiles(shipment);
  const job = await landJob(shipment, {
    destination,
    order,
    proveFiles,
    asItIsNow: prove,
    signal,
    over,
    onPhase: say,
  });
  refuseConflicts(job, job.conflicts, job.runtime.inWay);
  const { landing } = job.result;
  if (landing?.held && landing.proof) throw proofFailed(shipment, landing.proof, landing.of_commit);
  if (landing?.held === "moved")
    throw new ClaudorError("checkout_moved", `Job ${job.id} is held. ${job.result.stopped}`, {
      fix: options.only?.length
        ? "Pause your edits, then run the same command again."
        : advice`Pause your edits, then: ${{ op: "apply", job: job.id, ...applyFlags(options) }}`,
      exit: EXIT.no,
      extra: { files: landing.unproved },
    });
  const unproved =
    destination.alsoWritesFiles &&
    isInFiles(shipment) &&
    job.result.commit?.proof &&
    (await differFromCheckout(shipment.repo, job.result.commit.files));
  const onlyCommit =
    "It was applied before, so only the commit was proved, and not your working files, which differ from it.";
  return updateJob(job.id, {
    ...withCaveats(unproved ? [...caveats, onlyCommit] : caveats),
    runtime: { read: true },
  });
}

async function differFromCheckout(repo: Repo, tree: string): Promise<boolean> {
  return (await planLanding(repo, tree, tree)).before.tree !== tree;
}

/** A change that `--check` has tried, and the files that would result from all so far. */
type Tried = Shipment & Candidate;

async function checkOne(shipment: Shipment, destination: Destination, tried: Tried[]): Promise<Job> {
  const { job, repo, change } = shipment;
  const earlier = tried.filter((each) => each.repo.cwd === repo.cwd);
  const from = earlier.findLast((each) => each.job.thread === job.thread && each.job.base === job.base)
    ?.change.to;
  const last = earlier.at(-1);
  // What builds on an earlier one of the list fits only on top of that.
  const onTop = last && job.runtime.after && { ...last, conflicts: [] };
  const { before, conflicts, after } = onTop || (await destination.plan(shipment));
  const noted =
    !onTop && destination === WORKING_FILES && !change.pending ? noteConflicts(job, conflicts) : job;
  const merged = last ? await mergeTrees(repo, from ?? change.from, last.after, change.to) : null;
  refuseConflicts(
    job,
    conflicts.length > 0 ? conflicts : (merged?.conflicts ?? []),
    await inWayOf(job, repo, conflicts),
  );
  const candidate = { before, after: merged?.tree ?? after };
  tried.push({ ...shipment, ...candidate });
  return patched(noted, { result: { landing: await reportOn(job, repo, candidate, job.proof) } });
}

/** The inbox must not go on saying what a check has just disproved. A shell that may not write still gets its answer. */
function noteConflicts(job: Job, conflicts: string[]): Job {
  try {
    if (!Bun.deepEquals(job.conflicts, conflicts)) updateJob(job.id, { conflicts });
  } catch (error) {
    if (!isUnwritable(error)) throw error;
  }
  return patched(job, { conflicts });
}

function refuseConflicts({ id }: Job, files: string[], ignored: string[] = []): void {
  if (files.length === 0) return;
  if (ignored.length > 0) throw inWayError(id, ignored, files);
  throw conflict(`Job ${id} conflicts with your checkout in`, files, { op: "resume", job: id, rebase: true });
}

function proofFailed(shipment: Shipment, proof: Proof, ofCommit?: boolean): ClaudorError {
  const { id } = shipment.job;
  const alone =
    ofCommit && "A commit has none of your uncommitted work: if the change needs that, commit it first.";
  const what = `Job ${id} ${isInFiles(shipment) ? "stays applied, but is not committed" : "is held"}: on the ${ofCommit ? "commit's" : "merged"} files, \`${proof.command}\` ${describeProof(proof)}.`;
  return new ClaudorError("proof_failed", [what, ...proof.notes, alone].filter(Boolean).join("\n"), {
    fix: advice`\`${{ op: "result", job: id }}\` shows why. To have its agent mend that: ${{ op: "resume", job: id, rebase: true }}`,
    exit: EXIT.no,
    extra: { proof },
  });
}

/** The same failure, saying how far the list came. */
function stoppedAt(error: unknown, jobs: Job[], at: number, { check }: ApplyOptions): ClaudorError {
  const ids = jobs.map(({ id }) => id);
  const [before, after] = [ids.slice(0, at), ids.slice(at + 1)];
  const failure = toFailure(error);
  const { code, fix, exit, extra } = error instanceof ClaudorError ? error : ClaudorError.from(failure);
  const message = [
    at > 0 && `${check ? "Tried" : "Landed"} ${before.join(", ")}, then stopped.`,
    at > 0
      ? failure.message.replace("Nothing was changed.", `Nothing of ${ids[at]} landed.`)
      : failure.message,
    after.length > 0 && `Not tried: ${after.join(", ")}.`,
  ];
  return new ClaudorError(code, message.filter(Boolean).join(" "), {
    fix,
    exit,
    extra: { ...extra, job: ids[at], landed: check ? [] : before, not_tried: after },
  });
}
