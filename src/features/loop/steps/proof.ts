import type { Job } from "../../../jobs/job.ts";
import type { ProofOrder } from "../../../jobs/proof.ts";
import { startJob } from "../../../jobs/run/start.ts";
import { mostProofRuns } from "../../../verify/proof/order.ts";
import { findBase } from "../../../verify/scope.ts";
import { announceBudget } from "../../delegate/options.ts";
import type { ProofParams } from "../kind.ts";
import { completed, refTo } from "../loop.ts";
import { changesIn, requestFor, type Step } from "./step.ts";

/** Proves the step's snapshot, so that the proof speaks of exactly that tree. */
export async function startProof(step: Step, proof: ProofOrder, base?: string): Promise<Job> {
  const { loop, settings, limits } = step;
  const params: ProofParams = { loop: refTo(loop), proof, base: base ?? (await baseOf(step)) };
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

/** Where the change began: as for an inspection, or as for the one that this code has had. */
async function baseOf(step: Step): Promise<string> {
  const { loop, source } = step;
  if (loop.base) return loop.base.tree;
  const last = completed(loop.inspections).at(-1);
  if (last && (await changesIn(step)(last.tree)).length === 0) return last.base;
  return (await findBase(source.repo, source.snapshot)).tree;
}
