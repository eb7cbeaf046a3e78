// A job begins with the user's uncommitted work. It may edit that, as in fixing a draft, but a change that takes
// a hunk of it away would erase it from the checkout, where nothing else has it.

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, bytes, decode, encode } from "../../git/bytes.ts";
import { findRoot } from "../../git/find-root.ts";
import { git, gitBytes } from "../../git/git.ts";
import { isPinned } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { ABSENT, changedEntries, type TreeEntryChange } from "../../workspace/changes.ts";
import { listTree, readBlobs, type TreeEntry, writeBlob } from "../../workspace/edit-tree.ts";
import { isEditOf, substantial } from "../../workspace/edited-text.ts";
import {
  type Hunk,
  hunksNear,
  hunksOf,
  isMostly,
  linesLeft,
  telling,
  type Versions,
  versionsOf,
  wordsOf,
} from "../../workspace/hunks.ts";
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
}

/** The files in which the job's change takes away work that was uncommitted when it began. */
export async function revertedByJob(job: Job): Promise<string[]> {
  const { base, tree, spec } = job;
  if (!spec.snapshot || !base || !tree || job.files.length === 0) return [];
  const repo = await repoOf(job);
  const head = spec.snapshot.head ?? (await git(repo, ["mktree"])).trim();
  const uncommitted = await changedEntries(repo, head, base);
  if (uncommitted.length === 0) return [];
  const changed = await changedEntries(repo, base, tree);
  const overlaps = await findOverlaps(job, repo, uncommitted, changed);
  if (overlaps.length === 0) return [];

  const [users, results, byJob, discarded] = await Promise.all([
    hunksOf(
      repo,
      overlaps.map(({ user }) => versionsOf(user)),
    ),
    hunksOf(
      repo,
      overlaps.map(({ user, job }): Versions => [versionsOf(user)[0], versionsOf(job)[1]]),
    ),
    hunksOf(repo, changed.map(versionsOf)),
    ranDiscardingCommand(job),
  ]);
  const written = new Set(byJob.flat().flatMap(({ added }) => added.map((line) => line.trim())));
  const reverted: string[] = [];
  for (const [at, overlap] of overlaps.entries()) {
    const [hunks = [], result = []] = [users[at], results[at]];
    const own = (await hunksOf(repo, overlap.own.map(versionsOf))).flat();
    const outcome = { result, written, discarded };
    const isGone = (hunk: Hunk): boolean => isTakenAway(hunk, outcome);
    const mine = withoutLinesOf(own, hunks);
    const gone = hunks.length > 0 ? mine.some(isGone) : isPutBack(overlap, discarded);
    if (gone || losesMode(overlap) || (await isWrittenOver(job, repo, overlap, mine, outcome)))
      reverted.push(decode(overlap.path));
  }
  return reverted;
}

async function findOverlaps(
  job: Job,
  repo: Repo,
  uncommitted: TreeEntryChange[],
  changed: TreeEntryChange[],
): Promise<Overlap[]> {
  const byName = new Map(changed.map((entry) => [decode(entry.path), entry]));
  const renamed = new Map(job.files.map(({ from, path }) => [from, path]));
  const landings = relativesOf(job).flatMap(({ id, runtime }) => (id !== job.id && runtime.landed) || []);
  // Nor is the result of the job that it came after.
  const { base, snapshot } = treesOf(job);
  if (job.runtime.after) landings.push({ before: snapshot.tree, after: base });
  const landed = await Promise.all(landings.map(({ before, after }) => changedEntries(repo, before, after)));
  const own = Map.groupBy(landed.flat(), ({ path }) => path);
  const isInSubmodule = within(
    uncommitted.filter(({ oldMode }) => oldMode === SUBMODULE_MODE).map(({ path }) => path),
  );
  const isInNestedRepository = (path: Bytes): boolean =>
    parentsOf(path).some((parent) => statAt(repo.cwd, bytes`${parent}/.git`));
  const sinceOwnHead = inSubmodules(repo);
  const overlaps: Overlap[] = [];
  for (const listed of uncommitted) {
    const { path } = listed;
    const entry = byName.get(renamed.get(decode(path)) ?? decode(path));
    const user =
      entry && (isInSubmodule(path) || isInNestedRepository(path)) ? await sinceOwnHead(listed) : listed;
    if (entry && user) overlaps.push({ path, user, job: entry, own: own.get(path) ?? [] });
  }
  return overlaps;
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
function isPutBack({ user, job, own }: Overlap, discarded: boolean): boolean {
  if (user.object === user.oldObject || user.object === job.object) return false;
  if (own.some(({ object }) => object === user.object)) return false;
  return job.object === user.oldObject || job.mode === ABSENT || (discarded && user.oldMode !== ABSENT);
}

function losesMode({ user: { oldMode, mode }, job, own }: Overlap): boolean {
  const changedByUser = ![oldMode, ABSENT].includes(mode) && !own.some((each) => each.oldMode !== each.mode);
  return changedByUser && oldMode !== ABSENT && job.mode === oldMode;
}

function withoutLinesOf(own: Hunk[], hunks: Hunk[]): Hunk[] {
  if (own.length === 0) return hunks;
  const [added, removed] = [
    new Set(own.flatMap(({ added }) => added)),
    new Set(own.flatMap(({ removed }) => removed)),
  ];
  return hunks
    .filter(
      (hunk) =>
        hunk.added.some((line) => !added.has(line)) || hunk.removed.some((line) => !removed.has(line)),
    )
    .map((hunk) => ({ ...hunk, added: hunk.added.filter((line) => !added.has(line)) }));
}

interface Outcome {
  /** The file's hunks from HEAD to the job's tree. */
  result: Hunk[];
  /** Every line that the job wrote, in any file. */
  written: Set<string>;
  discarded: boolean;
}

/** Whether most of the hunk's lines are still there, or were moved. */
function isKept({ added, removed }: Hunk, { result, written }: Outcome): boolean {
  const kept = new Set(telling(result.flatMap((other) => other.added)));
  const erased = telling(removed);
  // Lines that the user only indented are among those that a revert writes.
  return isMostly(telling(added), (line) => kept.has(line) || (written.has(line) && !erased.includes(line)));
}

/** Whether a hunk of the user's is gone, as opposed to kept, moved or replaced. */
function isTakenAway(hunk: Hunk, outcome: Outcome): boolean {
  const { result, discarded } = outcome;
  const { added, removed } = hunk;
  const near = hunksNear(hunk, result);
  const now = near.flatMap((other) => other.added);
  const stillCommitted = linesLeft(hunk, near);
  const [typed, erased] = [telling(added), telling(removed)];
  if (typed.length === 0) {
    // Where lines repeat, git may place the same deletion elsewhere.
    const deleted = new Set(telling(result.flatMap((other) => other.removed)));
    return erased.length > 0 && !erased.some((line) => deleted.has(line));
  }
  if (isKept(hunk, outcome)) return false;
  if (now.length === 0) return true;

  const [mine, theirs, present] = [wordsOf(added), wordsOf(removed), wordsOf([...now, ...stillCommitted])];
  const [newWords, oldWords] = [telling([...mine.difference(theirs)]), telling([...theirs.difference(mine)])];
  if (newWords.length > 0 && isMostly(newWords, (word) => present.has(word))) return false;
  // Other text stands in its place. That is no revert, unless it was made from the committed text.
  if (discarded) return true;
  if (removed.length > 0) return oldWords.length > 0 && oldWords.every((word) => present.has(word));
  return now.length <= near.flatMap((other) => other.removed).length;
}

/** Whether unrelated text stands in the place of a hunk, as when the agent writes a whole file anew. */
async function isWrittenOver(
  job: Job,
  repo: Repo,
  { path, user }: Overlap,
  hunks: Hunk[],
  outcome: Outcome,
): Promise<boolean> {
  const replaced = hunks.filter((hunk) => !isKept(hunk, outcome));
  if (replaced.length === 0) return false;
  const [committed] = await readBlobs(repo, [encode(user.oldObject)]);
  const task = liveInstructions(makerOf(job)).join("\n");
  const isLost = (hunk: Hunk): boolean => {
    const erased = new Set(telling(hunk.removed));
    // A line that the task quotes is one that the user meant to have changed.
    const isQuoted = (line: string): boolean => /\s/.test(line) && task.includes(line);
    const typed = substantial(hunk.added).filter((line) => !erased.has(line) && !isQuoted(line));
    const now = hunksNear(hunk, outcome.result).flatMap(({ added }) => added);
    return typed.length > 0 && !isEditOf(typed, now, committed ?? "");
  };
  if (!replaced.some(isLost) || asksToRewrite(task, decode(path))) return false;
  return withoutLinesOf(await hunksOfOtherJobs(job, repo, path), replaced).some(isLost);
}

function asksToRewrite(task: string, path: string): boolean {
  const asked =
    /\b(?:rewrite|overwrite|replace|regenerate|translate) (?:the |my )?(?:file )?[`'"]?([^\s`'",:;]+)/gi;
  const named = [...task.matchAll(asked)].map(([, name = ""]) => name.replace(/\.$/, ""));
  return named.some((name) => name === "draft" || `/${path}`.endsWith(`/${name}`));
}

const OTHER_JOBS = 20;

/** What the latest applied jobs put into a file. Those lines are uncommitted too, but their patches have them. */
async function hunksOfOtherJobs({ spec }: Job, repo: Repo, path: Bytes): Promise<Hunk[]> {
  const others = selectJobs(
    `project = ? AND ${inRecord("inner.landed")} IS NOT NULL AND instr(${inRecord("files")}, ?) ORDER BY seq DESC LIMIT ?`,
    spec.project,
    JSON.stringify(decode(path)),
    OTHER_JOBS,
  );
  const landings = await Promise.all(
    others.map(async ({ id, runtime: { landed } }) =>
      landed && (await isPinned(repo, id)) ? changedEntries(repo, landed.before, landed.after) : [],
    ),
  );
  const entries = landings.flat().filter((entry) => entry.path === path);
  return (await hunksOf(repo, entries.map(versionsOf))).flat();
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
