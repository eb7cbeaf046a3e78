// A dropped stash entry and the HEAD of a removed worktree are in no ref and no log. Only their objects are left.
import { type Bytes, bytePath, decode, fromLatin1, joinLines, latin1 } from "../../git/bytes.ts";
import { git, gitBytes } from "../../git/git.ts";
import { changedEntries } from "../changes.ts";
import { type Hunk, hunksOf, isMostly, telling, versionsOf, wordsOf } from "../hunks.ts";
import { readInTree } from "../look-through.ts";
import { statInTree } from "../paths.ts";
import { listNewFiles, type Reader, without } from "./reader.ts";
import { type CopyHistory, type Suspect, tipsOf } from "./suspects.ts";

/** A larger index, of some 35,000 objects, is that of a fetch. */
const MOST_INDEX_BYTES = 1024 ** 2;

interface Dangling {
  commit: string;
  parents: string[];
  isStash: boolean;
}

/** Newest first. */
export async function findDangling(
  reader: Reader,
  suspect: Suspect,
  { copy }: CopyHistory,
): Promise<Dangling[]> {
  const objects: string[] = [];
  for (const path of suspect.newObjects) {
    const [, folder, rest] = latin1(path).match(/\/([0-9a-f]{2})\/([0-9a-f]{38,})$/) ?? [];
    if (folder) objects.push(`${folder}${rest}`);
    else if (path.endsWith(".idx") && (statInTree(copy, path)?.size ?? 0) < MOST_INDEX_BYTES) {
      const listing = await gitBytes(reader, ["show-index"], { input: fromLatin1(readInTree(copy, path)) });
      objects.push(...(latin1(listing).match(/[0-9a-f]{40,}/g) ?? []));
    }
  }
  const named = new Set([...suspect.known, ...suspect.refs.seen, ...tipsOf(suspect.refs)]);
  const others = objects.filter((object) => !named.has(object));
  if (others.length === 0) return [];
  const check = ["cat-file", "--buffer", "--batch-check=%(objecttype) %(objectname)"];
  const commits = (await git(reader, check, { input: joinLines(others) })).match(/(?<=^commit )\w+/gm) ?? [];
  if (commits.length === 0) return [];
  const list = ["rev-list", "--ignore-missing", "--no-commit-header", "--format=%H %P%x00%s", "--stdin"];
  const listing = await git(reader, list, { input: joinLines(commits) + without([...named]) });
  const found = Array.from(
    listing.matchAll(/^(\w+) ([\w ]*)\0(.*)/gm),
    ([, commit = "", line = "", subject = ""]) => {
      const parents = line.match(/\w+/g) ?? [];
      return { commit, parents, isStash: parents.length > 1 && /^(WIP on|On) /.test(subject) };
    },
  );
  const reached = new Set(found.flatMap(({ parents }) => parents));
  return found.filter(({ commit }) => !reached.has(commit));
}

/**
 * Git does not note whether an entry was popped or dropped. The hunks of a popped one are in the files, at most edited,
 * or in one of the `kept` commits and trees.
 */
export async function holdsLostHunk(
  reader: Reader,
  { commit, parents: [base = "", , untracked] }: Dangling,
  { copy, workTree, kept }: { copy: string; workTree: Bytes | null; kept: string[] },
): Promise<boolean> {
  const own = new Set(
    await listNewFiles(reader, [commit, ...(untracked ? [untracked] : [])], [base, ...kept]),
  );
  if (own.size === 0) return false;
  if (workTree === null) return true;
  const nothing = (await git(reader, ["mktree"])).trim();
  const entries = [
    ...(await changedEntries(reader, base, commit)),
    ...(untracked ? await changedEntries(reader, nothing, untracked) : []),
  ].filter(({ object }) => own.has(object));
  const hunks = await hunksOf(reader, entries.map(versionsOf));
  return entries.some(({ path }, at) => {
    const lines = decode(fromLatin1(readInTree(copy, bytePath.join(workTree, path)))).split("\n");
    // A binary file has no hunks.
    return !hunks[at]?.length || hunks[at].some(isGoneFrom(lines));
  });
}

function isGoneFrom(lines: string[]): (hunk: Hunk) => boolean {
  const [present, words] = [new Set(lines.map((line) => line.trim())), wordsOf(lines)];
  return ({ added, removed }) => {
    if (isMostly(telling(added), (line) => present.has(line))) return false;
    // An edit keeps most words of a line in one line. Anywhere in a file, common words are always found.
    const newWords = telling([...wordsOf(added).difference(wordsOf(removed))]);
    if (newWords.length === 0 || !isMostly(newWords, (word) => words.has(word))) return true;
    const old = new Set(removed);
    const candidates = lines.filter((line) => !old.has(line)).map((line) => wordsOf([line]));
    return !isMostly(telling(added), (line) => {
      const wanted = [...wordsOf([line])];
      return candidates.some((has) => wanted.filter((word) => has.has(word)).length > wanted.length * 0.6);
    });
  };
}
