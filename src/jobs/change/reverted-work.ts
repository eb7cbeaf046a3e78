// A job begins with the user's uncommitted work. It may edit that, as in fixing a draft, but a change that takes
// a hunk of it away would erase it from the checkout, where nothing else has it. Edits that joined the change in an
// opened copy are the user's work too.

import { existsSync, rmSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { type Bytes, bytes, decode } from "../../git/bytes.ts";
import { findRoot } from "../../git/find-root.ts";
import { git, gitBytes } from "../../git/git.ts";
import { isPinned } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { jobFile, REPLACED_PATCH } from "../../store/paths.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import {
  ABSENT,
  changedEntries,
  describeChange,
  type TreeEntryChange,
  writePatch,
} from "../../workspace/changes.ts";
import { editTree, listTree, type TreeEntry, writeBlob } from "../../workspace/edit-tree.ts";
import { type Hunk, type Versions, versionsOf } from "../../workspace/hunks.ts";
import {
  isIdleImport,
  isTakenAway,
  isWrittenOver,
  losesLines,
  losesPart,
  withoutAskedWork,
  withoutLinesOf,
} from "../../workspace/landing/lost-lines.ts";
import { contentHunks, readContent } from "../../workspace/lfs-content.ts";
import { parentsOf, statAt, within } from "../../workspace/paths.ts";
import { SUBMODULE_MODE } from "../../workspace/snapshot.ts";
import { liveInstructions } from "../instructions.ts";
import { type Job, treesOf } from "../job.ts";
import { logReader } from "../log.ts";
import { inRecord, makerOf, relativesOf, selectJobs, threadOf } from "../records.ts";
import { repoOf } from "./job-workspace.ts";

/** One file that both changed: from HEAD to the job's base, and from there to the job's tree. */
interface Overlap {
  path: Bytes;
  user: TreeEntryChange;
  job: TreeEntryChange;
  /** What the job's own thread had applied to it, which is not the user's. */
  own: TreeEntryChange[];
  /** The user's edits that were a part of that. */
  byHand: TreeEntryChange[];
}

/** What the job's change does to work of the user's that no commit has. */
export interface Losses {
  /** The files in which it takes some away, as a warning names them. */
  reverted: string[];
  /** The checkout's files in which any of it goes or is edited, whether or not that is plausibly meant. */
  replaced: TreeEntryChange[];
}

export async function lossesBy(job: Job, cwd?: string): Promise<Losses> {
  const { base, tree, spec } = job;
  if (!spec.snapshot || !base || !tree) return { reverted: [], replaced: [] };
  const repo = await repoOf(job, cwd);
  const thread = threadOf(makerOf(job)).filter(({ id }) => !spec.withdrawn?.includes(id));
  const byHand = await Promise.all(
    thread.map(({ runtime: { unedited }, tree }) =>
      unedited && tree ? changedEntries(repo, unedited, tree) : [],
    ),
  );
  const losses = await compare(job, repo, base, await overlapsInCheckout(job, repo, byHand.flat()));
  // Once edits that joined the change have landed, they are among the checkout's.
  const landedAt = thread.findLastIndex(({ runtime }) => runtime.landed);
  for (const [at, edits] of byHand.entries()) {
    const edited = thread[at]?.tree;
    if (at <= landedAt || !edited || edits.length === 0) continue;
    const inResult = await changeOfFile(repo, edited, tree, (await describeChange(repo, edited, tree)).files);
    const overlaps = edits.flatMap((user) => {
      const entry = inResult(user.path);
      return entry ? [{ path: user.path, user, job: entry, own: [], byHand: [] }] : [];
    });
    losses.reverted.push(...(await compare(job, repo, edited, overlaps)).reverted);
  }
  return { ...losses, reverted: [...new Set(losses.reverted)] };
}

/** In SHA-1 and in SHA-256. */
const EMPTY_BLOB = /^(e69de29bb2d1d643|473a0f4c3be8a936)/;

/** `start` is the tree that holds the user's work. */
async function compare(job: Job, repo: Repo, start: string, overlaps: Overlap[]): Promise<Losses> {
  const losses: Losses = { reverted: [], replaced: [] };
  if (overlaps.length === 0) return losses;
  const hunksFrom = (versions: (overlap: Overlap) => Versions): Promise<Hunk[][]> =>
    contentHunks(repo, overlaps.map(versions));
  const [users, results, edits, byJob, discarded, texts] = await Promise.all([
    hunksFrom(({ user }) => versionsOf(user)),
    hunksFrom(({ user, job }) => [versionsOf(user)[0], versionsOf(job)[1]]),
    hunksFrom(({ user, job }) => [versionsOf(user)[1], versionsOf(job)[1]]),
    changedEntries(repo, start, treesOf(job).tree).then((changed) =>
      contentHunks(repo, changed.map(versionsOf)),
    ),
    ranDiscardingCommand(job),
    readContent(
      repo,
      overlaps.map(({ user }) => user.oldObject),
    ),
  ]);
  const written = new Set(byJob.flat().flatMap(({ added }) => added.map((line) => line.trim())));
  const task = liveInstructions(makerOf(job)).join("\n");
  const linesOf = async (entries: TreeEntryChange[]): Promise<Hunk[]> =>
    (await contentHunks(repo, entries.map(versionsOf))).flat();
  for (const [at, overlap] of overlaps.entries()) {
    const [hunks = [], result = [], edit = []] = [users[at], results[at], edits[at]];
    const path = decode(overlap.path);
    const outcome = { path, task, committed: texts[at] ?? "", result, edit, written, discarded };
    const byHand = await linesOf(overlap.byHand);
    const without = async (entries: TreeEntryChange[], from: Hunk[]): Promise<Hunk[]> =>
      withoutLinesOf(withoutLinesOf(byHand, await linesOf(entries)), from);
    const mine = await without(overlap.own, hunks);
    const isGone = (hunk: Hunk): boolean => isTakenAway(hunk, outcome) && !isIdleImport(hunk, outcome);
    const isWhole = losesMode(overlap) || (hunks.length === 0 && isPutBack(overlap, discarded));
    const isWrittenAway = (from: Hunk[]): boolean => {
      const unasked = withoutAskedWork(from, outcome);
      return isWrittenOver(unasked, outcome) || losesPart(unasked, outcome);
    };
    const isRewritten = hunks.length === 0 && rewritesWhole(overlap);
    if (!isWhole && !isRewritten && !mine.some(isGone) && !isWrittenAway(mine) && !losesLines(mine, outcome))
      continue;

    const others = await landedByOtherJobs(job, repo, overlap.path);
    const typed = await without(others, mine);
    // No lines tell an edit of a binary file from its loss, so only the task can.
    const isUnasked =
      isRewritten &&
      !EMPTY_BLOB.test(overlap.user.object) &&
      overlap.user.mode !== ABSENT &&
      !task.includes(parse(path).name) &&
      !others.some(({ object }) => object === overlap.user.object);
    const isUsers = isWhole || isUnasked || typed.some(isGone) || isWrittenAway(typed);
    if (isUsers) losses.reverted.push(path);
    else if (mine.some(isGone)) losses.reverted.push(`${path} (lines that an applied job put there)`);
    if (isUsers || isRewritten || losesLines(typed, outcome)) losses.replaced.push(overlap.user);
  }
  return losses;
}

/** Finds what became of a file, also under a new name. */
async function changeOfFile(
  repo: Repo,
  from: string,
  to: string,
  files: FileChange[],
): Promise<(path: Bytes) => TreeEntryChange | undefined> {
  const byName = new Map((await changedEntries(repo, from, to)).map((entry) => [decode(entry.path), entry]));
  const renamed = new Map(files.map(({ from, path }) => [from, path]));
  return (path) => byName.get(renamed.get(decode(path)) ?? decode(path));
}

async function overlapsInCheckout(job: Job, repo: Repo, byHand: TreeEntryChange[]): Promise<Overlap[]> {
  if (job.files.length === 0) return [];
  const { base, tree, snapshot } = treesOf(job);
  const uncommitted = await changedEntries(repo, snapshot.head ?? (await git(repo, ["mktree"])).trim(), base);
  if (uncommitted.length === 0) return [];
  const inResult = await changeOfFile(repo, base, tree, job.files);
  const landings = relativesOf(job).flatMap(({ id, runtime }) => (id !== job.id && runtime.landed) || []);
  // Nor is the result of the job that it came after.
  if (job.runtime.after) landings.push({ before: snapshot.tree, after: base });
  const landed = await Promise.all(landings.map(({ before, after }) => changedEntries(repo, before, after)));
  const [own, joined] = [landed.flat(), byHand].map((entries) => Map.groupBy(entries, ({ path }) => path));
  const isInSubmodule = within(
    uncommitted.filter(({ oldMode }) => oldMode === SUBMODULE_MODE).map(({ path }) => path),
  );
  const isInNestedRepository = (path: Bytes): boolean =>
    parentsOf(path).some((parent) => statAt(repo.cwd, bytes`${parent}/.git`));
  const sinceOwnHead = inSubmodules(repo);
  const overlaps: Overlap[] = [];
  for (const listed of uncommitted) {
    const { path } = listed;
    const entry = inResult(path);
    const user =
      entry && (isInSubmodule(path) || isInNestedRepository(path)) ? await sinceOwnHead(listed) : listed;
    if (entry && user)
      overlaps.push({ path, user, job: entry, own: own?.get(path) ?? [], byHand: joined?.get(path) ?? [] });
  }
  return overlaps;
}

/** The guard can miss, and only `undo` has what it missed. So pruning an applied job keeps this patch. */
export async function writeReplaced(job: Job, { replaced }: Losses, cwd?: string): Promise<void> {
  const file = jobFile(job.id, REPLACED_PATCH);
  if (replaced.length === 0) return rmSync(file, { force: true });
  const [repo, { tree }] = [await repoOf(job, cwd), treesOf(job)];
  await writePatch(repo, tree, await editTree(repo, tree, replaced), file);
}

/** HEAD lacks the files of a submodule or a nested repository, so they all look new. Its own HEAD tells what is uncommitted; null if nothing. */
function inSubmodules(repo: Repo): (file: TreeEntryChange) => Promise<TreeEntryChange | null> {
  const heads = new Map<string, Map<string, TreeEntry>>();
  return async (file) => {
    const path = join(repo.cwd, decode(file.path));
    if (!existsSync(dirname(path))) return file;
    const { root: cwd } = findRoot(dirname(path));
    if (!heads.has(cwd)) {
      const entries = await listTree({ cwd }, "HEAD").catch(() => []);
      heads.set(cwd, new Map(entries.map((entry) => [join(cwd, decode(entry.path)), entry])));
    }
    const committed = heads.get(cwd)?.get(path);
    if (!committed || committed.mode === SUBMODULE_MODE) return file;
    if (committed.object === file.object && committed.mode === file.mode) return null;
    const oldObject = await writeBlob(repo, await gitBytes({ cwd }, ["cat-file", "blob", committed.object]));
    return { ...file, oldMode: committed.mode, oldObject };
  };
}

/** For a file without lines: a binary or an empty one. */
function rewritesWhole({ user, job, own, byHand }: Overlap): boolean {
  if (user.object === user.oldObject || user.object === job.object) return false;
  const wrote = ({ object }: TreeEntryChange): boolean => object === user.object;
  return !own.some(wrote) || byHand.some(wrote);
}

function isPutBack(overlap: Overlap, discarded: boolean): boolean {
  const { user, job } = overlap;
  if (!rewritesWhole(overlap)) return false;
  return job.object === user.oldObject || job.mode === ABSENT || (discarded && user.oldMode !== ABSENT);
}

function losesMode({ user: { oldMode, mode }, job, own }: Overlap): boolean {
  const changedByUser = ![oldMode, ABSENT].includes(mode) && !own.some((each) => each.oldMode !== each.mode);
  return changedByUser && oldMode !== ABSENT && job.mode === oldMode;
}

const OTHER_JOBS = 20;

/** What the latest applied jobs put into a file. Those lines are uncommitted too, but their patches have them. */
export async function landedByOtherJobs(
  { id: own, spec }: Job,
  repo: Repo,
  path: Bytes,
): Promise<(TreeEntryChange & { by: Job })[]> {
  const others = selectJobs(
    `project = ? AND ${inRecord("inner.landed")} IS NOT NULL AND instr(${inRecord("files")}, ?) ORDER BY seq DESC LIMIT ?`,
    spec.project,
    JSON.stringify(decode(path)),
    OTHER_JOBS,
  );
  const landings = await Promise.all(
    others.map(async (by) => {
      const { landed } = by.runtime;
      if (!landed || by.id === own || !(await isPinned(repo, by.id))) return [];
      const entries = await changedEntries(repo, landed.before, landed.after);
      return entries.filter((entry) => entry.path === path).map((entry) => ({ ...entry, by }));
    }),
  );
  return landings.flat();
}

const DISCARDS =
  /\bgit\b[^;&|\n]*? (checkout (?!-[bB] )|restore (?!--staged )|reset [^;&|\n]*--hard|clean -(?!\w*n)|switch [^;&|\n]*(-f|--discard-changes)\b)/;

/** From the files alone, a line rewritten after `git checkout` looks just like a draft that was rewritten. */
async function ranDiscardingCommand(job: Job): Promise<boolean> {
  const commands = await commandsRun(job);
  const count = (pattern: RegExp): number => commands.match(pattern)?.length ?? 0;
  const stashed = count(/\bgit stash\b(?! (pop|apply|list|show|drop))/g) > count(/\bgit stash (pop|apply)/g);
  return stashed || DISCARDS.test(commands);
}

/** The agent's shell commands, in all the turns that made this change. */
export async function commandsRun(job: Job): Promise<string> {
  const turns = threadOf(makerOf(job)).filter(({ base }) => base === job.base);
  const entries = (await Promise.all(turns.map(({ id }) => logReader(id)()))).flat();
  return entries.flatMap(({ kind, text }) => (kind === "shell" ? [text] : [])).join("\n");
}
