// Build tools go by modification times, so a copy's tracked files must tell the truth about its build output.
import { lstatSync, readFileSync, type Stats, utimesSync } from "node:fs";
import { type Bytes, bytes, encode } from "../../git/bytes.ts";
import type { GitPlace } from "../../git/git.ts";
import {
  hasRecordedSizeAndTime,
  isSameTime,
  openIndexFile,
  recordedTime,
  recordTimes,
  writeIndexFile,
} from "../../git/index-file.ts";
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

/** Up to here, reading both files is quicker than a snapshot of the checkout. */
const FEW = { files: 500, bytes: 32 * 1024 ** 2 };

/**
 * Gives the files that equal the checkout's its times, and the rest the present. Call it after bringing the build
 * output: whatever the user edits from then on cannot be in that.
 */
export async function keepTimes(
  repo: Repo,
  place: GitPlace & { index: string },
  { tree, neverEarlier, signal }: TimeOptions,
): Promise<void> {
  const now = Date.now();
  const [root, copy] = [encode(repo.cwd), encode(place.cwd)];
  const index = await openIndexFile(place);
  const breathe = breather(signal);

  // A file that got the checkout's time in an earlier call is right until the checkout's changes.
  const hasItsTime = (path: Bytes, at: number): boolean => {
    const setAt = recordedTime(index, at, "ctime");
    const original = setAt !== recordedTime(index, at, "mtime") && regularFile(bytes`${root}/${path}`);
    return !!original && original.ctimeMs < setAt && hasRecordedSizeAndTime(index, at, original);
  };
  const pending: Bytes[] = [];
  let seen = 0;
  for (const [path, at] of index.entries) {
    if (seen++ % 1000 === 0) await breathe();
    if (!hasItsTime(path, at)) pending.push(path);
  }
  if (pending.length === 0) return;

  const differing = compareFew(root, copy, pending) ?? (await differingFromCheckout(repo, tree));
  for (const path of pending) {
    if (seen++ % 1000 === 0) await breathe();
    const file = bytes`${copy}/${path}`;
    const present = regularFile(file);
    if (!present) continue;
    const original = differing.has(path) ? undefined : regularFile(bytes`${root}/${path}`);
    const due = original && original.ctimeMs <= now ? Math.min(original.mtimeMs, now) : now;
    const time = neverEarlier ? Math.max(due, present.mtimeMs) : due;
    if (isSameTime(time, present.mtimeMs)) continue;
    utimesSync(raw(file), time / 1000, time / 1000);
    // Git would read the file again to learn its new time.
    recordTimes(index, index.entries.get(path) as number, lstatSync(raw(file), { bigint: true }));
  }
  writeIndexFile(place.index, index);
}

function regularFile(path: Bytes): Stats | undefined {
  try {
    const stats = look(path);
    return stats?.isFile() ? stats : undefined;
  } catch (error) {
    if (hasCode(error, "ENOTDIR", "EACCES", "ELOOP")) return undefined;
    throw error;
  }
}

/** Those of `paths` that differ between the two folders. Null if there is too much to read. */
function compareFew(root: Bytes, copy: Bytes, paths: Bytes[]): Set<Bytes> | null {
  if (paths.length > FEW.files) return null;
  const differing = new Set<Bytes>();
  let read = 0;
  for (const path of paths) {
    const [theirs, ours] = [bytes`${root}/${path}`, bytes`${copy}/${path}`];
    const size = regularFile(ours)?.size;
    const mayBeEqual = size !== undefined && size === regularFile(theirs)?.size;
    if (mayBeEqual) read += size;
    if (read > FEW.bytes) return null;
    if (!mayBeEqual || !haveSameContent(theirs, ours)) differing.add(path);
  }
  return differing;
}

function haveSameContent(a: Bytes, b: Bytes): boolean {
  try {
    return readFileSync(raw(a)).equals(readFileSync(raw(b)));
  } catch {
    return false;
  }
}

async function differingFromCheckout(repo: Repo, tree: string): Promise<Set<Bytes>> {
  const checkout = await snapshotCheckout(repo);
  const changed = checkout.tree === tree ? [] : await changedEntries(repo, checkout.tree, tree);
  return new Set(changed.map(({ path }) => path));
}
