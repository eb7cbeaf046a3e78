// Build tools go by modification times, so a copy's tracked files must tell the truth about its build output.
import { lstatSync, readFileSync, type Stats, utimesSync, writeFileSync } from "node:fs";
import { type Bytes, bytes, encode, fromLatin1 } from "../../git/bytes.ts";
import { type GitPlace, git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { changedEntries } from "../changes.ts";
import { snapshotCheckout } from "../snapshot.ts";
import { breather, hasCode, look, raw } from "./files.ts";

export interface TimeOptions {
  /** The tree that the files and the index have just been set to. */
  tree: string;
  /** For a copy that may hold builds of its own, which an earlier time would pass off as fresh. */
  neverEarlier: boolean;
  signal: AbortSignal;
}

/**
 * Gives the files that equal the checkout's its times, and the rest the present. Call it after bringing the build
 * output: whatever the user edits from then on cannot be in that. Returns the files as they are left.
 */
export async function keepTimes(
  repo: Repo,
  place: GitPlace & { index: string },
  { tree, neverEarlier, signal }: TimeOptions,
): Promise<Map<Bytes, Stats>> {
  const now = Date.now();
  const checkout = await snapshotCheckout(repo);
  const changed = checkout.tree === tree ? [] : await changedEntries(repo, checkout.tree, tree);
  const differs = new Set(changed.map(({ path }) => path));
  const [root, copy] = [encode(repo.cwd), encode(place.cwd)];
  const timeFor = (path: Bytes): number => {
    try {
      const original = differs.has(path) ? undefined : look(bytes`${root}/${path}`);
      return original && original.ctimeMs <= now ? Math.min(original.mtimeMs, now) : now;
    } catch (error) {
      if (hasCode(error, "ENOTDIR", "EACCES")) return now;
      throw error;
    }
  };

  // Git would read every file again to learn its new time, so we write that into the index ourselves.
  let index = readFileSync(place.index);
  if (index.readUInt32BE(4) === 4) {
    await git(place, ["update-index", "--index-version", "3"]);
    index = readFileSync(place.index);
  }
  const hashBytes = tree.length / 2;
  const files = new Map<Bytes, Stats>();
  const breathe = breather(signal);
  for (const { path, at } of indexEntries(index, hashBytes)) {
    if (files.size % 1000 === 0) await breathe();
    let stats = look(bytes`${copy}/${path}`);
    if (stats?.isFile()) {
      const time = neverEarlier ? Math.max(timeFor(path), stats.mtimeMs) : timeFor(path);
      if (Math.abs(time - stats.mtimeMs) > 0.002) {
        utimesSync(raw(bytes`${copy}/${path}`), time / 1000, time / 1000);
        writeTimes(index, at, bytes`${copy}/${path}`);
        stats = look(bytes`${copy}/${path}`);
      }
    }
    if (stats) files.set(path, stats);
  }
  const body = index.subarray(0, -hashBytes);
  index.set(Bun.CryptoHasher.hash(hashBytes === 20 ? "sha1" : "sha256", body), body.length);
  writeFileSync(place.index, index);
  return files;
}

/** See gitformat-index(5), versions 2 and 3. */
function* indexEntries(index: Buffer, hashBytes: number): Generator<{ path: Bytes; at: number }> {
  let at = 12;
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    const flags = at + 40 + hashBytes;
    const name = flags + (index.readUInt16BE(flags) & 0x4000 ? 4 : 2);
    const end = index.indexOf(0, name);
    yield { path: fromLatin1(index.toString("latin1", name, end)), at };
    at += (end - at + 8) & ~7;
  }
}

function writeTimes(index: Buffer, at: number, file: Bytes): void {
  const { ctimeNs, mtimeNs, size } = lstatSync(raw(file), { bigint: true });
  const second = 1_000_000_000n;
  const write = (value: bigint, offset: number) =>
    index.writeUInt32BE(Number(BigInt.asUintN(32, value)), at + offset);
  write(ctimeNs / second, 0);
  write(ctimeNs % second, 4);
  write(mtimeNs / second, 8);
  write(mtimeNs % second, 12);
  write(size, 36);
}
