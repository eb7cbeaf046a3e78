// An agent that has finished may still wait for a command that it left running, and a dev server never ends.
import { listProcesses } from "../process/list-processes.ts";
import { formatDuration } from "../text/duration.ts";
import { oneLine } from "../text/printable.ts";
import type { Emit, Reader } from "./adapter.ts";
import type { Turn } from "./types.ts";

export const BACKGROUND_WAIT_MS = 120_000;

export interface BackgroundWatch extends Disposable {
  /** Call it after each piece of output. */
  look(): void;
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
    end() {
      const left = timedOut ? [] : (reader.unfinished?.() ?? []);
      if (left.length > 0) emit({ type: "warning", text: `${CUT_SHORT_NOTE}${oneLine(left.join(", "))}` });
    },
    [Symbol.dispose]: () => clearTimeout(timer),
  };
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
