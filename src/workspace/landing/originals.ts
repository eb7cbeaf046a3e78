// Git's version of a file has lost its line endings, its permissions and whatever a filter strips. So a landing
// keeps the files that it replaces, and one that brings the same version back puts that very file in its place.
import { constants, copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, bytePath, bytes, encode, onDisk } from "../../git/bytes.ts";
import { linkOrCopy } from "../../store/files.ts";
import { ABSENT, type TreeEntryChange } from "../changes.ts";
import { hasCode } from "../environment/files.ts";
import { flush } from "../flush.ts";
import { namesAt, statAt } from "../paths.ts";
import { copyFileOrLink, inStaging, stagedMounts, stagingFolder } from "./staging.ts";

export function versionName(path: Bytes, mode: string, object: string): string {
  return Bun.SHA256.hash(`${mode} ${object} ${path}`, "hex");
}

function filesIn(folder: string): Set<string> {
  const kept = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return new Set(kept.filter((entry) => entry.isFile()).map(({ name }) => name));
}

/** The files in `folder` that stand for the versions which `entries` bring, by path. */
export function findOriginals(entries: TreeEntryChange[], folder: string): Map<Bytes, string> {
  const files = filesIn(folder);
  const found = new Map<Bytes, string>();
  for (const { path, mode, object } of files.size > 0 ? entries : []) {
    const name = versionName(path, mode, object);
    if (mode !== ABSENT && files.has(name)) found.set(path, join(folder, name));
  }
  return found;
}

/** As new files, so that they have the originals' permissions and a time that build tools notice. */
export function stageOriginals(root: string, originals: Map<Bytes, string>): void {
  const staging = stagingFolder(root);
  for (const folder of new Set(originals.keys().map((path) => bytePath.dirname(bytes`new/${path}`))))
    mkdirSync(onDisk(staging, folder), { recursive: true });
  for (const [path, file] of originals)
    copyFileSync(file, onDisk(staging, bytes`new/${path}`), constants.COPYFILE_FICLONE);
}

/** Adds the files that a finished landing replaced to `folder`. Other versions there may not have been put back yet. */
export async function keepOriginals(root: string, folder: string): Promise<void> {
  if (!existsSync(dirname(folder))) return;
  mkdirSync(folder, { recursive: true });
  const copies: Bytes[] = [];
  for (const mount of stagedMounts(root)) {
    const replaced = inStaging(mount, bytes`old`);
    // The first landing's files move in one step.
    if (!statAt(root, replaced) || move(onDisk(root, replaced), folder)) continue;
    for (const name of namesAt(root, replaced)) {
      const source = onDisk(root, bytes`${replaced}/${name}`);
      if (move(source, onDisk(folder, name))) continue;
      copyInto(folder, name, source);
      copies.push(bytes`${encode(folder)}/${name}`);
    }
  }
  if (copies.length > 0) await flush([...copies, encode(folder)], [encode(folder)]);
}

/** False if the target is on another mount, or is a folder that holds something. */
function move(source: Buffer, target: Buffer | string): boolean {
  try {
    renameSync(source, target);
    return true;
  } catch (error) {
    if (hasCode(error, "EXDEV", "ENOTEMPTY", "EEXIST")) return false;
    throw error;
  }
}

/** Gives the folder `to` the versions that it lacks. */
export function shareOriginals(from: string, to: string): void {
  for (const name of filesIn(from)) linkOrCopy(join(from, name), join(to, name));
}

/** Half a file must never pass for an original. */
function copyInto(folder: string, name: Bytes, source: Buffer): void {
  const draft = onDisk(folder, bytes`draft`);
  rmSync(draft, { force: true });
  copyFileOrLink(source, draft);
  renameSync(draft, onDisk(folder, name));
}
