// The values that are secret in this project, whatever they look like.
import { type Dirent, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { agentKeys } from "../../agents/credentials.ts";
import { decode, encode, latin1 } from "../../git/bytes.ts";
import { findRoot } from "../../git/find-root.ts";
import { type GitPlace, git } from "../../git/git.ts";
import { commonDirOf, worktreesOf } from "../../store/checkouts.ts";
import { isSecretName } from "../../text/secrets.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { listTree } from "../../workspace/edit-tree.ts";
import { DOTENV_FILE, dotenvSecrets, fromUtf16, readSmallText } from "../../workspace/hide-secrets.ts";
import { eachBlob } from "./blobs.ts";
import { isRenamedDotenv } from "./dotenv.ts";

/** Anything larger is data. */
export const MAX_SCANNED_BYTES = 16 * 1024 ** 2;
/** Of each folder that git does not track, from the top down, so that build output or a data set costs no time. */
const FOLDERS_SEARCHED = 300;
const OTHERS_CODE = /^(\.git|node_modules|site-packages)$/;

/**
 * The agents' keys, and the secrets of the `.env` files in the repository's checkouts, in HEAD and in `trees`.
 * Each is spelled as text and as in a blob.
 */
export async function knownSecrets(place: GitPlace, trees: string[] = []): Promise<string[]> {
  const { root, inGit } = findRoot(place.cwd);
  const texts = inGit
    ? (await Promise.all([inCheckout(place), inOtherCheckouts(root), inTrees(place, trees)])).flat()
    : readDotenvs(dotenvsBelow(place.cwd));
  // A value that was commented out may still work.
  const spellings = texts.flatMap((text) => [text, ...(text.match(/(?<=^[ \t]*#[ \t]*)\w+=.*/gm) ?? [])]);
  const values = spellings.flatMap(dotenvSecrets).flatMap((value) => [value, latin1(encode(value))]);
  return [...new Set([...agentKeys(), ...values])].sort((a, b) => b.length - a.length);
}

function isDotenv(path: string): boolean {
  return (DOTENV_FILE.test(basename(path)) && isSecretName(path)) || isRenamedDotenv(path);
}

/** Tracked, untracked and ignored alike. Git names a submodule or an untracked folder without looking inside. */
async function inCheckout({ cwd }: GitPlace): Promise<string[]> {
  const listing = await git({ cwd }, ["ls-files", "-z", "-t", "--stage", "--others", "--directory"]);
  const paths = listing.split("\0").flatMap((row) => {
    const isTracked = !row.startsWith("?");
    const path = row.slice(isTracked ? row.indexOf("\t") + 1 : 2);
    if (path.endsWith("/") || (isTracked && row.startsWith("160000", 2)))
      return dotenvsBelow(join(cwd, path));
    return isDotenv(path) ? join(cwd, path) : [];
  });
  return readDotenvs(paths);
}

/** A new worktree has no ignored files, but the same secrets. Linked ones can be many, so only their tops are read. */
async function inOtherCheckouts(root: string): Promise<string[]> {
  const commonDir = commonDirOf(root);
  if (!commonDir) return [];
  const { main, linked } = worktreesOf(commonDir);
  const inMain = await Promise.all(main.filter((cwd) => cwd !== root).map((cwd) => inCheckout({ cwd })));
  return [...inMain.flat(), ...readDotenvs(linked.flatMap((top) => dotenvsBelow(top, 1)))];
}

/** HEAD counts too, since a file that was renamed after it may be in neither `trees` nor the checkout. */
async function inTrees(repo: GitPlace, trees: string[]): Promise<string[]> {
  const head = (await git(repo, ["rev-parse", "-q", "--verify", "HEAD^{tree}"], { accept: [1] })).trim();
  const [first, ...others] = new Set([...trees, head].filter(Boolean));
  if (!first) return [];
  const entries = await Promise.all([
    listTree(repo, first),
    ...others.map((tree) => changedEntries(repo, first, tree)),
  ]);
  const objects = entries
    .flat()
    .filter(({ path }) => isDotenv(decode(path)))
    .map(({ object }) => object);
  const blobs = await Array.fromAsync(eachBlob(repo, objects, (_, size) => size <= MAX_SCANNED_BYTES));
  return blobs.map(([, content]) => decode(fromUtf16(content)));
}

function readDotenvs(paths: string[]): string[] {
  // Some password managers put a pipe there, and reading it would wait.
  const isFile = (path: string): boolean => attempt(() => statSync(path).isFile(), false);
  return paths.filter(isFile).map(readSmallText);
}

function dotenvsBelow(top: string, most = FOLDERS_SEARCHED): string[] {
  const [folders, files] = [[top], [] as string[]];
  for (const folder of folders) {
    if (OTHERS_CODE.test(basename(folder))) continue;
    for (const entry of attempt((): Dirent[] => readdirSync(folder, { withFileTypes: true }), [])) {
      if (isDotenv(entry.name)) files.push(join(folder, entry.name));
      if (entry.isDirectory() && folders.length < most) folders.push(join(folder, entry.name));
    }
  }
  return files;
}

/** A folder that a container made may belong to someone else. */
function attempt<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
