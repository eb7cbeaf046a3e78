import type { Advice } from "../advice.ts";
import type { Access, AgentName, Usage } from "../agents/types.ts";
import type { Host } from "../config/host.ts";
import type { Source } from "../config/settings.ts";
import type { Failure } from "../errors.ts";
import type { ProcessIdentity } from "../process/identity.ts";
import type { FileChange, LineCount } from "../workspace/changes.ts";
import type { Snapshot } from "../workspace/snapshot.ts";
import type { Proof } from "./proof.ts";
import type { Review } from "./review.ts";

/**
 * Each kind of job by its name, with its `role`, `params` and `result`. features/kinds.ts declares the members,
 * so that the engine is typed by kinds that it never names.
 */
// biome-ignore lint/suspicious/noEmptyInterface: it is filled by declaration merging
export interface Kinds {}

export type JobKind = keyof Kinds;

/** What users see a job as, and what models are chosen by. */
export type Role = Kinds[JobKind]["role"];

export type Ending =
  { state: "done"; error: null } | { state: "failed" | "cancelled" | "crashed"; error: Failure };

export type Progress =
  | { state: "queued"; error: null; started_at: null; ended_at: null }
  | { state: "running"; error: null; started_at: string; ended_at: null }
  | (Ending & { started_at: string | null; ended_at: string });

/** The host session that started a job, which is the one to hear that it ended. */
export interface Origin {
  host: Host;
  session: string | null;
  /** The host's process, which outlasts a session that is cleared. */
  process: ProcessIdentity | null;
}

/** What every job shows, besides its progress. */
export interface PublicFields {
  id: string;
  /** The start of the task, on one line. */
  title: string;
  created_at: string;
  /** What a running job is doing, when that is not an agent's turn. */
  phase: string | null;

  agent: AgentName | null;
  model: string | null;
  model_source: Source | null;
  effort: string | null;
  access: Access;
  observed_model: string | null;
  cli_version: string | null;
  session_id: string | null;
  attempts: number;

  answer: string | null;
  tool_calls: number;
  /** The last few things that the agent did. */
  activity: string[];
  denied: string[];
  warnings: string[];
  usage: Usage | null;
  proof: Proof | null;
  review: Review | null;

  /** The top of the checkout, or the folder outside git. */
  repo: string;
  /** Null when the job works in the checkout, or has no files of its own. */
  workspace: string | null;
  in_place: boolean;
  /** The change is the difference between these trees. Both are null outside git. */
  base: string | null;
  tree: string | null;
  files: FileChange[];
  /** Ignored files that the job made, which `apply` does not carry. */
  ignored_files: string[];
  /** The files that stopped the last `apply`. */
  conflicts: string[];
  applied: boolean;
  discarded: boolean;

  /** The id of the conversation's first job. */
  thread: string;
  resumed_from: string | null;
  resumed_by: string | null;
  /** The job that this one is a child of. */
  parent: string | null;
}

/** For each turn or command. */
export interface Limits {
  retries: number;
  timeoutMs: number;
}

/** Where and how a job runs, which is decided when it starts. */
export interface JobSpec extends Limits {
  project: number;
  /** The first job of the thread, or of the outermost parent. All that share one are pruned together. */
  rootJob: string;
  origin: Origin;
  /** Someone else reports this job, so it sends no notice and is not kept for a reader. */
  quiet: boolean;
  /** Where the job was started, relative to `repo`. */
  folder: string;
  snapshot: Snapshot | null;
  /** The checkout's own git directory, which tells where the pins are once a linked worktree is gone. */
  gitDir?: string;
  cli: string | null;
  setup: string | null;
  /** How many jobs may run at once; null if this one needs no place among them. */
  maxJobs: number | null;
}

/** The engine's own bookkeeping. */
export interface RuntimeState {
  /** The process that is starting the supervisor; null once that has taken over. */
  launcher: number | null;
  supervisor: ProcessIdentity | null;
  /** The agent or command that is running now. */
  leader: ProcessIdentity | null;
  cancelling: boolean;

  /** Whether the agent has responded: in this job, in an earlier one of its thread, or never. */
  agentResponded: "now" | "earlier" | "never";
  /** What its own agent used. The job's `usage` includes its children's, which the history counts for themselves. */
  ownUsage: Usage | null;

  /** The tree to set the workspace to; null to go on with it as it is. */
  resetToTree: string | null;
  /** Whether the files may hold work that `tree` lacks. */
  dirty: boolean;
  /** The checkout before and after `apply`, for `undo`. */
  landed: { before: string; after: string } | null;
  /** When it was last applied or discarded. Pruning counts from then, so that there is time to take that back. */
  releasedAt?: number;
  /** Whether its change was taken out of the checkout again, and so is in no later job's base. */
  undone?: boolean;

  /** Whether the result was shown to someone. */
  read: boolean;
  announced: boolean;
}

/** What the result of any kind of job may hold. */
export interface CommonResult {
  /** Why a job that ran to its end is a no, with exit code 3. */
  stopped: string;
  /** The child whose change this job took for its own; null if it took none. */
  adopted: string | null;
  /** The most that it can cost. */
  max_turns: number;
  max_proof_runs: number;
  /** An agent worked without reporting its usage, so `usage` is a lower bound. */
  usage_incomplete: boolean;
  /** The patch of what was edited in the workspace after the job ended. */
  later_edits: string;
  first: Advice;
  follow_up: Advice;
  next: Advice;
}

/** It fills in as the job goes, so any field may be missing. */
export type ResultOf<K extends JobKind> = Partial<CommonResult & Kinds[K]["result"]>;

interface Base extends PublicFields {
  /** Added and removed, for each of `files`. */
  lines: LineCount[];
  spec: JobSpec;
  runtime: RuntimeState;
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
export function hasUnappliedChange(job: Job): boolean {
  const carriedOn = job.resumed_by && !job.runtime.undone;
  // Dirty after its end means that the change could not be saved yet.
  return (job.files.length > 0 || job.runtime.dirty) && !job.applied && !job.discarded && !carriedOn;
}

export function isUnread(job: Job): boolean {
  return !isActive(job) && !job.runtime.read && !job.spec.quiet;
}

export function elapsedMs({ created_at, started_at, ended_at }: Job): number {
  return (ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at ?? created_at);
}
