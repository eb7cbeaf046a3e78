// A change that moves or copies the user's uncommitted work to another place merges cleanly, and would commit it.

import { ClaudorError, EXIT } from "../../errors.ts";
import { decode } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { landedByOtherJobs } from "../../jobs/change/reverted-work.ts";
import { liveInstructions } from "../../jobs/instructions.ts";
import { type Job, treesOf } from "../../jobs/job.ts";
import { makerOf } from "../../jobs/records.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { ABSENT, changedEntries, type TreeEntryChange } from "../../workspace/changes.ts";
import { KEYWORD, termsOf } from "../../workspace/edited-text.ts";
import { hunksOf, isMostly, versionsOf } from "../../workspace/hunks.ts";
import { statAt, within } from "../../workspace/paths.ts";
import { SUBMODULE_MODE } from "../../workspace/snapshot.ts";
import { type Draft, NEEDS_COMMIT, treeOfCommit } from "./commit-tree.ts";

/** Lines that two authors write alike. */
const BOILERPLATE =
  /^(?:(?:import|use|using|package|require) |from \S+ import |\} from |#include|#!|if __name__|["']use )|= require\(/;
/** With fewer letters of its own, a whole hunk may be there by chance. */
const LEAST_LETTERS = 8;
/** A part of a hunk counts from this many lines in a row, or letters in them. */
const RUN = { lines: 3, letters: 60 };
/** Larger files are compared whole. */
const MOST_BYTES = 1024 ** 2;

export async function refuseCarriedWork(job: Job, repo: Repo, draft: Draft): Promise<void> {
  const files = await carriedFrom(job, repo, draft);
  if (files.length === 0) return;
  throw new ClaudorError(
    "needs_uncommitted",
    `Job ${job.id} moves or copies your uncommitted work from ${listSome(files.map(showPath), 20)}. Nothing was changed.`,
    { fix: NEEDS_COMMIT, exit: EXIT.no, extra: { files } },
  );
}

/** The files whose uncommitted work, as the job found it, the commit adds somewhere. */
async function carriedFrom(job: Job, repo: Repo, { parentTree, tree }: Draft): Promise<string[]> {
  const { snapshot } = treesOf(job);
  const listed = await changedEntries(repo, await treeOfCommit(repo, snapshot.head), snapshot.tree);
  const isInSubmodule = within(
    listed.filter(({ oldMode }) => oldMode === SUBMODULE_MODE).map(({ path }) => path),
  );
  const mine = listed.filter(({ path, mode }) => mode !== ABSENT && !isInSubmodule(path));
  if (mine.length === 0) return [];
  const linesOf = async (entries: TreeEntryChange[]): Promise<string[][][]> =>
    (await hunksOf(repo, entries.map(versionsOf))).map((hunks) =>
      hunks.map(({ added }) => added.map((line) => line.trim())),
    );
  const sizeOf = ({ path }: TreeEntryChange): number => statAt(repo.cwd, path)?.size ?? 0;
  const small = mine.filter((entry) => sizeOf(entry) <= MOST_BYTES);
  const entries = await changedEntries(repo, parentTree, tree);
  const [typed, written] = await Promise.all([linesOf(small), linesOf(entries)]);
  const [added, objects] = [new Set(written.flat(2)), new Set(entries.map(({ object }) => object))];
  const task = liveInstructions(makerOf(job)).join("\n");
  const isOwn = (line: string): boolean =>
    lettersIn([line]) > 0 && !BOILERPLATE.test(line) && !task.includes(line);
  const shared = new Set(typed.flat(2).filter((line) => added.has(line) && isOwn(line)));
  const committed = await linesAmong(repo, parentTree, [...shared]);
  const hunksIn = new Map(small.map((entry, at) => [entry, typed[at] ?? []]));

  const files: string[] = [];
  for (const entry of mine) {
    const hunks = hunksIn.get(entry) ?? [];
    const isCopy = hunks.length === 0 && objects.has(entry.object) && sizeOf(entry) > 0;
    if (!isCopy && !hunks.some((lines) => lines.some((line) => shared.has(line)))) continue;
    const landed = await landedByOtherJobs(job, repo, entry.path);
    const ofJobs = new Set((await linesOf(landed)).flat(2));
    const isUsers = (line: string): boolean => isOwn(line) && !committed.has(line) && !ofJobs.has(line);
    const isCarried = isCopy
      ? !landed.some(({ object }) => object === entry.object) &&
        !(await git(repo, ["ls-tree", "-r", parentTree])).includes(entry.object)
      : hunks.some((lines) => isRepeated(lines.filter(isUsers), added));
    if (isCarried) files.push(decode(entry.path));
  }
  return files;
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
