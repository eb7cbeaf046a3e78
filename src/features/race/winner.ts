import { elapsedMs, type Job } from "../../jobs/job.ts";
import { changedTests, checksFailed, linesChanged } from "../../jobs/outcome.ts";
import { isYes } from "../../jobs/proof.ts";

/** Whether claudor saw the job's change pass a check. An agent's own word is no evidence. */
export function hasPassed(job: Job): boolean {
  const { proof, review } = job;
  if (job.state !== "done" || job.files.length === 0 || checksFailed(job)) return false;
  // Doing nothing of the task keeps a green suite green too.
  return proof ? isYes(proof, review) && (proof.evidence !== "keeps" || !!review) : !!review;
}

/** What sets apart those that passed, weightiest first. The lowest score wins. */
const MEASURES: [score: (job: Job) => number, advantage: string][] = [
  [(job) => Number(job.proof?.evidence !== "fixes"), "made a failing proof pass"],
  [(job) => changedTests(job).length, "changed the fewest existing tests"],
  [(job) => job.review?.findings.length ?? 0, "drew the fewest findings"],
  [(job) => linesChanged(job).reduce((added, removed) => added + removed), "made the smallest change"],
  [elapsedMs, "finished first"],
];

export function pickWinner(entrants: Job[]): { winner?: Job; reason: string } {
  let leaders = entrants.filter(hasPassed);
  const passed = leaders.length;
  const checks = [
    entrants.some(({ proof }) => proof) && "the proof",
    entrants.some(({ review }) => review) && "the inspection",
  ];
  const what = checks.filter(Boolean).join(" and ");
  if (passed === 0 && entrants.some((job) => job.proof?.passed && !job.review))
    return {
      reason: "no passing proof showed that the task was done, and no inspector judged that (--review)",
    };
  if (passed === 0)
    return {
      reason: what
        ? `no entrant passed ${what} with a change`
        : "no change was checked by --proof or --review",
    };
  let reason = `it alone passed ${what}`;
  for (const [score, advantage] of MEASURES) {
    if (leaders.length === 1) break;
    const best = Math.min(...leaders.map(score));
    leaders = leaders.filter((job) => score(job) === best);
    reason = `${passed} passed ${what}, and of those it ${advantage}`;
  }
  return { winner: leaders[0], reason };
}
