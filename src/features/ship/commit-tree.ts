// What a commit holds: its parent, and the job's change alone. Unlike a snapshot, it has submodules as links.

import { join } from "node:path";
import { advice } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import { type Bytes, bytes, decode, encode, fromLatin1, joinLines, latin1 } from "../../git/bytes.ts";
import { type GitPlace, git, gitBytes } from "../../git/git.ts";
import { missingFrom } from "../../git/objects.ts";
import type { Repo } from "../../git/repo.ts";
import { addedSubmodules, GITMODULES } from "../../jobs/change/submodules.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import { ABSENT, changedEntries } from "../../workspace/changes.ts";
import { editTree, type TreeEntry } from "../../workspace/edit-tree.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import { parentsOf, statInTree } from "../../workspace/paths.ts";
import { SUBMODULE_MODE } from "../../workspace/snapshot.ts";
import { treeOfCommit } from "../repo-facts.ts";

export const NEEDS_COMMIT = "Commit that work first, or apply the change without committing it.";

export interface TreeChange {
  /** The job that made it. */
  job: string;
  from: string;
  to: string;
}

export interface Draft {
  /** Null before the first commit. */
  parent: string | null;
  parentTree: string;
  tree: string;
}

export async function headOf(repo: Repo): Promise<string | null> {
  return (await git(repo, ["rev-parse", "-q", "--verify", "HEAD^{commit}"], { accept: [1] })).trim() || null;
}

/** `onto`, by default HEAD, with the change. It refuses one that does not stand without uncommitted work. */
export async function commitTree(repo: Repo, change: TreeChange, onto?: string): Promise<Draft> {
  const parent = onto ?? (await headOf(repo));
  const parentTree = await treeOfCommit(repo, parent);
  await refuseInnerRepositories(repo, change, parentTree);
  const { tree, conflicts } = await mergeTrees(repo, change.from, parentTree, change.to);
  if (conflicts.length > 0) throw await explainConflicts(repo, change, conflicts);
  if (tree !== parentTree) return { parent, parentTree, tree };
  throw new ClaudorError(
    "nothing_to_commit",
    `Job ${change.job} leaves nothing to commit: its change is committed already, or only takes back uncommitted work.`,
    {
      fix: advice`\`${{ op: "diff", job: change.job }}\` shows it. To have it in your files alone: ${{ op: "apply", job: change.job }}`,
      exit: EXIT.no,
    },
  );
}

async function refuseInnerRepositories(repo: Repo, change: TreeChange, parentTree: string): Promise<void> {
  const entries = await changedEntries(repo, change.from, change.to);
  const links = new Set((await linksIn(repo, parentTree)).map(({ path }) => path));
  const declares = entries.some(({ path }) => decode(path) === GITMODULES);
  const [added] = declares ? await addedSubmodules(repo, change.from, change.to) : [];
  const inner = added
    ? encode(added[0])
    : [...new Set(entries.flatMap(({ path }) => [...parentsOf(path), path]))].find(
        (path) => links.has(path) || statInTree(repo.cwd, bytes`${path}/.git`),
      );
  if (!inner) return;
  throw new ClaudorError(
    "submodule",
    `Job ${change.job} changes ${showPath(decode(inner))}, a repository of its own, so one commit cannot hold it. Nothing was changed.`,
    { fix: { op: "apply", job: change.job }, exit: EXIT.no },
  );
}

async function explainConflicts(repo: Repo, change: TreeChange, files: string[]): Promise<ClaudorError> {
  const { job, from, to } = change;
  const fitsCheckout = (await planLanding(repo, from, to)).conflicts.length === 0;
  const where = `${listSome(files.map(showPath), 20)}. Nothing was changed.`;
  const details = { exit: EXIT.no, extra: { files } };
  return fitsCheckout
    ? new ClaudorError("needs_uncommitted", `Job ${job} builds on your uncommitted work in ${where}`, {
        fix: NEEDS_COMMIT,
        ...details,
      })
    : new ClaudorError("conflict", `Job ${job} conflicts with what is committed in ${where}`, {
        fix: { op: "resume", job, rebase: true },
        ...details,
      });
}

/** The tree as a clean checkout's snapshot would have it, which is what a proof runs on and names. */
export async function filesOf(repo: Repo, tree: string): Promise<string> {
  return editTree(repo, tree, await unfoldLinks(repo, await linksIn(repo, tree)));
}

/** Each checked-out submodule's files at the commit that is linked, whatever its folder holds now. */
async function unfoldLinks(repo: Repo, links: TreeEntry[]): Promise<TreeEntry[]> {
  const unfolded: TreeEntry[] = [];
  for (const link of links.filter(({ path }) => statInTree(repo.cwd, bytes`${path}/.git`))) {
    const inner = { cwd: join(repo.cwd, decode(link.path)) };
    const entries = await listTree(inner, link.object, bytes`${link.path}/`);
    await takeObjects(repo, inner, entries);
    unfolded.push({ ...link, mode: ABSENT }, ...entries);
    unfolded.push(...(await unfoldLinks(repo, entries.filter(isLink))));
  }
  return unfolded;
}

const isLink = ({ mode }: TreeEntry): boolean => mode === SUBMODULE_MODE;

async function linksIn(repo: Repo, tree: string): Promise<TreeEntry[]> {
  // With -d, git lists links and folders but no files.
  return (await listTree(repo, tree, bytes``, "-d")).filter(isLink);
}

async function listTree(
  place: GitPlace,
  tree: string,
  prefix: Bytes,
  ...flags: string[]
): Promise<TreeEntry[]> {
  const listing = latin1(await gitBytes(place, ["ls-tree", "-r", "-z", ...flags, tree]));
  return Array.from(
    listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g),
    ([, mode = "", object = "", path = ""]) => ({
      path: bytes`${prefix}${fromLatin1(path)}`,
      mode,
      object,
    }),
  );
}

/** Fetches the files among `entries` that only another repository has. */
export async function takeObjects(repo: Repo, from: GitPlace, entries: TreeEntry[]): Promise<void> {
  const objects = entries
    .filter((entry) => entry.mode !== ABSENT && !isLink(entry))
    .map(({ object }) => object);
  const missing = await missingFrom(repo, objects);
  if (missing.length === 0) return;
  const pack = await gitBytes(from, ["pack-objects", "-q", "--stdout"], {
    input: encode(joinLines(missing)),
  });
  await gitBytes(repo, ["unpack-objects", "-q"], { input: pack });
}
