import { type Bytes, bytes, decode, encode, fromLatin1, joinNul, latin1, splitNul } from "../git/bytes.ts";
import { type GitPlace, git, gitBytes } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { changedEntries, type TreeEntryChange } from "./changes.ts";
import { privateIndex } from "./private-index.ts";

/** Mode 000000 removes the path. */
export type TreeEntry = Pick<TreeEntryChange, "path" | "mode" | "object">;

/** The entry as it was before the change. */
export function oldEntry({ path, oldMode, oldObject }: TreeEntryChange): TreeEntry {
  return { path, mode: oldMode, object: oldObject };
}

export async function setIndexEntries(place: GitPlace, entries: TreeEntry[]): Promise<void> {
  const input = joinNul(
    entries.map(({ mode, object, path }) => bytes`${encode(`${mode} ${object}`)}\t${path}`),
  );
  await gitBytes(place, ["update-index", "-z", "--index-info"], { input });
}

/** The tree with these entries in place of its own. */
export async function editTree(repo: Repo, tree: string, entries: TreeEntry[]): Promise<string> {
  if (entries.length === 0) return tree;
  using index = privateIndex();
  const place = { cwd: repo.cwd, index: index.path };
  await git(place, ["read-tree", tree]);
  await setIndexEntries(place, entries);
  return (await git(place, ["write-tree"])).trim();
}

/** The tree `base`, with these paths as they are in the tree `other`. */
export async function mixTrees(repo: Repo, base: string, other: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return base;
  const named = new Set(paths);
  const entries = await changedEntries(repo, base, other);
  const taken = entries.filter(({ path }) => named.has(decode(path)));
  return taken.length === entries.length ? other : editTree(repo, base, taken);
}

/** The text of each object, named by its id or as `tree:path`. Null for one that is no file. */
export async function readBlobs(repo: Repo, names: Bytes[]): Promise<(string | null)[]> {
  if (names.length === 0) return [];
  const input = fromLatin1(names.map((name) => bytes`${name.replace(/\n/g, "")}\n`).join(""));
  const output = await gitBytes(repo, ["cat-file", "--batch"], { input });
  let at = 0;
  return names.map(() => {
    const start = output.indexOf("\n", at) + 1;
    const [, type, size] = decode(output.slice(at, start)).match(/^\w+ (\w+) (\d+)\n$/) ?? [];
    at = size ? start + Number(size) + 1 : start;
    return type === "blob" ? decode(output.slice(start, at - 1)) : null;
  });
}

export async function writeBlob(repo: Repo, content: Bytes): Promise<string> {
  return latin1(await gitBytes(repo, ["hash-object", "-w", "--stdin"], { input: content })).trim();
}

export async function listTree(place: GitPlace, tree: string): Promise<TreeEntry[]> {
  return splitNul(await gitBytes(place, ["ls-tree", "-r", "-z", tree])).map((row) => {
    const [, mode = "", object = "", path = ""] = latin1(row).match(/^(\d+) \w+ (\w+)\t(.*)$/s) ?? [];
    return { mode, object, path: fromLatin1(path) };
  });
}

export async function writeBlobs(
  repo: Repo,
  files: { path: Bytes; mode: string; text: string }[],
): Promise<TreeEntry[]> {
  const objects = new Map<string, string>();
  for (const text of new Set(files.map(({ text }) => text)))
    objects.set(text, await writeBlob(repo, encode(text)));
  return files.map(({ path, mode, text }) => ({ path, mode, object: objects.get(text) ?? "" }));
}

/** Those of `paths` whose text or link target in `tree` holds `text`. */
export async function filesHolding(
  repo: Repo,
  tree: string,
  paths: string[],
  text: string,
): Promise<string[]> {
  const found: string[] = [];
  // A command line has room for only so many.
  for (let at = 0; at < paths.length; at += 500) {
    const some = [tree, "--", ...paths.slice(at, at + 500)];
    const grep = ["--literal-pathspecs", "grep", "--no-color", "-IzlF", "-e", text, ...some];
    // Git does not search where a link points.
    const [matches, listing] = await Promise.all([
      git(repo, grep, { accept: [1] }),
      git(repo, ["--literal-pathspecs", "ls-tree", "-z", ...some]),
    ]);
    found.push(...splitNul(matches).map((name) => name.slice(tree.length + 1)));
    const links = splitNul(listing)
      .filter((line) => line.startsWith("120000"))
      .map((line) => line.slice(line.indexOf("\t") + 1));
    const targets = await readBlobs(
      repo,
      links.map((path) => encode(`${tree}:${path}`)),
    );
    found.push(...links.filter((_, index) => targets[index]?.includes(text)));
  }
  return found;
}
