// How to go on. What follows `Next:` or `Then:` is one whole command, to be pasted as it is.

import type { Advice } from "../../advice.ts";
import { unlandedBefore } from "../../jobs/change/prerequisites.ts";

import { hasUnappliedChange, isActive, isOnBranch, type Job, landedNothing } from "../../jobs/job.ts";
import { checksFailed, needsAnswer } from "../../jobs/outcome.ts";
import { isEarlyPass, standingOf } from "../../jobs/proof.ts";
import { makerOf } from "../../jobs/records.ts";
import { isPending, isUnsoundInPlace, landedInstead } from "../../jobs/triage.ts";
import { listSome } from "../../text/count.ts";
import { lines } from "../../text/layout.ts";
import { oneLine, showPath } from "../../text/printable.ts";
import { within } from "../../workspace/paths.ts";
import { word } from "../advice.ts";

export interface NextActions {
  /** In words: what must happen before the command. */
  first?: Advice;
  /** A command that needs the reader's own text. */
  follow_up?: Advice;
  next?: Advice;
  after?: Advice;
  undo?: Advice;
  again?: Advice;
}

export function nextActionsText({ first, follow_up, next, after, undo, again }: NextActions): string {
  return lines(
    first && `First ${word(first)}.`,
    follow_up && `To follow up: ${word(follow_up)}`,
    next && `Next: ${word(next)}`,
    after && `Then: ${word(after)}`,
    undo && `To take it out: ${word(undo)}`,
    again && `To put it in again: ${word(again)}`,
  );
}

/** What the reader most likely wants now. */
export function nextActionsOf(job: Job): NextActions {
  const { id } = job;
  if (isActive(job)) return { next: { op: "wait", job: id } };
  const landed = landedInstead(job)?.job;
  if (landed) return { next: { op: "result", job: landed }, undo: { op: "undo", job: landed } };
  if (job.resumed_by && !hasUnappliedChange(job)) return { next: { op: "status", job: job.resumed_by } };
  const blocker = isPending(job) && !needsAnswer(job) && job.runtime.blockedBy;
  if (blocker)
    return {
      next: blocker.discarded ? { op: "resume", job: id, rebase: true } : { op: "result", job: blocker.job },
    };
  const held = hasUnappliedChange(job) && job.result.landing?.held;
  const inWay = hasUnappliedChange(job) ? (job.runtime.inWay ?? []).filter(within(job.conflicts)) : [];
  if (inWay.length > 0)
    return {
      first: `move aside ${listSome(inWay.map(showPath))}, which git ignores`,
      next: { op: "apply", job: id },
    };
  if ((job.conflicts.length > 0 && hasUnappliedChange(job)) || held === "proof")
    return { next: { op: "resume", job: id, rebase: true } };
  if (needsAnswer(job) && !job.applied && !job.discarded)
    return {
      follow_up: { op: "resume", job: id, example: "your answer" },
      next: hasUnappliedChange(job) ? { op: "diff", job: id } : undefined,
    };
  if (held)
    return {
      first: held === "moved" ? "pause your edits" : wayBack(job),
      next: { op: "apply", job: id, prove: job.proof || held === "moved" ? true : undefined },
    };
  const { first, follow_up, next } = job.result;
  if (next || follow_up) return { first, follow_up, next };
  if (job.applied && job.sinceApplied?.state === "absent")
    return {
      next: { op: "diff", job: id },
      again: { op: "apply", job: id, prove: job.proof ? true : undefined },
    };
  if (isUnsoundInPlace(job) && job.role === "delegate")
    return { next: { op: "diff", job: id }, after: { op: "resume", job: id }, undo: { op: "undo", job: id } };
  if (job.applied && landedNothing(job)) return { next: { op: "diff", job: id } };
  if (job.applied) return { next: { op: "diff", job: id }, undo: { op: "undo", job: id } };
  if (isOnBranch(job)) return { next: { op: "diff", job: id } };
  if (hasUnappliedChange(job)) {
    const { proof } = job;
    if (proof?.evidence === "unrunnable")
      return {
        first: "mend what stops the proof, or give another after the id",
        next: { op: "proof", job: id },
      };
    if (proof?.evidence === "flaky" || isEarlyPass(proof)) return { next: { op: "proof", job: id } };
    // What is in doubt needs a reader, not more of the agent's work.
    const toRead = proof && standingOf(proof) === "doubted" && !job.review;
    const unfinished = job.error || (checksFailed(job) && !toRead);
    // Only a task can be resumed, or a job that took over a task's change.
    if (unfinished && job.role !== "delegate" && job.role !== "build" && !job.result.adopted)
      return { next: { op: "diff", job: id } };
    return {
      next: { op: "diff", job: id },
      after: unfinished ? { op: "resume", job: id } : wayToLand(job),
    };
  }
  return job.role === "delegate" && !job.error && !job.discarded
    ? { follow_up: { op: "resume", job: id, example: "what to do next" } }
    : {};
}

function wayBack({ spec, result: { landing } }: Job): string {
  const began = spec.snapshot?.branch;
  if (landing?.during) return `finish \`git ${landing.during}\``;
  return began && began !== landing?.branch
    ? `switch back to the branch ${oneLine(began)}`
    : "bring your checkout to where the change belongs";
}

/** An edit by hand voids a pass, and leaves the command. */
function hasProofToRun(job: Job): boolean {
  const { params } = makerOf(job);
  return !!job.proof || ("proof" in params && !!params.proof);
}

function wayToLand(job: Job): Advice {
  const before = unlandedBefore(job);
  const running = before.find(isActive);
  if (running) return { op: "wait", job: running.id };
  if (before.some(({ discarded }) => discarded)) return { op: "resume", job: job.id, rebase: true };
  const first = before.length > 0 ? before.map(({ id }) => id) : undefined;
  // The jobs before it are proved too, so each needs a proof to run.
  const prove = ((first || job.runtime.firstChanged) && [...before, job].every(hasProofToRun)) || undefined;
  return { op: "apply", first, job: job.id, prove };
}
