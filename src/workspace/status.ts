import { type Bytes, bytes, decode, fromLatin1, splitNul } from "../git/bytes.ts";
import { type GitPlace, gitBytes } from "../git/git.ts";

/** How the files differ from the index. Folders end in a slash. */
export interface Status {
  /** Null before the first commit. */
  head: string | null;
  /** Null when HEAD is detached. */
  branch: string | null;
  modified: Bytes[];
  deleted: Bytes[];
  unmerged: Bytes[];
  /** A folder here is a nested repository. */
  untracked: Bytes[];
  ignored: Bytes[];
}

const STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall"];

/** With `refresh`, a private index gets the present times of the files whose content is the same. */
export async function readStatus(
  place: GitPlace,
  { ignored = false, refresh = false } = {},
): Promise<Status> {
  const args = [...STATUS, "--ignore-submodules=all", `--ignored=${ignored ? "matching" : "no"}`];
  const status: Status = {
    head: null,
    branch: null,
    modified: [],
    deleted: [],
    unmerged: [],
    untracked: [],
    ignored: [],
  };
  const env = refresh && place.index ? { GIT_OPTIONAL_LOCKS: "1" } : undefined;
  // The checkout's index and HEAD name only the user's objects, so this need not wait for the store.
  for (const line of splitNul(await gitBytes(place, args, { withoutStore: !place.gitDir, env }))) {
    const after = (fields: number): Bytes => fromLatin1(line.split(" ").slice(fields).join(" "));
    if (line.startsWith("? ")) status.untracked.push(line.slice(2));
    else if (line.startsWith("! ")) status.ignored.push(line.slice(2));
    else if (line.startsWith("u ")) status.unmerged.push(after(10));
    else if (line.match(/^1 .D/)) status.deleted.push(after(8));
    else if (line.match(/^1 .[^.]/)) status.modified.push(after(8));
    else if (line.match(/^# branch\.oid [^(]/)) status.head = decode(after(2));
    else if (line.startsWith("# branch.head ") && after(2) !== bytes`(detached)`)
      status.branch = decode(after(2));
  }
  return status;
}

export interface HiddenEntry {
  path: Bytes;
  mode: string;
  object: string;
  /** Left off the disk on purpose, as by a sparse checkout. */
  skipped: boolean;
}

export interface IndexListing {
  /** Entries whose changes `git status` does not report: submodules, and files marked to be overlooked. */
  hidden: HiddenEntry[];
  /** Those of the paths asked about that have no entry. */
  unlisted: Bytes[];
}

export async function readIndex(place: GitPlace, paths: Bytes[] = []): Promise<IndexListing> {
  const listing = `\0${await gitBytes(place, ["ls-files", "-z", "-v", "--stage"])}`;
  const unlisted = new Set(paths);
  for (const [, path = ""] of paths.length > 0 ? listing.matchAll(/\t([^\0]*)/g) : [])
    unlisted.delete(fromLatin1(path));
  return { hidden: hiddenIn(listing), unlisted: [...unlisted] };
}

export async function readHiddenEntries(place: GitPlace): Promise<HiddenEntry[]> {
  return (await readIndex(place)).hidden;
}

function hiddenIn(listing: string): HiddenEntry[] {
  return Array.from(
    listing.matchAll(/\0(?!H 1[02])([^M\0]) (\d+) (\w+) 0\t([^\0]*)/g),
    ([, tag = "", mode = "", object = "", path = ""]) => ({
      path: fromLatin1(path),
      mode,
      object,
      skipped: /s/i.test(tag),
    }),
  );
}
