import { rmSync, utimesSync } from "node:fs";
import { type Bytes, bytePath, decode, encode, onDisk } from "../../../git/bytes.ts";
import type { Repo } from "../../../git/repo.ts";
import { ABSENT, type TreeEntryChange } from "../../../workspace/changes.ts";
import { readBlobs } from "../../../workspace/edit-tree.ts";
import { statInTree } from "../../../workspace/paths.ts";

/** A proving copy, and how its files differ from those that the checkout's output was built from. */
export interface StaleCopy {
  repo: Repo;
  path: string;
  changes: TreeEntryChange[];
}

/** The text that each of the `changes` had before, and has now. */
export async function textsOf(repo: Repo, changes: TreeEntryChange[]): Promise<[string[], string[]]> {
  const read = async (objects: string[]): Promise<string[]> =>
    (await readBlobs(repo, objects.map(encode))).map((text) => text ?? "");
  return Promise.all([
    read(changes.map(({ oldObject }) => oldObject)),
    read(changes.map(({ object }) => object)),
  ]);
}

export function deletedIn({ changes }: StaleCopy): Bytes[] {
  return changes.filter(({ mode }) => mode === ABSENT).map(({ path }) => path);
}

/** Whether one of the `commands` of a build script has the name of a changed file among its words. */
export function nameAChange({ changes }: StaleCopy, commands: string[]): boolean {
  const words = new Set(commands.join(" ").split(/[^\p{L}\p{N}_.-]+/u));
  return changes.some(({ path }) => words.has(decode(bytePath.basename(path))));
}

export function removeFiles(copy: StaleCopy, paths: Bytes[]): void {
  for (const path of paths) rmSync(onDisk(copy.path, path), { force: true });
}

export function dateFiles(copy: StaleCopy, paths: Bytes[], time: Date): void {
  for (const path of paths)
    if (statInTree(copy.path, path)?.isFile()) utimesSync(onDisk(copy.path, path), time, time);
}
