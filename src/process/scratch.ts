// Temporary folders that name their process, so that those of a killed one can be found.
import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { identify } from "./identity.ts";

/** For `mkdtemp`. */
export function scratchPrefix(): string {
  // A job outlives its shell, and some shells take their temporary folder with them.
  mkdirSync(tmpdir(), { recursive: true, mode: 0o700 });
  return join(tmpdir(), `${prefix()}${process.pid}-`);
}

export function removeAbandonedScratch(): void {
  if (!existsSync(tmpdir())) return;
  const ours = prefix();
  for (const name of readdirSync(tmpdir()).filter((name) => name.startsWith(ours))) {
    const folder = join(tmpdir(), name);
    const mine = lstatSync(folder, { throwIfNoEntry: false })?.uid === process.getuid?.();
    if (mine && !identify(Number.parseInt(name.slice(ours.length), 10)))
      rmSync(folder, { recursive: true, force: true });
  }
}

/** A process id means something only in its own namespace, and a sandbox shares the folder but not that. */
function prefix(): string {
  return `claudor-index-${statSync("/proc/self/ns/pid", { throwIfNoEntry: false })?.ino ?? 0}-`;
}
