import { lstatSync, type Stats } from "node:fs";
import { relative } from "node:path";
import { onDisk } from "../git/git.ts";

/** Does not follow a link. Undefined when nothing is there, also because a parent is a file. */
export function statAt(root: string, path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(root, path), { throwIfNoEntry: false });
  } catch (error) {
    if (["ENOTDIR", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

/** `a/b/c` has the parents `a` and `a/b`. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let at = path.indexOf("/"); at !== -1 && at < path.length - 1; at = path.indexOf("/", at + 1)) {
    parents.push(path.slice(0, at));
  }
  return parents;
}

/** The parent of `path` that is a file or a link, and so no place to write below. */
export function blockingParent(root: string, path: string): string | undefined {
  return parentsOf(path).find((parent) => statAt(root, parent)?.isDirectory() === false);
}

/** Like `statAt`, but nothing counts as being behind a link, as for git. */
export function statInTree(root: string, path: string): Stats | undefined {
  const stats = statAt(root, path);
  return stats && !blockingParent(root, path) ? stats : undefined;
}

export function withoutSlash(path: string): string {
  return path.endsWith("/") ? path.slice(0, -1) : path;
}

/** A test for being one of `paths`, or inside one. */
export function within(paths: Iterable<string>): (path: string) => boolean {
  const known = new Set(Array.from(paths, withoutSlash));
  return (path) =>
    known.size > 0 && (known.has(withoutSlash(path)) || parentsOf(path).some((p) => known.has(p)));
}

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** Relative to `root`, if it is inside it. */
export function displayPath(root: string, path: string): string {
  return isInside(root, path) ? relative(root, path) : path;
}
