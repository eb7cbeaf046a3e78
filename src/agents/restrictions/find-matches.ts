import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { escapeGlob } from "../adapter.ts";
import { below, partsOf } from "./path-rules.ts";

/** A rule for `lib` or `dist` at any depth would hide a part of most packages, so a `**` does not lead into these. */
export const PACKAGES = ["node_modules", "site-packages"];

export interface Matches {
  /** What exists now. A folder stands for all that is in it. */
  paths: string[];
  /** The patterns that were followed only within the trees. */
  partial: string[];
}

/** What absolute patterns match on the disk. A search at any depth stays within `trees`, since a home folder is vast. */
export function findMatches(patterns: string[], trees: string[]): Matches {
  const trimmed = [...new Set(patterns.map((pattern) => pattern.replace(/(\/\*\*)+$/, "")))];
  const { deep = [], shallow = [] } = Object.groupBy(trimmed, (pattern) =>
    partsOf(pattern).includes("**") ? "deep" : "shallow",
  );
  const folded = (path: string) => partsOf(path.toLowerCase());
  const within = (tree: string) => deep.flatMap((pattern) => below(folded(pattern), folded(tree)));
  const paths = [
    ...shallow.flatMap((pattern) => walk("/", [folded(pattern)])),
    ...trees.flatMap((tree) => walk(tree, within(tree))),
  ];
  return {
    paths: [...new Set(paths)],
    partial: deep.filter((pattern) => !trees.some((tree) => pattern.startsWith(`${escapeGlob(tree)}/`))),
  };
}

export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  const isCovered = (path: string) =>
    [...path.matchAll(/\//g)].some(({ index }) => all.has(path.slice(0, index)));
  return [...all].filter((path) => !isCovered(path));
}

function walk(path: string, patterns: string[][]): string[] {
  if (patterns.length === 0) return [];
  if (patterns.some((pattern) => pattern.length === 0)) return [path];
  return entriesOf(path).flatMap((entry) => {
    const goesDeep = entry.isDirectory() && entry.name !== ".git";
    const rest = patterns
      .flatMap((pattern) => below(pattern, [entry.name.toLowerCase()]))
      .filter((pattern) => !PACKAGES.includes(entry.name) || !patterns.includes(pattern));
    return walk(join(path, entry.name), goesDeep ? rest : rest.filter(([first]) => first !== "**"));
  });
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // A file, or a folder that the agent cannot list either.
    return [];
  }
}
