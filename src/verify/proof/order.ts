import type { Settings } from "../../config/settings.ts";
import type { ProofOrder } from "../../jobs/proof.ts";

export function proofOrder(command: string | null, settings: Settings): ProofOrder | null {
  if (!command?.trim()) return null;
  return {
    command,
    folder: command === settings.get("proof") && settings.get("proofAtTop") ? "" : undefined,
    timeoutMs: settings.get("proofTimeout"),
    copies: settings.get("proofJobs"),
    controls: settings.get("proofControls") ? "needed" : "none",
  };
}

/** The base before and after a pass, the old tests, the new tests, and the broken source. */
const MOST_CONTROLS = 5;

/**
 * The most runs that it can take to judge a change that is proved in up to `rounds` versions. After an agent's
 * turn there can be two more: the base beside the agent, and the files as the proof itself has fixed them.
 */
export function mostProofRuns(order: ProofOrder | null, { rounds = 1, afterTurn = false } = {}): number {
  if (!order) return 0;
  return rounds + Number(afterTurn) + (order.controls === "none" ? 0 : MOST_CONTROLS + Number(afterTurn));
}

/** How often a change's merged files are proved while the checkout keeps moving. */
export const MOST_MERGED_PROOFS = 2;

/** What `--apply` can add. A run on the merged files may need one without the change, to explain it. */
export function mostLandingRuns(order: ProofOrder | null): number {
  return order ? MOST_MERGED_PROOFS * (order.controls === "none" ? 1 : 2) : 0;
}
