// When a loop must stop and hand what is open to the user.

import { type Allowance, advice } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import type { Job } from "../../jobs/job.ts";
import { threadOf } from "../../jobs/records.ts";
import type { Finding } from "../../jobs/review.ts";
import { plural } from "../../text/count.ts";
import { oneLine } from "../../text/printable.ts";
import type { PlanVersion } from "../../verify/approvals/record.ts";
import { isSameFinding } from "../../verify/review/same-finding.ts";
import { completed, type InspectionRound, type Loop, type PlanRound, type VerdictRound } from "./loop.ts";

export interface Stop {
  reason: string;
  /** The step goes on all the same when it is given the allowance. */
  op: "review" | "build" | "inspect";
  allowance: Allowance;
  findings: Finding[];
}

export function refuseAt(stop: Stop | null): void {
  if (!stop) return;
  const { reason, op, allowance, findings } = stop;
  const open = findings.map(
    ({ id, severity, path, evidence }) => `${id} (${severity}) ${path}: ${oneLine(evidence, 160)}`,
  );
  throw new ClaudorError(
    "rounds_used_up",
    open.length > 0 ? `${reason} Still open: ${open.join("; ")}` : reason,
    {
      fix: advice`Ask the user how to go on. To spend more: ${{ op, ...allowance }}`,
      exit: EXIT.no,
      extra: { findings },
    },
  );
}

export function planRounds(loop: Loop): PlanRound[] {
  return completed(loop.reviews).filter(({ plan }) => plan === loop.plan);
}

/** What a cap counts: the REVISE rounds since the last approval. */
export function revisions<T extends VerdictRound>(rounds: T[]): T[] {
  const approval = rounds.findLastIndex(({ review }) => review?.verdict === "APPROVED");
  return rounds.slice(approval + 1).filter(({ review }) => review?.verdict === "REVISE");
}

/** For display: an approval ends the count, and is its last round. */
export function roundsUsed(rounds: VerdictRound[]): number {
  const isApproved = rounds.at(-1)?.review?.verdict === "APPROVED";
  return isApproved ? revisions(rounds.slice(0, -1)).length + 1 : revisions(rounds).length;
}

export function reviewStop(loop: Loop): Stop | null {
  const rounds = revisions(planRounds(loop));
  const [before, last] = [rounds.at(-2)?.review, rounds.at(-1)?.review];
  const findings = last?.findings ?? [];
  const stop = {
    op: "review" as const,
    allowance: { rounds: Math.max(rounds.length, loop.limits.rounds) + 1 },
    findings,
  };
  if (rounds.length >= loop.limits.rounds)
    return { reason: `The review has used its ${plural(loop.limits.rounds, "round")}.`, ...stop };
  const repeated =
    findings.length > 0 &&
    findings.length === before?.findings.length &&
    findings.every((finding) => before.findings.some((earlier) => isSameFinding(earlier, finding)));
  const overruled = planRounds(loop).length <= loop.roundsWhenRaised;
  return repeated && !overruled ? { reason: "The last two rounds raised the same findings.", ...stop } : null;
}

export function fixesUsed(loop: Loop): number {
  return completed(loop.builds).reduce((sum, { fixes }) => sum + fixes, 0);
}

/** Whether a further build of this plan is a fix round. `resume` may have finished it, and `discard` starts over. */
export function wasBuilt(
  { builds }: Loop,
  plan: Pick<PlanVersion, "sha256">,
  last: Job | undefined,
): boolean {
  if (last?.discarded && !threadOf(last).some(({ applied }) => applied)) return false;
  const finishedLater = last && (last.state === "done" || last.applied) ? builds.slice(-1) : [];
  return [...completed(builds), ...finishedLater].some(({ sha256 }) => sha256 === plan.sha256);
}

/** An amended plan's findings come before the code's, unless the user has built in spite of them. */
export function openFindings(loop: Loop, work?: string): Finding[] {
  const [plan, code] = [planRounds(loop).at(-1)?.review, inspectionsOf(loop, work).at(-1)?.review];
  const review = plan && plan.verdict !== "APPROVED" && !loop.unreviewed ? plan : (code ?? plan);
  return review && review.verdict !== "APPROVED" ? review.findings : [];
}

export function fixStop(loop: Loop): Stop | null {
  const used = fixesUsed(loop);
  if (used < loop.limits.fixRounds) return null;
  const reason = `The build has used its ${plural(loop.limits.fixRounds, "fix round")}.`;
  return {
    reason,
    op: "build",
    allowance: { maxFixRounds: used + 1 },
    findings: openFindings(loop),
  };
}

/** The completed inspections of one piece of work, by default the one that was inspected last. */
export function inspectionsOf({ inspections }: Loop, work = inspections.at(-1)?.work): InspectionRound[] {
  return completed(inspections).filter((round) => (round.work ?? work) === work);
}

export function inspectionStop(loop: Loop, work: string): Stop | null {
  const used = revisions(inspectionsOf(loop, work)).length;
  if (used < loop.limits.inspectionRounds) return null;
  const reason = `The inspection has used its ${plural(loop.limits.inspectionRounds, "round")}.`;
  return {
    reason,
    op: "inspect",
    allowance: { maxInspectionRounds: used + 1 },
    findings: openFindings(loop, work),
  };
}
