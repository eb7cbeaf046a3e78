// What only a copy's own git directory holds, as a bundle. An empty repository does the work, so the agent's config is not read.
import { globSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, bytes, decode, encode, fromLatin1, joinLines, latin1 } from "../../git/bytes.ts";
import { type GitPlace, git, gitBytes } from "../../git/git.ts";
import { ABSENT } from "../changes.ts";
import { setIndexEntries } from "../edit-tree.ts";
import { OWN_AUTHOR } from "../merge.ts";
import { statInTree } from "../paths.ts";
import { privateIndex } from "../private-index.ts";
import { quote } from "./config.ts";
import { readRefs } from "./refs.ts";

export interface CopyHistory {
  /** The commit that the copy began at. */
  start: string | null;
  /** Trees that are kept anyway, and the git directories that hold them. */
  kept: string[];
  keptIn(): Promise<string[]>;
  /** The files of the change. What the agent staged or committed of these on its way is only a draft. */
  changed: Set<string>;
  readyAt: number;
  /** What git did in the copy after this was not the agent's doing. */
  endedAt: number;
}

/** Whether git has written its file `name` in the copy at `path` since then. */
export function gitWroteSince(path: string, name: "index" | "logs/HEAD", time: number): boolean {
  const stats = statInTree(path, encode(`.git/${name}`));
  return !!stats?.isFile() && stats.ctimeMs > time;
}

/**
 * Writes the branches, stash entries, commits and staged files that were set aside in the copy at `path` to `file`,
 * all as branches. False if they hold nothing of their own.
 */
export async function bundleSetAside(path: string, history: CopyHistory, file: string): Promise<boolean> {
  const { setAside, stashes, inherited, head, left } = readRefs(path, history.start);
  const branches = [
    ...[...setAside].filter(([name]) => name.startsWith("refs/heads/")),
    ...numbered("stash", stashes),
  ];
  const isUsersHead =
    !!head && !inherited.includes(head) && gitWroteSince(path, "logs/HEAD", history.endedAt);
  const tips = isUsersHead ? [head, ...left] : left;
  const mayHaveStaged =
    gitWroteSince(path, "index", history.endedAt) ||
    // An agent's `git status` writes the index too, but no object.
    (gitWroteSince(path, "index", history.readyAt) &&
      globSync("{??,pack}/*", { cwd: join(path, ".git/objects") }).length > 0);
  const anyObject = branches[0]?.[1] ?? head ?? history.kept[0];
  if (!anyObject || (branches.length === 0 && tips.length === 0 && !mayHaveStaged)) return false;

  using scratch = privateIndex();
  const place = { cwd: dirname(scratch.path), gitDir: join(dirname(scratch.path), ".git") };
  const format = `--object-format=${anyObject.length === 64 ? "sha256" : "sha1"}`;
  await git({ cwd: place.cwd }, ["init", "-q", "--template=", format]);
  mkdirSync(join(place.gitDir, "objects/info"), { recursive: true });
  const lenders = [join(path, ".git"), ...(await history.keptIn())];
  writeFileSync(
    join(place.gitDir, "objects/info/alternates"),
    joinLines(lenders.map((folder) => quote(join(folder, "objects")))),
  );

  const safe = [
    ...inherited,
    ...branches.map(([, object]) => object),
    ...(head && !isUsersHead ? [head] : []),
  ];
  const trees = [...history.kept, ...(history.start ? [`${history.start}^{tree}`] : [])];
  const holdsOwnFile = (commit: string): Promise<boolean> =>
    lists(place, [...FILES_ONLY, `${commit}^{tree}`], trees);
  const lost: string[] = [];
  for (const tip of tips)
    if ((await lists(place, [tip], [...safe, ...lost])) && (await holdsOwnFile(tip))) lost.push(tip);
  const staged = mayHaveStaged && (await commitStaged(place, path, head, history));
  branches.push(...numbered("left", lost));
  if (staged && (await holdsOwnFile(staged))) branches.push(...numbered("staged", [staged]));
  if (branches.length === 0) return false;

  const creations = branches.map(([name, object]) => latin1(bytes`create ${name} ${encode(object)}\n`));
  await gitBytes(place, ["update-ref", "--stdin"], { input: fromLatin1(creations.join("")) });
  if (!(await lists(place, ["--branches"], inherited))) return false;
  await git(place, ["bundle", "create", "-q", file, "--ignore-missing", "--branches", "--stdin"], {
    input: without(inherited),
  });
  return true;
}

const FILES_ONLY = [
  "--objects",
  "--missing=allow-any",
  "--filter=object:type=blob",
  "--filter-provided-objects",
];

function numbered(name: string, objects: string[]): [Bytes, string][] {
  return objects.map((object, at) => [encode(`refs/heads/${name}@${at}`), object]);
}

function without(objects: string[]): string {
  return objects.map((object) => `^${object}\n`).join("");
}

/** Whether `wanted` reaches anything that `known` does not. */
async function lists(place: GitPlace, wanted: string[], known: string[]): Promise<boolean> {
  const args = ["rev-list", "--max-count=1", "--ignore-missing", ...wanted, "--stdin"];
  return (await git(place, args, { input: without(known) })) !== "";
}

/** A commit on `head` of what is staged, or null if that is nothing. The copy's index is only read as data. */
async function commitStaged(
  place: GitPlace,
  path: string,
  head: string | null,
  { changed, endedAt }: CopyHistory,
): Promise<string | null> {
  const parent = head ?? (await git(place, ["mktree"])).trim();
  const listing = await gitBytes({ ...place, index: join(path, ".git/index") }, [
    ...["diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index", parent],
  ]);
  const isUsers = gitWroteSince(path, "index", endedAt);
  const entries = Array.from(
    latin1(listing).matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g),
    ([, mode = "", object = "", name = ""]) => ({ mode, object, path: fromLatin1(name) }),
  ).filter((entry) => entry.mode !== ABSENT && (isUsers || !changed.has(decode(entry.path))));
  if (entries.length === 0) return null;
  await git(place, ["read-tree", parent]);
  await setIndexEntries(place, entries);
  const tree = (await git(place, ["write-tree", "--missing-ok"])).trim();
  const commit = [
    "commit-tree",
    "--no-gpg-sign",
    "-m",
    "What was staged",
    ...(head ? ["-p", head] : []),
    tree,
  ];
  return (await git(place, commit, { env: OWN_AUTHOR })).trim();
}
