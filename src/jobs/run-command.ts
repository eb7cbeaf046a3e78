import { runShell } from "../process/run-shell.ts";
import { jobFile } from "../store/paths.ts";
import type { Run } from "./run.ts";

export interface CommandOptions {
  /** The top of the copy that it runs in, and where in it. */
  copy: string;
  cwd: string;
  /** The name of the job's file that takes the output. */
  log: string;
  /** At this deadline the command is stopped, and its exit code is null. */
  timeoutMs?: number;
  /** For a command that runs while the agent does: the mark of its processes, in place of the job's id. */
  mark?: string;
  onOutput?(chunk: Uint8Array): void;
}

export interface CommandResult {
  exitCode: number | null;
  output: string;
  /** Whether the checkout, the store and the hosts' settings were read-only to it. */
  confined: boolean;
}

/** Runs one of the user's own commands, such as setup or proof, as a part of the job. */
export async function runCommand(
  run: Run,
  command: string,
  { cwd, log, timeoutMs, mark, onOutput }: CommandOptions,
): Promise<CommandResult> {
  const result = await runShell(command, {
    cwd,
    job: mark ?? run.job.id,
    signal: timeoutMs ? AbortSignal.any([run.signal, AbortSignal.timeout(timeoutMs)]) : run.signal,
    log: jobFile(run.job.id, log),
    onSpawn: (leader) => void (mark || run.update({ inner: { leader } })),
    onOutput,
  });
  run.signal.throwIfAborted();
  return { ...result, confined: false };
}
