import type { Proof } from "../../jobs/proof.ts";
import type { Review } from "../../jobs/review.ts";
import type { JobContext, JobRunner } from "../../jobs/run/context.ts";
import { prove } from "../../verify/proof/prove.ts";
import { inspectBesideProof } from "../../verify/proof-beside-review.ts";
import { obtainReview } from "../../verify/review/review-job.ts";
import { noteRange } from "./record.ts";

const NO_AUTHOR = "Whether the reviewer is independent. No author is known, so any reviewer would do.";

export const rangeWork: JobRunner<"inspect-range"> = async (run, params) => {
  await judge(run, params);
  await noteRange(run.job, params);
};

const judge: JobRunner<"inspect-range"> = async (run, params) => {
  const { proof: order, trees, setup } = params;
  async function inspect(side: JobContext<"inspect-range">, proof: Proof | null): Promise<Review> {
    const review = await obtainReview(side, { ...params, order: { ...params.order, proof } });
    if (!params.order.anyReviewer) return review;
    return { ...review, limitations: [...review.limitations, NO_AUTHOR] };
  }
  if (!order) return void run.update({ review: await inspect(run, null) });

  // Only now, so that it prepares the proving copy and not the reviewer's.
  run.update({ spec: { setup } });
  const review = await inspectBesideProof(run, {
    tree: trees.tree,
    async prove() {
      const { proof } = await prove(run, order, trees);
      run.update({ proof });
      run.phase(null);
      return proof;
    },
    inspect,
    // The job has one process running at a time.
    proofFirst: true,
  });
  if (review) run.update({ review });
  else run.report({ stopped: "The proof failed, so no reviewer was asked." });
};
