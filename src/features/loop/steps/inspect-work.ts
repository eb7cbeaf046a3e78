import { ClaudorError, fixed } from "../../../errors.ts";
import { repoOf } from "../../../jobs/change/job-workspace.ts";
import { treesOf } from "../../../jobs/job.ts";
import type { Review } from "../../../jobs/review.ts";
import { childRequest, waitForChildren } from "../../../jobs/run/children.ts";
import { type JobContext, type JobRunner, withSignal } from "../../../jobs/run/context.ts";
import { noteJudgement } from "../../../verify/approvals/note.ts";
import { inspectBesideProof } from "../../../verify/proof-beside-review.ts";
import type { ReviewParams } from "../../../verify/review/kind.ts";
import { obtainReview } from "../../../verify/review/review-job.ts";
import { finishedRound } from "../code-scope.ts";
import type { InspectionParams } from "../kind.ts";
import { loops, saveRound } from "../records.ts";
import { startProof } from "./proof.ts";
import { logVerdict, pinForLoop, pointOnward, recording } from "./round-work.ts";

const PROOF_FAILED = {
  code: "proof_failed",
  message: "The proof failed, so the inspection was dropped and does not count.",
  ...fixed({ op: "proof" }),
};

export const inspectionWork: JobRunner<"inspect"> = (run, params) =>
  recording(
    async () => run.update({ review: await inspect(run, params) }),
    async (result) => {
      const { id, review } = run.job;
      const dropped = !result.error && !review;
      const ending = dropped ? ({ state: "failed", error: PROOF_FAILED } as const) : result;
      const round = { ...params.round, ...ending, job: id, review: review ?? undefined };
      // An inspector may have answered before the proof failed.
      if (dropped) run.update({ answer: null });
      if (dropped) run.report({ panel: undefined });
      await pinForLoop(run, params.loop, { inspected: round.tree, "inspected-from": round.base });
      const loop = saveRound(params.loop, "inspections", round);
      if (loop) await noteJudgement(await repoOf(run.job), finishedRound(loop, round));
      if (loop)
        logVerdict(run, loop, round, [
          params.order.earlier?.answers && `Dispositions:\n${params.order.earlier.answers}`,
          `From tree ${round.base} to ${round.tree}`,
        ]);
      if (loop && !result.error) await pointOnward(run, loop);
      if (dropped) run.report({ stopped: run.job.result.stopped ?? PROOF_FAILED.message });
    },
  );

/** Null if the proof failed. */
async function inspect(
  run: JobContext<"inspect">,
  params: InspectionParams & ReviewParams,
): Promise<Review | null> {
  const loop = loops.get(params.loop.key);
  if (!params.proof || loop?.id !== params.loop.id) return await obtainReview(run, params);
  const { source, settings, limits } = await childRequest(run);
  const started = await startProof(
    {
      loop,
      source: { ...source, snapshot: params.snapshot ?? treesOf(run.job).snapshot },
      settings,
      limits,
      parent: run.job,
    },
    params.proof,
    params.round.base,
  );

  const stop = new AbortController();
  const proving = waitForChildren(withSignal(run, stop.signal), [started]).then(([job]) => {
    run.update({ proof: job?.proof });
    if (job?.proof) return job.proof;
    throw ClaudorError.from(
      job?.error ? { ...job.error, message: `The proof did not finish: ${job.error.message}` } : PROOF_FAILED,
    );
  });
  return await inspectBesideProof(run, {
    tree: params.round.tree,
    prove: () => proving,
    async inspect(side, proof) {
      try {
        return await obtainReview(side, { ...params, order: { ...params.order, proof } });
      } catch (error) {
        // Without a verdict, nobody waits for the proof.
        stop.abort(error);
        throw error;
      } finally {
        // The proof has a deadline of its own.
        await run.offTheClock(() => Promise.allSettled([proving]));
      }
    },
  });
}
