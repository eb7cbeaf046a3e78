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
  objectAt,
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
import { changedPaths } from "../changes.ts";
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
  /** The index before a proof ran, and which of the files that it wrote may go back to their times all the same. */
  beforeProof?: { index: IndexFile | null; mayGoBack(path: Bytes): boolean };
  signal: AbortSignal;
}

/** Up to here, reading both files is quicker than a snapshot of the checkout. */
const FEW = { files: 500, bytes: 32 * 1024 ** 2 };

/** All within the time that git took to write them, and so after any earlier build. */
const ORDERED = { files: 500, apartMs: 0.004 };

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
  { checked, tree, neverEarlier, beforeProof, signal }: TimeOptions,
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
  const fileAt = (at: number): Bytes => bytes`${copy}/${pathAt(index, at)}`;
  const date = (at: number, time: number): void => {
    utimesSync(raw(fileAt(at)), time / 1000, time / 1000);
    // Git would read the file again to learn its new time.
    recordTimes(index, at, lstatSync(raw(fileAt(at)), { bigint: true }));
  };
  const timeBefore = timesBefore(index, checked, beforeProof);
  const written: { at: number; due: number }[] = [];
  await inSteps(pending, signal, (at) => {
    const path = pathAt(index, at);
    const present = regularFile(fileAt(at));
    if (!present) return;
    const original = differing.has(path) ? undefined : checkoutFile(root, path);
    const due = original && original.ctimeMs <= now ? Math.min(original.mtimeMs, now) : now;
    const kept = timeBefore(at);
    if (beforeProof && kept === undefined && due < now) return void written.push({ at, due });
    const time = neverEarlier ? Math.max(due, kept ?? present.mtimeMs) : due;
    if (!isSameTime(time, present.mtimeMs)) date(at, time);
  });
  // They cannot have the checkout's times, but make goes by the order of a generated file and its source.
  const latest = [...new Set(written.map(({ due }) => due))].sort((a, b) => b - a).slice(0, ORDERED.files);
  const places = new Map(latest.map((due, place) => [due, place]));
  await inSteps(written, signal, ({ at, due }) =>
    date(at, now - (1 + (places.get(due) ?? ORDERED.files)) * ORDERED.apartMs),
  );
  writeIndexFile(place.index, index);
}

/** For an entry whose content was the same before the proof. They must be asked for in order. */
function timesBefore(
  index: IndexFile,
  { latest }: CheckedTimes,
  beforeProof: TimeOptions["beforeProof"],
): (at: number) => number | undefined {
  const before = beforeProof?.index;
  if (!before) return () => undefined;
  const find = entryFinder(before);
  return (at) => {
    const path = pathAt(index, at);
    const old = find(path);
    if (old === undefined || objectAt(before, old) !== objectAt(index, at)) return undefined;
    const wasWritten = recordedTime(index, at, "ctime") > latest;
    return wasWritten && !beforeProof.mayGoBack(path) ? undefined : recordedTime(before, old, "mtime");
  };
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
  return changedPaths(repo, (await snapshotCheckout(repo)).tree, tree);
}
