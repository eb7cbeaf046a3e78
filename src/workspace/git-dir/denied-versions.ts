// What a repository's git holds of the files that are denied, also of those that are gone from its tree.
import { join } from "node:path";
import { bytes, decode, encode, fromLatin1, joinLines, latin1 } from "../../git/bytes.ts";
import { git, gitBytes } from "../../git/git.ts";
import { findRepo, type Repo } from "../../git/repo.ts";
import * as s from "../../schema.ts";
import { readJsonCache, writeCache } from "../../store/files.ts";
import { cacheFolder } from "../../store/paths.ts";
import { allFinished } from "../all-finished.ts";
import { listTree, type TreeEntry } from "../edit-tree.ts";
import { statInTree } from "../paths.ts";
import { SUBMODULE_MODE } from "../snapshot.ts";

/** Reading a longer history would hold up a turn. */
const COMMITS = 2000;

/** Git's ids for an empty file, which any new file may be. */
const EMPTY = ["sha1", "sha256"].map((hash) =>
  new Bun.CryptoHasher(hash as "sha1").update("blob 0\0").digest("hex"),
);

/** The commits that were read, and each denied object with its path. */
const Scan = s.object({ commits: s.strings, versions: s.array(s.strings) });

export interface DeniedVersions {
  repo: Repo;
  /** Where a submodule is, with a slash at its end. Empty for the checkout itself. */
  prefix: string;
  /** Each object's path from the top of the checkout. */
  versions: Map<string, string>;
}

export interface ReadRules {
  /** The same for as long as `isDenied` gives the same answers. */
  key: string;
  isDenied(path: string): boolean;
}

/**
 * For the repository and each submodule that has any, in its index, its recent commits or `trees`. What those hold
 * under an open name does not count.
 */
export async function deniedVersions(
  repo: Repo,
  rules: ReadRules,
  { trees = [], prefix = "" }: { trees?: string[]; prefix?: string } = {},
): Promise<DeniedVersions[]> {
  const verdicts = new Map<string, boolean>();
  const isDenied = (path: string): boolean =>
    verdicts.getOrInsertComputed(path, () => rules.isDenied(prefix + path));
  const [past, staged, listed] = await allFinished([
    inRecentCommits(repo, { key: `${prefix}\0${rules.key}`, isDenied }),
    listIndex(repo),
    Promise.all(trees.map((tree) => listTree(repo, tree))),
  ]);
  const present = [...staged, ...listed.flat()];
  const { denied = [], open = [] } = Object.groupBy(
    present.filter(({ mode }) => mode.startsWith("100")),
    ({ path }) => (isDenied(decode(path)) ? "denied" : "open"),
  );
  const versions = new Map([...past].map(([object, path]) => [object, prefix + path]));
  for (const { object, path } of denied) versions.set(object, prefix + decode(path));
  for (const object of [...open.map(({ object }) => object), ...EMPTY]) versions.delete(object);

  const found = versions.size > 0 ? [{ repo, prefix, versions }] : [];
  for (const path of new Set(present.flatMap(({ mode, path }) => (mode === SUBMODULE_MODE ? path : [])))) {
    if (!statInTree(repo.cwd, bytes`${path}/.git`)) continue;
    // One that git cannot open shows the agent nothing either.
    const inner = await findRepo(join(repo.cwd, decode(path)))
      .then((each) => deniedVersions(each, rules, { prefix: `${prefix}${decode(path)}/` }))
      .catch(() => []);
    found.push(...inner);
  }
  return found;
}

async function listIndex(repo: Repo): Promise<TreeEntry[]> {
  const rows = latin1(await gitBytes(repo, ["ls-files", "--stage", "-z"]));
  return [...rows.matchAll(/(\d+) (\w+) \d\t([^\0]*)\0/g)].map(([, mode = "", object = "", path = ""]) => ({
    mode,
    object,
    path: fromLatin1(path),
  }));
}

/** Both sides of each change. A commit is read once for each set of rules, and a partial clone is not made to fetch. */
async function inRecentCommits(repo: Repo, { key, isDenied }: ReadRules): Promise<Map<string, string>> {
  const options = { env: { GIT_NO_LAZY_FETCH: "1" }, accept: [128] };
  const refs = ["--branches", "--tags", "--remotes", "--ignore-missing", "HEAD"];
  const listing = await git(repo, ["rev-list", `--max-count=${COMMITS}`, ...refs], options);
  const commits = listing.split("\n").filter(Boolean);
  const cache = join(cacheFolder(), `denied-${Bun.hash(`${repo.commonDir}\0${key}`).toString(36)}.json`);
  const known = readJsonCache(cache, Scan);
  const versions = new Map(known?.versions as [string, string][] | undefined);
  const read = new Set(known?.commits);
  const unread = commits.filter((commit) => !read.has(commit));
  if (unread.length === 0) return versions;

  const compare = ["diff-tree", "--stdin", "--root", "-r", "-z", "--no-renames", "--no-commit-id"];
  const input = encode(joinLines(unread));
  const changes = latin1(await gitBytes(repo, compare, { ...options, input }));
  for (const [, oldMode, mode, oldObject = "", object = "", name = ""] of changes.matchAll(
    /:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g,
  )) {
    const path = decode(fromLatin1(name));
    if (!isDenied(path)) continue;
    if (oldMode?.startsWith("100")) versions.set(oldObject, path);
    if (mode?.startsWith("100")) versions.set(object, path);
  }
  writeCache(cache, JSON.stringify({ commits, versions: [...versions] }));
  return versions;
}
