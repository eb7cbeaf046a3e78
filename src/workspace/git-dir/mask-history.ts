// A copy borrows every object of the repository, so `git log -p` or `git show` would print a file that is withheld.
// For a turn, replace refs give each of its versions a stand-in.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { type Bytes, bytes, decode, encode, fromLatin1, latin1, onDisk } from "../../git/bytes.ts";
import { git, gitBytes } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { listTree, writeBlob } from "../edit-tree.ts";
import { statInTree } from "../paths.ts";

/** Reading a longer history would hold up every turn. */
const COMMITS = 2000;

const STAND_IN = bytes`[denied by the user's settings]\n`;
const REFS = bytes`.git/refs/replace`;

/** `trees` are those that the agent's git checks out. What they hold under an open name must stay as it is. */
export async function maskHistory(
  repo: Repo,
  copy: string,
  { trees, isDenied }: { trees: string[]; isDenied(path: string): boolean },
): Promise<void> {
  if (!statInTree(copy, bytes`.git/refs`)?.isDirectory()) return;
  const [present, past, standIn] = await Promise.all([
    Promise.all(trees.map((tree) => listTree(repo, tree))),
    recentVersions(repo),
    writeBlob(repo, STAND_IN),
  ]);
  const verdicts = new Map<Bytes, boolean>();
  const denies = (path: Bytes): boolean =>
    verdicts.get(path) ?? (verdicts.set(path, isDenied(decode(path))).get(path) as boolean);
  const masked = new Set(
    [...present.flat(), ...past]
      .filter(({ mode, path }) => mode.startsWith("100") && denies(path))
      .map(({ object }) => object),
  );
  for (const { object, path } of present.flat()) if (!denies(path)) masked.delete(object);
  // Any new file may be empty, and a stand-in that replaced itself would be a loop.
  for (const object of [standIn, await writeBlob(repo, bytes``)]) masked.delete(object);

  unmaskHistory(copy);
  mkdirSync(onDisk(copy, REFS));
  for (const object of masked) writeFileSync(onDisk(copy, bytes`${REFS}/${encode(object)}`), `${standIn}\n`);
}

export function unmaskHistory(copy: string): void {
  if (statInTree(copy, REFS)) rmSync(onDisk(copy, REFS), { recursive: true });
}

/** Both sides of each change. A partial clone is not made to fetch for it. */
async function recentVersions(repo: Repo): Promise<{ mode: string; object: string; path: Bytes }[]> {
  const options = { env: { GIT_NO_LAZY_FETCH: "1" }, accept: [128] };
  const refs = ["--branches", "--tags", "--remotes", "--ignore-missing", "HEAD"];
  const commits = await git(repo, ["rev-list", `--max-count=${COMMITS}`, ...refs], options);
  const compare = ["diff-tree", "--stdin", "--root", "-r", "-z", "--no-renames", "--no-commit-id"];
  const changes = latin1(await gitBytes(repo, compare, { ...options, input: encode(commits) }));
  return [...changes.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g)].flatMap(
    ([, oldMode = "", mode = "", oldObject = "", object = "", name = ""]) => [
      { mode: oldMode, object: oldObject, path: fromLatin1(name) },
      { mode, object, path: fromLatin1(name) },
    ],
  );
}
