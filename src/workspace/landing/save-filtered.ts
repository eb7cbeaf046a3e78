import { constants, copyFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type Bytes, bytes, encode, onDisk } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { ABSENT, type TreeEntryChange } from "../changes.ts";
import { oldEntry } from "../edit-tree.ts";
import { strippedFiles } from "../filtered.ts";
import { flush } from "../flush.ts";
import { makeParent, parentsOf } from "../paths.ts";
import { landingName } from "./journal.ts";
import { stagingFolder } from "./staging.ts";

/** Copies to `folder` the files about to be replaced that git could not write again as they are. */
export async function saveFiltered(repo: Repo, entries: TreeEntryChange[], folder: string): Promise<Bytes[]> {
  const replaced = () => entries.filter(({ oldMode }) => oldMode !== ABSENT).map(oldEntry);
  const paths = await strippedFiles(repo, replaced, {
    scratch: `${stagingFolder(repo.cwd)}/unfiltered`,
    env: { CLAUDOR_JOB: landingName(repo.cwd) },
  });
  if (paths.length === 0) return [];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const path of paths) {
    makeParent(folder, path);
    copyFileSync(onDisk(repo.cwd, path), onDisk(folder, path), constants.COPYFILE_FICLONE);
  }
  const written = [...new Set(paths.flatMap((path) => [path, ...parentsOf(path)]))]
    .map((path) => bytes`${encode(folder)}/${path}`)
    .concat([folder, dirname(folder)].map(encode));
  await flush(written, [encode(folder)]);
  return paths;
}
