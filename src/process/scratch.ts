// Temporary folders that name their process, so that those of a killed one can be found.
import { existsSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exists, identify, pidNamespace } from "./identity.ts";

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
    if (mine && isGone(Number.parseInt(name.slice(ours.length), 10)))
      rmSync(folder, { recursive: true, force: true });
  }
}

/** Where `ps` is forbidden, no process can be identified, not even this one. */
function isGone(pid: number): boolean {
  return !exists(pid) || (!identify(pid) && !!identify(process.pid));
}

/** A sandbox shares the folder, but not the process ids. */
function prefix(): string {
  return `claudor-index-${pidNamespace()}-`;
}
