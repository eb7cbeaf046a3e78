import { StoredAdvice } from "../advice.ts";
import { Access, AgentName, Quota, Usage } from "../agents/types.ts";
import { Source } from "../config/source.ts";
import { Failure } from "../errors.ts";
import * as s from "../schema.ts";
import type { FileChange, LineCount } from "../workspace/change-types.ts";
import { FileChanges, type Snapshot } from "../workspace/change-types.ts";
import { Committed, LandingReport, type Sighting } from "./landing.ts";
import { Proof } from "./proof.ts";
import { Review } from "./review.ts";
import type { JobSpec, RuntimeState } from "./runtime.ts";

/**
 * Each kind of job by its name, with its `role`, `params` and `result`. features/kinds.ts declares the members,
 * so that the engine is typed by kinds that it never names.
 */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging
export interface Kinds {}

export type JobKind = keyof Kinds;

/** What users see a job as, and what models are chosen by. */
export type Role = Kinds[JobKind]["role"];

const NONE = s.oneOf(null);
const Done = s.object({ state: s.oneOf("done"), error: NONE });
const Unfinished = s.object({ state: s.oneOf("failed", "cancelled", "crashed"), error: Failure });
export type Ending = s.Infer<typeof Done | typeof Unfinished>;

const ENDED = { started_at: s.nullable(s.time), ended_at: s.time };

export const Progress = s.tagged(
  "state",
  s.object({ state: s.oneOf("queued"), error: NONE, started_at: NONE, ended_at: NONE }),
  s.object({ state: s.oneOf("running"), error: NONE, started_at: s.time, ended_at: NONE }),
  s.object({ ...Done.fields, ...ENDED }),
  s.object({ ...Unfinished.fields, ...ENDED }),
);
export type Progress = s.Infer<typeof Progress>;

/** What every job shows, besides its progress. */
export const PublicFields = s.object({
  id: s.string,
  /** The start of the task, on one line. */
  title: s.string,
  created_at: s.time,
  /** What a running job is doing, when that is not an agent's turn. */
  phase: s.nullable(s.string),

  agent: s.nullable(AgentName),
  model: s.nullable(s.string),
  model_source: s.nullable(Source),
  effort: s.nullable(s.string),
  access: Access,
  observed_model: s.nullable(s.string),
  cli_version: s.nullable(s.string),
  session_id: s.nullable(s.string),
  attempts: s.number,
  /** The agents that had this job until their quota or plan refused. `took_part` makes one an author. */
  taken_over_from: s.withDefault(
    s.array(
      s.object({
        agent: AgentName,
        model: s.nullable(s.string),
        observed_model: s.nullable(s.string),
        took_part: s.boolean,
        reason: s.string,
      }),
    ),
    [],
  ),
  quota: s.withDefault(s.nullable(Quota), null),

  answer: s.nullable(s.string),
  /** What the agent asked of the user, and got no answer to. */
  question: s.withDefault(s.nullable(s.string), null),
  tool_calls: s.number,
  /** The last few things that the agent did. */
  activity: s.strings,
  denied: s.strings,
  warnings: s.strings,
  usage: s.nullable(Usage),
  proof: s.nullable(Proof),
  review: s.nullable(Review),

  /** The top of the checkout, or the folder outside git. */
  repo: s.string,
  /** Null when the job works in the checkout, or has no files of its own. */
  workspace: s.nullable(s.string),
  in_place: s.boolean,
  /** The change is the difference between these trees. Both are null outside git. */
  base: s.nullable(s.string),
  tree: s.nullable(s.string),
  files: FileChanges,
  /** Ignored files that the job made, which `apply` does not carry. */
  ignored_files: s.strings,
  /** The files that stopped the last `apply`. */
  conflicts: s.strings,
  applied: s.boolean,
  discarded: s.boolean,

  /** The id of the conversation's first job. */
  thread: s.string,
  resumed_from: s.nullable(s.string),
  resumed_by: s.nullable(s.string),
  /** The job that this one is a child of. */
  parent: s.nullable(s.string),
});
export type PublicFields = s.Infer<typeof PublicFields>;

/** Who does a job, checked and ready to launch. */
export const ResolvedAgent = s.object({
  agent: AgentName,
  model: s.nullable(s.string),
  model_source: Source,
  effort: s.nullable(s.string),
  access: Access,
  cli: s.nullable(s.string),
});
export type ResolvedAgent = s.Infer<typeof ResolvedAgent>;

/** Work that existed only in a copy, and is gone from there: a patch, a git bundle or a folder. */
export const Saved = s.object({
  what: s.oneOf(
    "edits",
    "branches",
    "repository",
    "files",
    "install",
    "original",
    "joined",
    "steps",
    "filtered",
  ),
  path: s.string,
  /** The submodule or nested repository that a bundle is of. */
  repository: s.optional(s.string),
  /** The first of the files in a folder. */
  names: s.optional(s.strings),
});
export type Saved = s.Infer<typeof Saved>;

/** What the result of any kind of job may hold. */
export const CommonResult = s.object({
  /** Why a job that ran to its end is a no, with exit code 3. */
  stopped: s.string,
  /** The child whose change this job took for its own; null if it took none. */
  adopted: s.nullable(s.string),
  /** The most that it can cost. */
  max_turns: s.number,
  max_proof_runs: s.number,
  /** An agent worked without reporting its usage, so `usage` is a lower bound. */
  usage_incomplete: s.boolean,
  /** The patch of edits by hand, as 0.1 recorded it. */
  later_edits: s.string,
  saved: s.array(Saved),
  landing: LandingReport,
  commit: Committed,
  /** What the latest `apply` could not vouch for. */
  caveats: s.strings,
  first: StoredAdvice,
  follow_up: StoredAdvice,
  next: StoredAdvice,
});
export type CommonResult = s.Infer<typeof CommonResult>;

/** It fills in as the job goes, so any field may be missing. */
export type ResultOf<K extends JobKind> = Partial<CommonResult & Kinds[K]["result"]>;

interface Base extends PublicFields {
  /** Added and removed, for each of `files`. */
  lines: LineCount[];
  spec: JobSpec;
  runtime: RuntimeState;
  /** Never stored. `withPresence` sets it if the checkout does not show the change that landed. */
  sinceApplied?: Sighting;
}

/** What sets a job apart from those of other kinds. */
export type Variant<K extends JobKind = JobKind> = {
  [Each in K]: {
    kind: Each;
    role: Kinds[Each]["role"];
    params: Kinds[Each]["params"];
    result: ResultOf<Each>;
  };
}[K];

export type Job<K extends JobKind = JobKind> = Base & Progress & Variant<K>;

/** The fields that every one of these kinds has. */
export type ResultPatch<K extends JobKind> = Pick<Variant<K>["result"], keyof Variant<K>["result"]>;

/** `spec`, `runtime` and `result` are merged into the job's; the rest replace. */
export interface JobPatch<K extends JobKind = JobKind> extends Partial<Omit<Base, "spec" | "runtime">> {
  spec?: Partial<JobSpec>;
  runtime?: Partial<RuntimeState>;
  params?: Variant<K>["params"];
  result?: ResultPatch<K>;
}

export function patched<K extends JobKind>(job: Job<K>, patch: JobPatch<NoInfer<K>>): Job<K> {
  return {
    ...job,
    ...patch,
    spec: { ...job.spec, ...patch.spec },
    runtime: { ...job.runtime, ...patch.runtime },
    result: { ...job.result, ...patch.result },
  };
}

/** For work that is only ever started in a repository. */
export function treesOf({ id, base, tree, spec }: Job): { base: string; tree: string; snapshot: Snapshot } {
  if (!base || !tree || !spec.snapshot) throw new Error(`Job ${id} has no snapshot.`);
  return { base, tree, snapshot: spec.snapshot };
}

/** A renamed file has two: the old one, then the new. */
export function namesOf({ path, from }: FileChange): string[] {
  return from ? [from, path] : [path];
}

/** For work that is only ever started with an agent. */
export function agentOf({ id, agent }: Job): AgentName {
  if (!agent) throw new Error(`Job ${id} has no agent.`);
  return agent;
}

/** Whether the job's own agent took part, so that its change or its answer is that model's. */
export function agentTookPart(job: Job): boolean {
  return job.runtime.agentResponded === "now";
}

/** Whether the agent's session already holds a prompt. */
export function sessionHasBegun(job: Job): boolean {
  return job.runtime.agentResponded !== "never";
}

export function isActive(job: Job): boolean {
  return job.ended_at === null;
}

export function writes(job: Pick<Job, "access">): boolean {
  return job.access.level !== "read-only";
}

/** A later job of the thread carries the change of an earlier one. */
export function isCarriedOn(job: Job): boolean {
  return job.resumed_by !== null && !job.runtime.standsAlone;
}

/** Whether the checkout had all of the change before it was applied, so that `undo` has nothing to take out. */
export function landedNothing({ runtime: { landed } }: Job): boolean {
  return !!landed && landed.before === landed.after;
}

/** `apply` refuses such a job. */
export function isGivenUp({ discarded, runtime }: Job): boolean {
  return discarded && !runtime.passedOver;
}

export function hasUnappliedChange(job: Job): boolean {
  // Dirty after its end means that the change could not be saved yet.
  return (job.files.length > 0 || job.runtime.dirty) && !job.applied && !job.discarded && !isCarriedOn(job);
}

/** Such a change is safe without its job, and can still be applied to the checkout. */
export function isOnBranch({ runtime, tree }: Job): boolean {
  return runtime.branched === tree && !runtime.branchGone;
}

/** The commit that holds all that landed in the checkout, unless a reset has dropped it. */
export function commitOfLanding({ result: { commit }, runtime }: Job): Committed | undefined {
  return commit && commit.id === runtime.landed?.commit && !runtime.branchGone ? commit : undefined;
}

export function isUnread(job: Job): boolean {
  return !isActive(job) && !job.runtime.read && !job.spec.quiet;
}

export function elapsedMs({
  created_at,
  started_at,
  ended_at,
}: Pick<Job, "created_at" | "started_at"> & { ended_at?: string | null }): number {
  return (ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at ?? created_at);
}
