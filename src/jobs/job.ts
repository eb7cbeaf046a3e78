import type { Access, AgentName, Usage } from "../agents/types.ts";
import type { Host } from "../config/host.ts";
import type { Source } from "../config/settings.ts";
import type { Failure } from "../errors.ts";
import type { ProcessIdentity } from "../process/identity.ts";
import type { FileChange, LineCount } from "../workspace/changes.ts";
import type { Snapshot } from "../workspace/snapshot.ts";
import type { Proof } from "./proof.ts";
import type { Review } from "./review.ts";

/** The first six are agent turns. The others run a command, or other jobs. */
export type Role = "delegate" | "review" | "build" | "inspect" | "ask" | "pair" | "proof" | "race" | "loop";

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

/** What `--json` shows of a job, besides its progress. */
export interface Facts {
  id: string;
  role: Role;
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
  /** The job that this one is a part of. */
  parent: string | null;
}

/** What the supervisor does, by its name in the list of works, and that work's own parameters. */
export interface JobSpec {
  name: string;
  params: object;
}

/** What only claudor needs. */
export interface Inner {
  work: JobSpec;
  project: number;
  /** The first job of the thread, or of the outermost parent. A family is pruned together. */
  family: string;
  origin: Origin;
  /** Where the job was started, relative to `repo`. */
  folder: string;
  cli: string | null;
  snapshot: Snapshot | null;
  /** The tree to set the workspace to; null to go on with it as it is. */
  fill: string | null;
  setup: string | null;
  retries: number;
  timeoutMs: number;
  /** How many jobs may run at once; null if this one needs no place among them. */
  maxJobs: number | null;
  /** The process that is starting the supervisor; null once that has taken over. */
  launcher: number | null;
  supervisor: ProcessIdentity | null;
  /** The agent or command that is running now. */
  leader: ProcessIdentity | null;
  /** Whether the files may hold work that `tree` lacks. */
  dirty: boolean;
  /** Whether the agent has responded: in this job, in an earlier one of its thread, or never. */
  heard: "now" | "earlier" | "never";
  lines: LineCount[];
  /** What its own agent used. The job's `usage` includes its parts', which the history counts for themselves. */
  ownUsage: Usage | null;
  /** The checkout before and after `apply`, for `undo`. */
  landed: { before: string; after: string } | null;
  /** When it was last applied or discarded. Pruning counts from then, so that there is time to take that back. */
  releasedAt?: number;
  /** Whether its change was taken out of the checkout again, and so is in no later job's base. */
  undone?: boolean;
  /** The checkout's own git directory, which tells where the pins are once a linked worktree is gone. */
  gitDir?: string;
  cancelling: boolean;
  /** Whether the result was shown to someone. */
  read: boolean;
  announced: boolean;
  /** Someone else reports this job, so it sends no notice and is not kept for a reader. */
  quiet: boolean;
  /** More fields for `--json`, from the work. */
  details: Record<string, unknown>;
}

export type Job = Facts & Progress & { inner: Inner };

export type JobPatch = Partial<Facts> & { inner?: Partial<Inner> };

export function isActive(job: Job): boolean {
  return job.ended_at === null;
}

export function writes(job: Pick<Job, "access">): boolean {
  return job.access.level !== "read-only";
}

/** A later job of the thread carries the change of an earlier one. */
export function hasUnappliedChange(job: Job): boolean {
  const carriedOn = job.resumed_by && !job.inner.undone;
  // Dirty after its end means that the change could not be saved yet.
  return (job.files.length > 0 || job.inner.dirty) && !job.applied && !job.discarded && !carriedOn;
}

export function isUnread(job: Job): boolean {
  return !isActive(job) && !job.inner.read && !job.inner.quiet;
}

export function elapsedMs({ created_at, started_at, ended_at }: Job): number {
  return (ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at ?? created_at);
}
