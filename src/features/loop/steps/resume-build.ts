import type { Job } from "../../../jobs/job.ts";
import type { DelegateParams } from "../../delegate/kind.ts";
import { fixesUsed, fixStop, refuseAt, wasBuilt } from "../caps.ts";
import type { BuildParams } from "../kind.ts";
import { readLoop } from "../records.ts";

/** What makes `resume` of a build a round of its loop. Null once that loop has ended. */
export async function asBuildRound(
  build: Job<"build">,
  params: DelegateParams,
  text: string,
): Promise<BuildParams | null> {
  const { loop: ref, round, proofBase } = build.params;
  const loop = await readLoop(ref.key);
  if (loop?.id !== ref.id) return null;
  // Finishing a first build that was cut short fixes nothing.
  const fixes = Number(wasBuilt(loop, round, build));
  // Nobody drives an unattended loop, so there `resume` is the user's own decision.
  if (fixes && !ref.key.startsWith("job:")) refuseAt(fixStop(loop));
  const left = Math.max(0, loop.limits.fixRounds - fixesUsed(loop) - fixes);
  return {
    ...params,
    loop: ref,
    round: { fixes, sha256: round.sha256 },
    feedback: text || null,
    fixRounds: Math.min(params.fixRounds, left),
    proofBase,
  };
}
