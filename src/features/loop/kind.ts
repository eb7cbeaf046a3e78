// What is stored with each of the loop's jobs.

import { ResolvedAgent } from "../../jobs/job.ts";
import { ProofOrder } from "../../jobs/proof.ts";
import { Limits } from "../../jobs/runtime.ts";
import * as s from "../../schema.ts";
import { Snapshot } from "../../workspace/change-types.ts";
import { DelegateParams } from "../delegate/kind.ts";
import { BuildRound, InspectionRound, Loop, LoopRef, PlanRound } from "./loop.ts";

/** A step's loop, and its round without what only the job can tell. */
function roundParams<F extends s.Fields>(fields: F) {
  return { loop: LoopRef, round: s.omit(fields, "job", "state") };
}

const feedback = s.nullable(s.string);

export const PlanReviewParams = s.object({ ...roundParams(PlanRound.fields), feedback });
export type PlanReviewParams = s.Infer<typeof PlanReviewParams>;

export const PlanReviewResult = s.object({
  plan: s.object({ path: s.string, sha256: s.string }),
  round: s.number,
  /** Nothing had changed, so this is an earlier round's verdict. */
  cached: s.boolean,
});
export type PlanReviewResult = s.Infer<typeof PlanReviewResult>;

export const BuildParams = s.object({
  ...DelegateParams.fields,
  ...roundParams(BuildRound.fields),
  feedback,
  /** The loop's log, from the top of the checkout. */
  log: s.optional(s.string),
});
export type BuildParams = s.Infer<typeof BuildParams>;

export const ProofParams = s.object({
  loop: LoopRef,
  proof: ProofOrder,
  /** Null when a supervisor of 0.1 started it. */
  base: s.withDefault(s.nullable(s.string), null),
});
export type ProofParams = s.Infer<typeof ProofParams>;

export const ProveJobParams = s.object({
  job: s.string,
  proof: ProofOrder,
});
export type ProveJobParams = s.Infer<typeof ProveJobParams>;

export const InspectionParams = s.object({
  ...roundParams(InspectionRound.fields),
  proof: s.nullable(ProofOrder),
  /** What the proof runs on, since the job's own snapshot lacks the secrets. Null from 0.1, where that had them. */
  snapshot: s.withDefault(s.nullable(Snapshot), null),
});
export type InspectionParams = s.Infer<typeof InspectionParams>;

export const InspectionResult = s.object({
  round: s.number,
  /** The tree that the change is measured from. */
  inspected_from: s.string,
});
export type InspectionResult = s.Infer<typeof InspectionResult>;

export const PlanningParams = s.object({
  /** The review whose findings it answers. */
  answers: s.nullable(s.string),
});
export type PlanningParams = s.Infer<typeof PlanningParams>;

export const UnattendedParams = s.renamed(
  "terms",
  "config",
  s.object({
    config: Loop,
    planner: ResolvedAgent,
    access: s.partial({ allowRun: s.strings, allowAll: s.boolean }),
    /** For each step. */
    limits: Limits,
    allowUnverified: s.optional(s.boolean),
  }),
);
export type UnattendedParams = s.Infer<typeof UnattendedParams>;

export const UnattendedResult = s.object({
  /** Finds this run when the same goal is given again. */
  goal_sha256: s.string,
  plan: s.nullable(s.string),
  log: s.nullable(s.string),
});
export type UnattendedResult = s.Infer<typeof UnattendedResult>;
