import { isRunning } from "../../process/identity.ts";
import { until } from "../../store/bell.ts";
import { isActive, type Job } from "../job.ts";
import { getJob, updateJob } from "../records.ts";

/** Long enough to stop an agent and save a large change. */
const PATIENCE_MS = 20_000;

/** Has a job's supervisor end it as cancelled, or else kills that. `reap` ends a job whose supervisor is dead. */
export async function stopSupervisor(id: string, reap: (job: Job) => Promise<Job>): Promise<Job> {
  const ended = async (): Promise<Job | undefined> => {
    const job = await reap(getJob(id));
    return isActive(job) ? undefined : job;
  };
  // A supervisor that is still starting sees the request when it takes over.
  const job = updateJob(id, (job) => (isActive(job) ? { runtime: { cancelling: true } } : {}));
  signalSupervisor(job, "SIGTERM");
  signalSupervisor(job, "SIGCONT");
  const stopped = await until(ended, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (stopped) return stopped;
  // Whoever then finds the supervisor dead stops the agent and saves its work.
  signalSupervisor(getJob(id), "SIGKILL");
  return (await until(ended, { everyMs: 100 })) as Job;
}

function signalSupervisor(job: Job, signal: NodeJS.Signals): void {
  const { supervisor } = job.runtime;
  if (!isActive(job) || !supervisor || !isRunning(supervisor)) return;
  try {
    process.kill(supervisor.pid, signal);
  } catch {
    // It exited in between.
  }
}
