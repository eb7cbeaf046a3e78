// For the guards, which compare what people wrote: of a file in Git LFS, a tree has only a pointer.
import { statSync } from "node:fs";
import { encode, joinLines } from "../git/bytes.ts";
import { git } from "../git/git.ts";
import { contentFiles } from "../git/lfs.ts";
import type { Repo } from "../git/repo.ts";
import { readBlobs } from "./edit-tree.ts";
import { type Hunk, hunksOf, type Versions } from "./hunks.ts";

/** Larger files are only compared whole. */
const MOST_BYTES = 8 * 1024 ** 2;

/** By pointer, the id that its content has as a plain blob. With `store`, only of those small enough to be written as one. */
export async function contentIds(
  repo: Repo,
  ids: (string | null)[],
  { store = false } = {},
): Promise<Map<string, string>> {
  const named = ids.filter((id) => id !== null);
  const files = [...(await contentFiles(repo, named))].filter(
    ([, file]) => !store || statSync(file).size <= MOST_BYTES,
  );
  if (files.length === 0) return new Map();
  const hash = ["hash-object", "--no-filters", "--stdin-paths", ...(store ? ["-w"] : [])];
  const hashed = (await git(repo, hash, { input: joinLines(files.map(([, file]) => file)) })).split("\n");
  return new Map(files.map(([id], at) => [id, hashed[at] as string]));
}

export async function contentHunks(repo: Repo, pairs: Versions[]): Promise<Hunk[][]> {
  const content = await contentIds(repo, pairs.flat(), { store: true });
  const real = (id: string | null): string | null => (id && content.get(id)) || id;
  return hunksOf(
    repo,
    pairs.map(([old, now]) => [real(old), real(now)]),
  );
}

export async function readContent(repo: Repo, ids: string[]): Promise<(string | null)[]> {
  const content = await contentIds(repo, ids, { store: true });
  return readBlobs(
    repo,
    ids.map((id) => encode(content.get(id) ?? id)),
  );
}
