import { advice } from "../../advice.ts";
import { ClaudorError } from "../../errors.ts";
import { isRunning } from "../../process/identity.ts";
import { until } from "../../store/bell.ts";
import { isActive, type Job } from "../job.ts";
import { getJob, updateJob } from "../records.ts";
import { sharesProcesses } from "./liveness.ts";

/** Long enough to stop an agent and save a large change. */
const PATIENCE_MS = 20_000;

/** Has a job's supervisor end it as cancelled, or else kills that. `reap` ends a job whose supervisor is dead. */
export async function stopSupervisor(id: string, reap: (job: Job) => Promise<Job>): Promise<Job> {
  const ended = async (): Promise<Job | undefined> => {
    const job = await reap(getJob(id));
    return isActive(job) ? undefined : job;
  };
  // The record is the request, since no signal comes through from a container. A signal only makes it quicker.
  const job = updateJob(id, (job) => (isActive(job) ? { runtime: { cancelling: true } } : {}));
  signalSupervisor(job, "SIGTERM");
  signalSupervisor(job, "SIGCONT");
  const stopped = await until(ended, { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (stopped) return stopped;
  // Whoever then finds the supervisor dead stops the agent and saves its work.
  const killed = signalSupervisor(getJob(id), "SIGKILL");
  const signal = killed ? undefined : AbortSignal.timeout(PATIENCE_MS / 4);
  const last = await until(ended, { everyMs: 100, signal });
  if (last) return last;
  throw new ClaudorError(
    "supervisor_unreachable",
    `Job ${id} was told to stop and can no longer land, but it does not answer and cannot be killed from here.`,
    { fix: advice`Outside this container or sandbox: ${{ op: "cancel", job: id }}` },
  );
}

function signalSupervisor(job: Job, signal: NodeJS.Signals): boolean {
  const { supervisor } = job.runtime;
  if (!isActive(job) || !supervisor || !sharesProcesses(job) || !isRunning(supervisor)) return false;
  try {
    return process.kill(supervisor.pid, signal);
  } catch {
    // It exited in between, or a sandbox forbids it.
    return false;
  }
}
