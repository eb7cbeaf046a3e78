import type { Proof } from "../jobs/job.ts";
import { type ProofOrder, prove } from "../jobs/prove.ts";
import type { Run, Work } from "../jobs/run.ts";
import type { Snapshot } from "../workspace/snapshot.ts";
import { proofLine } from "./log.ts";
import { type Loop, type LoopRef, loops } from "./loop.ts";
import { changeLoop } from "./records.ts";
import { logFromJob, pinForLoop, pointOnward } from "./round-work.ts";

export interface ProofParams {
  loop: LoopRef;
  proof: ProofOrder;
}

export const proofWork: Work<ProofParams> = async (run, params) => {
  // What the setup command wrote is part of running the proof, not of the code that it speaks of.
  const proof = { ...(await prove(run, params.proof)), tree: (run.job.inner.snapshot as Snapshot).tree };
  run.update({ proof });
  const loop = await recordProof(run, params.loop, proof);
  if (!loop) return;
  if (proof.command !== loop.proof)
    run.warn(`The loop's agreed proof is \`${loop.proof}\`, so this run does not count for it.`);
  logFromJob(run, loop, `Proof: ${proof.passed ? "passed" : "failed"}`, [
    proofLine(proof),
    !proof.passed && `The end of its output:\n${proof.output.slice(-2000)}`,
  ]);
  if (loop.plan) await pointOnward(run, loop);
};

/** Only a run of the agreed command counts. */
export async function recordProof(run: Run, ref: LoopRef, proved: Proof): Promise<Loop | undefined> {
  if (loops.get(ref.key)?.proof === proved.command) await pinForLoop(run, ref, { proved: proved.tree });
  return changeLoop(ref, ({ proof }) => (proof === proved.command ? { proved } : {}));
}
