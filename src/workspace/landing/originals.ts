// Git's version of a file has lost its line endings, its permissions and whatever a filter strips. So a landing
// keeps the files that it replaces, and one that brings the same version back puts that very file in its place.
import { constants, copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, bytes, encode, onDisk } from "../../git/bytes.ts";
import type { TreeEntryChange } from "../changes.ts";
import { hasCode } from "../environment/files.ts";
import { namesAt, statAt } from "../paths.ts";
import { copyFileOrLink, inStaging, stagedMounts, stagingFolder } from "./staging.ts";

export function versionName(path: Bytes, mode: string, object: string): string {
  return Bun.SHA256.hash(`${mode} ${object} ${path}`, "hex");
}

function filesIn(folder: string): Set<string> {
  const kept = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return new Set(kept.filter((entry) => entry.isFile()).map(({ name }) => name));
}

/** Puts the files kept in `folder` in place of the staged ones that stand for the same version. */
export function stageOriginals(root: string, entries: TreeEntryChange[], folder: string): void {
  const files = filesIn(folder);
  for (const { path, mode, object } of files.size > 0 ? entries : []) {
    const name = versionName(path, mode, object);
    if (!files.has(name) || !statAt(stagingFolder(root), bytes`new/${path}`)?.isFile()) continue;
    const staged = onDisk(stagingFolder(root), bytes`new/${path}`);
    // A new file, so that it takes the original's permissions and a time that build tools notice.
    rmSync(staged);
    copyFileSync(join(folder, name), staged, constants.COPYFILE_FICLONE);
  }
}

/** Adds the files that a finished landing replaced to `folder`. Other versions there may not have been put back yet. */
export function keepOriginals(root: string, folder: string): void {
  if (!existsSync(dirname(folder))) return;
  mkdirSync(folder, { recursive: true });
  for (const mount of stagedMounts(root)) {
    const replaced = inStaging(mount, bytes`old`);
    for (const name of statAt(root, replaced) ? namesAt(root, replaced) : []) {
      const source = onDisk(root, bytes`${replaced}/${name}`);
      try {
        renameSync(source, onDisk(folder, name));
      } catch (error) {
        if (!hasCode(error, "EXDEV")) throw error;
        copyInto(folder, name, source);
      }
    }
  }
}

/** Gives the folder `to` the versions that it lacks. */
export function shareOriginals(from: string, to: string): void {
  const has = filesIn(to);
  mkdirSync(to, { recursive: true });
  for (const name of filesIn(from))
    if (!has.has(name)) copyInto(to, encode(name), onDisk(from, encode(name)));
}

/** Half a file must never pass for an original. */
function copyInto(folder: string, name: Bytes, source: Buffer): void {
  const draft = onDisk(folder, bytes`draft`);
  rmSync(draft, { force: true });
  copyFileOrLink(source, draft);
  renameSync(draft, onDisk(folder, name));
}
