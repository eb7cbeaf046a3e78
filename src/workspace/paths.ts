import { lstatSync, mkdirSync, readdirSync, type Stats } from "node:fs";
import { relative } from "node:path";
import { type Bytes, fromLatin1, NO_BYTES, onDisk, type TextOrBytes } from "../git/bytes.ts";

/** Does not follow a link. Undefined when nothing is there, also because a parent is a file. */
export function statAt(root: string, path: Bytes): Stats | undefined {
  try {
    return lstatSync(onDisk(root, path), { throwIfNoEntry: false });
  } catch (error) {
    if (["ENOTDIR", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

/** `a/b/c` has the parents `a` and `a/b`. */
export function parentsOf<Path extends TextOrBytes>(path: Path): Path[] {
  const [name, parents]: [string, Path[]] = [String(path), []];
  for (let at = name.indexOf("/"); at !== -1 && at < name.length - 1; at = name.indexOf("/", at + 1)) {
    parents.push(name.slice(0, at) as Path);
  }
  return parents;
}

/** The parent of `path` that is a file or a link, and so no place to write below. */
export function blockingParent(root: string, path: Bytes, stat = statAt): Bytes | undefined {
  return parentsOf(path).find((parent) => stat(root, parent)?.isDirectory() === false);
}

/** Like `statAt`, but nothing counts as being behind a link, as for git. */
export function statInTree(root: string, path: Bytes, stat = statAt): Stats | undefined {
  const stats = stat(root, path);
  return stats && !blockingParent(root, path, stat) ? stats : undefined;
}

/** A `statAt` that asks the disk once for each path, for one pass over many files below one root. */
export function statOnce(): typeof statAt {
  const seen = new Map<Bytes, Stats | undefined>();
  return (root, path) => {
    if (!seen.has(path)) seen.set(path, statAt(root, path));
    return seen.get(path);
  };
}

export function withoutSlash<Path extends TextOrBytes>(path: Path): Path {
  return String(path).endsWith("/") ? (path.slice(0, -1) as Path) : path;
}

/** A test for being one of `paths`, or inside one. */
export function within<Path extends TextOrBytes>(paths: Iterable<Path>): (path: Path) => boolean {
  const known = new Set(Array.from(paths, withoutSlash));
  // Long lists come folder by folder.
  let last = { folder: "", holder: "" };
  return (path) => {
    if (known.size === 0) return false;
    const name = withoutSlash(path);
    if (last.holder && String(name).startsWith(last.holder)) return true;
    const folder = String(name).slice(0, String(name).lastIndexOf("/") + 1);
    if (folder === last.folder) return known.has(name);
    const holder = parentsOf(name).find((parent) => known.has(parent));
    last = { folder, holder: holder === undefined ? "" : `${holder}/` };
    return holder !== undefined || known.has(name);
  };
}

export function isInside<Path extends TextOrBytes>(folder: Path, path: NoInfer<Path>): boolean {
  return path === folder || String(path).startsWith(`${folder}/`);
}

export function namesAt(root: string, folder: Bytes): Bytes[] {
  return readdirSync(onDisk(root, folder), "latin1").map(fromLatin1);
}

/** Makes the folder that `path` belongs in. */
export function makeParent(root: string, path: Bytes): void {
  mkdirSync(onDisk(root, parentsOf(path).at(-1) ?? NO_BYTES), { recursive: true });
}

/** Relative to `root`, if it is inside it. */
export function displayPath(root: string, path: string): string {
  return isInside(root, path) ? relative(root, path) : path;
}
