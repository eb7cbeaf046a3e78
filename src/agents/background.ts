// An agent that has finished may still wait for a command that it left running, and a dev server never ends.
import { listProcesses } from "../process/list-processes.ts";
import { listSome } from "../text/count.ts";
import { formatDuration } from "../text/duration.ts";
import { oneLine } from "../text/printable.ts";
import type { Emit, Reader } from "./adapter.ts";
import type { Turn, TurnEvent } from "./types.ts";

export const BACKGROUND_WAIT_MS = 120_000;

export interface BackgroundWatch extends Disposable {
  /** Call it after each piece of output. */
  look(): void;
  onEvent(event: TurnEvent): void;
  /** Call it once the program has gone. */
  end(): void;
}

export const CUT_SHORT_NOTE =
  "A command was still running when the agent ended its turn, and was cut short: ";

/** The value of a flag with which a CLI bounds the wait itself. */
export function waitSeconds({ backgroundWaitMs = BACKGROUND_WAIT_MS }: Turn): string {
  return String(Math.ceil(backgroundWaitMs / 1000));
}

export function stoppedNote(what: string, waitMs: number): string {
  return `The agent left a background command running (${oneLine(what)}). It was stopped after ${formatDuration(waitMs)}, so the agent did not see it end.`;
}

/** `endTurn` is for an agent that has already given its result. Any other gives it once the command is gone. */
export function watchBackground(
  reader: Reader,
  { job, waitMs, emit, endTurn }: { job: string; waitMs: number; emit: Emit; endTurn(): void },
): BackgroundWatch {
  let timer: Timer | undefined;
  let shown: string | null = null;
  let timedOut = false;
  const detached = new Set<string>();
  return {
    look() {
      clearTimeout(timer);
      const left = reader.background?.() ?? null;
      const phase = left && `waiting up to ${formatDuration(waitMs)} for a background command: ${left.what}`;
      if (phase !== shown) emit({ type: "phase", text: phase });
      shown = phase;
      if (!left) return;
      timer = setTimeout(() => {
        timedOut = true;
        emit({ type: "warning", text: stoppedNote(left.what, waitMs) });
        if (left.pids) stopOwn(job, left.pids);
        else endTurn();
      }, waitMs);
    },
    onEvent(event) {
      if (event.type !== "tool_finished" || event.outcome !== "ok" || event.call.kind !== "shell") return;
      if (detaches(event.call.target)) detached.add(oneLine(event.call.target));
    },
    end() {
      if (detached.size > 0)
        emit({
          type: "warning",
          text: `The agent detached a command, and nothing waited for it. If it was still running, it was cut short: ${listSome([...detached])}`,
        });
      const left = timedOut ? [] : (reader.unfinished?.() ?? []);
      if (left.length > 0) emit({ type: "warning", text: `${CUT_SHORT_NOTE}${oneLine(left.join(", "))}` });
    },
    [Symbol.dispose]: () => clearTimeout(timer),
  };
}

/** Whether a command ends a part with `&`, and neither waits for that nor stops it. No CLI follows such a process. */
function detaches(command: string): boolean {
  const script = command.match(/^\S*sh -l?c (["'])(.*)\1$/s)?.[2] ?? command;
  const bare = script
    .replace(/<<-? *['"]?(\w+)['"]?(.*)[\s\S]*?\n\s*\1$/gm, "$2")
    .replace(/'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(?<!\S)#.*/g, "");
  return /(?<![&<>|])&(?![&>])(?![\s\S]*\b(wait|p?kill)\b)/.test(bare);
}

/** The ids come from the agent's output, so only processes that bear the job's mark are signalled. */
function stopOwn(job: string, pids: number[]): void {
  for (const { pid, group, marked } of listProcesses(`CLAUDOR_JOB=${job}`)) {
    try {
      if (marked && (pids.includes(pid) || pids.includes(group))) process.kill(pid, "SIGKILL");
    } catch {
      // It has just gone.
    }
  }
}
