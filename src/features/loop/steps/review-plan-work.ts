import type { JobRunner } from "../../../jobs/run/context.ts";
import { obtainReview } from "../../../verify/review/review-job.ts";
import { displayPath } from "../../../workspace/paths.ts";
import { completed, type Loop, type PlanRound } from "../loop.ts";
import { changeLoop, loops, saveRound } from "../records.ts";
import { logVerdict, pinForLoop, pointOnward, recording } from "./round-work.ts";

export const planReviewWork: JobRunner<"review-plan"> = (run, params) =>
  recording(
    async () => run.update({ review: await obtainReview(run, params) }),
    async (ending) => {
      const { job } = run;
      const round = { ...params.round, ...ending, job: job.id, review: job.review ?? undefined };
      const approved = !round.error && round.review?.verdict === "APPROVED";
      const before = loops.get(params.loop.key);
      if (approved && before && startsNewWork(before, round)) {
        await pinForLoop(run, params.loop, { base: round.tree });
        changeLoop(params.loop, ({ builds }) => ({
          base: { tree: round.tree, at: job.created_at },
          builds: builds.map((build) => ({ ...build, fixes: 0 })),
        }));
      }
      const loop = saveRound(params.loop, "reviews", round);
      if (!loop) return;
      logVerdict(run, loop, round, [
        `Plan: ${displayPath(loop.root, round.plan)}, SHA-256 ${round.sha256}`,
        params.feedback && `Dispositions:\n${params.feedback}`,
      ]);
      if (!round.error) await pointOnward(run, loop);
    },
  );

/** A plan that is amended on the way is the same work. Another file is not, nor is new text once the code is approved. */
function startsNewWork({ base, reviews, inspections }: Loop, { plan, sha256 }: PlanRound): boolean {
  if (!base) return true;
  const earlier = completed(reviews).findLast(({ review }) => review?.verdict === "APPROVED");
  if (!earlier || earlier.plan !== plan) return !!earlier;
  const last = inspections.at(-1);
  const isFinished = last?.review?.verdict === "APPROVED" && (last.at ?? base.at) >= base.at;
  return isFinished && earlier.sha256 !== sha256;
}
