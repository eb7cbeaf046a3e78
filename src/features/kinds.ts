// The one table of the kinds of job. Only types are imported, and a supervisor loads just its own job's work.
import type { JobRunners } from "../jobs/run/context.ts";
import type { PanelResult, ReviewParams } from "../verify/review/review-job.ts";
import type { RouteResult } from "./ask/briefing.ts";
import type { Route } from "./ask/kind.ts";
import type { DelegateParams, DelegateResult } from "./delegate/work.ts";
import type { Trial, TrialParams } from "./init/trial-work.ts";
import type { BuildParams } from "./loop/steps/build-work.ts";
import type { InspectionParams, InspectionResult } from "./loop/steps/inspect-work.ts";
import type { ProofParams } from "./loop/steps/proof-work.ts";
import type { ProveJobParams } from "./loop/steps/prove-job.ts";
import type { PlanReviewParams, PlanReviewResult } from "./loop/steps/review-plan-work.ts";
import type { PlanningParams } from "./loop/unattended/planner.ts";
import type { UnattendedParams, UnattendedResult } from "./loop/unattended/work.ts";
import type { TurnParams } from "./pair/pairings.ts";
import type { RaceParams, RaceResult } from "./race/race.ts";

interface Kind<Role, Params, Result = Record<never, never>> {
  role: Role;
  params: Params;
  result: Result;
}

declare module "../jobs/job.ts" {
  interface Kinds {
    delegate: Kind<"delegate", DelegateParams, DelegateResult>;
    race: Kind<"race", RaceParams, RaceResult>;
    ask: Kind<"ask", Route, RouteResult>;
    /** One verdict and no more: a task's inspection, a member of a panel, or a pairing's turn. */
    review: Kind<
      "review" | "inspect" | "pair",
      ReviewParams & Partial<TurnParams>,
      PanelResult & RouteResult
    >;
    "review-plan": Kind<"review", ReviewParams & PlanReviewParams, PanelResult & PlanReviewResult>;
    build: Kind<"build", BuildParams, DelegateResult>;
    proof: Kind<"proof", ProofParams>;
    "prove-job": Kind<"proof", ProveJobParams, { proof_of: string }>;
    inspect: Kind<"inspect", ReviewParams & InspectionParams, PanelResult & InspectionResult>;
    plan: Kind<"ask", PlanningParams>;
    loop: Kind<"loop", UnattendedParams, UnattendedResult>;
    trial: Kind<"proof", TrialParams, { trial: Trial }>;
  }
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
  inspect: async () => (await import("./loop/steps/inspect-work.ts")).inspectionWork,
  plan: async () => (await import("./loop/unattended/planner.ts")).planningWork,
  loop: async () => (await import("./loop/unattended/work.ts")).unattendedWork,
  trial: async () => (await import("./init/trial-work.ts")).trialWork,
};
