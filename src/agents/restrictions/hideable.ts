// Codex's and Grok's sandboxes hide paths from every command. They take paths that exist, and no nested ones.
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "../../workspace/paths.ts";
import type { Emit } from "../adapter.ts";
import { AGENTS } from "../registry.ts";
import type { Turn } from "../types.ts";
import { deniedReads, holdsFile } from "./denied-reads.ts";
import { findMatches } from "./find-matches.ts";
import { matchAny, treesOf } from "./path-rules.ts";

/** What the patterns match, and what of it a sandbox cannot hide since it holds the project or is found only there. */
export function hideable(patterns: string[], turn: Turn): { paths: string[]; open: string[] } {
  const { paths, partial } = findMatches(patterns, treesOf(turn));
  const { around = [], apart = [] } = Object.groupBy(
    paths.filter((path) => existsSync(path) && !isEmptied(path, turn)).map((path) => realpathSync(path)),
    (path) => (path !== turn.root && isInside(path, turn.root) ? "around" : "apart"),
  );
  return { paths: apart, open: [...partial, ...around] };
}

/** A folder of the copy with nothing left to hide. Masked, it would stop every tool that walks the project. */
export function isEmptied(path: string, { root, protect }: Turn): boolean {
  return !!protect && isInside(root, path) && existsSync(path) && !holdsFile(path);
}

/** What git reads in a copy: its own folder, which claudor made, and the objects that it borrows. */
function neededByGit({ root, protect }: Turn): string[] {
  return protect ? [join(root, ".git"), join(protect, ".git/objects"), join(protect, ".git/modules")] : [];
}

const vitalToGit = (tree: string): string[] =>
  ["", "config", "HEAD", "index", "objects", "refs"].map((name) => join(tree, ".git", name));

/** The same for a sandbox that takes the rules as they are, with exceptions: what it must let commands read. */
export function openedForGit(turn: Turn, emit: Emit): string[] {
  const denied = treesOf(turn)
    .flatMap(vitalToGit)
    .filter(matchAny(deniedReads(turn).flatMap((pattern) => [pattern, pattern.replace(/\/\*\*$/, "")])));
  const kept = sparingGit(denied, turn, emit);
  if (denied.every((path) => kept.includes(path))) return [];
  // A file stays hidden in a folder that is opened, unless it is named too.
  const files = denied.filter((path) => isInside(turn.root, path) && /(config|HEAD|index)$/.test(path));
  const isWhole = denied.includes(join(turn.root, ".git"));
  return [...neededByGit(turn), ...(isWhole ? [] : files)].filter(existsSync);
}

/**
 * People deny `.git` to save tokens, and for the credentials in its config. So in a copy git goes on working, and the
 * checkout's config stays hidden. In place there is only the user's own folder, and the rule holds.
 */
export function sparingGit(paths: string[], turn: Turn, emit: Emit): string[] {
  const needed = neededByGit(turn);
  const own = join(turn.protect ?? turn.root, ".git");
  const isNeeded = (path: string): boolean => path === own || needed.some((each) => isInside(each, path));
  if (!turn.protect) {
    const vital = vitalToGit(turn.root);
    if (paths.some((path) => vital.includes(path)))
      emit({
        type: "warning",
        text: `Git does not work in ${AGENTS[turn.agent].label}'s commands, since your settings deny reading .git. It does in a copy.`,
      });
    return paths;
  }
  if (!paths.some(isNeeded)) return paths;
  emit({
    type: "warning",
    text: "Your settings deny reading .git. The agent's commands could read what git needs of it.",
  });
  const config = paths.includes(own) ? [join(own, "config")].filter(existsSync) : [];
  return [...paths.filter((path) => !isNeeded(path)), ...config];
}
