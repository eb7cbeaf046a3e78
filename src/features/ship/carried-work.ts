// Changes that merge cleanly, and yet would commit the user's uncommitted work or take it away.

import { advice } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import { bytes, decode, encode } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import { isPinned } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import type { PendingChange } from "../../jobs/change/part.ts";
import { changesBefore } from "../../jobs/change/prerequisites.ts";
import { landedByOtherJobs, lossesBy } from "../../jobs/change/reverted-work.ts";
import { liveInstructions } from "../../jobs/instructions.ts";
import { type Job, treesOf } from "../../jobs/job.ts";
import { makerOf, threadOf } from "../../jobs/records.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import type { Snapshot } from "../../workspace/change-types.ts";
import { ABSENT, changedEntries, type TreeEntryChange } from "../../workspace/changes.ts";
import { readBlobs } from "../../workspace/edit-tree.ts";
import { type Hunk, isMostly, versionsOf } from "../../workspace/hunks.ts";
import { KEYWORD, termsOf } from "../../workspace/landing/edited-text.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { contentHunks, contentIds, readContent } from "../../workspace/lfs-content.ts";
import { within } from "../../workspace/paths.ts";
import { SUBMODULE_MODE, snapshotCheckout } from "../../workspace/snapshot.ts";
import { treeOfCommit } from "../repo-facts.ts";
import { type Draft, NEEDS_COMMIT } from "./commit-tree.ts";

/** Lines that two authors write alike. */
const BOILERPLATE =
  /^(?:(?:import|use|using|package|require) |from \S+ import |\} from |#include|#!|if __name__|["']use )|= require\(/;
/** With fewer letters of its own, a whole hunk may be there by chance. */
const LEAST_LETTERS = 8;
/** A part of a hunk counts from this many lines in a row, or letters in them. */
const RUN = { lines: 3, letters: 60 };
/** How many lines before and after a hunk show that it was copied with them, whatever it says. A deletion needs both. */
const CONTEXTS = {
  added: [
    [2, 0],
    [1, 1],
    [0, 2],
  ],
  deleted: [[2, 2]],
};
/** Larger files are compared whole. */
const MOST_BYTES = 1024 ** 2;

export async function refuseCarriedWork(job: Job, repo: Repo, draft: Draft): Promise<void> {
  const files = await carriedBy(job, repo, draft);
  if (files.length === 0) return;
  throw new ClaudorError(
    "needs_uncommitted",
    `Job ${job.id} moves or copies your uncommitted work from ${listSome(files.map(showPath), 20)}. Nothing was changed.`,
    { fix: NEEDS_COMMIT, exit: EXIT.no, extra: { files } },
  );
}

/** Nothing tells the agent's edits in the checkout from those that the user made meanwhile. */
export function refuseUnreadInPlace({ id, in_place, files }: Job): void {
  if (!in_place) return;
  const paths = files.map(({ path }) => path);
  throw new ClaudorError(
    "needs_uncommitted",
    `Job ${id} worked in your checkout, so its change to ${listSome(paths.map(showPath), 20)} may hold your own edits of that time. Nothing was changed.`,
    {
      fix: advice`Read \`${{ op: "diff", job: id }}\`, then name the files to commit with --only.`,
      exit: EXIT.no,
      extra: { files: paths },
    },
  );
}

/** No commit has what the change takes away, so only the working files would show that. */
export async function refuseErasure(
  job: Job,
  repo: Repo,
  draft: Draft,
  { from, to }: PendingChange,
): Promise<void> {
  const { reverted } = await lossesBy(job, repo.cwd);
  if (reverted.length === 0) return;
  const { before, entries } = await planLanding(repo, from, to);
  const written = new Set(entries.map(({ path }) => path));
  const files = (await changedEntries(repo, draft.parentTree, before.tree))
    .filter(({ path }) => written.has(path) && reverted.includes(decode(path)))
    .map(({ path }) => decode(path));
  if (files.length === 0) return;
  throw new ClaudorError(
    "needs_uncommitted",
    `Job ${job.id} takes away your uncommitted work in ${listSome(files.map(showPath), 20)}. Nothing was changed.`,
    {
      fix: "To keep it, use --branch, or name the other files with --only. To give it up, apply the change first.",
      exit: EXIT.no,
      extra: { files },
    },
  );
}

/** The work may have come by way of an earlier turn or another job, and be stashed or gone by now. */
async function carriedBy(job: Job, repo: Repo, draft: Draft): Promise<string[]> {
  const maker = makerOf(job);
  const thread = threadOf(maker).filter(({ created_at }) => created_at <= maker.created_at);
  const origins = [job, ...thread, ...changesBefore(job)];
  const task = liveInstructions(maker).join("\n");
  const seen = new Set<string>();
  for (const origin of origins) {
    const start = origin.spec.snapshot?.tree;
    if (!start || seen.has(start) || !(await isPinned(repo, origin.id))) continue;
    seen.add(start);
    const { files, through } = await carriedFrom(origin, task, repo, draft);
    if (files.length > 0) return files;
    origins.push(...through);
  }
  return [];
}

/** The files whose uncommitted work, as `origin` found it, the commit adds somewhere; and the jobs that landed the rest. */
async function carriedFrom(
  origin: Job,
  task: string,
  repo: Repo,
  draft: Draft,
): Promise<{ files: string[]; through: Job[] }> {
  const { parentTree, tree } = draft;
  const listed = await uncommittedIn(repo, treesOf(origin).snapshot, draft);
  const isInSubmodule = within(
    listed.filter(({ oldMode }) => oldMode === SUBMODULE_MODE).map(({ path }) => path),
  );
  const mine = listed.filter(({ path, mode }) => mode !== ABSENT && !isInSubmodule(path));
  const [files, through]: [string[], Job[]] = [[], []];
  if (mine.length === 0) return { files, through };
  const input = mine.map(({ object }) => `${object}\n`).join("");
  const measured = (await git(repo, ["cat-file", "--batch-check=%(objectsize)"], { input })).split("\n");
  const sizes = new Map(mine.map((entry, at) => [entry, Number(measured[at])]));
  const sizeOf = (entry: TreeEntryChange): number => sizes.get(entry) || 0;
  const small = mine.filter((entry) => sizeOf(entry) <= MOST_BYTES);
  const entries = await changedEntries(repo, parentTree, tree);
  const [edits, texts, atHead, written] = await Promise.all([
    contentHunks(repo, small.map(versionsOf)),
    readContent(
      repo,
      small.map(({ oldObject }) => oldObject),
    ),
    readBlobs(
      repo,
      small.map(({ path }) => bytes`${encode(parentTree)}:${path}`),
    ),
    contentHunks(repo, entries.map(versionsOf)).then(addedLines),
  ]);
  const typed = addedLines(edits);
  const contents = await contentIds(
    repo,
    [...mine, ...entries].map((entry) => versionsOf(entry)[1]),
  );
  const contentOf = ({ object }: TreeEntryChange): string => contents.get(object) ?? object;
  const [added, objects] = [new Set(written.flat(2)), new Set(entries.map(contentOf))];
  const isUnasked = (line: string): boolean =>
    termsOf(line).length > 0 && !BOILERPLATE.test(line) && !task.includes(line);
  const isOwn = (line: string): boolean => lettersIn([line]) > 0 && isUnasked(line);
  const passages = written.flat().map(asPassage).join("-");
  const isNewlyWritten = (committed: string) => (passage: string) =>
    passages.includes(passage) && !asPassage(committed.split("\n")).includes(passage);
  const copiedIn = new Map(
    small.map((entry, at) => [
      entry,
      copiedWithContext(edits[at] ?? [], texts[at] ?? "", isNewlyWritten(atHead[at] ?? "")),
    ]),
  );
  const shared = new Set(typed.flat(2).filter((line) => added.has(line) && isOwn(line)));
  const committed = await linesAmong(repo, parentTree, [...shared]);
  const hunksIn = new Map(small.map((entry, at) => [entry, typed[at] ?? []]));

  let listing: string | undefined;
  const isInParent = async (object: string): Promise<boolean> => {
    listing ??= await git(repo, ["ls-tree", "-r", parentTree]);
    return listing.includes(object);
  };
  for (const entry of mine) {
    const hunks = hunksIn.get(entry) ?? [];
    const isCopy = hunks.length === 0 && objects.has(contentOf(entry)) && sizeOf(entry) > 0;
    const copied = copiedIn.get(entry) ?? [];
    if (!isCopy && copied.length === 0 && !hunks.some((lines) => lines.some((line) => shared.has(line))))
      continue;
    const landed = await landedByOtherJobs(origin, repo, entry.path);
    through.push(...landed.map(({ by }) => by));
    const theirs = (await contentHunks(repo, landed.map(versionsOf))).flat();
    const linesOfJobs = (side: Side): Set<string> => new Set(theirs.flatMap((hunk) => trimmed(hunk[side])));
    const ofJobs = { added: linesOfJobs("added"), removed: linesOfJobs("removed") };
    const isByUser = (hunk: Hunk): boolean =>
      trimmed(hunk[sideOf(hunk)]).some((line) => isUnasked(line) && !ofJobs[sideOf(hunk)].has(line));
    const isUsers = (line: string): boolean => isOwn(line) && !committed.has(line) && !ofJobs.added.has(line);
    const isCarried = isCopy
      ? !landed.some(({ object }) => object === entry.object) && !(await isInParent(entry.object))
      : hunks.some((lines) => isRepeated(lines.filter(isUsers), added)) || copied.some(isByUser);
    if (isCarried) files.push(decode(entry.path));
  }
  return { files, through };
}

/** Also what was committed at the time of the snapshot, but has been taken back into the working files by a reset. */
async function uncommittedIn(repo: Repo, { head, tree }: Snapshot, draft: Draft): Promise<TreeEntryChange[]> {
  const then = await changedEntries(repo, await treeOfCommit(repo, head), tree);
  if (!head || !draft.parent || head === draft.parent) return then;
  const shared = (await git(repo, ["merge-base", head, draft.parent], { accept: [1, 128] })).trim();
  if (!shared || shared === head) return then;
  const now = await changedEntries(repo, draft.parentTree, (await snapshotCheckout(repo)).tree);
  const isChanged = within(now.map(({ path }) => path));
  const takenBack = (await changedEntries(repo, shared, tree)).filter(({ path }) => isChanged(path));
  return [...new Map([...then, ...takenBack].map((entry) => [entry.path, entry])).values()];
}

type Side = "added" | "removed";

function sideOf({ added }: Hunk): Side {
  return added.length > 0 ? "added" : "removed";
}

function trimmed(lines: string[]): string[] {
  return lines.map((line) => line.trim());
}

function addedLines(files: Hunk[][]): string[][][] {
  return files.map((hunks) => hunks.map(({ added }) => trimmed(added)));
}

/** Without indentation and blank lines, and such that one is found in another only by whole lines. */
function asPassage(lines: string[]): string {
  return `\n${lines.flatMap((line) => line.trim() || []).join("\n")}\n`;
}

/** A flipped switch is too short to know by itself, but not among the lines of the `old` file that it stands between. */
function copiedWithContext(hunks: Hunk[], old: string, isWritten: (passage: string) => boolean): Hunk[] {
  const lines = old.split("\n");
  const filled = (from: number, to: number): string[] =>
    lines.slice(Math.max(from, 0), to).filter((line) => line.trim());
  return hunks.filter(({ at, removed, added }, place) => {
    const end = at + removed.length;
    const [previous, next] = [hunks[place - 1], hunks[place + 1]];
    const before = [
      ...(previous?.added ?? []),
      ...filled(previous ? previous.at + previous.removed.length : at - 10, at),
    ];
    const after = [...filled(end, next?.at ?? end + 10), ...(next?.added ?? [])];
    return CONTEXTS[added.length > 0 ? "added" : "deleted"].some(([above = 0, below = 0]) => {
      const context = [before.slice(Math.max(before.length - above, 0)), after.slice(0, below)] as const;
      const passage = [...context[0], ...added, ...context[1]];
      const isFramed =
        added.length > 0 ? context.flat().length > 0 : context.every((side) => side.length > 0);
      return isFramed && lettersIn(passage) >= LEAST_LETTERS && isWritten(asPassage(passage));
    });
  });
}

function lettersIn(lines: string[]): number {
  return termsOf(lines.join("\n"))
    .filter((term) => !KEYWORD.test(term))
    .join("").length;
}

function isRepeated(hunk: string[], added: Set<string>): boolean {
  const runs: string[][] = [[]];
  for (const line of hunk) {
    if (added.has(line)) runs.at(-1)?.push(line);
    else runs.push([]);
  }
  return (
    (isMostly(hunk, (line) => added.has(line)) && lettersIn(runs.flat()) >= LEAST_LETTERS) ||
    runs.some((run) => run.length >= RUN.lines || lettersIn(run) >= RUN.letters)
  );
}

/** Those of `lines` that some file of the tree has. */
async function linesAmong(repo: Repo, tree: string, lines: string[]): Promise<Set<string>> {
  if (lines.length === 0) return new Set();
  const grep = ["grep", "--no-color", "--no-line-number", "--no-column", "-hIF", "-f", "-", tree];
  const found = await git(repo, grep, { input: `${lines.join("\n")}\n`, accept: [1] });
  return new Set(found.split("\n").map((line) => line.trim()));
}
