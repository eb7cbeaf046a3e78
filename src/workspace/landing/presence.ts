// Whether files hold a change, told from their lines. A merge cannot tell: it conflicts with any edit nearby.
import { bytes, decode, encode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { ABSENT, changedEntries, describeChange, type TreeEntryChange } from "../changes.ts";
import { readBlobs } from "../edit-tree.ts";
import {
  type Hunk,
  hunksNear,
  hunksOf,
  isMostly,
  linesLeft,
  telling,
  versionsOf,
  wordsOf,
} from "../hunks.ts";

/**
 * `gone` is a file with none of the change, and `missing` one that no longer exists. `unclear` has a part of it, or
 * other text in its place, which an edit on top would leave just as an edit after a `git checkout` would.
 */
export type Presence = "there" | "gone" | "missing" | "unclear";

export interface Trees {
  before: string;
  after: string;
}

/** For each file of the change, how it stands in the tree `now`. */
export async function presenceIn(
  repo: Repo,
  { before, after }: Trees,
  now: string,
): Promise<Map<string, Presence>> {
  const [own, since] = await Promise.all([
    changedEntries(repo, before, after),
    changedEntries(repo, after, now),
  ]);
  const edited = new Map(since.map((entry) => [decode(entry.path), entry]));
  const isDeleted = own.some(({ path }) => edited.get(decode(path))?.mode === ABSENT);
  const { files: moves } = isDeleted ? await describeChange(repo, after, now) : { files: [] };
  const renamed = new Map(moves.map(({ from, path }) => [from, path]));
  const touched = own.flatMap((change) => {
    const latest = edited.get(renamed.get(decode(change.path)) ?? decode(change.path));
    return latest ? [{ change, sofar: { ...change, mode: latest.mode, object: latest.object } }] : [];
  });
  const [changes, sofars, texts] = await Promise.all([
    hunksOf(
      repo,
      touched.map(({ change }) => versionsOf(change)),
    ),
    hunksOf(
      repo,
      touched.map(({ sofar }) => versionsOf(sofar)),
    ),
    readBlobs(
      repo,
      touched.map(({ change }) => encode(change.oldObject)),
    ),
  ]);
  const found = new Map(own.map(({ path }): [string, Presence] => [decode(path), "there"]));
  for (const [at, { change, sofar }] of touched.entries()) {
    const presence =
      ofWholeFile(change, sofar) ?? ofLines(changes[at] ?? [], sofars[at] ?? [], texts[at] ?? "");
    // A new file that exists was put there by someone, whatever it holds now.
    found.set(decode(change.path), presence === "gone" && change.oldMode === ABSENT ? "unclear" : presence);
  }
  return found;
}

/** The files in which the `undoing` of a change leaves lines that only the change brought, and takes out no copy of them. */
export async function movedLines(repo: Repo, change: Trees, undoing: Trees): Promise<string[]> {
  if (undoing.after === change.before) return [];
  const [own, remaining] = await Promise.all([
    changedEntries(repo, change.before, change.after),
    changedEntries(repo, change.before, undoing.after),
  ]);
  const differs = new Set(remaining.map(({ path }) => path));
  const paths = own.map(({ path }) => path).filter((path) => differs.has(path));
  const versions = await Promise.all(
    [change.before, change.after, undoing.before, undoing.after].map((tree) =>
      readBlobs(
        repo,
        paths.map((path) => bytes`${encode(tree)}:${path}`),
      ),
    ),
  );
  const isMoved = (at: number): boolean => {
    const [old, brought, now, undone] = versions.map((texts) =>
      Map.groupBy(telling(texts[at]?.split("\n") ?? []), (line) => line),
    );
    return [...(brought?.keys() ?? [])].some(
      (line) => !old?.has(line) && undone?.has(line) && undone.get(line)?.length === now?.get(line)?.length,
    );
  };
  return paths.filter((_, at) => isMoved(at)).map(decode);
}

/** `sofar` leads from the same old version as `change`, to the present one. */
function ofWholeFile(change: TreeEntryChange, sofar: TreeEntryChange): Presence | null {
  if (sofar.mode === ABSENT) return "missing";
  if (change.object === change.oldObject) return sofar.mode === change.mode ? "there" : "gone";
  if (sofar.object === change.object) return "there";
  return sofar.object === change.oldObject ? "gone" : null;
}

function ofLines(hunks: Hunk[], sofar: Hunk[], oldText: string): Presence {
  const worded = hunks.filter(({ added, removed }) => /[\p{L}\p{N}]/u.test([...added, ...removed].join("")));
  const oldLines = oldText.split("\n");
  const file: File = {
    sofar,
    oldText: oldLines,
    oldLines: new Set(telling(oldLines)),
    oldWords: wordsOf(oldLines),
    written: new Set(sofar.flatMap(({ added }) => added.map((line) => line.trim()))),
  };
  const found = new Set((worded.length > 0 ? worded : hunks).map((hunk) => ofHunk(hunk, file)));
  if (found.has("there")) return found.size === 1 ? "there" : "unclear";
  return found.has("gone") ? "gone" : "unclear";
}

interface File {
  /** The hunks from the version before the change to the present one. */
  sofar: Hunk[];
  oldText: string[];
  /** What it held anyway, which shows nothing. */
  oldLines: Set<string>;
  oldWords: Set<string>;
  /** Every line that it has gained. */
  written: Set<string>;
}

/** The same line in another function, such as a check or a decorator, is not the hunk moved. */
function isInCompany(hunk: Hunk, kept: string[], { sofar, oldText }: File): boolean {
  const [before, after] = [oldText.slice(0, hunk.at), oldText.slice(hunk.at + hunk.removed.length)];
  const neighbours = [telling(before).at(-1), telling(after)[0]];
  const near = hunksNear(hunk, sofar);
  return sofar.some((other) => {
    const lines = telling(other.added);
    if (!lines.some((line) => kept.includes(line))) return false;
    if (near.includes(other) || lines.some((line) => neighbours.includes(line))) return true;
    // Git may place a hunk among repeated lines elsewhere, or see its neighbours as what moved.
    const [from, to] = [Math.min(hunk.at, other.at), Math.max(hunk.at, other.at)];
    const between = linesLeft({ at: from, removed: oldText.slice(from, to), added: [] }, sofar);
    return between.every((line) => !line.trim() || hunk.added.includes(line));
  });
}

const COMMENT_MARKS = /^(#|\/\/|--|;|%|\{?\/\*|<!--)+\s*|\s*(\*\/\}?|-->)$/g;

/** Such a line keeps all of its words, and does nothing. */
function isCommentedOut(lines: string[], inPlace: string[]): boolean {
  const present = new Set(telling(inPlace));
  const bare = new Set([...present].map((line) => line.replace(COMMENT_MARKS, "")));
  return lines.some((line) => !present.has(line) && bare.has(line));
}

function ofHunk(hunk: Hunk, file: File): Presence {
  const { sofar, oldLines, oldWords, written } = file;
  const { added, removed } = hunk;
  // Where lines repeat, git may place the same hunk elsewhere.
  const near = hunksNear(hunk, sofar);
  const alike = added.length > 0 ? near : sofar;
  if (alike.some((other) => Bun.deepEquals([other.added, other.removed], [added, removed]))) return "there";

  const typed = telling(added);
  const unique = typed.filter((line) => !oldLines.has(line));
  const kept = unique.filter((line) => written.has(line));
  const inPlace = near.flatMap((other) => other.added);
  if (isCommentedOut(unique, inPlace)) return "unclear";
  if (kept.length * 2 > unique.length && isInCompany(hunk, kept, file)) return "there";
  if (kept.length > 0) return "unclear";

  const left = linesLeft(hunk, near);
  const [mine, theirs, present] = [wordsOf(added), wordsOf(removed), wordsOf([...inPlace, ...left])];
  const isPresent = (word: string): boolean => present.has(word);
  const brought = telling([...mine.difference(theirs)]);
  const rare = brought.filter((word) => !oldWords.has(word));
  const signs = rare.length > 0 ? rare : brought;
  if (signs.length > 0 && signs.every(isPresent)) return "there";
  if (signs.length > 0 && isMostly(signs, isPresent)) return "unclear";

  if (left.length * 2 > removed.length || removed.length === 0) return "gone";
  const erased = telling([...theirs.difference(mine)]);
  if (erased.length > 0 && erased.every(isPresent)) return "gone";
  return typed.length === 0 && left.length === 0 ? "there" : "unclear";
}
