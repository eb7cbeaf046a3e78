// Git's version of a file has lost its line endings, its permissions and whatever a filter strips. So a landing
// keeps the files that it replaces, and one that brings the same version back puts that very file in its place.
import { constants, copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { onDisk } from "../git/git.ts";
import type { TreeEntryChange } from "./changes.ts";
import { statInTree } from "./paths.ts";
import { stagingFolder } from "./swap-files.ts";

/** Keeps in `folder` the files that `entries` replace, and restores from it over the staged ones. */
export function exchangeOriginals(root: string, entries: TreeEntryChange[], folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const draft = join(folder, "draft");
  for (const { path, oldMode, oldObject, mode, object } of entries) {
    const original = (...version: string[]): string =>
      join(folder, Bun.SHA256.hash(`${version} ${path}`, "hex"));
    if (existsSync(original(mode, object)) && statInTree(stagingFolder(root), `new/${path}`)?.isFile()) {
      clone(original(mode, object), onDisk(stagingFolder(root), `new/${path}`));
    }
    if (!statInTree(root, path)?.isFile()) continue;
    clone(onDisk(root, path), draft);
    renameSync(draft, original(oldMode, oldObject));
  }
}

/** A new file, so that it takes the source's permissions. */
function clone(source: string | Buffer, target: string | Buffer): void {
  rmSync(target, { force: true });
  copyFileSync(source, target, constants.COPYFILE_FICLONE);
}
