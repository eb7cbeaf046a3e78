import type { FileSink } from "bun";
import { identify, type ProcessIdentity } from "./identity.ts";
import { stopProcesses } from "./stop-processes.ts";

/** How long to wait for a pipe held open by a process that escaped every way of finding it. */
const HELD_PIPE_MS = 200;

export interface ProcessOptions {
  cwd: string;
  env: Record<string, string>;
  stdin?: string;
  /** More may be written after `stdin`. */
  keepInputOpen?: boolean;
  /** Marks the process and its descendants, as `CLAUDOR_JOB`. */
  job: string;
  signal: AbortSignal;
  onSpawn(leader: ProcessIdentity): void;
  onRunning?(process: Running): void;
  /** Called when it has ended or is to be stopped, while all that it started is still there. */
  beforeStop?(pid: number): Promise<void>;
  onStdout(chunk: Uint8Array): void;
  onStderr(chunk: Uint8Array): void;
}

export interface Running {
  /** False if its input is not open. */
  write(text: string): boolean;
  endInput(): void;
  /** As Ctrl-C does. */
  interrupt(): void;
}

export interface ProcessEnd {
  /** Null when a signal ended it, or when we did. */
  exitCode: number | null;
  /** The signal that ended it, unless we sent it. */
  killedBy: string | number | null;
}

/** Runs a program in its own session. However it ends, nothing that it started is left running. */
export async function runProcess(argv: string[], options: ProcessOptions): Promise<ProcessEnd> {
  const { cwd, env, stdin, job, signal } = options;
  const stopped: ProcessEnd = { exitCode: null, killedBy: null };
  if (signal.aborted) return stopped;

  const child = Bun.spawn(argv, {
    cwd,
    env: { ...env, PWD: cwd, CLAUDOR_JOB: job },
    stdin: options.keepInputOpen ? "pipe" : stdin ? Buffer.from(stdin) : "ignore",
    stdout: "pipe",
    stderr: "pipe",
    detached: true,
  });
  const leader = identify(child.pid);
  let input = options.keepInputOpen ? (child.stdin as FileSink) : null;
  // A program that has closed its input explains that by how it ends.
  const tolerate = (use: () => unknown): void => void Promise.try(use).catch(() => {});
  const running: Running = {
    write(text) {
      tolerate(() => Promise.all([input?.write(text), input?.flush()]));
      return !!input;
    },
    endInput() {
      tolerate(() => input?.end());
      input = null;
    },
    interrupt: () => child.kill("SIGINT"),
  };
  const stdout = child.stdout.getReader();
  const stderr = child.stderr.getReader();
  const drained = Promise.all([drain(stdout, options.onStdout), drain(stderr, options.onStderr)]);

  const ended = Promise.withResolvers<ProcessEnd>();
  const onAbort = () => ended.resolve(stopped);
  signal.addEventListener("abort", onAbort);
  child.exited.then(() => ended.resolve({ exitCode: child.exitCode, killedBy: child.signalCode }));
  drained.catch(ended.reject);

  try {
    if (leader) options.onSpawn(leader);
    if (stdin) running.write(stdin);
    options.onRunning?.(running);
    const end = await ended.promise;
    await options.beforeStop?.(child.pid);
    return end;
  } finally {
    running.endInput();
    signal.removeEventListener("abort", onAbort);
    await stopProcesses({ job, leader, group: child.pid });
    // The second step lets output that is already in the pipe be read first, should this process have stalled.
    const release = () => setTimeout(() => Promise.allSettled([stdout.cancel(), stderr.cancel()]), 10);
    const patience = setTimeout(release, HELD_PIPE_MS);
    await drained.finally(() => clearTimeout(patience));
  }
}

async function drain(
  reader: { read(): Promise<{ value?: Uint8Array }> },
  onChunk: (chunk: Uint8Array) => void,
): Promise<void> {
  for (let { value } = await reader.read(); value; { value } = await reader.read()) onChunk(value);
}
