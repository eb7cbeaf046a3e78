// The one table of the kinds of job. Whatever reads a job loads it, so it imports schemas alone, and a supervisor
// loads just its own job's work.
import type { JobRunners } from "../jobs/run/context.ts";
import { declareKinds } from "../jobs/stored/kind-table.ts";
import * as s from "../schema.ts";
import { PanelResult, ReviewParams } from "../verify/review/kind.ts";
import { Route, RouteResult, TurnParams } from "./ask/kind.ts";
import { DelegateParams, DelegateResult } from "./delegate/kind.ts";
import { Trial, TrialParams } from "./init/kind.ts";
import { ProveTreeParams } from "./landing/kind.ts";
import {
  BuildParams,
  InspectionParams,
  InspectionResult,
  PlanningParams,
  PlanReviewParams,
  PlanReviewResult,
  ProofParams,
  ProveJobParams,
  UnattendedParams,
  UnattendedResult,
} from "./loop/kind.ts";
import { RaceParams, RaceResult } from "./race/kind.ts";
import { Range, RangeParams } from "./range/kind.ts";

/** A result fills in as the job goes, so a record may lack any of its fields. */
function kind<const Role extends string, Params, Result extends s.Fields = Record<never, never>>(
  roles: Role[],
  params: s.Schema<Params>,
  result?: Result,
) {
  return { role: s.oneOf(...roles), params, result: s.partial(result ?? ({} as Result)) };
}

const KINDS = {
  delegate: kind(["delegate"], DelegateParams, DelegateResult.fields),
  race: kind(["race"], RaceParams, RaceResult.fields),
  ask: kind(["ask"], Route, RouteResult.fields),
  /** One verdict and no more: a task's inspection, a member of a panel, or a pairing's turn. */
  review: kind(["review", "inspect", "pair"], s.both(ReviewParams, s.partial(TurnParams.fields)), {
    ...PanelResult.fields,
    ...RouteResult.fields,
  }),
  "review-plan": kind(["review"], s.both(ReviewParams, PlanReviewParams), {
    ...PanelResult.fields,
    ...PlanReviewResult.fields,
  }),
  build: kind(["build", "delegate"], BuildParams, DelegateResult.fields),
  proof: kind(["proof"], ProofParams),
  "prove-job": kind(["proof"], ProveJobParams, { proof_of: s.string }),
  "prove-tree": kind(["proof"], ProveTreeParams),
  inspect: kind(["inspect"], s.both(ReviewParams, InspectionParams), {
    ...PanelResult.fields,
    ...InspectionResult.fields,
  }),
  "inspect-range": kind(["inspect"], s.both(ReviewParams, RangeParams), {
    ...PanelResult.fields,
    range: Range,
  }),
  plan: kind(["ask"], PlanningParams),
  loop: kind(["loop"], UnattendedParams, UnattendedResult.fields),
  trial: kind(["proof"], TrialParams, { trial: Trial }),
};

declareKinds(KINDS);

type Table = typeof KINDS;
type KindTypes = {
  [K in keyof Table]: {
    role: s.Infer<Table[K]["role"]>;
    params: s.Infer<Table[K]["params"]>;
    result: Required<s.Infer<Table[K]["result"]>>;
  };
};

declare module "../jobs/job.ts" {
  interface Kinds extends KindTypes {}
}

export const RUNNERS: JobRunners = {
  delegate: async () => (await import("./delegate/work.ts")).delegateWork,
  race: async () => (await import("./race/work.ts")).raceWork,
  ask: async () => (await import("./ask/work.ts")).askWork,
  review: async () => (await import("../verify/review/review-job.ts")).reviewWork,
  "review-plan": async () => (await import("./loop/steps/review-plan-work.ts")).planReviewWork,
  build: async () => (await import("./loop/steps/build-work.ts")).buildWork,
  proof: async () => (await import("./loop/steps/proof-work.ts")).proofWork,
  "prove-job": async () => (await import("./loop/steps/prove-job.ts")).proveJobWork,
  "prove-tree": async () => (await import("./landing/prove-tree.ts")).proveTreeWork,
  inspect: async () => (await import("./loop/steps/inspect-work.ts")).inspectionWork,
  "inspect-range": async () => (await import("./range/work.ts")).rangeWork,
  plan: async () => (await import("./loop/unattended/planner.ts")).planningWork,
  loop: async () => (await import("./loop/unattended/work.ts")).unattendedWork,
  trial: async () => (await import("./init/trial-work.ts")).trialWork,
};
