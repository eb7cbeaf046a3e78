// What a snapshot of a copy cannot show: the repositories in it and beside it, and its empty folders.
import { type Dirent, readdirSync, readFileSync } from "node:fs";
import { type Bytes, bytePath, bytes, encode, fromLatin1, NO_BYTES, onDisk } from "../git/bytes.ts";
import { realPath } from "./environment/files.ts";
import { statInTree } from "./paths.ts";

/** Every path is relative to the copy, and starts with `..` for what is beside it. */
export interface Contents {
  /** The copy's own comes first. */
  gitDirs: Bytes[];
  /** The files of each git directory, and of each `worktrees/NAME` in one. A submodule that was removed has none. */
  workTrees: Map<Bytes, Bytes>;
  emptyFolders: Bytes[];
}

export const OWN_GIT_DIR = bytes`.git`;

/** Goes through `outer`, which holds the copy, but not into the `skipped` folders. Follows no link. */
export function lookThrough(copy: string, { outer, skipped }: { outer: string; skipped: Bytes[] }): Contents {
  const found: Contents = { gitDirs: [], workTrees: new Map(), emptyFolders: [] };
  const [real, realOuter] = [realPath(encode(copy)), realPath(encode(outer))];
  if (!real || !realOuter) return found;
  const passed = new Set(skipped);

  const visitGitDir = (gitDir: Bytes): void => {
    found.gitDirs.push(gitDir);
    for (const folder of [gitDir, ...foldersIn(copy, bytes`${gitDir}/worktrees`)])
      visitModules(bytes`${folder}/modules`);
  };
  // A submodule's name may have slashes.
  const visitModules = (folder: Bytes): void => {
    for (const inner of foldersIn(copy, folder))
      if (entriesIn(copy, inner)?.some((entry) => entry.name === "HEAD" && entry.isFile()))
        visitGitDir(inner);
      else visitModules(inner);
  };
  const visit = (folder: Bytes): void => {
    const entries = entriesIn(copy, folder);
    if (entries?.length === 0) found.emptyFolders.push(folder);
    const own = entries?.find(({ name }) => name === ".git");
    const dotGit = bytePath.join(folder, OWN_GIT_DIR);
    if (own?.isDirectory()) {
      found.workTrees.set(dotGit, folder);
      visitGitDir(dotGit);
    } else if (own) {
      const link = own.isFile() && linkIn(copy, dotGit);
      const target = link && realPath(bytePath.resolve(real, folder, fromLatin1(link)));
      if (target) found.workTrees.set(bytePath.relative(real, target), folder);
    }
    for (const entry of entries ?? []) {
      if (entry === own || !entry.isDirectory()) continue;
      const path = folder.length > 0 ? bytes`${folder}/${fromLatin1(entry.name)}` : fromLatin1(entry.name);
      if (!passed.has(path)) visit(path);
    }
  };

  visit(NO_BYTES);
  for (let [inner, up] = [real, bytes`..`]; inner.length > realOuter.length; up = bytes`${up}/..`) {
    passed.add(bytes`${up}/${bytePath.basename(inner)}`);
    visit(up);
    inner = bytePath.dirname(inner);
  }
  // As `git init --separate-git-dir` makes one.
  for (const gitDir of found.workTrees.keys()) {
    const isOurs = bytePath.resolve(real, gitDir).startsWith(bytes`${realOuter}/`);
    if (isOurs && !found.gitDirs.includes(gitDir) && statInTree(copy, bytes`${gitDir}/objects`))
      visitGitDir(gitDir);
  }
  return found;
}

export function isBeside(path: Bytes): boolean {
  return !!path.match(/^\.\.(\/|$)/);
}

/** As Latin-1. Empty for anything but a plain file. */
export function readInTree(root: string, path: Bytes): string {
  return statInTree(root, path)?.isFile() ? readFileSync(onDisk(root, path), "latin1") : "";
}

export function foldersIn(root: string, folder: Bytes): Bytes[] {
  const entries = entriesIn(root, folder);
  if (!entries || !statInTree(root, folder)?.isDirectory()) return [];
  return entries.flatMap((entry) =>
    entry.isDirectory() ? [bytes`${folder}/${fromLatin1(entry.name)}`] : [],
  );
}

/** Null for a folder that cannot be read, such as a container's. */
function entriesIn(root: string, folder: Bytes): Dirent[] | null {
  try {
    return readdirSync(onDisk(root, folder), { withFileTypes: true, encoding: "latin1" });
  } catch {
    return null;
  }
}

function linkIn(root: string, dotGit: Bytes): string | undefined {
  try {
    return readInTree(root, dotGit).match(/^gitdir: (.*)/)?.[1];
  } catch {
    return undefined;
  }
}
