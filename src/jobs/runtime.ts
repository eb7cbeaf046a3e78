import { Usage } from "../agents/types.ts";
import { Vendor } from "../agents/vendor.ts";
import { Host } from "../config/host.ts";
import { ProcessIdentity } from "../process/identity.ts";
import * as s from "../schema.ts";
import { Snapshot } from "../workspace/change-types.ts";
import { LandedPart, Sighting } from "./landing.ts";
import { Origin } from "./notify/origin.ts";
import { NotedRun, Proof } from "./proof.ts";

/** For each turn or command. */
export const Limits = s.object({
  retries: s.number,
  timeoutMs: s.number,
  /** Who takes over when a quota or plan refuses, as `agent[:model]`. */
  fallback: s.optional(s.strings),
  /** Whether flags named those. A follow-up reads the setting afresh, since the user may have taken it back. */
  fallbackNamed: s.optional(s.boolean),
  waitForQuota: s.optional(s.boolean),
});
export type Limits = s.Infer<typeof Limits>;

/** Where and how a job runs, which is decided when it starts. */
export const JobSpec = s.object({
  ...Limits.fields,
  project: s.number,
  /** The first job of the thread, or of the outermost parent. All that share one are pruned together. */
  rootJob: s.string,
  origin: Origin,
  /** Someone else reports this job, so it sends no notice and is not kept for a reader. */
  quiet: s.boolean,
  /** Where the job was started, relative to `repo`. */
  folder: s.string,
  snapshot: s.nullable(Snapshot),
  /** The checkout's own git directory, which tells where the pins are once a linked worktree is gone. */
  gitDir: s.optional(s.string),
  cli: s.nullable(s.string),
  setup: s.nullable(s.string),
  /** How many jobs may run at once; null if this one needs no place among them. */
  maxJobs: s.nullable(s.number),
  /** The follow-ups that were discarded before it began, whose work and instructions it goes on without. */
  withdrawn: s.optional(s.strings),
  /** The host whose conversation it began with, which counts among its authors. */
  handedOverBy: s.optional(
    s.object({ host: Host, transcript: s.string, model: s.string, observed_model: s.string }),
  ),
});
export type JobSpec = s.Infer<typeof JobSpec>;

/** A correction from the user. It is `delivered` once the agent's session holds it. */
export const Steer = s.object({ text: s.string, at: s.time, delivered: s.boolean });
export type Steer = s.Infer<typeof Steer>;

/** `yes` is false for whatever is less than a yes about the very files that would land, or have. */
export const Mark = s.object({ word: s.string, yes: s.boolean });
export type Mark = s.Infer<typeof Mark>;

/** The engine's own bookkeeping. */
export const RuntimeState = s.object({
  /** The process that is starting the supervisor; null once that has taken over. */
  launcher: s.nullable(s.number),
  supervisor: s.nullable(ProcessIdentity),
  /** The namespace that these process ids belong to. */
  pidNamespace: s.optional(s.number),
  /** The agent or command that is running now. */
  leader: s.nullable(ProcessIdentity),
  cancelling: s.boolean,
  steers: s.optional(s.array(Steer)),
  /** Whether its supervisor would still act on a correction. */
  takesSteers: s.optional(s.boolean),
  /** The failed proof that a fix round is about, until the agent has finished that turn. */
  mending: s.optional(Proof),
  /** What the agent ran although the rules of one before it forbid that. */
  forbiddenRuns: s.optional(s.strings),
  /** Those of the refused calls that a deny rule matched, which no grant outranks. */
  deniedByRule: s.optional(s.strings),
  /** The latest few, while it is under way. */
  proofRuns: s.optional(s.array(NotedRun)),

  /** Whether the agent has responded: in this job, in an earlier one of its thread, or never. */
  agentResponded: s.oneOf("now", "earlier", "never"),
  /** What its own agent used. The job's `usage` includes its children's, which the history counts for themselves. */
  ownUsage: s.nullable(Usage),

  /** The tree to set the workspace to; null to go on with it as it is. */
  resetToTree: s.nullable(s.string),
  /** Whether the files may hold work that `tree` lacks. */
  dirty: s.boolean,
  /** The versions of the checkout's ignored files that it edited, and that its change may therefore write over. */
  replaces: s.optional(s.strings),
  /** The first of the ignored files that were in the way of its latest landing. */
  inWay: s.optional(s.strings),
  /** The checkout before and after `apply`, for `undo`. */
  landed: s.nullable(
    s.object({
      before: s.string,
      after: s.string,
      part: s.optional(LandedPart),
      /** The jobs whose change it landed on, and that were taken out since. */
      without: s.optional(s.strings),
      /** The follow-up that took this change on again, after it had gone from the checkout. */
      movedTo: s.optional(s.string),
      /** The commit on the checkout's branch that holds all of this landing. */
      commit: s.optional(s.string),
    }),
  ),
  /** The latest look for what has landed. */
  seen: s.optional(Sighting),
  /** When it was last applied, undone or discarded. Pruning counts from then, so that there is time to take that back. */
  releasedAt: s.optional(s.number),
  /** Whether no later job of its thread stands in for its change, which was undone or whose follow-up was discarded. */
  standsAlone: s.optional(s.boolean),
  /** Whether it was discarded only because another was applied, so that it still can be. */
  passedOver: s.optional(s.boolean),
  /** The entrant or step that was applied under its own id, and so did this job's work. */
  landedAs: s.optional(
    s.object({
      job: s.string,
      evidence: s.nullable(Mark),
      verdict: s.nullable(Mark),
      added: s.number,
      removed: s.number,
    }),
  ),

  /** Its `tree` when all of its change went to a branch of its own. */
  branched: s.optional(s.string),
  /** Whether its commit was last found on no branch, and its change not in HEAD. */
  branchGone: s.optional(s.boolean),
  /** The stamp of that commit's branch at the time. */
  branchSeen: s.optional(s.string),
  /** The job whose result is in its base, and must land before it. */
  after: s.optional(s.string),
  /** That result's tree, and whether what must land before it has become another since. */
  afterTree: s.optional(s.string),
  firstChanged: s.optional(s.boolean),
  /** The job that must land before it and cannot as it is, since it was discarded or needs the user. */
  blockedBy: s.optional(s.object({ job: s.string, discarded: s.boolean })),
  /** Whether the result of `after` is still to come. Until then it holds no place in the queue. */
  waiting: s.optional(s.boolean),
  /** Its `tree` as the agent left it, once the user's edits have joined that. */
  unedited: s.optional(s.string),
  /** Set by `open`, from when the user's edits in the copy join the change. */
  opened: s.optional(
    s.object({
      /** The copy's files when they were last looked at; by default `tree`. */
      seen: s.optional(s.string),
      /** The files that the user has edited. */
      paths: s.strings,
      /** The hosts that opened it, which may have made those edits. */
      vendors: s.array(Vendor),
    }),
  ),

  /** Whether the result was shown to someone. */
  read: s.boolean,
  announced: s.boolean,
});
export type RuntimeState = s.Infer<typeof RuntimeState>;
