import { refuseOldGit } from "../../agents/versions.ts";
import { ClaudorError, type Failure, toFailure } from "../../errors.ts";
import { markGit } from "../../git/git.ts";
import { securePins } from "../../git/pins.ts";
import { identify } from "../../process/identity.ts";
import { row } from "../../store/database.ts";
import { lock } from "../../store/lock.ts";
import { cacheFolder } from "../../store/paths.ts";
import { formatDuration } from "../../text/duration.ts";
import { allFinished } from "../../workspace/all-finished.ts";
import { repoOf } from "../change/job-workspace.ts";
import { type Ending, isActive, type Job, type JobKind, type Variant, writes } from "../job.ts";
import { getJob, inRecord, updateJob } from "../records.ts";
import { createContext, type JobContext, type JobRunners } from "./context.ts";
import { CANCELLED, CRASHED, finalize, gitMark, stopGit } from "./finalize.ts";
import { followFirst } from "./follow-first.ts";
import { BEAT_MS, beat } from "./heartbeat.ts";
import { supervisorLock } from "./liveness.ts";
import { prepareWorkspace } from "./prepare-workspace.ts";
import { takePlace } from "./queue.ts";

const STATE_AFTER: Record<string, "cancelled" | "crashed"> = {
  [CANCELLED.code]: "cancelled",
  [CRASHED.code]: "crashed",
};

/** How long a stopped job's git may take to save the change. Past that the files stay, to be saved later. */
const SAVE_MS = 8000;

/** Runs one job from its queue to its end, in a process of its own. */
export async function supervise(id: string, runners: JobRunners): Promise<Job> {
  using _alive = await lock(supervisorLock(id));
  const stop = new AbortController();
  markGit(gitMark(id));
  stop.signal.addEventListener("abort", () => setInterval(stopGit, SAVE_MS, id).unref());
  // A signal that no cancel accounts for comes from a shutdown or a stray kill, which the user must hear of.
  const interrupt = (): void =>
    stop.abort(ClaudorError.from(getJob(id).runtime.cancelling ? CANCELLED : CRASHED));
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, interrupt);
  const job = updateJob(id, { runtime: { launcher: null, supervisor: identify(process.pid) } });
  if (!isActive(job)) return job;
  const heedCancel = (): void => {
    if (!stop.signal.aborted && isCancelling(id)) interrupt();
  };
  heedCancel();
  using _pulse = every(BEAT_MS, () => {
    heedCancel();
    if (job.in_place && writes(job)) beat(id);
  });

  let ending: Ending = { state: "done", error: null };
  try {
    const secured = secureSnapshot(job);
    // Its failure is met below, once the job has a place.
    secured.catch(() => {});
    await followFirst(job, stop.signal);
    await takePlace(id, stop.signal);
    using deadline = startDeadline(job.spec.timeoutMs, () => stop.abort(timedOut(job)));
    const run = createContext(getJob(id), stop.signal, deadline.pausedFor);
    // The job was accepted on a remembered version, which a shim can outdate.
    if (job.spec.snapshot) refuseOldGit(cacheFolder(), { fresh: true });
    const [work] = await Promise.all([loadWork(runners, run, job), prepareStoppably(run, secured)]);
    stop.signal.throwIfAborted();
    await work();
  } catch (thrown) {
    heedCancel();
    const cutShort = stop.signal.aborted && toFailure(thrown).code === "git";
    const error = toFailure(cutShort ? stop.signal.reason : thrown);
    if (error.code === "internal") console.error(thrown);
    ending = endingAfter(error, stop.signal);
  }
  return await finalize(id, ending);
}

function isCancelling(id: string): boolean {
  return !!row(`SELECT 1 FROM jobs WHERE id = ? AND ${inRecord("inner.cancelling")}`, id);
}

function every(ms: number, work: () => void): Disposable {
  const timer = setInterval(() => {
    try {
      work();
    } catch {
      // As on a full disk, which the job's own work meets and reports.
    }
  }, ms);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

/** Only a stop of this very job makes it cancelled or crashed. When that befell a child, the job has failed. */
function endingAfter(error: Failure, stop: AbortSignal): Ending {
  const state = STATE_AFTER[error.code];
  if (!state) return { state: "failed", error };
  const own = stop.aborted && toFailure(stop.reason).code === error.code;
  return own ? { state, error } : { state: "failed", error: { ...error, code: `child_${state}` } };
}

async function loadWork<K extends JobKind>(
  runners: JobRunners,
  run: JobContext<K>,
  { kind, params }: Variant<K>,
): Promise<() => Promise<void>> {
  const runner = await runners[kind]();
  return () => runner(run, params);
}

/** From then on the job needs nothing of the user's objects. */
async function secureSnapshot(job: Job): Promise<void> {
  if (job.spec.snapshot) await securePins(await repoOf(job), job.id);
}

/** Nothing is lost by stopping this git at once. */
async function prepareStoppably(run: JobContext, secured: Promise<void>): Promise<void> {
  const stop = (): void => void stopGit(run.job.id);
  run.signal.addEventListener("abort", stop);
  try {
    await allFinished([prepareWorkspace(run), secured]);
  } catch (error) {
    throw run.signal.reason ?? error;
  } finally {
    run.signal.removeEventListener("abort", stop);
  }
}

function startDeadline(
  ms: number,
  expire: () => void,
): Disposable & { pausedFor: JobContext["offTheClock"] } {
  let [left, since, pauses] = [ms, performance.now(), 0];
  let timer = setTimeout(expire, left);
  return {
    async pausedFor(work) {
      if (pauses++ === 0) left -= performance.now() - since;
      clearTimeout(timer);
      try {
        return await work();
      } finally {
        since = performance.now();
        if (--pauses === 0) timer = setTimeout(expire, Math.max(0, left));
      }
    },
    [Symbol.dispose]: () => clearTimeout(timer),
  };
}

function timedOut(job: Job): ClaudorError {
  return new ClaudorError(
    "timeout",
    `The job reached its deadline of ${formatDuration(job.spec.timeoutMs)}.`,
    {
      fix: { again: { timeout: `${Math.ceil((job.spec.timeoutMs * 2) / 60_000)}m` } },
    },
  );
}
