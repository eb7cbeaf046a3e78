// When a loop must stop and hand what is open to the user.

import { type Allowance, advice } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import type { Job } from "../../jobs/job.ts";
import { threadOf } from "../../jobs/records.ts";
import type { Finding } from "../../jobs/review.ts";
import { plural } from "../../text/count.ts";
import { oneLine } from "../../text/printable.ts";
import { isSameFinding } from "../../verify/review/same-finding.ts";
import { completed, type Loop, type PlanRound } from "./loop.ts";
import type { PlanVersion } from "./plan.ts";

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

export function reviewStop(loop: Loop): Stop | null {
  const rounds = planRounds(loop);
  const [before, last] = [rounds.at(-2)?.review, rounds.at(-1)?.review];
  const findings = last?.verdict === "APPROVED" ? [] : (last?.findings ?? []);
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
    before.verdict !== "APPROVED" &&
    findings.every((finding) => before.findings.some((earlier) => isSameFinding(earlier, finding)));
  const overruled = rounds.length <= loop.roundsWhenRaised;
  return repeated && !overruled ? { reason: "The last two rounds raised the same findings.", ...stop } : null;
}

export function fixesUsed(loop: Loop): number {
  return completed(loop.builds).reduce((sum, { fixes }) => sum + fixes, 0);
}

/** Whether a further build of this plan is a fix round. `resume` may have finished it, and `discard` starts over. */
export function wasBuilt({ builds }: Loop, plan: PlanVersion, last: Job | undefined): boolean {
  if (last?.discarded && !threadOf(last).some(({ applied }) => applied)) return false;
  const finishedLater = last && (last.state === "done" || last.applied) ? builds.slice(-1) : [];
  return [...completed(builds), ...finishedLater].some(({ sha256 }) => sha256 === plan.sha256);
}

/** An amended plan's findings come before the code's, unless the user has built in spite of them. */
export function openFindings(loop: Loop): Finding[] {
  const [plan, code] = [planRounds(loop).at(-1)?.review, completed(loop.inspections).at(-1)?.review];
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

/** Without a plan, an approval or another base closes one piece of work, and the count starts again. */
export function inspectionsUsed({ inspections, plan }: Loop, base = inspections.at(-1)?.base): number {
  const rounds = completed(inspections);
  const closed = rounds.findLastIndex((round) => round.review?.verdict === "APPROVED" || round.base !== base);
  return rounds.length - (plan ? 0 : closed + 1);
}

export function inspectionStop(loop: Loop, base?: string): Stop | null {
  const used = inspectionsUsed(loop, base);
  if (used < loop.limits.inspectionRounds) return null;
  const reason = `The inspection has used its ${plural(loop.limits.inspectionRounds, "round")}.`;
  return {
    reason,
    op: "inspect",
    allowance: { maxInspectionRounds: used + 1 },
    findings: openFindings(loop),
  };
}
