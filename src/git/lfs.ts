// Git LFS keeps a file's content apart from git's objects. What claudor adds is under the snapshot store's `lfs`.
import { chmodSync, constants, copyFileSync, existsSync, lstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { linkOrCopy } from "../store/files.ts";
import { type Bytes, joinLines, onDisk, splitNul } from "./bytes.ts";
import { type GitPlace, git, gitBytes, namedSettings } from "./git.ts";
import { type Repo, storeFor } from "./repo.ts";

const MAX_POINTER_BYTES = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\noid sha256:(\w\w)(\w\w)(\w{60})\r?$/gm;

/** For each pointer in `text`, the path of its content in an LFS storage. */
function contentPaths(text: string): string[] {
  return Array.from(text.matchAll(POINTER), ([, a, b, rest]) => `objects/${a}/${b}/${a}${b}${rest}`);
}

async function usersStorage(repo: Repo): Promise<string> {
  return resolve(repo.commonDir, new Map(await namedSettings(repo)).get("lfs.storage") ?? "lfs");
}

/** The content that those of the objects name which are pointers. */
export async function contentNamedBy(place: GitPlace, ids: string[]): Promise<string[]> {
  return contentPaths(await smallBlobs(place, ids));
}

/** By pointer, the file that has its content, where that is at hand. */
export async function contentFiles(repo: Repo, ids: string[]): Promise<Map<string, string>> {
  const storages = await storagesInUse(repo);
  if (ids.length === 0 || storages.length === 0) return new Map();
  const blobs = (await smallBlobs(repo, ids)).matchAll(/^(\w+) blob \d+\n(version .*\noid .*)$/gm);
  return new Map(
    blobs.flatMap(([, id = "", pointer = ""]) => {
      const file = contentPaths(pointer)
        .flatMap((name) => storages.map((each) => join(each, name)))
        .find(existsSync);
      return file ? [[id, file] as const] : [];
    }),
  );
}

async function storagesInUse(repo: Repo): Promise<string[]> {
  if (!(await namedSettings(repo)).some(([key]) => key.startsWith("filter.lfs."))) return [];
  const storages = [join(storeFor(repo), "lfs"), await usersStorage(repo)];
  return storages.filter((storage) => existsSync(join(storage, "objects")));
}

/** Those that could be pointers, as `git cat-file --batch` prints them. */
async function smallBlobs(place: GitPlace, ids: string[]): Promise<string> {
  const check = "--batch-check=%(objecttype) %(objectsize) %(objectname)";
  const listing = await git(place, ["cat-file", check, "--buffer"], { input: joinLines(ids) });
  const small = Array.from(listing.matchAll(/^blob (\d+) (\w+)$/gm)).flatMap(([, size, id = ""]) =>
    Number(size) < MAX_POINTER_BYTES ? id : [],
  );
  return git(place, ["cat-file", "--batch", "--buffer"], { input: joinLines(small) });
}

/** Gives the user's storage the content that these objects name, which a push would look for there. */
export async function copyLfsObjects(repo: Repo, ids: string[]): Promise<void> {
  if (holdsLfsContent(repo)) await shareContent(repo, ids, await usersStorage(repo));
}

export function holdsLfsContent(repo: Repo): boolean {
  return existsSync(join(storeFor(repo), "lfs/objects"));
}

/** Gives the `storage` what we have of the content that these objects name. */
export async function shareContent(repo: Repo, ids: string[], storage: string): Promise<void> {
  const ours = join(storeFor(repo), "lfs");
  for (const path of await contentNamedBy(repo, ids)) {
    if (existsSync(join(ours, path))) linkOrCopy(join(ours, path), join(storage, path));
  }
}

/**
 * With `--skip-smudge`, GIT_LFS_SKIP_SMUDGE or `lfs.fetchexclude`, git writes a pointer even for content that is at
 * hand. This puts the content in its place, for the files of the index that are under `folder`, and returns their
 * paths. It downloads nothing.
 */
export async function fillLfsPointers(repo: Repo, place: GitPlace, folder: string): Promise<Bytes[]> {
  const storages = await storagesInUse(repo);
  if (storages.length === 0) return [];
  const filled: Bytes[] = [];
  for (const path of splitNul(await gitBytes(place, ["ls-files", "-z", ":(attr:filter=lfs)"]))) {
    const file = onDisk(folder, path);
    const stats = existsSync(file) ? lstatSync(file) : undefined;
    if (!stats?.isFile() || stats.size >= MAX_POINTER_BYTES) continue;
    const [name] = contentPaths(readFileSync(file, "latin1"));
    const content = name && storages.map((storage) => join(storage, name)).find(existsSync);
    if (!content) continue;
    copyFileSync(content, file, constants.COPYFILE_FICLONE);
    chmodSync(file, stats.mode);
    filled.push(path);
  }
  return filled;
}
