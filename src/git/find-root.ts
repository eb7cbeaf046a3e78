import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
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
