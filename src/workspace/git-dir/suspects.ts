// The repositories of a copy that may hold work of their own, told from their files alone. Most jobs have none.
import { globSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytePath, bytes, decode, encode, NO_BYTES } from "../../git/bytes.ts";
import { type Contents, OWN_GIT_DIR } from "../look-through.ts";
import { statInTree } from "../paths.ts";
import { type Head, type Refs, readOrigin, readRefs } from "./refs.ts";

export interface CopyHistory {
  copy: string;
  checkout: string;
  contents: Contents;
  /** The commit that the copy began at. */
  start: string | null;
  /** Trees that are kept anyway, and the git directories that hold them. */
  kept: string[];
  keptIn(): Promise<string[]>;
  /** The files of the change. What the agent staged or committed of these on its way is only a draft. */
  changed: Set<string>;
  /** How many stash entries the agent is known to have popped, and not dropped. */
  popped(): Promise<number>;
  readyAt: number;
  /** What git did in the copy after this was not the agent's doing. */
  endedAt: number;
}

export interface Suspect {
  gitDir: Bytes;
  /** Its folder in the copy. Null for a submodule that was removed. */
  workTree: Bytes | null;
  /** The user's repository that it began as, from the top of the checkout. Null for one that was made in the copy. */
  twin: Bytes | null;
  start: string | null;
  /** Its `inherited` commits are all that the twin has. */
  refs: Refs;
  /** The commits that another repository has. */
  known: string[];
  /** The object files and pack indexes that were written since the copy was ready. */
  newObjects: Bytes[];
  /** The worktrees in which something may be staged. */
  staging: Head[];
}

/** `opaque` are the git directories that we cannot read, such as a container's, or one that keeps its refs in a reftable. */
export function findSuspects(history: CopyHistory): { suspects: Suspect[]; opaque: Bytes[] } {
  const found = { suspects: [] as Suspect[], opaque: [] as Bytes[] };
  for (const gitDir of history.contents.gitDirs) {
    try {
      const each = suspect(gitDir, history);
      if (each && statInTree(history.copy, bytes`${gitDir}/reftable`)) found.opaque.push(gitDir);
      else if (each) found.suspects.push(each);
    } catch {
      found.opaque.push(gitDir);
    }
  }
  return found;
}

/** Whether git has written its file `name` in that git directory of the copy since then. */
export function gitWroteSince(
  copy: string,
  gitDir: Bytes,
  name: "index" | "logs/HEAD",
  time: number,
): boolean {
  const stats = statInTree(copy, bytes`${gitDir}/${encode(name)}`);
  return !!stats?.isFile() && stats.ctimeMs > time;
}

function suspect(gitDir: Bytes, history: CopyHistory): Suspect | null {
  const { copy, readyAt, endedAt } = history;
  const own = readRefs(copy, gitDir);
  const { twin, start, has } = originOf(gitDir, history);
  const refs = { ...own, inherited: [...(start ? [start] : []), ...own.inherited, ...has] };
  const known = [...new Set([...refs.inherited, ...refs.fetched])];
  // A brought repository keeps the times of its files.
  const newObjects = globSync(["objects/??/*", "objects/pack/*.idx"], { cwd: join(copy, decode(gitDir)) })
    .map((name) => bytes`${gitDir}/${encode(name)}`)
    .filter((path) => (statInTree(copy, path)?.mtimeMs ?? 0) > readyAt - CLOCK_TICK_MS);
  if (refs.isMereClone && newObjects.length <= 1 && newObjects.every((path) => path.endsWith(".idx")))
    return null;

  // An agent's `git status` writes the index too, but no object.
  const since = newObjects.length > 0 ? readyAt : endedAt;
  const staging = refs.heads.filter(({ folder }) => gitWroteSince(copy, folder, "index", since));
  const isKnown = new Set<string | null>([...known, null]);
  if (newObjects.length + staging.length === 0 && tipsOf(refs).every((tip) => isKnown.has(tip))) return null;
  const workTree = history.contents.workTrees.get(gitDir) ?? null;
  return { gitDir, workTree, twin, start, refs, known, newObjects, staging };
}

/** A file's time may lag behind the clock. */
const CLOCK_TICK_MS = 10;

export function tipsOf({ branches, heads, stashes, left }: Refs): string[] {
  return [...branches.values(), ...heads.flatMap(({ commit }) => commit ?? []), ...stashes, ...left];
}

export function originOf(
  gitDir: Bytes,
  { copy, checkout, start }: CopyHistory,
): Pick<Suspect, "twin" | "start"> & { has: string[] } {
  if (gitDir === OWN_GIT_DIR) return { twin: NO_BYTES, start, has: [] };
  const origin = readOrigin(copy, gitDir);
  if (origin) {
    const twin = bytePath.relative(encode(checkout), origin.source);
    const isThere = !twin.startsWith("..") && statInTree(checkout, bytes`${twin}/.git`);
    if (isThere) return { twin, start: origin.head, has: [] };
  }
  // Among the ignored files, a repository is brought as it is.
  const mayBeBrought = gitDir.endsWith("/.git") && !gitDir.startsWith("../");
  if (!mayBeBrought || !statInTree(checkout, gitDir)?.isDirectory())
    return { twin: null, start: null, has: [] };
  const users = readRefs(checkout, gitDir);
  return { twin: bytePath.dirname(gitDir), start: users.heads[0].commit, has: tipsOf(users) };
}
