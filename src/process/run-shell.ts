import { childEnv } from "./child-env.ts";
import { openLog, outputTail } from "./output-log.ts";
import { type ProcessOptions, runProcess } from "./run-process.ts";

export interface ShellOptions extends Pick<ProcessOptions, "cwd" | "job" | "signal" | "onSpawn"> {
  /** The file that output is appended to. */
  log: string;
  onOutput?(chunk: Uint8Array): void;
}

export interface ShellResult {
  /** Null when the command was aborted or killed. */
  exitCode: number | null;
  /** The last 16 KB of stdout and stderr together. */
  output: string;
}

/** Runs a setup or proof command with `sh`. */
export async function runShell(
  command: string,
  { log, onOutput, ...options }: ShellOptions,
): Promise<ShellResult> {
  using file = openLog(log);
  const tail = outputTail();
  const record = (chunk: Uint8Array) => {
    file.append(chunk);
    tail.append(chunk);
    onOutput?.(chunk);
  };
  // One pipe keeps the two streams in the order they were written.
  const { exitCode } = await runProcess(["/bin/sh", "-c", `exec 2>&1; ${command}`], {
    ...options,
    env: childEnv(),
    onStdout: record,
    onStderr: record,
  });
  return { exitCode, output: tail.text() };
}
