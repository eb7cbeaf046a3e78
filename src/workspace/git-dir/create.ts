import {
  appendFileSync,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Bytes } from "../../git/bytes.ts";
import { bytePath, bytes, decode, encode, fromLatin1, joinLines, joinNul, latin1 } from "../../git/bytes.ts";
import type { GitPlace } from "../../git/git.ts";
import { filtersOff, git, gitBytes, readSettings } from "../../git/git.ts";
import type { Setting } from "../../git/overrides.ts";
import type { Repo } from "../../git/repo.ts";
import { findRepo, storeFor } from "../../git/repo.ts";
import { allFinished } from "../all-finished.ts";
import type { Snapshot } from "../change-types.ts";
import { changedEntries, type TreeEntryChange } from "../changes.ts";
import { setIndexEntries } from "../edit-tree.ts";
import { statInTree } from "../paths.ts";
import { SUBMODULE_MODE } from "../snapshot.ts";
import { readHiddenEntries } from "../status.ts";
import { formatSettings, quote, sharedSettings } from "./config.ts";
import { listRefs, writeOrigin, writeRefs } from "./refs.ts";
import { initializeSealed } from "./sealed.ts";

// Copied and not linked, since `git-crypt lock` deletes the keys.
const SHARED_FILES = ["shallow", "info/exclude", "info/attributes", "git-crypt/keys"];
const SUBMODULES_AT_ONCE = 8;

type PrivatePlace = GitPlace & { gitDir: string };

/** The fill of the copy, which goes on meanwhile. */
interface Fill {
  tree: string | Promise<string>;
  /** Ours, once the tracked files are in place. */
  index: Promise<string>;
  filled: Promise<unknown>;
  withheld: string[];
}

/**
 * Gives the workspace at `path` a `.git` of its own, at the user's HEAD. It borrows the repository's objects
 * and has copies of its refs, so the agent's branches, stash and config stay its own. Only the agent uses it.
 */
export async function createPrivateGitDir(
  repo: Repo,
  path: string,
  { head, branch, tree, sealed, inert }: Snapshot,
  { tree: files, index, filled, withheld }: Fill,
): Promise<void> {
  const start = { head, branch, idLength: tree.length, store: storeFor(repo) };
  const place = await (sealed ? initializeSealed : initialize)(repo, path, start);
  if (inert)
    addSettings(
      place,
      (await filtersOff(place)).map(([key, value]) => [latin1(encode(key)), value]),
    );
  if (head) await startIndex(place, await changedEntries(repo, await files, head), await index);
  else await git(place, ["read-tree", "--empty"]);
  await filled;
  if (!sealed) await adoptSubmodules(repo, place, start.store);
  const present = withheld.filter((name) => existsSync(join(path, name)));
  if (present.length === 0) return;
  const tracked = await gitBytes(place, ["--literal-pathspecs", "ls-files", "-z", "--", ...present]);
  await gitBytes(place, ["update-index", "--skip-worktree", "-z", "--stdin"], { input: tracked });
}

/** Starting from our index keeps its time stamps, so the agent's first `git status` reads no file. */
async function startIndex(place: PrivatePlace, toHead: TreeEntryChange[], ours: string): Promise<void> {
  const index = join(place.gitDir, "index");
  copyFileSync(ours, index);
  if (toHead.length === 0) return;
  // Git would reread every file that is as new as the index, though nothing has touched one since it wrote them.
  const later = new Date(Date.now() + 2000);
  utimesSync(index, later, later);
  await setIndexEntries(place, toHead);
}

/** Replaces `path`'s git directory with one that has everything but an index. */
async function initialize(
  repo: Repo,
  path: string,
  { head, branch, idLength, store }: Pick<Snapshot, "head" | "branch"> & { idLength: number; store: string },
): Promise<PrivatePlace> {
  const gitDir = join(path, ".git");
  rmSync(gitDir, { recursive: true, force: true });
  const format = `--object-format=${idLength === 64 ? "sha256" : "sha1"}`;
  const [settings, refs] = await allFinished([
    sharedSettings(repo),
    listRefs(repo),
    git({ cwd: path }, ["init", "-q", "--template=", format, `-b${branch ?? "main"}`], {
      env: { GIT_DEFAULT_REF_FORMAT: "files" },
    }),
  ]);
  for (const folder of ["info", "objects/info"]) mkdirSync(join(gitDir, folder), { recursive: true });
  // The file holds one path a line. Others are not quoted, since a local `git clone` would take that for part of the path.
  const alternates = [repo.commonDir, store]
    .map((folder) => join(folder, "objects"))
    .map((folder) => (folder.includes("\n") ? quote(folder) : folder));
  writeFileSync(join(gitDir, "objects/info/alternates"), joinLines(alternates));
  for (const name of SHARED_FILES) {
    const source = [repo.ownDir, repo.commonDir].map((folder) => join(folder, name)).findLast(existsSync);
    if (source) cpSync(source, join(gitDir, name), { recursive: true, dereference: true });
  }
  const place = { cwd: path, gitDir };
  addSettings(place, settings);
  writeRefs(gitDir, refs, branch);
  if (head) await git(place, ["update-ref", ...(branch ? [] : ["--no-deref"]), "HEAD", head]);
  return place;
}

function addSettings({ gitDir }: PrivatePlace, settings: Setting[]): void {
  appendFileSync(join(gitDir, "config"), formatSettings(settings), "latin1");
}

/**
 * A snapshot holds submodules as plain files, which `git submodule update` would refuse to clone over. Each gets
 * a git directory of its own instead, and a rule that keeps an update from changing its files.
 */
async function adoptSubmodules(repo: Repo, place: PrivatePlace, store: string): Promise<void> {
  if (!existsSync(join(repo.cwd, ".gitmodules"))) return;
  const [declared, remotes, entries] = await allFinished([
    // A broken file is for `git submodule` to report, to whoever runs it.
    readSettings(repo, ["--file", ".gitmodules"], "^submodule\\..*\\.(path|url)$").catch((): Setting[] => []),
    git(repo, ["remote"]),
    readHiddenEntries(place),
  ]);
  // With no remote, git would look for these beside the copy.
  const relative = remotes
    ? []
    : declared.filter(([key, url]) => key.endsWith(".url") && /^\.\.?\//.test(url));
  addSettings(
    place,
    relative.map(([key, url]) => [key, latin1(bytePath.resolve(encode(repo.cwd), fromLatin1(url)))]),
  );
  const links = entries.filter(({ mode }) => mode === SUBMODULE_MODE);
  for (let at = 0; at < links.length; at += SUBMODULES_AT_ONCE) {
    const batch = links.slice(at, at + SUBMODULES_AT_ONCE);
    const rules = await allFinished(batch.map((link) => adoptSubmodule(repo, place, link, store)));
    for (const [position, { path }] of batch.entries()) {
      const rule = rules[position];
      const key = declared
        .find(([key, value]) => key.endsWith(".path") && value === latin1(path))?.[0]
        .replace(/path$/, "update");
      if (rule === "removed")
        await gitBytes(place, ["update-index", "--force-remove", "-z", "--stdin"], {
          input: joinNul([path]),
        });
      else if (rule && key) addSettings(place, [[key, rule]]);
    }
  }
}

/** Returns the submodule's `update` rule, or null if an update is free to clone it. */
async function adoptSubmodule(
  outer: Repo,
  place: PrivatePlace,
  { path, object }: { path: Bytes; object: string },
  store: string,
): Promise<"!true" | "none" | "removed" | null> {
  const [source, folder] = [join(outer.cwd, decode(path)), join(place.cwd, decode(path))];
  // A link in its place could lead into the user's checkout.
  const isFolder = statInTree(place.cwd, path)?.isDirectory();
  if (isFolder) rmSync(join(folder, ".git"), { recursive: true, force: true });
  const hasFiles = isFolder && readdirSync(folder).length > 0;
  if (!statInTree(outer.cwd, bytes`${path}/.git`)) return hasFiles ? "none" : null;
  if (!hasFiles) return "removed";

  const repo = await findRepo(source);
  const found = await git(repo, ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"], { accept: [128] });
  const [, head, branch] = found.match(/^([0-9a-f]+)\n(?:refs\/heads\/(.*))?/) ?? [];
  if (repo.cwd !== source || !head) return "none";
  const inner = await initialize(repo, folder, {
    head,
    branch: branch ?? null,
    idLength: head.length,
    store,
  });
  writeOrigin(inner.gitDir, head, source);
  await git(inner, ["read-tree", head]);
  await adoptSubmodules(repo, inner, store);
  // A command that does nothing lets --recursive go on inside, but git would first fetch a commit that is missing.
  return head === object ? "!true" : "none";
}
