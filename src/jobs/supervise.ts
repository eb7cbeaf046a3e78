import { ClaudorError, toFailure } from "../errors.ts";
import { identify } from "../process/identity.ts";
import { stopProcesses } from "../process/stop-processes.ts";
import { lock } from "../store/lock.ts";
import { formatDuration } from "../text/duration.ts";
import { type Ending, isActive, type Job } from "./job.ts";
import { supervisorLock } from "./liveness.ts";
import { prepareWorkspace } from "./prepare-workspace.ts";
import { takePlace } from "./queue.ts";
import { getJob, updateJob } from "./records.ts";
import { createRun, type Run, type Work } from "./run.ts";
import { CANCELLED, CRASHED, windUp } from "./wind-up.ts";

const STATE_AFTER: Record<string, "cancelled" | "crashed"> = {
  [CANCELLED.code]: "cancelled",
  [CRASHED.code]: "crashed",
};

/** Runs one job from its queue to its end, in a process of its own. */
export async function supervise(id: string, loadWork: (name: string) => Promise<Work>): Promise<Job> {
  using _alive = await lock(supervisorLock(id));
  const stop = new AbortController();
  // A signal that no cancel accounts for comes from a shutdown or a stray kill, which the user must hear of.
  const interrupt = (): void =>
    stop.abort(ClaudorError.from(getJob(id).inner.cancelling ? CANCELLED : CRASHED));
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, interrupt);
  const job = updateJob(id, { inner: { launcher: null, supervisor: identify(process.pid) } });
  if (!isActive(job)) return job;
  if (job.inner.cancelling) interrupt();

  let deadline: Timer | undefined;
  let ending: Ending = { state: "done", error: null };
  try {
    await takePlace(id, stop.signal);
    deadline = setTimeout(() => stop.abort(timedOut(job)), job.inner.timeoutMs);
    const run = createRun(getJob(id), stop.signal);
    const [work] = await Promise.all([loadWork(job.inner.work.name), prepareStoppably(run)]);
    stop.signal.throwIfAborted();
    await work(run, job.inner.work.params as never);
  } catch (thrown) {
    const error = toFailure(thrown);
    if (error.code === "internal") console.error(thrown);
    ending = { state: STATE_AFTER[error.code] ?? "failed", error };
  }
  clearTimeout(deadline);
  return await windUp(id, ending);
}

/** A filter such as Git LFS can wait on the network for ever, so this git is marked and stopped as an agent is. */
async function prepareStoppably(run: Run): Promise<void> {
  const stopGit = (): void => void stopProcesses({ job: run.job.id, leader: null });
  process.env.CLAUDOR_JOB = run.job.id;
  run.signal.addEventListener("abort", stopGit);
  try {
    await prepareWorkspace(run);
  } catch (error) {
    throw run.signal.reason ?? error;
  } finally {
    run.signal.removeEventListener("abort", stopGit);
    delete process.env.CLAUDOR_JOB;
  }
}

function timedOut(job: Job): ClaudorError {
  return new ClaudorError(
    "timeout",
    `The job reached its deadline of ${formatDuration(job.inner.timeoutMs)}.`,
    {
      fix: `claudor resume <id> --timeout ${Math.ceil((job.inner.timeoutMs * 2) / 60_000)}m`,
    },
  );
}
