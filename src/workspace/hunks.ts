import { type GitPlace, git } from "../git/git.ts";
import { ABSENT, type TreeEntryChange } from "./changes.ts";
import { SUBMODULE_MODE } from "./snapshot.ts";

/** Lines that take the place of others, with no context. */
export interface Hunk {
  /** How many lines of the old file come before it. */
  at: number;
  removed: string[];
  added: string[];
}

/** Two versions of a file, by object. Null is for none. */
export type Versions = [old: string | null, now: string | null];

export function versionsOf({ oldMode, oldObject, mode, object }: TreeEntryChange): Versions {
  const blob = (mode: string, object: string): string | null =>
    mode === ABSENT || mode === SUBMODULE_MODE ? null : object;
  return [blob(oldMode, oldObject), blob(mode, object)];
}

/** The hunks of each pair, in one run of git. A binary file has none. */
export async function hunksOf(repo: GitPlace, pairs: Versions[]): Promise<Hunk[][]> {
  if (pairs.length === 0) return [];
  // Under numbers for names, no path needs quoting, and no attribute hides a file's lines.
  const treeOf = async (side: 0 | 1): Promise<string> => {
    const input = pairs
      .map((pair, name) => (pair[side] ? `100644 blob ${pair[side]}\t${name}\n` : ""))
      .join("");
    return (await git(repo, ["mktree"], { input })).trim();
  };
  const trees = await Promise.all([treeOf(0), treeOf(1)]);
  const patch = await git(repo, [
    "diff-tree",
    "-U0",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    ...trees,
  ]);
  const found = pairs.map((): Hunk[] => []);
  let file: Hunk[] = [];
  for (const line of patch.split("\n")) {
    const [, name] = line.match(/^diff --git \S*?(\d+) /) ?? [];
    const [, start, count] = line.match(/^@@ -(\d+)(?:,(\d+))? /) ?? [];
    if (name) file = found[Number(name)] ?? [];
    else if (start) file.push({ at: Number(start) - Number(count !== "0"), removed: [], added: [] });
    else if (line.startsWith("-")) file.at(-1)?.removed.push(line.slice(1));
    else if (line.startsWith("+")) file.at(-1)?.added.push(line.slice(1));
  }
  return found;
}

/** Those of `others`, which start from the same version, that overlap or border on the hunk. */
export function hunksNear({ at, removed }: Hunk, others: Hunk[]): Hunk[] {
  return others.filter((other) => other.at <= at + removed.length && at <= other.at + other.removed.length);
}

/** The lines that the hunk removes and `others` leave. */
export function linesLeft({ at, removed }: Hunk, others: Hunk[]): string[] {
  return removed.filter(
    (_, line) =>
      !others.some((other) => other.at <= at + line && at + line < other.at + other.removed.length),
  );
}

/** Blank lines and lone brackets are everywhere, so they count only when there is nothing else. */
export function telling(texts: string[]): string[] {
  const filled = texts.map((text) => text.trim()).filter(Boolean);
  const worded = filled.filter((text) => /[\p{L}\p{N}]/u.test(text));
  return worded.length > 0 ? worded : filled;
}

export function wordsOf(lines: string[]): Set<string> {
  return new Set(lines.join("\n").match(/[\p{L}\p{N}_]+|\S/gu));
}

export function isMostly(items: string[], test: (item: string) => boolean): boolean {
  return items.filter(test).length * 2 >= items.length;
}
