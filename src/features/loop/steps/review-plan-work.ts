import type { JobRunner } from "../../../jobs/run/context.ts";
import { obtainReview } from "../../../verify/review/review-job.ts";
import { displayPath } from "../../../workspace/paths.ts";
import { changeLoop, loops, saveRound } from "../records.ts";
import { logVerdict, pinForLoop, pointOnward, recording } from "./round-work.ts";

export const planReviewWork: JobRunner<"review-plan"> = (run, params) =>
  recording(
    async () => run.update({ review: await obtainReview(run, params) }),
    async (ending) => {
      const { job } = run;
      const round = { ...params.round, ...ending, job: job.id, review: job.review ?? undefined };
      const approved = !round.error && round.review?.verdict === "APPROVED";
      if (approved && !loops.get(params.loop.key)?.base) {
        await pinForLoop(run, params.loop, { base: round.tree });
        changeLoop(params.loop, ({ base }) => ({ base: base ?? { tree: round.tree, at: job.created_at } }));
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
