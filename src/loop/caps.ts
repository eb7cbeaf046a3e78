// When a loop must stop and hand what is open to the user.
import type { Finding } from "../jobs/review.ts";
import { plural } from "../text/count.ts";
import { completed, type Loop, type PlanRound } from "./loop.ts";
import type { Stop } from "./step.ts";

export function planRounds(loop: Loop): PlanRound[] {
  return completed(loop.reviews).filter(({ plan }) => plan === loop.plan);
}

export function reviewStop(loop: Loop): Stop | null {
  const rounds = planRounds(loop);
  const [before, last] = [rounds.at(-2)?.review, rounds.at(-1)?.review];
  const findings = last?.verdict === "APPROVED" ? [] : (last?.findings ?? []);
  const fix = `claudor review --rounds ${Math.max(rounds.length, loop.limits.rounds) + 1}`;
  if (rounds.length >= loop.limits.rounds)
    return { reason: `The review has used its ${plural(loop.limits.rounds, "round")}.`, fix, findings };
  const repeated =
    findings.length > 0 &&
    findings.length === before?.findings.length &&
    before.verdict !== "APPROVED" &&
    findings.every((finding) => before.findings.some((earlier) => isSame(earlier, finding)));
  const overruled = rounds.length <= loop.roundsWhenRaised;
  return repeated && !overruled
    ? { reason: "The last two rounds raised the same findings.", fix, findings }
    : null;
}

/** Reviewers reuse ids for new findings and reword old ones, so this goes by most of the words. */
function isSame(a: Finding, b: Finding): boolean {
  const [first, second] = [a, b].map(
    ({ evidence }) => new Set(evidence.toLowerCase().match(/[\p{L}\p{N}]+/gu)),
  ) as [Set<string>, Set<string>];
  return a.path === b.path && first.intersection(second).size >= 0.85 * first.union(second).size;
}

export function fixesUsed(loop: Loop): number {
  return completed(loop.builds).reduce((sum, { fixes }) => sum + fixes, 0);
}

export function openFindings(loop: Loop): Finding[] {
  const review = (completed(loop.inspections).at(-1) ?? planRounds(loop).at(-1))?.review;
  return review && review.verdict !== "APPROVED" ? review.findings : [];
}

export function fixStop(loop: Loop): Stop | null {
  const used = fixesUsed(loop);
  if (used < loop.limits.fixRounds) return null;
  const reason = `The build has used its ${plural(loop.limits.fixRounds, "fix round")}.`;
  return { reason, fix: `claudor build --max-fix-rounds ${used + 1}`, findings: openFindings(loop) };
}

/** Without a plan, an approval closes one piece of work, and the count starts again. */
export function inspectionsUsed({ inspections, plan }: Loop): number {
  const rounds = completed(inspections);
  return (
    rounds.length - (plan ? 0 : rounds.findLastIndex(({ review }) => review?.verdict === "APPROVED") + 1)
  );
}

export function inspectionStop(loop: Loop): Stop | null {
  const used = inspectionsUsed(loop);
  if (used < loop.limits.inspectionRounds) return null;
  const reason = `The inspection has used its ${plural(loop.limits.inspectionRounds, "round")}.`;
  return { reason, fix: `claudor inspect --max-inspection-rounds ${used + 1}`, findings: openFindings(loop) };
}
