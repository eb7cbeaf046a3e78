import { childEnv } from "./child-env.ts";
import { type Confinement, confinedBy } from "./confine.ts";
import { findLeftovers, type Leftover, lasting } from "./leftovers.ts";
import { openLog, outputTail } from "./output-log.ts";
import { type ProcessOptions, runProcess } from "./run-process.ts";

export interface ShellOptions extends Pick<ProcessOptions, "cwd" | "job" | "signal" | "onSpawn"> {
  /** The file that output is appended to. */
  log: string;
  /** Set on top of the user's. */
  variables?: Record<string, string>;
  confinement?: Confinement;
  onOutput?(chunk: Uint8Array): void;
  /** Told what the command left running, which is then stopped. */
  onLeftovers?(left: Leftover[]): void;
}

export interface ShellResult {
  /** Null when the command was aborted or killed. Under bwrap a signal gives 128 plus its number, as in a shell. */
  exitCode: number | null;
  /** The last 16 KB of stdout and stderr together. */
  output: string;
}

/** Runs a setup or proof command with bash, or with `sh` where there is none. */
export async function runShell(
  command: string,
  { log, variables, confinement, onOutput, onLeftovers, ...options }: ShellOptions,
): Promise<ShellResult> {
  using file = openLog(log);
  const tail = outputTail();
  const record = (chunk: Uint8Array) => {
    file.append(chunk);
    tail.append(chunk);
    onOutput?.(chunk);
  };
  const bash = Bun.which("bash");
  // Over ssh, bash would read the user's `.bashrc`, which may set the variables back.
  const shell = [...(confinement ? confinedBy(confinement) : []), ...(bash ? [bash, "--norc"] : ["/bin/sh"])];
  // One pipe keeps the two streams in the order they were written.
  const { exitCode } = await runProcess([...shell, "-c", `exec 2>&1; ${command}`], {
    ...options,
    env: { ...childEnv(), ...variables },
    async beforeStop() {
      if (onLeftovers && !options.signal.aborted)
        onLeftovers(await lasting(() => findLeftovers(options.job)));
    },
    onStdout: record,
    onStderr: record,
  });
  return { exitCode, output: tail.text() };
}
