// What only a repository in a copy holds: by name for the result, and as a bundle before the copy goes.
import { join } from "node:path";
import {
  type Bytes,
  bytePath,
  bytes,
  decode,
  encode,
  fromLatin1,
  latin1,
  NO_BYTES,
  splitNul,
} from "../../git/bytes.ts";
import { git, gitBytes } from "../../git/git.ts";
import { missingFrom } from "../../git/objects.ts";
import { ABSENT } from "../changes.ts";
import { setIndexEntries } from "../edit-tree.ts";
import { isBeside, OWN_GIT_DIR, readInTree } from "../look-through.ts";
import { OWN_AUTHOR } from "../merge.ts";
import { statInTree, withoutSlash } from "../paths.ts";
import { findDangling, holdsLostHunk } from "./dangling.ts";
import { listNew, listNewFiles, openReader, type Reader, without } from "./reader.ts";
import type { Head } from "./refs.ts";
import { type CopyHistory, findSuspects, gitWroteSince, type Suspect, tipsOf } from "./suspects.ts";

type Branch = [name: Bytes, commit: string];

interface SetAside {
  branches: Branch[];
  stashes: string[];
  left: string[];
}

/** Such as "branch fix" and "stash". The files at HEAD are in the change, so it is not among them. */
export async function nameSetAside(suspect: Suspect, history: CopyHistory): Promise<string[]> {
  const { workTree, refs } = suspect;
  const inChange = workTree && !isBeside(workTree) ? refs.heads[0].commit : null;
  const isSettled = new Set([...suspect.known, inChange]);
  if (tipsOf(refs).every((tip) => isSettled.has(tip))) return [];
  using reader = await openReader(suspect, history);
  const { branches, stashes, left } = await findSetAside(reader, suspect, history);
  return [
    ...(stashes.length > 0 ? ["stash"] : []),
    ...branches
      .filter(([, commit]) => commit !== inChange)
      .map(([name]) => decode(name).replace("refs/heads/", "branch ")),
    ...left.filter((commit) => commit !== inChange).map((commit) => `commit ${commit.slice(0, 7)}`),
  ];
}

/**
 * Writes the repository's branches, stash entries, commits and staged files to `file`, all as branches. False if they
 * hold nothing of their own. The bundle builds on the twin, or else is whole. Throws where no bundle can be made.
 */
export async function bundleSetAside(suspect: Suspect, history: CopyHistory, file: string): Promise<boolean> {
  const { twin, refs } = suspect;
  const isKnown = new Set(suspect.known);
  using reader = await openReader(suspect, history);
  // A log may name commits that git has pruned.
  const live = tipsOf({ ...refs, left: [] }).filter((tip) => !isKnown.has(tip));
  if ((await missingFrom(reader, live)).length > 0) throw new Error("Its commits cannot be read.");
  const setAside = await findSetAside(reader, suspect, history);
  const { left, dropped } = await findForgotten(reader, suspect, history, setAside);
  const staged: string[] = [];
  for (const head of suspect.staging) {
    const commit = await commitStaged(reader, head, history);
    if (commit && (await holdsOwnFile(reader, commit, suspect, history))) staged.push(commit);
  }
  const branches = [
    ...setAside.branches,
    ...numbered("stash", setAside.stashes),
    ...numbered("dropped", dropped),
    ...numbered("left", [...setAside.left, ...left]),
    ...numbered("staged", staged),
  ];
  const [first] = branches;
  if (!first) return false;
  if (!twin && reader.isShallow) throw new Error("Nobody could clone the bundle of a shallow repository.");

  const creations = branches.map(([name, object]) => latin1(bytes`create ${name} ${encode(object)}\n`));
  await gitBytes(reader, ["update-ref", "--stdin"], { input: fromLatin1(creations.join("")) });
  // A clone checks out the bundle's HEAD.
  if (!twin) await git(reader, ["update-ref", "--no-deref", "HEAD", refs.heads[0].commit ?? first[1]]);
  const create = [
    "bundle",
    "create",
    "-q",
    file,
    "--ignore-missing",
    "--branches",
    ...(twin ? [] : ["HEAD"]),
  ];
  await git(reader, [...create, "--stdin"], { input: without(twin ? refs.inherited : []) });
  return true;
}

/** What the refs and the logs lead to. */
async function findSetAside(reader: Reader, suspect: Suspect, history: CopyHistory): Promise<SetAside> {
  const { gitDir, refs, known } = suspect;
  const [{ commit: head }] = refs.heads;
  const isKnown = new Set(known);
  const tips = tipsOf(refs).filter((tip) => !isKnown.has(tip));
  const own = new Set<string | null>(await listNew(reader, tips, known));
  // The change stands for the agent's commits on the copy's own HEAD. It cannot hold the history of another repository.
  const isOwnDir = gitDir === OWN_GIT_DIR;
  const isAgentsHead = isOwnDir && !gitWroteSince(history.copy, gitDir, "logs/HEAD", history.endedAt);
  const branches = [...refs.branches].filter(
    ([, commit]) => own.has(commit) && !(isOwnDir && commit === head),
  );
  const stashes = refs.stashes.filter((commit) => own.has(commit));
  const safe = [...known, ...branches.map(([, commit]) => commit), ...(isAgentsHead && head ? [head] : [])];
  const left: string[] = [];
  for (const tip of new Set([...refs.heads.map(({ commit }) => commit), ...refs.left])) {
    if (!tip || !own.has(tip) || safe.includes(tip)) continue;
    if ((await listNew(reader, [tip], [...safe, ...left])).length === 0) continue;
    if ((!isOwnDir && tip === head) || (await holdsOwnFile(reader, tip, suspect, history))) left.push(tip);
  }
  return { branches, stashes, left };
}

/** What only the objects lead to. */
async function findForgotten(
  reader: Reader,
  suspect: Suspect,
  history: CopyHistory,
  { branches, stashes, left }: SetAside,
): Promise<{ left: string[]; dropped: string[] }> {
  const dangling = await findDangling(reader, suspect, history);
  const entries = dangling.filter(({ isStash }) => isStash);
  const found = { left: [] as string[], dropped: [] as string[] };
  for (const { commit } of dangling.filter(({ isStash }) => !isStash))
    if (await holdsOwnFile(reader, commit, suspect, history)) found.left.push(commit);
  const isAgents = !gitWroteSince(history.copy, suspect.gitDir, "index", history.endedAt);
  if (entries.length === 0 || (isAgents && entries.length <= (await history.popped()))) return found;

  const saved = [...branches.map(([, commit]) => commit), ...stashes, ...left, ...found.left];
  for (const entry of entries) {
    const kept = [...keptTrees(suspect, history), ...saved, ...found.dropped];
    if (await holdsLostHunk(reader, entry, { copy: history.copy, workTree: suspect.workTree, kept }))
      found.dropped.push(entry.commit);
  }
  return found;
}

function keptTrees({ start }: Suspect, { kept }: CopyHistory): string[] {
  return [...kept, ...(start ? [start] : [])];
}

async function holdsOwnFile(
  reader: Reader,
  commit: string,
  suspect: Suspect,
  history: CopyHistory,
): Promise<boolean> {
  return (await listNewFiles(reader, [commit], keptTrees(suspect, history))).length > 0;
}

function numbered(name: string, commits: string[]): Branch[] {
  return commits.map((commit, at) => [encode(`refs/heads/${name}@${at}`), commit]);
}

/** A commit on that HEAD of what is staged, or null if that is nothing. The index is only read as data. */
async function commitStaged(
  reader: Reader,
  { folder, commit: head }: Head,
  { copy, contents, changed, endedAt }: CopyHistory,
): Promise<string | null> {
  const parent = head ?? (await git(reader, ["mktree"])).trim();
  const listing = await gitBytes({ ...reader, index: join(copy, decode(folder), "index") }, [
    ...["diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index", parent],
  ]);
  const workTree = contents.workTrees.get(folder);
  const isUsers = gitWroteSince(copy, folder, "index", endedAt);
  const isDraft = (path: Bytes): boolean =>
    !isUsers && workTree !== undefined && changed.has(decode(bytePath.join(workTree, path)));
  const entries = Array.from(
    latin1(listing).matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g),
    ([, mode = "", object = "", name = ""]) => ({ mode, object, path: fromLatin1(name) }),
  ).filter((entry) => entry.mode !== ABSENT && !isDraft(entry.path));
  if (entries.length === 0) return null;
  await git(reader, ["read-tree", parent]);
  await setIndexEntries(reader, entries);
  const tree = (await git(reader, ["write-tree", "--missing-ok"])).trim();
  const commit = [
    "commit-tree",
    "--no-gpg-sign",
    "-m",
    "What was staged",
    ...(head ? ["-p", head] : []),
    tree,
  ];
  return (await git(reader, commit, { env: OWN_AUTHOR })).trim();
}

/** Whether the git directory is that of a worktree which was added to the copy, or to a submodule of it. */
const isAddedWorktree = (folder: Bytes): boolean =>
  !!folder.match(/^\.git\/(modules\/.+\/)?worktrees\/[^/]+$/);

/** The edited and new files of the copy's other worktrees and of the clones beside it, which no snapshot sees. */
export async function uncommittedElsewhere(history: CopyHistory): Promise<Bytes[]> {
  const found: Bytes[] = [];
  for (const [folder, workTree] of history.contents.workTrees) {
    if (!(isBeside(workTree) || isAddedWorktree(folder)) || workTree.endsWith("..")) continue;
    const paths = (await uncommittedIn(folder, workTree, history)) ?? [NO_BYTES];
    found.push(...paths.map((path) => withoutSlash(bytePath.join(workTree, path))));
  }
  return found.filter((path) => statInTree(history.copy, path));
}

/** The added worktrees with work, committed or not, that the copy's own files lack. */
export async function worktreesWithWork(history: CopyHistory): Promise<Bytes[]> {
  const { copy, contents } = history;
  const added = [...contents.workTrees].filter(([folder]) => isAddedWorktree(folder));
  const suspects = added.length > 0 ? findSuspects(history).suspects : [];
  const holdsWork = async (folder: Bytes, workTree: Bytes): Promise<boolean> => {
    const edited = await uncommittedIn(folder, workTree, history);
    const differs = (path: Bytes): boolean =>
      readInTree(copy, bytePath.join(workTree, path)) !== readInTree(copy, path);
    if (!edited || edited.some(differs)) return true;
    const suspect = suspects.find(({ refs }) => refs.heads.some((each) => each.folder === folder));
    const head = suspect?.refs.heads.find((each) => each.folder === folder);
    if (!suspect || !head) return false;
    using reader = await openReader(suspect, history);
    const tip = (await commitStaged(reader, head, history)) ?? head.commit;
    const merged = [...suspect.known, suspect.refs.heads[0].commit].filter((commit) => commit !== null);
    if (!tip || (await listNew(reader, [tip], merged)).length === 0) return false;
    return await holdsOwnFile(reader, tip, suspect, history);
  };
  const found: Bytes[] = [];
  for (const [folder, workTree] of added)
    if (await holdsWork(folder, workTree).catch(() => true)) found.push(workTree);
  return found;
}

/** Null if git cannot tell. */
async function uncommittedIn(
  folder: Bytes,
  workTree: Bytes,
  { copy, keptIn }: CopyHistory,
): Promise<Bytes[] | null> {
  const [gitDir] = await keptIn();
  if (!gitDir) return null;
  const [cwd, index] = [join(copy, decode(workTree)), join(copy, decode(folder), "index")];
  const list = ["ls-files", "-z", "--deduplicate", "--modified", "--others", "--exclude-standard"];
  const listing = await gitBytes({ cwd, gitDir, index, inert: true }, list).catch(() => null);
  return listing === null ? null : splitNul(listing);
}
