// Which change is under review: the files since a base, without the plan and the log, which are about the work.

import { isAbsolute, join, resolve } from "node:path";
import { decode, encode, latin1, splitNul } from "../git/bytes.ts";
import { git, gitBytes } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import type { Scope } from "../jobs/review.ts";
import type { Base, Snapshot } from "../workspace/change-types.ts";
import { changedEntries, type TreeEntryChange } from "../workspace/changes.ts";
import { mixTrees } from "../workspace/edit-tree.ts";
import { displayPath, parentsOf } from "../workspace/paths.ts";
import { privateIndex } from "../workspace/private-index.ts";
import { type Source, SUBMODULE_MODE, snapshotCheckout } from "../workspace/snapshot.ts";
import { papersOf, sha256 } from "./approvals/record.ts";
import type { BaseCommit } from "./base.ts";

export interface CodeScope {
  repo: Repo;
  branch: string | null;
  head: string | null;
  base: BaseCommit & Base;
  tree: string;
  /** The plan and the logs, relative to the checkout. */
  papers: string[];
  /** What changed, less the papers. */
  files: TreeEntryChange[];
  /** The same for two trees that differ only in the papers. */
  fingerprint(tree: string): Promise<string>;
}

export function snapshotCode(repo: Repo, { log }: { log: string | null }): Promise<Snapshot> {
  return snapshotCheckout(repo, { exclude: log ? [encode(displayPath(repo.cwd, log))] : [] });
}

/** What a scope needs of its base. It takes no snapshot, so it can be found beside one. */
export type Start = Pick<CodeScope, "base" | "papers" | "fingerprint">;

export async function startAt(repo: Repo, base: BaseCommit, papers: string[]): Promise<Start> {
  const format = ["rev-list", "-1", "--no-commit-header", "--format=%T %ct"];
  const answer = await git(repo, base.commit ? [...format, base.commit] : ["mktree"]);
  const [tree = "", seconds = 0] = answer.trim().split(" ");
  const fingerprint = fingerprinter(repo, papers);
  await fingerprint(tree);
  return { base: { ...base, tree, at: new Date(Number(seconds) * 1000).toISOString() }, papers, fingerprint };
}

export async function scopeSince(source: Source, start: Start): Promise<CodeScope> {
  const { repo, snapshot } = source;
  const [scope] = await Promise.all([scopeOf(source, start), start.fingerprint(snapshot.tree)]);
  if (!scope.files.some(({ oldMode }) => oldMode === SUBMODULE_MODE)) return scope;
  const tree = await expandSubmodules(repo, start.base.tree, snapshot.tree);
  return scopeOf(source, { ...start, base: { ...start.base, tree } });
}

/** For work that starts from a snapshot, which may hold uncommitted files. */
export async function scopeFrom(source: Source, start: Base, name: string): Promise<CodeScope> {
  const { repo, snapshot } = source;
  const papers = papersOf(repo);
  const base = { ...start, commit: null, name };
  const scope = await scopeOf(source, { base, papers, fingerprint: fingerprinter(repo, papers) });
  const [head, first] = await Promise.all([
    snapshot.head && scope.fingerprint(snapshot.head),
    scope.fingerprint(start.tree),
  ]);
  return head === first ? { ...scope, base: { ...scope.base, commit: snapshot.head } } : scope;
}

async function scopeOf({ repo, snapshot }: Source, { base, papers, fingerprint }: Start): Promise<CodeScope> {
  const { tree, branch, head } = snapshot;
  const files = withoutPapers(await changedEntries(repo, base.tree, tree), papers);
  return { repo, branch, head, base, tree, papers, files, fingerprint };
}

export function summaryOf({ base, files }: CodeScope): Omit<Scope, "left_out"> {
  return { base: base.commit, base_name: base.name, files: files.length };
}

/** What a reviewer's diff and a proof's controls start from: the base, with the papers as they are now. */
export function startingTree({ repo, base, tree, papers }: CodeScope): Promise<string> {
  return mixTrees(repo, base.tree, tree, papers);
}

/** The paths in which the scope's files differ from a tree. */
export async function changesSince(
  { repo, tree, papers }: Pick<CodeScope, "repo" | "tree" | "papers">,
  from: string,
): Promise<string[]> {
  return withoutPapers(await changedEntries(repo, from, tree), papers).map(({ path }) => decode(path));
}

function withoutPapers(entries: TreeEntryChange[], papers: string[]): TreeEntryChange[] {
  return entries.filter(({ path }) => !papers.includes(decode(path)));
}

/** It lists only the folders that lead to a paper, so its cost does not follow the size of the project. */
export function fingerprinter(repo: Repo, papers: string[]): CodeScope["fingerprint"] {
  const inside = papers.filter((path) => !isAbsolute(path));
  const folders = [...new Set(inside.flatMap(parentsOf))].sort();
  const paths = [".", ...folders.map((folder) => `${folder}/`)];
  const take = async (tree: string): Promise<string> => {
    const listing = await gitBytes(repo, ["--literal-pathspecs", "ls-tree", "-z", tree, "--", ...paths], {
      accept: [128],
    });
    // Git lists nothing of a tree that it has lost, which must not pass for an empty one.
    if (!listing) return tree;
    const entries = splitNul(listing).filter((entry) => {
      const [, type, path = ""] = decode(entry).match(/^\d+ (\w+) \w+\t(.*)$/s) ?? [];
      return !(type === "tree" ? folders : inside).includes(path);
    });
    return entries.length > 0 ? sha256(entries.map(latin1).join("\0")) : (await git(repo, ["mktree"])).trim();
  };
  const known = new Map<string, Promise<string>>();
  return (tree) => known.getOrInsertComputed(tree, take);
}

/** The index, spelled as the snapshot `files` is. */
export async function stagedTree(repo: Repo, files: string): Promise<string> {
  // `git commit -a` gives its hooks an index of its own.
  using index = privateIndex(resolve(repo.cwd, process.env.GIT_INDEX_FILE || join(repo.ownDir, "index")));
  const staged = (await git({ cwd: repo.cwd, index: index.path }, ["write-tree"])).trim();
  return expandSubmodules(repo, staged, files);
}

/** A commit names its submodules while a snapshot holds their files. Where those agree, this spells them alike. */
async function expandSubmodules(repo: Repo, tree: string, snapshot: string): Promise<string> {
  const links = (await changedEntries(repo, snapshot, tree)).filter(({ mode }) => mode === SUBMODULE_MODE);
  if (links.length === 0) return tree;
  using index = privateIndex();
  const place = { cwd: repo.cwd, index: index.path };
  await git(place, ["read-tree", tree]);
  for (const { path, object } of links.map((link) => ({ ...link, path: decode(link.path) }))) {
    // A submodule has objects of its own.
    const find = async (...args: string[]): Promise<string> =>
      (await git(repo, args, { accept: [1, 128], withoutStore: args[0] === "-C" })).trim();
    const files = await find("rev-parse", "-q", "--verify", `${snapshot}:${path}`);
    if (!files || files !== (await find("-C", path, "rev-parse", "-q", "--verify", `${object}^{tree}`)))
      continue;
    await git(place, ["update-index", "--force-remove", "--", path]);
    await git(place, ["read-tree", `--prefix=${path}/`, files]);
  }
  return (await git(place, ["write-tree"])).trim();
}
