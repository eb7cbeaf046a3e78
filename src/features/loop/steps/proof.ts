import type { Job } from "../../../jobs/job.ts";
import type { ProofOrder } from "../../../jobs/proof.ts";
import { startJob } from "../../../jobs/run/start.ts";
import { mostProofRuns } from "../../../verify/proof/order.ts";
import { announceBudget } from "../../delegate/options.ts";
import type { ProofParams } from "../kind.ts";
import { refTo } from "../loop.ts";
import { requestFor, type Step } from "./step.ts";

/** Proves the step's snapshot, so that the proof speaks of exactly that tree. */
export async function startProof(step: Omit<Step, "scope">, proof: ProofOrder, base: string): Promise<Job> {
  const { loop, settings, limits } = step;
  const params: ProofParams = { loop: refTo(loop), proof, base };
  const budget = announceBudget(0, limits, step, mostProofRuns(proof));
  return startJob({
    ...requestFor(step),
    role: "proof",
    task: proof.command,
    kind: "proof",
    params,
    worker: null,
    place: "none",
    folder: loop.folder,
    setup: settings.get("setup"),
    result: budget,
  });
}
