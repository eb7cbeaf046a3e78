// What is stored with a race's job.

import { Failure } from "../../errors.ts";
import { PublicFields, ResolvedAgent } from "../../jobs/job.ts";
import { Proof } from "../../jobs/proof.ts";
import { Verdict } from "../../jobs/review.ts";
import { Limits } from "../../jobs/runtime.ts";
import * as s from "../../schema.ts";
import { Checks } from "../delegate/kind.ts";

const { id, agent, model, observed_model, usage } = PublicFields.fields;

/** One row of a race's table. */
export const Entrant = s.object({
  id,
  agent,
  model,
  observed_model,
  state: s.oneOf("queued", "running", "done", "failed", "cancelled", "crashed"),
  error: s.nullable(Failure),
  proof_passed: s.nullable(s.boolean),
  proof_evidence: Proof.fields.evidence,
  verdict: s.nullable(Verdict.fields.verdict),
  findings: s.nullable(s.number),
  files: s.number,
  lines_added: s.number,
  lines_removed: s.number,
  tests_changed: s.strings,
  elapsed_ms: s.number,
  usage,
});
export type Entrant = s.Infer<typeof Entrant>;

export const RaceParams = s.object({
  entrants: s.array(s.object({ worker: ResolvedAgent, checks: Checks })),
  limits: Limits,
  setup: s.nullable(s.string),
  first: s.boolean,
  apply: s.boolean,
});
export type RaceParams = s.Infer<typeof RaceParams>;

export const RaceResult = s.object({
  entrants: s.array(Entrant),
  /** Why the winner won, or why there is none. */
  reason: s.string,
});
export type RaceResult = s.Infer<typeof RaceResult>;
