import { decode, type GitPlace, git, splitNul } from "../git/git.ts";

/** How the files differ from the index. Paths are git's bytes; folders end in a slash. */
export interface Status {
  /** Null before the first commit. */
  head: string | null;
  /** Null when HEAD is detached. */
  branch: string | null;
  modified: string[];
  deleted: string[];
  unmerged: string[];
  /** A folder here is a nested repository. */
  untracked: string[];
  ignored: string[];
}

const STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall"];

export async function readStatus(place: GitPlace, { ignored = false } = {}): Promise<Status> {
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
  for (const line of splitNul(await git(place, args))) {
    const after = (fields: number): string => line.split(" ").slice(fields).join(" ");
    if (line.startsWith("? ")) status.untracked.push(line.slice(2));
    else if (line.startsWith("! ")) status.ignored.push(line.slice(2));
    else if (line.startsWith("u ")) status.unmerged.push(after(10));
    else if (/^1 .D/.test(line)) status.deleted.push(after(8));
    else if (/^1 .[^.]/.test(line)) status.modified.push(after(8));
    else if (/^# branch\.oid [^(]/.test(line)) status.head = after(2);
    else if (line.startsWith("# branch.head ") && after(2) !== "(detached)") status.branch = decode(after(2));
  }
  return status;
}

export interface HiddenEntry {
  path: string;
  mode: string;
  object: string;
  /** Left off the disk on purpose, as by a sparse checkout. */
  skipped: boolean;
}

/** Index entries whose changes `git status` does not report: submodules, and files marked to be overlooked. */
export async function readHiddenEntries(place: GitPlace): Promise<HiddenEntry[]> {
  const listing = `\0${await git(place, ["ls-files", "-z", "-v", "--stage"])}`;
  return Array.from(
    listing.matchAll(/\0(?!H 1[02])([^M\0]) (\d+) (\w+) 0\t([^\0]*)/g),
    ([, tag = "", mode = "", object = "", path = ""]) => ({ path, mode, object, skipped: /s/i.test(tag) }),
  );
}
