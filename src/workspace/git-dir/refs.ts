// A copy starts with the user's refs as one packed file, however many there are.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytes, encode, fromLatin1, NO_BYTES, onDisk } from "../../git/bytes.ts";
import { gitBytes } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { foldersIn, readInTree } from "../look-through.ts";
import { makeParent, namesAt, statInTree } from "../paths.ts";

/** The refs that the copy began with, which tells the agent's branches from the user's. */
const INHERITED = "inherited-refs";
/** In a submodule: the commit that it began at, and the folder that it was made from. */
const ORIGIN = "inherited-from";

/** The user's branches, tags and remote refs, as "OBJECT NAME TARGET" lines. Only a symbolic ref has a target. */
export function listRefs(repo: Repo): Promise<Bytes> {
  const format = "--format=%(objectname) %(refname) %(symref)";
  return gitBytes(repo, ["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"]);
}

/** Leaves out `branch`, which may have moved since the snapshot, and what could not exist beside it. */
export function writeRefs(gitDir: string, listing: Bytes, branch: string | null): void {
  const own = branch === null ? null : encode(`refs/heads/${branch}/`);
  let packed = "# pack-refs with: sorted \n";
  for (const [, object, name = NO_BYTES, target] of listing.matchAll(/^(\w+) ([^ ]+) (.*)$/gm)) {
    if (own && (own.startsWith(bytes`${name}/`) || name.startsWith(own))) continue;
    if (target) {
      makeParent(gitDir, name);
      writeFileSync(onDisk(gitDir, name), `ref: ${target}\n`, "latin1");
    } else packed += `${object} ${name}\n`;
  }
  for (const file of ["packed-refs", INHERITED]) writeFileSync(join(gitDir, file), packed, "latin1");
}

export function writeOrigin(gitDir: string, head: string, source: string): void {
  writeFileSync(join(gitDir, ORIGIN), `${head} ${source}`);
}

export function readOrigin(root: string, gitDir: Bytes): { head: string; source: Bytes } | null {
  const [, head, source] = readInTree(root, bytes`${gitDir}/${encode(ORIGIN)}`).match(/^(\w+) (.+)$/s) ?? [];
  return head && source ? { head, source: fromLatin1(source) } : null;
}

export interface Head {
  /** The git directory, or a `worktrees/NAME` in it. */
  folder: Bytes;
  /** Null when it is detached. */
  branch: Bytes | null;
  commit: string | null;
}

export interface Refs {
  /** Each one's commit, by its full name. */
  branches: Map<Bytes, string>;
  /** The repository's own, then those of its other worktrees. */
  heads: [Head, ...Head[]];
  /** Newest first. */
  stashes: string[];
  /** The commits that a HEAD was switched or reset away from, newest first. */
  left: string[];
  /** The commits that we gave it to begin with. */
  inherited: string[];
  /** Those that it got from another repository. */
  fetched: string[];
  /** Every commit that a tag names or that a HEAD has been at. */
  seen: string[];
  /** Whether it is a clone in which nobody has committed. */
  isMereClone: boolean;
}

const MAKES_COMMIT =
  /^(commit|cherry-pick|revert|am)\b|^[^:]*(: Merge made|\((pick|reword|edit|squash|fixup|continue)\))/;

/** The git directory may be the agent's, so it is only read as data. */
export function readRefs(root: string, gitDir: Bytes): Refs {
  const read = (name: string, folder = gitDir): string =>
    readInTree(root, bytes`${folder}/${fromLatin1(name)}`);
  const refs = new Map<string, string>();
  for (const [, object = "", name = "", peeled] of read("packed-refs").matchAll(
    /^(\w+) (.*)(?:\n\^(\w+))?/gm,
  ))
    refs.set(name, peeled ?? object);
  const packedTags = [...refs].flatMap(([name, object]) => (name.startsWith("refs/tags/") ? [object] : []));
  const readLoose = (name: string): void => {
    const path = bytes`${gitDir}/${fromLatin1(name)}`;
    if (statInTree(root, path)?.isDirectory())
      for (const inner of namesAt(root, path)) readLoose(`${name}/${inner}`);
    const object = read(name).match(/^[0-9a-f]+$/m)?.[0];
    if (object && !name.endsWith(".lock")) refs.set(name, object);
  };
  readLoose("refs");
  const under = (prefix: string) => [...refs].filter(([name]) => name.startsWith(prefix));

  const headIn = (folder: Bytes): Head => {
    const [, branch, detached] = read("HEAD", folder).match(/^(?:ref: (.*)|([0-9a-f]+))/) ?? [];
    return {
      folder,
      branch: branch ? fromLatin1(branch) : null,
      commit: detached ?? refs.get(branch ?? "") ?? null,
    };
  };
  const heads: Refs["heads"] = [headIn(gitDir), ...foldersIn(root, bytes`${gitDir}/worktrees`).map(headIn)];
  const logs = heads.map(({ folder }) => parseLog(read("logs/HEAD", folder)));
  const moves = logs.flat();
  const made = new Set(moves.filter(({ action }) => MAKES_COMMIT.test(action)).map(({ to }) => to));
  const cloned = moves.filter(({ action }) => action.startsWith("clone:")).map(({ to }) => to);
  const fetched = [
    ...cloned,
    ...under("refs/remotes/").map(([, object]) => object),
    // Without a log, nothing tells a tag on a commit of its own.
    ...(moves.length > 0 ? [...packedTags, ...(read("FETCH_HEAD").match(/^\w+/gm) ?? [])] : []),
  ];
  const stash = refs.get("refs/stash");
  const stashed = parseLog(read("logs/refs/stash")).map(({ to }) => to);
  return {
    branches: new Map(under("refs/heads/").map(([name, object]) => [fromLatin1(name), object])),
    heads,
    stashes: stash ? [...new Set([stash, ...stashed.toReversed()])] : [],
    left: [...new Set(logs.flatMap(leftBehind))],
    inherited: read(INHERITED).match(/^\w+/gm) ?? [],
    fetched: fetched.filter((object) => !made.has(object)),
    seen: [...under("refs/tags/").map(([, object]) => object), ...moves.map(({ to }) => to)],
    isMereClone: cloned.length > 0 && made.size === 0 && !stash,
  };
}

interface Move {
  from: string;
  to: string;
  action: string;
}

function parseLog(log: string): Move[] {
  return Array.from(
    log.matchAll(/^([0-9a-f]+) ([0-9a-f]+) [^\t\n]*\t?(.*)/gm),
    ([, from = "", to = "", action = ""]) => ({ from, to, action }),
  );
}

/** A commit that was amended or rebased lives on in its successor. */
function leftBehind(moves: Move[]): string[] {
  const left = new Set<string>();
  for (const { from, to, action } of moves) {
    if (from === to || /^0+$/.test(from)) continue;
    left.delete(from);
    if (/^(checkout|reset|rebase \(abort\)|)(:|$)/.test(action)) left.add(from);
  }
  return [...left].reverse();
}
