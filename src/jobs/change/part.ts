// `apply --only`: a change lands file by file, and what has landed can still be undone as one.
import { relative, resolve } from "node:path";
import { usageError } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import type { Repo } from "../../git/repo.ts";
import { listSome } from "../../text/count.ts";
import { changedEntries, describeChange } from "../../workspace/changes.ts";
import { editTree, mixTrees } from "../../workspace/edit-tree.ts";
import { isInside } from "../../workspace/paths.ts";
import { type Job, namesOf } from "../job.ts";

export interface PendingChange {
  from: string;
  to: string;
  /** The files that it leaves for later, if it is not all of the job's change. */
  pending?: string[];
  /** It is a part that the working files have already, which only a commit can take. */
  isApplied?: boolean;
  /** For a change that lands again: the landings that the checkout has lost, as seen at the job's `releasedAt`. */
  again?: { lost: string[]; releasedAt: Job["runtime"]["releasedAt"] };
}

/** The part that is at or below the paths `only`, as typed in `cwd`. A rename goes whole, by either of its names. */
export async function partOfChange(
  job: Job,
  repo: Repo,
  { from, to }: PendingChange,
  { only, cwd }: { only: string[]; cwd: string },
): Promise<PendingChange> {
  const here = findRoot(cwd).cwd;
  const { files } = await describeChange(repo, from, to);
  const chosen = only.flatMap((typed) => {
    const wanted = relative(repo.cwd, resolve(isInside(repo.cwd, here) ? here : repo.cwd, typed));
    const matches = (name: string): boolean => wanted === "" || `${name}/`.startsWith(`${wanted}/`);
    const found = typed === "" ? [] : files.map(namesOf).filter((names) => names.some(matches));
    if (found.length > 0) return found.flat();
    const left = files.map(({ path }) => relative(here, resolve(repo.cwd, path)));
    throw usageError(
      `Job ${job.id} has no pending change at "${typed}".`,
      `Name one of: ${listSome(left, 20)}`,
    );
  });
  const part = await mixTrees(repo, from, to, chosen);
  if (part === to) return { from, to };
  return { from, to: part, pending: (await describeChange(repo, part, to)).files.map(({ path }) => path) };
}

type Trees = { before: string; after: string };

/** Two landings as one, without whatever else changed in the checkout between them. */
export async function joinLandings(repo: Repo, first: Trees, second: Trees): Promise<Trees> {
  const own = new Map(
    (await changedEntries(repo, second.before, second.after)).map((entry) => [entry.path, entry]),
  );
  // A file is in both after an edit in an opened copy.
  const entries = (await changedEntries(repo, first.before, first.after)).filter(
    ({ path, object }) => (own.get(path)?.oldObject ?? object) === object,
  );
  const old = entries.map(({ path, oldMode, oldObject }) => ({ path, mode: oldMode, object: oldObject }));
  return {
    before: await editTree(repo, second.before, old),
    after: await editTree(
      repo,
      second.after,
      entries.filter(({ path }) => !own.has(path)),
    ),
  };
}
