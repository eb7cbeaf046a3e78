// Two jobs may bring the very same lines, such as an import. They land once, with the first, and must outlast its undo.
import { type Bytes, fromLatin1, latin1 } from "../../git/bytes.ts";
import { gitBytes } from "../../git/git.ts";
import { isPinned } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { changedEntries, type TreeEntryChange } from "../../workspace/changes.ts";
import { editTree, mixTrees, type TreeEntry, writeBlob } from "../../workspace/edit-tree.ts";
import { type Hunk, hunksOf, versionsOf } from "../../workspace/hunks.ts";
import type { Trees } from "../../workspace/landing/presence.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import { type Job, treesOf } from "../job.ts";
import { landedSince } from "./still-applied.ts";

/** An applied job that the shared lines belong to from now on. */
export interface Heir {
  job: string;
  files: Bytes[];
  /** What its own landing would have started from, had it brought them itself. */
  before: string;
}

/** The tree that undoing `landed` leads back to: its start, with what other applied jobs brought as well. */
export async function keepSharedLines(
  job: Job,
  repo: Repo,
  landed: Trees,
): Promise<{ before: string; heirs: Heir[] }> {
  let { before } = landed;
  const heirs: Heir[] = [];
  // A follow-up carries this very change, and does not bring it a second time.
  const others = landedSince(job).filter(({ thread }) => thread !== job.thread);
  for (const other of others.sort((a, b) => (a.runtime.releasedAt ?? 0) - (b.runtime.releasedAt ?? 0))) {
    const theirs = other.runtime.landed;
    if (!theirs || theirs.before === other.base || !(await isPinned(repo, other.id))) continue;
    const { base, tree } = treesOf(other);
    const own = { before: base, after: theirs.part?.tree ?? tree };
    const entries = await sharedEntries(repo, { before, after: landed.after }, own, theirs);
    if (entries.length === 0) continue;
    const kept = await editTree(repo, before, entries);
    const bare = await mergeTrees(repo, kept, theirs.before, before);
    heirs.push({
      job: other.id,
      files: entries.map(({ path }) => path),
      before: await mixTrees(repo, bare.tree, theirs.before, bare.conflicts),
    });
    before = kept;
  }
  return { before, heirs };
}

/** The files from before `undone`, with those of its hunks that `own` has too and its `landing` found in place. */
async function sharedEntries(repo: Repo, undone: Trees, own: Trees, landing: Trees): Promise<TreeEntry[]> {
  const byPath = async ({ before, after }: Trees): Promise<Map<Bytes, TreeEntryChange>> =>
    new Map((await changedEntries(repo, before, after)).map((entry) => [entry.path, entry]));
  const [going, wanted, written] = await Promise.all([byPath(undone), byPath(own), byPath(landing)]);
  const entries: TreeEntry[] = [];
  for (const [path, entry] of going) {
    const [twin, landed] = [wanted.get(path), written.get(path)];
    if (!twin) continue;
    if (!landed && twin.object === entry.object && twin.mode === entry.mode) {
      entries.push(entry);
      continue;
    }
    const versions = [entry, twin, ...(landed ? [landed] : [])].map(versionsOf);
    if (versions[0]?.includes(null)) continue;
    const [hunks = [], brought = [], added = []] = await hunksOf(repo, versions);
    const count = (among: Hunk[], hunk: Hunk): number =>
      among.filter((each) => Bun.deepEquals([each.added, each.removed], [hunk.added, hunk.removed])).length;
    const shared = hunks.filter((hunk) => count(brought, hunk) > count(added, hunk));
    const mode = twin.mode !== twin.oldMode && twin.mode === entry.mode ? entry.mode : entry.oldMode;
    if (shared.length > 0 || mode !== entry.oldMode)
      entries.push({ path, mode, object: await withHunks(repo, entry, hunks, shared) });
  }
  return entries;
}

/** The old version of a file with the `chosen` of its `hunks`. Lines are taken as bytes, whatever their encoding. */
async function withHunks(repo: Repo, entry: TreeEntryChange, hunks: Hunk[], chosen: Hunk[]): Promise<string> {
  const linesOf = async (object: string): Promise<string[]> =>
    latin1(await gitBytes(repo, ["cat-file", "blob", object])).match(/[^\n]*\n|[^\n]+/g) ?? [];
  const [old, now] = await Promise.all([linesOf(entry.oldObject), linesOf(entry.object)]);
  let [text, next, shift] = ["", 0, 0];
  for (const hunk of hunks) {
    const { at, added, removed } = hunk;
    if (chosen.includes(hunk)) {
      text += old.slice(next, at).join("") + now.slice(at + shift, at + shift + added.length).join("");
      next = at + removed.length;
    }
    shift += added.length - removed.length;
  }
  return writeBlob(repo, fromLatin1(text + old.slice(next).join("")));
}
