import { rmdirSync } from "node:fs";
import type { Failure } from "../errors.ts";
import type { Message, Turn, TurnEvent, Usage, Whereabouts } from "./types.ts";

export type Emit = (event: TurnEvent) => void;

/** An agent's program: arguments out, events in. It does not start the turn itself. */
export interface Adapter {
  launch(turn: Turn, context: LaunchContext): Launch | Promise<Launch>;
  reader(turn: Turn, emit: Emit): Reader;
  /** A variable that is set for the agent's commands, and not for its helpers, hooks or MCP servers. */
  commandMark: string;
  /** Reads the settings files that a turn here would, and throws as it would for a broken one. */
  checkSettings(where: Whereabouts): void;
  /** The line of input that gives it a message in mid-turn. Its reader then reports `received`. */
  messageLine?(message: Message): string;
  /** Without that: the files in which a session's prompts are saved. */
  sessionFiles?(where: SessionPlace): string[];
  /** The variable with the key of the user's own provider, for which no login can stand in. */
  keyVariable?(turn: Turn): string | undefined;
  /** What the program says when it refuses to start for want of its sandbox. */
  sandboxMissing?: RegExp;
  /** The setting, if any, under which the program would not run without its sandbox. */
  requiresSandbox?(turn: Turn): string | undefined;
  /** Flags with one value that the turn can do without, should this version not know them. */
  optionalFlags?: string[];
  /** Whether only `--version` tells its version. */
  needsVersionCheck?: boolean;
}

export type SessionPlace = Pick<Turn, "cwd" | "stateDir"> & { session: string };

export interface LaunchContext {
  /** False once this machine has proved unable to give the agent its sandbox. */
  sandbox: boolean;
  /** A private temporary folder that sandboxed commands must be able to write. */
  scratch?: string;
  /** Where a command's shell can wait to be looked at, on a system that allows that. */
  commandEnds?: string;
  /** Open the turn's session in the agent's own interface, with the same restrictions and no prompt. */
  interactive?: boolean;
  emit: Emit;
}

export interface Launch {
  args: string[];
  stdin?: string;
  env?: Record<string, string>;
  /** The id given to a new session, which the reader then finds in its turn. */
  session?: string;
  /** Whether its shells will wait in `commandEnds`. */
  shellsWait?: boolean;
  /** Called at its first output. */
  onStarted?: () => void;
  /** Called once every process of the run is gone. */
  cleanUp?: () => void;
}

/** Follows one run. */
export interface Reader {
  /** Takes one JSON object of the stream. Unknown ones are skipped. */
  read(event: { type?: unknown }): void;
  /** Whether the closing event has come, with nothing more to wait for. */
  closed(): boolean;
  /** Whether it has given a result, after which its input must end for it to exit. */
  answered?(): boolean;
  /** What the agent left running, if it may be waiting only for that. With `pids`, it has yet to give its result. */
  background?(): { commands: string[]; pids?: number[] } | null;
  /** The commands that the CLI stopped, or that were still running when it reported success. */
  unfinished?(): string[];
  /** Called once, when the stream is over. */
  finish(): Reading;
}

export interface Reading {
  /** What the closing event reported; null when there was none. */
  ending: "success" | Failure | null;
  answer: string | null;
  usage: Usage | null;
  interrupted?: boolean;
}

/** A flag with its value, or nothing when there is no value. */
export function flag(name: string, value: string | null | undefined): string[] {
  return value ? [name, value] : [];
}

/** The folder in which to deny writes, unless the rule would also cover the agent's own workspace. */
export function protectedFolder({ protect, root, access }: Turn): string | null {
  if (protect === null || access.level === "all") return null;
  return `${root}/`.startsWith(protect.replace(/\/?$/, "/")) ? null : protect;
}

/** A pattern for everything under a folder, whatever characters its name has. */
export function everythingUnder(folder: string): string {
  return `${escapeGlob(folder)}/**`;
}

export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]{}]/g, "\\$&");
}

/** For a folder that was made for the turn. */
export function removeUnusedFolder(path: string): void {
  try {
    rmdirSync(path);
  } catch {
    // It was never made, or the agent has put something in it.
  }
}
