// Git's version of a file has lost its line endings, its permissions and whatever a filter strips. So a landing
// keeps the files that it replaces, and one that brings the same version back puts that very file in its place.
import { constants, copyFileSync, cpSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { bytes, onDisk } from "../../git/bytes.ts";
import type { TreeEntryChange } from "../changes.ts";
import { statAt } from "../paths.ts";
import { replacedFolder, stagingFolder, versionName } from "./swap-files.ts";

/** Puts the files kept in `folder` in place of the staged ones that stand for the same version. */
export function stageOriginals(root: string, entries: TreeEntryChange[], folder: string): void {
  const kept = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const files = new Set(kept.filter((entry) => entry.isFile()).map(({ name }) => name));
  for (const { path, mode, object } of files.size > 0 ? entries : []) {
    const name = versionName(path, mode, object);
    if (!files.has(name) || !statAt(stagingFolder(root), bytes`new/${path}`)?.isFile()) continue;
    const staged = onDisk(stagingFolder(root), bytes`new/${path}`);
    // A new file, so that it takes the original's permissions and a time that build tools notice.
    rmSync(staged);
    copyFileSync(join(folder, name), staged, constants.COPYFILE_FICLONE);
  }
}

/** Moves the files that a finished landing replaced to `folder`. */
export function keepOriginals(root: string, folder: string): void {
  const replaced = replacedFolder(root);
  if (!existsSync(replaced) || !existsSync(dirname(folder))) return;
  rmSync(folder, { recursive: true, force: true });
  try {
    renameSync(replaced, folder);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
    // Half a file must never pass for an original.
    cpSync(replaced, `${folder}.draft`, { recursive: true, verbatimSymlinks: true });
    renameSync(`${folder}.draft`, folder);
  }
}
