// What is stored with the job that proves a change's merged files. Its parent is the job that made the change.

import { ProofOrder } from "../../jobs/proof.ts";
import * as s from "../../schema.ts";

export const ProveTreeParams = s.object({
  proof: ProofOrder,
  /** The job's side of the merge: its tree, or the part that is to land. */
  change: s.string,
  /** The change's own proof has had its controls, so a pass needs none. */
  passIsEnough: s.boolean,
});
export type ProveTreeParams = s.Infer<typeof ProveTreeParams>;
