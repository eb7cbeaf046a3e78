// In the checkout, only its time tells a job's edit from one that the user made after the supervisor had died.
import { statSync, writeFileSync } from "node:fs";
import { jobFile } from "../../store/paths.ts";

export const BEAT_MS = 200;

export function beat(id: string): void {
  writeFileSync(jobFile(id, "alive"), "\n", { mode: 0o600 });
}

/** By this time, a supervisor that no longer beats had stopped. One of 0.1 wrote only its logs. */
export function silentSince(id: string): number {
  const times = ["alive", "transcript", "log"].map(
    (name) => statSync(jobFile(id, name), { throwIfNoEntry: false })?.mtimeMs ?? 0,
  );
  return Math.max(...times) + BEAT_MS;
}
