import { relative } from "node:path";
import { AgentChoice, AgentName } from "../../agents/types.ts";
import { Authors } from "../../agents/vendor.ts";
import { Host } from "../../config/host.ts";
import { Failure } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { Proof } from "../../jobs/proof.ts";
import { Review } from "../../jobs/review.ts";
import * as s from "../../schema.ts";
import { Given, PlanVersion } from "../../verify/approvals/record.ts";
import { Base } from "../../workspace/change-types.ts";

/** One job of the loop. It keeps its own copy of the outcome, since jobs are pruned. */
export const Round = s.object({
  job: s.string,
  /** Only completed rounds count toward a cap. */
  state: s.oneOf("running", "completed", "failed"),
  error: s.optional(Failure),
});
export type Round = s.Infer<typeof Round>;

export const VerdictRound = s.object({
  ...Round.fields,
  tree: s.string,
  /** Whether the user accepted a model that cannot be verified. */
  allowUnverified: s.boolean,
  review: s.optional(Review),
  /** When it was asked for. 0.1 did not say. */
  at: s.optional(s.string),
});
export type VerdictRound = s.Infer<typeof VerdictRound>;

export const PlanRound = s.object({
  ...VerdictRound.fields,
  plan: s.string,
  sha256: s.string,
  /** Stands for all else that the verdict depends on. */
  request: s.string,
});
export type PlanRound = s.Infer<typeof PlanRound>;

export const InspectionRound = s.object({
  ...VerdictRound.fields,
  /** The tree that its diff starts from, and that tree's commit. */
  base: s.string,
  commit: s.optional(s.nullable(s.string)),
  /** Which piece of work it was about. A round of 0.1 is taken to be about the present one. */
  work: s.optional(s.string),
  /** The plan that the inspector had, relative to the checkout. */
  plan: s.optional(PlanVersion),
  /** The checkout's commit, unless the files were a job's. */
  head: s.optional(s.nullable(s.string)),
  given: s.optional(Given),
});
export type InspectionRound = s.Infer<typeof InspectionRound>;

export const BuildRound = s.object({
  ...Round.fields,
  /** Fix rounds that this build used, itself included if it was one. */
  fixes: s.number,
  sha256: s.string,
  /** The inspection whose findings it was given. */
  answers: s.optional(s.string),
});
export type BuildRound = s.Infer<typeof BuildRound>;

export const Loop = s.object({
  /** The project's id for a host's loop, and `job:<id>` for an unattended one, which is pruned with that job. */
  key: s.string,
  id: s.string,
  /** The top of the checkout, which may be moved. */
  root: s.string,
  /** Who writes the plan, and any code that no job wrote. Null until a step needs to know. */
  host: s.nullable(AgentName),
  host_model: s.nullable(s.string),
  /** The vendors of every host that the loop has been driven from. */
  otherHosts: Authors,
  /** The host around the command that named `host`, which need not be the author. */
  startedIn: s.nullable(Host),
  reviewers: s.array(AgentChoice),
  builder: s.nullable(AgentChoice),
  inspectors: s.array(AgentChoice),
  /** The reviewers that `inspect` was last given, which stay for that piece of work. */
  chosen: s.optional(
    s.object({
      work: s.string,
      flags: s.partial({ agent: s.string, with: s.strings, model: s.string, effort: s.string }),
    }),
  ),
  /** Absolute paths. A loop that only proves or inspects has neither. */
  plan: s.nullable(s.string),
  log: s.nullable(s.string),
  /** Where builds and proofs run, relative to the top of the checkout. */
  folder: s.string,
  proof: s.nullable(s.string),
  /** Whether a flag named the proof. Until then it follows the settings. */
  proofGiven: s.boolean,
  inspect: s.boolean,
  limits: s.object({ rounds: s.number, fixRounds: s.number, inspectionRounds: s.number }),
  /** Raising the cap also overrules a stop for repeated findings in the rounds up to here. */
  roundsWhenRaised: s.number,
  /** HEAD at the loop's first step. */
  began: s.optional(s.object({ commit: s.nullable(s.string) })),
  /** The files when this plan was first approved, which tell whether it is built. An unattended loop starts there. */
  base: s.nullable(Base),
  /** The plan that the user chose to build without a review. */
  unreviewed: s.nullable(s.string),
  reviews: s.array(PlanRound),
  builds: s.array(BuildRound),
  inspections: s.array(InspectionRound),
  /** The latest run of the agreed proof. */
  proved: s.nullable(Proof),
});
export type Loop = s.Infer<typeof Loop>;

export function newLoop(key: string, start: string, proof: string | null): Loop {
  const { root, cwd } = findRoot(start);
  return {
    key,
    id: `loop-${crypto.randomUUID().slice(0, 8)}`,
    root,
    host: null,
    host_model: null,
    otherHosts: [],
    startedIn: null,
    reviewers: [],
    builder: null,
    inspectors: [],
    plan: null,
    log: null,
    folder: relative(root, cwd),
    proof,
    proofGiven: false,
    inspect: true,
    limits: { rounds: 5, fixRounds: 2, inspectionRounds: 2 },
    roundsWhenRaised: 0,
    base: null,
    unreviewed: null,
    reviews: [],
    builds: [],
    inspections: [],
    proved: null,
  };
}

/** How a job finds its loop again. */
export const LoopRef = s.object({
  key: s.string,
  id: s.string,
});
export type LoopRef = s.Infer<typeof LoopRef>;

export function refTo({ key, id }: LoopRef): LoopRef {
  return { key, id };
}

/** Whether a build has already been given this inspection's findings. */
export function isAnswered({ builds }: Loop, inspection: InspectionRound): boolean {
  return completed(builds).some(({ answers }) => answers === inspection.job);
}

export function completed<T extends Round>(rounds: T[]): T[] {
  return rounds.filter(({ state }) => state === "completed");
}
