// Processes wake each other by touching one file, so nobody polls for a job to end.
import { type FSWatcher, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stateHome } from "./paths.ts";

const bell = (): string => join(stateHome(), "bell");

/** Bun reports no change that follows another within a millisecond or two, so each gets a second look. */
const ECHO_MS = 5;

export function ringBell(): void {
  // Not empty, because macOS reports no write to a watcher when no byte was written.
  writeFileSync(bell(), "\n", { mode: 0o600 });
}

export interface UntilOptions {
  signal?: AbortSignal;
  /** Files whose changes also count. */
  files?: string[];
  /** How often to look anyway, since a killed process rings no bell. */
  everyMs?: number;
}

/** Looks whenever the bell rings, until `look` returns something. Undefined means that the signal came first. */
export async function until<T>(
  look: () => T | undefined | Promise<T | undefined>,
  { signal, files = [], everyMs = 1000 }: UntilOptions = {},
): Promise<T | undefined> {
  let rung = Promise.withResolvers<void>();
  const wake = (): void => rung.resolve();
  let echo: Timer | undefined;
  const onChange = (): void => {
    wake();
    clearTimeout(echo);
    echo = setTimeout(wake, ECHO_MS);
  };
  const watchers = [bell(), ...files].map((file) => watchIfPossible(file, onChange));
  const timer = setInterval(wake, watchers.includes(null) ? Math.min(everyMs, 250) : everyMs);
  signal?.addEventListener("abort", wake);
  try {
    for (;;) {
      rung = Promise.withResolvers();
      const found = await look();
      if (found !== undefined || signal?.aborted) return found;
      await rung.promise;
    }
  } finally {
    clearInterval(timer);
    clearTimeout(echo);
    signal?.removeEventListener("abort", wake);
    for (const watcher of watchers) watcher?.close();
  }
}

/** Linux gives each user only 128 watching processes; past that, the timer does the work. */
function watchIfPossible(file: string, wake: () => void): FSWatcher | null {
  try {
    return watch(file, wake).on("error", wake);
  } catch {
    return null;
  }
}
