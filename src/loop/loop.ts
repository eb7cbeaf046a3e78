import type { AgentName } from "../agents/types.ts";
import type { Failure } from "../errors.ts";
import type { Proof } from "../jobs/job.ts";
import type { Review } from "../jobs/review.ts";
import type { Authors } from "../review/independence.ts";
import { documents } from "../store/documents.ts";

/** An agent for a role, with only what the user said about it. */
export interface Casting {
  agent: AgentName;
  model?: string;
  effort?: string;
}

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

/** A job's applied change: who wrote it, and each file's object before and after. */
export interface Contribution {
  job: string;
  at: string;
  authors: Authors;
  files: Record<string, [before: string, after: string]>;
}

export interface Loop {
  /** The project's id for a host's loop, and `job:<id>` for an unattended one, which is pruned with that job. */
  key: string;
  id: string;
  started_at: string;
  /** Who writes the plan, and any code that no job wrote. Null until a step needs to know. */
  host: AgentName | null;
  host_model: string | null;
  reviewers: Casting[];
  builder: Casting | null;
  inspectors: Casting[];
  /** Absolute paths. A loop that only proves or inspects has neither. */
  plan: string | null;
  log: string | null;
  /** Where builds and proofs run, relative to the top of the checkout. */
  folder: string;
  proof: string | null;
  inspect: boolean;
  limits: { rounds: number; fixRounds: number; inspectionRounds: number };
  /** Raising the cap also overrules a stop for repeated findings in the rounds up to here. */
  roundsWhenRaised: number;
  /** The snapshot at the first approval. It never moves. */
  base: { tree: string; at: string } | null;
  /** The plan that the user chose to build without a review. */
  unreviewed: string | null;
  reviews: PlanRound[];
  builds: BuildRound[];
  inspections: InspectionRound[];
  /** The latest run of the agreed proof. */
  proved: Omit<Proof, "output"> | null;
  contributions: Contribution[];
}

export const loops = documents<Loop>("loop");

export function newLoop(key: string, folder: string): Loop {
  return {
    key,
    id: `loop-${crypto.randomUUID().slice(0, 8)}`,
    started_at: new Date().toISOString(),
    host: null,
    host_model: null,
    reviewers: [],
    builder: null,
    inspectors: [],
    plan: null,
    log: null,
    folder,
    proof: null,
    inspect: true,
    limits: { rounds: 5, fixRounds: 2, inspectionRounds: 2 },
    roundsWhenRaised: 0,
    base: null,
    unreviewed: null,
    reviews: [],
    builds: [],
    inspections: [],
    proved: null,
    contributions: [],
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

export function completed<T extends Round>(rounds: T[]): T[] {
  return rounds.filter(({ state }) => state === "completed");
}
