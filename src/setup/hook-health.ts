// What hooks leave for `doctor`, since they may not complain to the host.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { advice, inCliWords } from "../advice.ts";
import { toFailure } from "../errors.ts";
import { REFRESH_MS } from "../jobs/notify/sessions.ts";
import { documents } from "../store/documents.ts";
import { stateHome } from "../store/paths.ts";

export const hookRuns = documents<{ host: string; event: string; at: number }>("hook");

export function noteHookRun(host: string, event: string): void {
  const key = `${host} ${event}`;
  if (Date.now() - (hookRuns.get(key)?.at ?? 0) > REFRESH_MS)
    hookRuns.set(key, { host, event, at: Date.now() });
}

/** A plain file, because the store may be what is broken. */
export function faultFile(): string {
  return join(stateHome(), "hook-fault.json");
}

export function noteFault(source: string, error: unknown): void {
  const failure = toFailure(error);
  const fix =
    error instanceof SyntaxError
      ? inCliWords(advice`Update the host and claudor, then run: ${{ op: "setup" }}`)
      : failure.fix;
  try {
    mkdirSync(stateHome(), { recursive: true, mode: 0o700 });
    writeFileSync(faultFile(), JSON.stringify({ ...failure, fix, source, at: Date.now() }), { mode: 0o600 });
  } catch {
    // Doctor finds a state folder that cannot be written by itself.
  }
}
