import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { identify } from "../process/identity.ts";

export interface PrivateIndex extends Disposable {
  path: string;
}

/** A throwaway git index: a copy of `source`, or empty. */
export function privateIndex(source?: string): PrivateIndex {
  // A job outlives its shell, and some shells take their temporary folder with them.
  mkdirSync(tmpdir(), { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(tmpdir(), `${prefix()}${process.pid}-`));
  const path = join(folder, "index");
  if (source) copyIndex(source, path);
  return { path, [Symbol.dispose]: () => rmSync(folder, { recursive: true, force: true }) };
}

/** Removes the indexes of killed processes. */
export function removeAbandonedIndexes(): void {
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

/** Keeps the time stamp: git rereads files that are as new as their index, and a fresh copy would hide them. */
export function copyIndex(source: string, target: string): void {
  const stats = statSync(source, { throwIfNoEntry: false });
  if (!stats) return;
  copyFileSync(source, target);
  utimesSync(target, stats.atime, stats.mtime);
}
