import type { Job } from "../jobs/job.ts";
import type { ProofOrder } from "../jobs/prove.ts";
import { startJob } from "../jobs/start.ts";
import { refTo } from "./loop.ts";
import type { ProofParams } from "./proof-work.ts";
import { requestFor, type Step } from "./step.ts";

/** Runs the proof in a copy of the step's snapshot, so that it speaks of exactly that tree. */
export function startProof(step: Step, proof: ProofOrder): Promise<Job> {
  const { loop, settings, limits } = step;
  return startJob({
    ...requestFor(step),
    role: "proof",
    task: proof.command,
    work: { name: "proof", params: { loop: refTo(loop), proof } satisfies ProofParams },
    worker: null,
    place: "workspace",
    patch: { inner: { ...limits, folder: loop.folder, setup: settings.get("setup") } },
  });
}
