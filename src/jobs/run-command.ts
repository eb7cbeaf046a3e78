import { runShell } from "../process/run-shell.ts";
import { jobFile } from "../store/paths.ts";
import type { Run } from "./run.ts";

export interface CommandOptions {
  cwd: string;
  /** The name of the job's file that takes the output. */
  log: string;
  /** At this deadline the command is stopped, and its exit code is null. */
  timeoutMs?: number;
}

/** Runs one of the user's own commands, such as setup or proof, as a part of the job. */
export async function runCommand(
  run: Run,
  command: string,
  { cwd, log, timeoutMs }: CommandOptions,
): Promise<{ exitCode: number | null; output: string }> {
  const result = await runShell(command, {
    cwd,
    job: run.job.id,
    signal: timeoutMs ? AbortSignal.any([run.signal, AbortSignal.timeout(timeoutMs)]) : run.signal,
    log: jobFile(run.job.id, log),
    onSpawn: (leader) => run.update({ inner: { leader } }),
  });
  run.signal.throwIfAborted();
  return result;
}
