import { ClaudorError } from "../errors.ts";
import { type Proof, standingOf } from "../jobs/proof.ts";
import type { Review } from "../jobs/review.ts";
import { type JobContext, withSignal } from "../jobs/run/context.ts";

export interface Checkers<Run> {
  /** The tree that an inspector who starts now would read. */
  tree: string;
  prove(): Promise<Proof>;
  /** Stops with its context's signal. `proof` is what the inspector is to be told, if that is known. */
  inspect(run: Run, proof: Proof | null): Promise<Review>;
  /** Where the proof may well be in doubt, waiting for it saves asking twice. */
  proofFirst?: boolean;
}

/**
 * Proves and inspects a change side by side. Null if the proof failed, which stops the inspector at once. An approval
 * stands only if the inspector read the proved files, and knew of any doubt about the proof.
 */
export async function inspectBesideProof<Run extends JobContext>(
  run: Run,
  { tree, prove, inspect, proofFirst }: Checkers<Run>,
): Promise<Review | null> {
  const stop = new AbortController();
  const beside = proofFirst ? null : inspect(withSignal(run, stop.signal), null);
  const ended = Promise.allSettled([beside]);
  try {
    const proof = await prove();
    if (!proof.passed) return null;
    if (!beside) return await inspect(run, proof);
    const review = await beside;
    const outdated = proof.tree !== tree || standingOf(proof) === "doubted";
    // Findings that were paid for stand. Only an approval may have leaned on the proof.
    return outdated && review.verdict === "APPROVED" ? await inspect(run, proof) : review;
  } finally {
    stop.abort(new ClaudorError("cancelled", "The proof did not pass.", { fix: "Fix what it found." }));
    await ended;
  }
}
