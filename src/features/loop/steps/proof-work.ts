import { repoOf } from "../../../jobs/change/job-workspace.ts";
import { treesOf } from "../../../jobs/job.ts";
import type { Proof, ProofOrder } from "../../../jobs/proof.ts";
import type { JobContext, JobRunner } from "../../../jobs/run/context.ts";
import { noteProof } from "../../../verify/approvals/note.ts";
import { proveAgain } from "../../../verify/proof/prove.ts";
import { proofLine } from "../log.ts";
import type { Loop, LoopRef } from "../loop.ts";
import { changeLoop, loops } from "../records.ts";
import { logFromJob, pinForLoop, pointOnward } from "./round-work.ts";

export const proofWork: JobRunner<"proof"> = async (run, params) => {
  const before = loops.get(params.loop.key);
  const base = params.base ?? before?.base?.tree;
  const { tree } = treesOf(run.job);
  // Without a base there is nothing for a control to compare with.
  const order: ProofOrder = base ? params.proof : { ...params.proof, controls: "none" };
  const proof = await proveAgain(run, order, { base: base ?? tree, tree }, before?.proved ?? null);
  run.update({ proof });
  const loop = await recordProof(run, params.loop, proof);
  if (!loop) return;
  if (proof.command !== loop.proof)
    run.warn(`The loop's agreed proof is \`${loop.proof}\`, so this run does not count for it.`);
  logFromJob(run, loop, `Proof: ${proof.passed ? "passed" : "failed"}`, [
    proofLine(proof),
    !proof.passed && `From its output:\n${proof.excerpt}`,
  ]);
  if (loop.plan) await pointOnward(run, loop);
};

/** Only a run of the agreed command counts. */
export async function recordProof(run: JobContext, ref: LoopRef, proved: Proof): Promise<Loop | undefined> {
  const loop = loops.get(ref.key);
  if (loop?.proof === proved.command) {
    await pinForLoop(run, ref, { proved: proved.tree, "proved-from": proved.base ?? proved.tree });
    await noteProof(await repoOf(run.job), proved, loop.folder);
  }
  return changeLoop(ref, ({ proof }) => (proof === proved.command ? { proved } : {}));
}
