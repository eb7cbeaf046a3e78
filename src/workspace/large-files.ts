// The user's index knows nothing of untracked files, so every snapshot would hash and compress the large ones again.
import { join } from "node:path";
import { type Bytes, joinNul, latin1, splitNul } from "../git/bytes.ts";
import { type GitPlace, gitBytes } from "../git/git.ts";
import { missingFrom } from "../git/objects.ts";
import type { Setting } from "../git/overrides.ts";
import { type Repo, storeFor } from "../git/repo.ts";
import * as s from "../schema.ts";
import { readJsonCache, writeCache } from "../store/files.ts";
import { setIndexEntries } from "./edit-tree.ts";
import { isSettled, stampOf } from "./environment/files.ts";
import { statAt } from "./paths.ts";

export const LARGE_BYTES = 1024 ** 2;

/** For writing a large file. Compressing takes ten times as long as hashing, and every copy would inflate it again. */
export const UNCOMPRESSED: Setting = ["core.looseCompression", "0"];

/** By git's bytes of each path, as Latin-1. */
const Known = s.record(s.object({ stamp: s.string, mode: s.string, object: s.string }));

export interface LargeFiles {
  /** These are in the index already. */
  unchanged: Set<Bytes>;
  /** Call it once the others have been added. */
  remember(): Promise<void>;
}

/** Puts into the index those of the checkout's large `untracked` files that an earlier snapshot has read as they are. */
export async function recallLargeFiles(repo: Repo, place: GitPlace, untracked: Bytes[]): Promise<LargeFiles> {
  const now = Date.now();
  const large = untracked.flatMap((path) => {
    const stats = statAt(repo.cwd, path);
    return stats && isSettled(stats, now) ? { path, stats } : [];
  });
  if (large.length === 0) return { unchanged: new Set(), remember: async () => {} };

  const cache = join(storeFor(repo), `large-${Bun.hash(repo.cwd).toString(36)}.json`);
  const known = readJsonCache(cache, Known) ?? {};
  const [attributes, gone] = await Promise.all([
    attributesOf(
      place,
      large.map(({ path }) => path),
    ),
    missingFrom(
      repo,
      Object.values(known).map(({ object }) => object),
    ),
  ]);
  const files = large.map(({ path, stats }) => ({
    path,
    stamp: `${stampOf(stats)}${attributes.get(path) ?? ""}`,
  }));
  const recalled = files.flatMap(({ path, stamp }) => {
    const entry = known[latin1(path)];
    return entry?.stamp === stamp && !gone.includes(entry.object) ? { path, ...entry } : [];
  });
  if (recalled.length > 0) await setIndexEntries(place, recalled);

  return {
    unchanged: new Set(recalled.map(({ path }) => path)),
    async remember() {
      if (recalled.length === files.length) return;
      const stamps = new Map(files.map(({ path, stamp }) => [latin1(path), stamp]));
      const listing = latin1(await gitBytes(place, ["ls-files", "-z", "--stage"]));
      const read = Array.from(listing.matchAll(/(\d+) (\w+) 0\t([^\0]*)\0/g)).flatMap(
        ([, mode, object, path = ""]) =>
          stamps.has(path) ? [[path, { stamp: stamps.get(path), mode, object }]] : [],
      );
      writeCache(cache, JSON.stringify(Object.fromEntries(read)));
    },
  };
}

/** They choose the filter and the line endings, and so the object. */
async function attributesOf(place: GitPlace, paths: Bytes[]): Promise<Map<Bytes, string>> {
  const fields = splitNul(
    await gitBytes(place, ["check-attr", "-z", "--all", "--stdin"], { input: joinNul(paths) }),
  );
  const attributes = new Map<Bytes, string>();
  for (let at = 0; at < fields.length; at += 3) {
    const path = fields[at] as Bytes;
    attributes.set(path, `${attributes.get(path) ?? ""} ${fields[at + 1]}=${fields[at + 2]}`);
  }
  return attributes;
}
