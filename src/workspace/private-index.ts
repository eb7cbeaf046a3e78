import { copyFileSync, mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { scratchPrefix } from "../process/scratch.ts";

export interface PrivateIndex extends Disposable {
  path: string;
}

/** A throwaway git index: a copy of `source`, or empty. */
export function privateIndex(source?: string): PrivateIndex {
  const folder = mkdtempSync(scratchPrefix());
  const path = join(folder, "index");
  if (source) copyIndex(source, path);
  return { path, [Symbol.dispose]: () => rmSync(folder, { recursive: true, force: true }) };
}

/** Keeps the time stamp: git rereads files that are as new as their index, and a fresh copy would hide them. */
export function copyIndex(source: string, target: string): void {
  const stats = statSync(source, { throwIfNoEntry: false });
  if (!stats) return;
  copyFileSync(source, target);
  utimesSync(target, stats.atime, stats.mtime);
}
