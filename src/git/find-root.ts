import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { usageError } from "../errors.ts";

export interface Location {
  /** The real path of the folder asked about. */
  cwd: string;
  /** The top of its checkout, or the folder itself outside git. */
  root: string;
  inGit: boolean;
}

/** Git passes over a `.git` folder without a HEAD, such as the empty one that a sandbox leaves. */
function isCheckout(folder: string): boolean {
  const entry = statSync(join(folder, ".git"), { throwIfNoEntry: false });
  return !!entry && (entry.isFile() || existsSync(join(folder, ".git/HEAD")));
}

/** Starts no process, so hooks and the statusline can afford it. */
export function findRoot(folder: string): Location {
  if (!existsSync(folder))
    throw usageError(`The folder ${folder} does not exist.`, "Name an existing folder.");
  const cwd = realpathSync.native(folder);
  for (let root = cwd; ; root = dirname(root)) {
    if (isCheckout(root)) return { cwd, root, inGit: true };
    if (root === dirname(root)) return { cwd, root: cwd, inGit: false };
  }
}

export function gitDirOf(root: string): string {
  const entry = join(root, ".git");
  const isLink = statSync(entry, { throwIfNoEntry: false })?.isFile();
  const linked = isLink && readFileSync(entry, "utf8").match(/^gitdir: (.*)/)?.[1];
  return linked ? resolve(root, linked) : entry;
}

export function sharedGitDir(gitDir: string): string {
  return gitDir.replace(/\/worktrees\/[^/]+$/, "");
}

/** Also without a process. Null for a detached HEAD, and where only git can tell, as with a reftable. */
export function currentBranch(root: string): string | null {
  try {
    const head = readFileSync(join(gitDirOf(root), "HEAD"), "utf8");
    return head.match(/^ref: refs\/heads\/(?!\.invalid$)(.*)$/m)?.[1] ?? null;
  } catch {
    // The checkout is gone, or is no repository.
    return null;
  }
}
