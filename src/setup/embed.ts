import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A macro: runs at compile time, and gives the text of the project's files that match, by path. */
export function embed(pattern: string): Record<string, string> {
  const root = join(import.meta.dir, "../..");
  const paths = [...new Bun.Glob(pattern).scanSync(root)].sort();
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(root, path), "utf8")]));
}
