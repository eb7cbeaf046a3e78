// What is stored with the job that tries a proof out.
import { ProofOrder } from "../../jobs/proof.ts";
import * as s from "../../schema.ts";

export const TrialParams = s.object({
  proof: ProofOrder,
  where: s.oneOf("copy", "checkout"),
});
export type TrialParams = s.Infer<typeof TrialParams>;

export const Trial = s.object({
  passed: s.boolean,
  exit_code: s.nullable(s.number),
  elapsed_ms: s.number,
  /** Whether it fails with the source broken. Null unless it passed in a copy. */
  can_fail: s.nullable(s.boolean),
  /** Tracked files that it rewrote. */
  rewrote: s.strings,
  /** Of a failure in a copy: the lines that matter, and how that copy is unlike the checkout. */
  excerpt: s.string,
  differences: s.strings,
});
export type Trial = s.Infer<typeof Trial>;
