// A filter such as nbstripout keeps part of a file from git, so no tree has that part once a landing replaces the file.
import { constants, copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Bytes, bytes, encode, joinNul, onDisk, splitNul } from "../../git/bytes.ts";
import { gitBytes, namedSettings } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { ABSENT, type TreeEntryChange } from "../changes.ts";
import { setIndexEntries } from "../edit-tree.ts";
import { flush } from "../flush.ts";
import { makeParent, parentsOf, statInTree } from "../paths.ts";
import { privateIndex } from "../private-index.ts";
import { landingName } from "./journal.ts";
import { stagingFolder } from "./staging.ts";

/** Copies to `folder` the files about to be replaced that git could not write again as they are. */
export async function saveFiltered(repo: Repo, entries: TreeEntryChange[], folder: string): Promise<Bytes[]> {
  const filtered = await withFilter(repo, entries);
  if (filtered.length === 0) return [];
  using index = privateIndex();
  const place = { cwd: repo.cwd, gitDir: repo.ownDir, index: index.path };
  const fromGit = `${stagingFolder(repo.cwd)}/unfiltered`;
  await setIndexEntries(
    place,
    filtered.map(({ path, oldMode, oldObject }) => ({ path, mode: oldMode, object: oldObject })),
  );
  await gitBytes(place, ["checkout-index", "--all", "--force", `--prefix=${fromGit}/`], {
    env: { CLAUDOR_JOB: landingName(repo.cwd) },
  });
  const paths = filtered
    .map(({ path }) => path)
    .filter((path) => !readFileSync(onDisk(repo.cwd, path)).equals(readFileSync(onDisk(fromGit, path))));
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

/** LFS gives back every byte, and its files are large. */
async function withFilter(repo: Repo, entries: TreeEntryChange[]): Promise<TreeEntryChange[]> {
  const drivers = (await namedSettings(repo)).flatMap(
    ([key]) => key.match(/^filter\.(?!lfs\.)(.*)\.(clean|process)$/)?.[1] ?? [],
  );
  if (drivers.length === 0) return [];
  const replaced = entries.filter(
    ({ path, oldMode }) => oldMode !== ABSENT && statInTree(repo.cwd, path)?.isFile(),
  );
  const input = joinNul(replaced.map(({ path }) => path));
  const fields = splitNul(await gitBytes(repo, ["check-attr", "-z", "--stdin", "filter"], { input }));
  return replaced.filter((_, at) => drivers.map(encode).includes(fields[3 * at + 2] as Bytes));
}
