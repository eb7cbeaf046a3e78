import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { advice } from "../../advice.ts";
import { refuseOldGit } from "../../agents/versions.ts";
import type { Caller } from "../../config/host.ts";
import { inHostSandbox } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { ClaudorError, toFailure } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { notePins } from "../../git/pins.ts";
import { pidNamespace } from "../../process/identity.ts";
import { ringBell } from "../../store/bell.ts";
import { row, transaction } from "../../store/database.ts";
import { cacheFolder, jobFile, SUPERVISOR_LOG, stateHome, workspacePath } from "../../store/paths.ts";
import { ensureProject } from "../../store/projects.ts";
import { oneLine } from "../../text/printable.ts";
import { passOutline } from "../../workspace/environment/outline.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { discardedFollowUps } from "../instructions.ts";
import { type Job, type JobKind, type ResolvedAgent, sessionHasBegun, type Variant, writes } from "../job.ts";
import type { Origin } from "../notify/origin.ts";
import { currentOrigin } from "../notify/sessions.ts";
import type { Proof } from "../proof.ts";
import { getJob, saveJob, selectJobs, updateJob } from "../records.ts";
import type { JobSpec, Limits, RuntimeState } from "../runtime.ts";
import { enclosingJob } from "./enclosing-job.ts";
import { launchDetached } from "./launch.ts";
import { reapActiveJobs } from "./reap.ts";

/** `result` is what is known of it from the start. */
export type JobRequest<K extends JobKind = JobKind> = JobOptions & Variant<K>;

/** The change that a job goes on with, from an earlier one of its thread. */
export type CarriedChange = Partial<Pick<Job, "base" | "tree" | "files" | "lines" | "ignored_files">> &
  Partial<Pick<RuntimeState, "resetToTree" | "opened">>;

export interface JobOptions extends Caller {
  /** The work's input, kept in a file. */
  task: string;
  /** By default, the start of the task. */
  title?: string;
  /** Null for a job that only runs commands or other jobs. */
  worker: ResolvedAgent | null;
  /** Null outside git. */
  source: Source | null;
  /** Where its files are: in a workspace, in the checkout, or nowhere of its own. */
  place: "workspace" | "checkout" | "none";
  settings: Settings;
  /** The ended job whose conversation and workspace this one continues. */
  previous?: Job;
  /** With `previous`: go on in its workspace, but in a new session of the agent. */
  newSession?: boolean;
  carried?: CarriedChange;
  /** The job that it comes after. */
  order?: Pick<RuntimeState, "after" | "afterTree" | "waiting">;
  /** The job that this one is a child of. */
  parent?: Job;
  /** By default, the settings'. */
  limits?: Partial<Limits>;
  /** The command that makes a fresh copy ready. */
  setup?: string | null;
  /** Where in the project it works. By default that of `previous`, or else `cwd`. */
  folder?: string;
  /** Its starter reports it, so it sends no notice. A child always is. */
  quiet?: boolean;
  /** The session that hears of its end. By default, the caller's. */
  origin?: Origin;
  /** The conversation that it goes on from. That is kept apart from the task, which a commit publishes. */
  handoff?: { from: JobSpec["handedOverBy"]; conversation: string };
  warnings?: string[];
  /** A proof of its tree that was run already. */
  knownProof?: Proof | null;
}

/** Records the job and hands it to a supervisor of its own. */
export async function startJob(request: JobRequest): Promise<Job> {
  refuseWhereJobsCannotRun();
  const { source, previous, task } = request;
  if (source) refuseOldGit(cacheFolder());
  // Only the supervisor reads these, and it has nobody to tell of a bad value.
  for (const key of ["backgroundWait", "pruneDays", "notifyDesktop"] as const) request.settings.get(key);
  const project = ensureProject(findRoot(request.cwd).root);
  if (request.place === "checkout") await reapActiveJobs(project);

  const job = transaction(() => {
    const job = newJob(request, project);
    if (job.in_place && writes(job)) refuseSecondWriter(project);
    if (previous) linkTo(previous.id, job.id);
    mkdirSync(jobFile(job.id), { recursive: true, mode: 0o700 });
    writeFileSync(jobFile(job.id, "task"), task, { mode: 0o600 });
    if (request.handoff)
      writeFileSync(jobFile(job.id, "conversation"), request.handoff.conversation, { mode: 0o600 });
    writeFileSync(jobFile(job.id, "log"), "", { mode: 0o600 });
    return saveJob(job);
  });

  try {
    // Its supervisor copies their objects, so that nobody waits for that.
    if (source)
      notePins(source.repo, job.id, { head: source.snapshot.head, base: job.base, start: job.tree });
    if (source?.outline && job.workspace) passOutline(job.id, source.outline);
    const launcher = launchDetached(["supervise", job.id], jobFile(job.id, SUPERVISOR_LOG));
    ringBell();
    return updateJob(job.id, ({ runtime }) => ({ runtime: { launcher: runtime.launcher && launcher } }));
  } catch (error) {
    updateJob(job.id, { runtime: { read: true } });
    await (await import("./finalize.ts")).finalize(job.id, { state: "failed", error: toFailure(error) });
    throw error;
  }
}

export function refuseWhereJobsCannotRun(): void {
  const enclosing = enclosingJob();
  if (enclosing) {
    throw new ClaudorError(
      "nested_job",
      `This is part of claudor job ${enclosing}, and a job may not start another.`,
      {
        fix: "Do the work yourself.",
      },
    );
  }
  if (inHostSandbox()) {
    throw new ClaudorError(
      "sandboxed",
      "This shell is in the host's sandbox, where a job would die. Nothing was started.",
      { fix: "Run it outside the sandbox." },
    );
  }
}

function refuseSecondWriter(project: number): void {
  const other = selectJobs("ended_at IS NULL AND +project = ?", project).find(
    (job) => job.in_place && writes(job),
  );
  if (!other) return;
  throw new ClaudorError("checkout_busy", `Job ${other.id} is already editing this checkout in place.`, {
    fix: advice`${{ op: "wait", job: other.id }}, or leave out --in-place`,
  });
}

function linkTo(previous: string, next: string): void {
  const { resumed_by, thread } = getJob(previous);
  // An adopted change is resumed in its maker's thread, which leaves this one free to go on.
  if (resumed_by && getJob(resumed_by).thread === thread) {
    throw new ClaudorError("still_running", `Job ${previous} was just resumed as ${resumed_by}.`, {
      fix: { op: "wait", job: resumed_by },
    });
  }
  updateJob(previous, { resumed_by: next, runtime: { read: true } });
}

function newJob(request: JobRequest, project: number): Job {
  const { kind, role, params, result, worker, source, settings, previous, parent, place, limits } = request;
  const { resetToTree, opened, ...carried } = request.carried ?? {};
  const session = request.newSession ? undefined : previous;
  const { cwd, root } = findRoot(request.cwd);
  const id = unusedId();
  const thread = previous?.thread ?? id;
  const tree = source?.snapshot.tree ?? null;
  const { cli = null, ...who } = worker ?? {};
  // A child that runs while its parent holds a place shares it, or a limit of one would never let it start.
  const needsPlace = place !== "none" && !parent?.spec.maxJobs;
  const folder = join(realpathSync.native(stateHome()), "threads", thread);
  return {
    id,
    ...({ kind, role, params, result } as Variant),
    state: "queued",
    title: oneLine(request.title ?? request.task, 120),
    created_at: new Date().toISOString(),
    started_at: null,
    ended_at: null,
    phase: null,
    agent: null,
    model: null,
    model_source: null,
    effort: null,
    access: { level: "read-only" },
    ...who,
    observed_model: null,
    cli_version: null,
    session_id: session?.session_id ?? null,
    attempts: 0,
    taken_over_from: [],
    quota: null,
    answer: null,
    question: null,
    tool_calls: 0,
    activity: [],
    denied: [],
    warnings: request.warnings ?? [],
    usage: null,
    proof: request.knownProof ?? null,
    review: null,
    error: null,
    repo: root,
    workspace: place === "workspace" ? (previous?.workspace ?? workspacePath(folder, root)) : null,
    in_place: place === "checkout",
    base: tree,
    tree,
    files: [],
    lines: [],
    ignored_files: [],
    conflicts: [],
    applied: false,
    discarded: false,
    thread,
    resumed_from: previous?.id ?? null,
    resumed_by: null,
    parent: parent?.id ?? null,
    ...carried,
    spec: {
      project,
      rootJob: (parent ?? previous)?.spec.rootJob ?? id,
      origin: parent?.spec.origin ?? request.origin ?? currentOrigin(request.host),
      quiet: request.quiet ?? !!parent,
      folder: request.folder ?? previous?.spec.folder ?? relative(root, cwd),
      snapshot: source?.snapshot ?? null,
      gitDir: source?.repo.ownDir,
      cli,
      setup: request.setup ?? null,
      retries: limits?.retries ?? settings.get("retry"),
      timeoutMs: limits?.timeoutMs ?? settings.get("timeout"),
      fallback: limits?.fallback,
      fallbackNamed: limits?.fallbackNamed,
      waitForQuota: limits?.waitForQuota,
      maxJobs: needsPlace ? settings.get("maxJobs") : null,
      withdrawn: previous?.discarded ? discardedFollowUps(previous) : undefined,
      handedOverBy: request.handoff?.from,
    },
    runtime: {
      launcher: process.pid,
      supervisor: null,
      pidNamespace: pidNamespace(),
      leader: null,
      cancelling: false,
      takesSteers: true,
      agentResponded: session && sessionHasBegun(session) ? "earlier" : "never",
      ownUsage: null,
      resetToTree: resetToTree === undefined ? tree : resetToTree,
      dirty: false,
      landed: null,
      read: false,
      announced: false,
      opened,
      ...request.order,
    },
  };
}

// No letters that look like digits, and no vowels to spell words with.
const ALPHABET = "23456789bcdfghjkmnpqrstvwxyz";

function unusedId(): string {
  for (;;) {
    const id = Array.from({ length: 6 }, () => ALPHABET[Math.floor(Math.random() * ALPHABET.length)]).join(
      "",
    );
    if (!row("SELECT 1 FROM jobs WHERE id = ?", id)) return id;
  }
}
