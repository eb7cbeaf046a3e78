import { relative } from "node:path";
import type { AgentName } from "../../agents/types.ts";
import type { Host } from "../../config/host.ts";
import type { Failure } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import type { Proof } from "../../jobs/proof.ts";
import type { Review } from "../../jobs/review.ts";
import { documents } from "../../store/documents.ts";
import type { AgentChoice } from "../../verify/review/choose-reviewers.ts";
import type { Authors } from "../../verify/review/independence.ts";
import type { Base } from "../../verify/scope.ts";

/** One job of the loop. It keeps its own copy of the outcome, since jobs are pruned. */
export interface Round {
  job: string;
  /** Only completed rounds count toward a cap. */
  state: "running" | "completed" | "failed";
  error?: Failure;
}

export interface VerdictRound extends Round {
  tree: string;
  /** Whether the user accepted a model that cannot be verified. */
  allowUnverified: boolean;
  review?: Review;
}

export interface PlanRound extends VerdictRound {
  plan: string;
  sha256: string;
  /** Stands for all else that the verdict depends on. */
  request: string;
}

export interface InspectionRound extends VerdictRound {
  base: string;
}

export interface BuildRound extends Round {
  /** Fix rounds that this build used, itself included if it was one. */
  fixes: number;
  sha256: string;
  /** The inspection whose findings it was given. */
  answers?: string;
}

export interface Loop {
  /** The project's id for a host's loop, and `job:<id>` for an unattended one, which is pruned with that job. */
  key: string;
  id: string;
  /** The top of the checkout, which may be moved. */
  root: string;
  /** Who writes the plan, and any code that no job wrote. Null until a step needs to know. */
  host: AgentName | null;
  host_model: string | null;
  /** The vendors of every host that the loop has been driven from. */
  otherHosts: Authors;
  /** The host around the command that named `host`, which need not be the author. */
  startedIn: Host | null;
  reviewers: AgentChoice[];
  builder: AgentChoice | null;
  inspectors: AgentChoice[];
  /** Absolute paths. A loop that only proves or inspects has neither. */
  plan: string | null;
  log: string | null;
  /** Where builds and proofs run, relative to the top of the checkout. */
  folder: string;
  proof: string | null;
  /** Whether a flag named the proof. Until then it follows the settings. */
  proofGiven: boolean;
  inspect: boolean;
  limits: { rounds: number; fixRounds: number; inspectionRounds: number };
  /** Raising the cap also overrules a stop for repeated findings in the rounds up to here. */
  roundsWhenRaised: number;
  /** The snapshot at the first approval. It never moves. */
  base: Base | null;
  /** The plan that the user chose to build without a review. */
  unreviewed: string | null;
  reviews: PlanRound[];
  builds: BuildRound[];
  inspections: InspectionRound[];
  /** The latest run of the agreed proof. */
  proved: Proof | null;
}

export const loops = documents<Loop>("loop");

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
export interface LoopRef {
  key: string;
  id: string;
}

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
