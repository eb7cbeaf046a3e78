import { readFileSync, statSync } from "node:fs";
import type { Usage } from "../../agents/types.ts";
import { addUsage } from "../../agents/usage.ts";
import { jobFile } from "../../store/paths.ts";
import type { Job, JobKind, JobPatch, Kinds, ResultPatch } from "../job.ts";
import { appendLog } from "../log.ts";
import { UNCOUNTED_NOTE } from "../outcome.ts";
import { updateJob } from "../records.ts";
import { asCorrection, deliveredSteers } from "../steering/steers.ts";

/** A job as its supervisor holds it. */
export interface JobContext<K extends JobKind = JobKind> {
  /** As of the last `update`. */
  readonly job: Job<K>;
  /** Aborts on a cancel or at the deadline, with the error to end the job with. */
  readonly signal: AbortSignal;
  update(patch: JobPatch | ((job: Job) => JobPatch)): Job;
  /** Says what the job is doing when that is not an agent's turn. */
  phase(text: string | null): void;
  /** Tells the user, in the result, of something that they did not ask for. */
  warn(text: string): void;
  /** Adds to the job's result. */
  report(result: ResultPatch<K>): void;
  /** For time that does not count toward the deadline. */
  offTheClock<T>(work: () => Promise<T>): Promise<T>;
}

/** What a supervisor does for one kind of job. Returning means done, and throwing means failed. */
export type JobRunner<K extends JobKind> = (run: JobContext<K>, params: Kinds[K]["params"]) => Promise<void>;

export type JobRunners = { [K in JobKind]: () => Promise<JobRunner<K>> };

export function createContext(
  initial: Job,
  signal: AbortSignal,
  offTheClock: JobContext["offTheClock"],
): JobContext {
  let job = initial;
  const update: JobContext["update"] = (patch) => {
    job = updateJob(job.id, patch);
    return job;
  };
  return {
    get job() {
      return job;
    },
    signal,
    update,
    offTheClock,
    phase(text) {
      if (text === job.phase) return;
      update({ phase: text });
      if (text) appendLog(job.id, "phase", text);
    },
    report(result) {
      update({ result });
    },
    warn(text) {
      if (job.warnings.includes(text)) return;
      update(({ warnings }) => ({ warnings: [...warnings, text].slice(0, 50) }));
      appendLog(job.id, "warning", text);
    },
  };
}

/** The same run, for one strand of its work that can also be stopped on its own. */
export function withSignal<Run extends JobContext>(run: Run, signal: AbortSignal): Run {
  return Object.create(run, { signal: { value: AbortSignal.any([run.signal, signal]) } });
}

/** Whether it was resumed with no text, which asks for what the checks have found. */
export function hasNoTask(job: Job): boolean {
  return statSync(jobFile(job.id, "task")).size === 0;
}

/** With the corrections that its agent has got. */
export function readTask(job: Job): string {
  const task = readFileSync(jobFile(job.id, "task"), "utf8");
  return [task, ...deliveredSteers(job).map(asCorrection)].filter(Boolean).join("\n\n");
}

/** Adds what an agent used. Null is for one that worked without reporting, which makes the sum a lower bound. */
export function recordUsage(run: JobContext, used: Usage | null): void {
  if (!used) run.report({ usage_incomplete: true });
  const sum = addUsage(run.job.usage, used);
  if (!sum) return;
  const incomplete = run.job.result.usage_incomplete;
  run.update({ usage: incomplete ? { ...sum, cost_usd: null } : sum });
  if (incomplete) run.warn(UNCOUNTED_NOTE);
}
