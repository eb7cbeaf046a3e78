// What a reviewer may see of the project. Every diff, attached file and copy goes through here.
import { encode, joinNul, splitNul } from "../../git/bytes.ts";
import type { Location } from "../../git/find-root.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import { describeChange } from "../../workspace/changes.ts";
import { mixTrees } from "../../workspace/edit-tree.ts";
import { parentsOf, statAt } from "../../workspace/paths.ts";
import { matchBarred } from "./denied.ts";
import { knownSecrets } from "./known-secrets.ts";
import { type LeftOut, REASONS } from "./left-out.ts";
import { type Patch, readablePatches } from "./patches.ts";
import { earlierNames } from "./renamed.ts";

export interface ChangeOptions {
  from: string;
  to: string;
  /** The commit that `to` is, or began from. */
  head?: string;
  wanted?(path: string): boolean;
  /** The `knownSecrets` of the two trees, from a caller that needs them too. */
  secrets?: Promise<string[]>;
}

export interface FilteredChange {
  from: string;
  /** `from`, with the changes that may be sent. */
  tree: string;
  patches: Patch[];
  leftOut: LeftOut[];
}

/**
 * The difference between two trees, without the files that are named like secrets or denied to agents. One stays
 * barred under its new name. Any other file in a tree can land, so it is sent, even if an ignore rule matches it.
 */
export async function filterChange(
  repo: Repo,
  { from, to, head = "HEAD", wanted = () => true, secrets }: ChangeOptions,
): Promise<FilteredChange> {
  const changed = (await describeChange(repo, from, to)).files.filter((file) => pathsOf(file).some(wanted));
  const whyBarred = matchBarred(repo.cwd);
  const earlier = changed.some(({ status }) => status === "added")
    ? await earlierNames(repo, { head, to, isBarred: whyBarred })
    : null;
  const leftOut: LeftOut[] = [];
  const allowed: FileChange[] = [];
  for (const file of changed) {
    const names = [...pathsOf(file), ...((file.status === "added" && earlier?.get(file.path)) || [])];
    const reason = names.map(whyBarred).find(Boolean);
    if (reason) leftOut.push({ path: file.path, reason });
    else allowed.push(file);
  }
  if (allowed.length === 0) return { from, tree: from, patches: [], leftOut };

  // A file also leaves a snapshot when it is newly ignored, which is how a user keeps it private.
  const deleted = allowed.filter(({ status }) => status === "deleted").map(({ path }) => path);
  const isUnshown = await matchIgnoreRules(repo.cwd, deleted);
  // The diff is made without the other paths, since a rename would show what they hold.
  const tree = await mixTrees(repo, from, to, allowed.flatMap(pathsOf).filter(wanted));
  const keys = await (secrets ?? knownSecrets(repo, [from, to]));
  const patches = await readablePatches(repo, { from, to: tree, keys, isUnshown });
  for (const { file, binary } of patches) if (binary) leftOut.push({ path: file.path, reason: "binary" });
  return { from, tree, patches, leftOut };
}

export function hasText({ patches }: Pick<FilteredChange, "patches">): boolean {
  return patches.some(({ binary }) => !binary);
}

export function hiddenIn({ patches }: Pick<FilteredChange, "patches">): string[] {
  return patches.filter(({ hidden }) => hidden).map(({ file }) => file.path);
}

export function pathsOf({ path, from }: FileChange): string[] {
  return from ? [path, from] : [path];
}

export function leftOutNotes(leftOut: LeftOut[]): string[] {
  return Array.from(
    Map.groupBy(leftOut, ({ reason }) => reason),
    ([reason, items]) => `Left out, as ${REASONS[reason]}: ${listPaths(items.map(({ path }) => path))}`,
  );
}

export function hiddenNotes(paths: string[]): string[] {
  return paths.length > 0 ? [`What looks like a secret reads [redacted] in: ${listPaths(paths)}`] : [];
}

export function listPaths(paths: string[]): string {
  return listSome([...new Set(paths.map((path) => showPath(path)))], 20);
}

/** For files on the disk: those that are no part of the project, since git ignores them and does not track them. */
export async function findIgnored(
  { root, inGit }: Pick<Location, "root" | "inGit">,
  paths: string[],
): Promise<(path: string) => boolean> {
  const matches = await matchIgnoreRules(root, inGit ? paths : []);
  const list = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
  const tracked = new Set(paths.some(matches) ? splitNul(await git({ cwd: root }, list)) : []);
  return (path) => (matches(path) && !tracked.has(path)) || path.split("/").includes(".git");
}

async function matchIgnoreRules(root: string, paths: string[]): Promise<(path: string) => boolean> {
  // Git refuses to judge a path behind a link, and reads a leading colon as magic.
  const judged = paths
    .filter((path) => !parentsOf(encode(path)).some((parent) => statAt(root, parent)?.isSymbolicLink()))
    .map((path) => `./${path}`);
  const args = ["check-ignore", "--no-index", "-z", "--stdin"];
  const listed =
    judged.length > 0 ? await git({ cwd: root }, args, { input: joinNul(judged), accept: [1] }) : "";
  const ignored = new Set(splitNul(listed));
  return (path) => ignored.has(`./${path}`);
}
