import { globSync, lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Turn } from "../types.ts";

/**
 * While a command runs, Claude Code's Linux sandbox puts an empty read-only file at each dotfile that it
 * guards. Killed, it leaves them there, where they would pass for the job's work. Call this before a turn; the
 * function that it returns removes the ones that have appeared since.
 */
export function watchPlaceholders(turn: Turn): () => void {
  const before = new Set(placeholders(turn));
  return () => {
    for (const path of placeholders(turn)) if (!before.has(path)) rmSync(path, { force: true });
  };
}

export function placeholders({ root, cwd }: Pick<Turn, "root" | "cwd">): string[] {
  return [...new Set([root, cwd])]
    .flatMap((folder) => globSync([".*", ".claude/*"], { cwd: folder }).map((name) => join(folder, name)))
    .filter((path) => {
      const file = lstatSync(path, { throwIfNoEntry: false });
      return file?.isFile() && file.size === 0 && (file.mode & 0o222) === 0;
    });
}
