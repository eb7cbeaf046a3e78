// What hooks leave for `doctor`, since they may not complain to the host.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { advice, inCliWords } from "../advice.ts";
import { Failure, toFailure } from "../errors.ts";
import { REFRESH_MS } from "../jobs/notify/sessions.ts";
import * as s from "../schema.ts";
import { documents } from "../store/documents.ts";
import { readJson } from "../store/files.ts";
import { stateHome } from "../store/paths.ts";

export const hookRuns = documents(
  "hook",
  s.object({ host: s.string, event: s.string, at: s.number }),
  "That hook's next run writes it again.",
);

export function noteHookRun(host: string, event: string): void {
  const key = `${host} ${event}`;
  if (Date.now() - (hookRuns.get(key)?.at ?? 0) > REFRESH_MS)
    hookRuns.set(key, { host, event, at: Date.now() });
}

/** A plain file, because the store may be what is broken. */
function faultFile(): string {
  return join(stateHome(), "hook-fault.json");
}

const Fault = s.object({ ...Failure.fields, source: s.string, at: s.number });

export function lastFault(): s.Infer<typeof Fault> | null {
  return readJson(faultFile(), Fault, "Delete it.");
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
