import { ClaudorError, toFailure } from "../errors.ts";
import { identify } from "../process/identity.ts";
import { lock } from "../store/lock.ts";
import { formatDuration } from "../text/duration.ts";
import { type Ending, isActive, type Job } from "./job.ts";
import { supervisorLock } from "./liveness.ts";
import { prepareWorkspace } from "./prepare-workspace.ts";
import { takePlace } from "./queue.ts";
import { getJob, updateJob } from "./records.ts";
import { createRun, type Work } from "./run.ts";
import { CANCELLED, windUp } from "./wind-up.ts";

/** Runs one job from its queue to its end, in a process of its own. */
export async function supervise(id: string, loadWork: (name: string) => Promise<Work>): Promise<Job> {
  using _alive = await lock(supervisorLock(id));
  const stop = new AbortController();
  const cancel = (): void => stop.abort(ClaudorError.from(CANCELLED));
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, cancel);
  const job = updateJob(id, { inner: { launcher: null, supervisor: identify(process.pid) } });
  if (!isActive(job)) return job;
  if (job.inner.cancelling) cancel();

  let deadline: Timer | undefined;
  let ending: Ending = { state: "done", error: null };
  try {
    await takePlace(id, stop.signal);
    deadline = setTimeout(() => stop.abort(timedOut(job)), job.inner.timeoutMs);
    const run = createRun(getJob(id), stop.signal);
    const [work] = await Promise.all([loadWork(job.inner.work.name), prepareWorkspace(run)]);
    stop.signal.throwIfAborted();
    await work(run, job.inner.work.params as never);
  } catch (thrown) {
    const error = toFailure(thrown);
    if (error.code === "internal") console.error(thrown);
    ending = { state: error.code === CANCELLED.code ? "cancelled" : "failed", error };
  }
  clearTimeout(deadline);
  return await windUp(id, ending);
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
