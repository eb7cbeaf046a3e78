// Build tools go by modification times, so a copy's tracked files must tell the truth about its build output.
import { lstatSync, readFileSync, type Stats, utimesSync } from "node:fs";
import { type Bytes, bytes, encode } from "../../git/bytes.ts";
import type { GitPlace } from "../../git/git.ts";
import {
  entryFinder,
  hasRecordedSizeAndTime,
  type IndexFile,
  isMarked,
  isSameTime,
  openIndexFile,
  parseIndex,
  pathAt,
  readIndexFile,
  recordedTime,
  recordTimes,
  type SizeAndTimes,
  vouchedFor,
  writeIndexFile,
} from "../../git/index-file.ts";
import type { Repo } from "../../git/repo.ts";
import { changedEntries } from "../changes.ts";
import { snapshotCheckout } from "../snapshot.ts";
import { hasCode, inSteps, look, raw } from "./files.ts";
import type { Outline } from "./outline.ts";

/** How a copy's index stood to the checkout's times, before git brought the copy to another tree. */
export interface CheckedTimes {
  at: number;
  /** The latest change time in that index. What git has written since has a later one. */
  latest: number;
  mistimed: Set<Bytes>;
}

export interface TimeOptions {
  checked: CheckedTimes;
  /** The tree that the files and the index have just been set to. */
  tree: string;
  /** For a copy that may hold builds of its own, which an earlier time would pass off as fresh. */
  neverEarlier: boolean;
  /** For files that were only touched: the times that they may go back to all the same. */
  untouched?: Map<Bytes, number>;
  signal: AbortSignal;
}

/** Up to here, reading both files is quicker than a snapshot of the checkout. */
const FEW = { files: 500, bytes: 32 * 1024 ** 2 };

/** Looks at each tracked file of the checkout that the `outline` does not vouch for. The index is read at once. */
export async function checkTimes(
  repo: Repo,
  indexPath: string,
  { outline, signal }: { outline?: Outline; signal: AbortSignal },
): Promise<CheckedTimes> {
  const [root, index] = [encode(repo.cwd), readIndexFile(indexPath)];
  const seen = index && outline?.index && parseIndex(outline.index, index.hash);
  const checked: CheckedTimes = { at: (seen && outline.since) || Date.now(), latest: 0, mistimed: new Set() };
  if (!index) return checked;
  const find = seen && entryFinder(seen);
  const asSeen = (path: Bytes): SizeAndTimes | undefined => {
    const at = find?.(path);
    if (!seen || at === undefined || isMarked(seen, at)) return undefined;
    return dated(vouchedFor(seen, at), recordedTime(seen, at, "ctime"));
  };
  // A file that got the checkout's time in an earlier fill is right until the checkout's changes.
  const isRight = (at: number, original?: SizeAndTimes): boolean =>
    !!original &&
    original.ctimeMs < recordedTime(index, at, "ctime") &&
    hasRecordedSizeAndTime(index, at, original);
  await inSteps(index.entries, signal, (at) => {
    const path = pathAt(index, at);
    checked.latest = Math.max(checked.latest, recordedTime(index, at, "ctime"));
    if (!hasSetTime(index, at) || !(isRight(at, asSeen(path)) || isRight(at, checkoutFile(root, path))))
      checked.mistimed.add(path);
  });
  return checked;
}

function hasSetTime(index: IndexFile, at: number): boolean {
  return recordedTime(index, at, "ctime") !== recordedTime(index, at, "mtime");
}

/**
 * Gives the files that equal the checkout's its times, and the rest the present. That holds for build output from
 * before they were `checked`: whatever the user edits from then on cannot be in that.
 */
export async function keepTimes(
  repo: Repo,
  place: GitPlace & { index: string },
  { checked, tree, neverEarlier, untouched, signal }: TimeOptions,
): Promise<void> {
  const now = Date.now();
  const [root, copy] = [encode(repo.cwd), encode(place.cwd)];
  const index = await openIndexFile(place);
  const pending = index.entries.filter(
    (at) =>
      recordedTime(index, at, "ctime") > checked.latest ||
      !hasSetTime(index, at) ||
      (checked.mistimed.size > 0 && checked.mistimed.has(pathAt(index, at))),
  );
  if (pending.length === 0) return;

  const paths = pending.map((at) => pathAt(index, at));
  const differing = compareFew(root, copy, paths) ?? (await differingFromCheckout(repo, tree));
  await inSteps(pending, signal, (at) => {
    const path = pathAt(index, at);
    const file = bytes`${copy}/${path}`;
    const present = regularFile(file);
    if (!present) return;
    const original = differing.has(path) ? undefined : checkoutFile(root, path);
    const due = original && original.ctimeMs <= now ? Math.min(original.mtimeMs, now) : now;
    const time = neverEarlier ? Math.max(due, untouched?.get(path) ?? present.mtimeMs) : due;
    if (isSameTime(time, present.mtimeMs)) return;
    utimesSync(raw(file), time / 1000, time / 1000);
    // Git would read the file again to learn its new time.
    recordTimes(index, at, lstatSync(raw(file), { bigint: true }));
  });
  writeIndexFile(place.index, index);
}

function checkoutFile(root: Bytes, path: Bytes): SizeAndTimes | undefined {
  const stats = regularFile(bytes`${root}/${path}`);
  return stats && dated(stats, stats.ctimeMs);
}

/** `mv` and `cp -p` put a file in place with an old time, which would pass off a build of what it replaced as fresh. */
function dated({ size, mtimeMs, ctimeMs }: SizeAndTimes, changedAt: number): SizeAndTimes {
  return { size, mtimeMs: Math.max(mtimeMs, changedAt), ctimeMs };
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
