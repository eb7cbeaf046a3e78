import { isRunning } from "../../process/identity.ts";
import { isActive, type Job } from "../job.ts";
import { storedJob, updateJob } from "../records.ts";
import { waitForJob } from "./wait.ts";

/** Long enough to stop an agent and save a large change. */
const PATIENCE_MS = 20_000;

/** Returns once the job has ended and its processes are gone. A job that got there first keeps its ending. */
export async function cancelJob(id: string): Promise<Job> {
  // A supervisor that is still starting sees the request when it takes over.
  let job = updateJob(id, (job) => (isActive(job) ? { inner: { cancelling: true } } : {}));
  signalSupervisor(job, "SIGTERM");
  signalSupervisor(job, "SIGCONT");
  job = await waitForJob(id, { signal: AbortSignal.timeout(PATIENCE_MS) });
  // Whoever then finds the supervisor dead stops the agent and saves its work.
  signalSupervisor(job, "SIGKILL");
  return waitForJob(id, { everyMs: 100 });
}

/** For an id that was noted some time ago, whose job may have been pruned since. */
export async function cancelIfStored(id: string): Promise<void> {
  if (storedJob(id)) await cancelJob(id);
}

function signalSupervisor(job: Job, signal: NodeJS.Signals): void {
  const { supervisor } = job.inner;
  if (!isActive(job) || !supervisor || !isRunning(supervisor)) return;
  try {
    process.kill(supervisor.pid, signal);
  } catch {
    // It exited in between.
  }
}
