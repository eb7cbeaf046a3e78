// What is stored with a task's job.

import { PublicFields, ResolvedAgent } from "../../jobs/job.ts";
import { ProofOrder } from "../../jobs/proof.ts";
import * as s from "../../schema.ts";

/** What happens to a change once the agent has made it. */
export const Checks = s.object({
  proof: s.nullable(ProofOrder),
  fixRounds: s.number,
  reviewer: s.nullable(ResolvedAgent),
  /** Whether an approval counts although its independence cannot be verified. */
  allowUnverified: s.optional(s.boolean),
  apply: s.boolean,
});
export type Checks = s.Infer<typeof Checks>;

export const DelegateParams = s.object({
  ...Checks.fields,
  /** Files in which a rebase left conflict markers. */
  unresolved: s.optional(s.strings),
  /** Whether the workspace was made again since the agent last saw it. */
  refreshed: s.optional(s.boolean),
  /** What the proof takes for "without the change", where that began before this job. */
  proofBase: s.optional(s.string),
});
export type DelegateParams = s.Infer<typeof DelegateParams>;

const { id, agent, model, observed_model } = PublicFields.fields;

export const DelegateResult = s.object({
  fix_rounds: s.number,
  inspector: s.object({ id, agent, model, observed_model }),
});
export type DelegateResult = s.Infer<typeof DelegateResult>;
