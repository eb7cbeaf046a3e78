import { constants, existsSync } from "node:fs";
import { copyFile, lstat, mkdir, readdir, readlink, realpath, symlink } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { decode, git, splitNul } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { isInside, statAt, within, withoutSlash } from "./paths.ts";
import { SUBMODULE_MODE } from "./snapshot.ts";
import { readHiddenEntries, readStatus } from "./status.ts";

export interface IgnoredPaths {
  all: string[];
  /** What a writing job needs in order to run the project. */
  wanted: string[];
  /** Ignored folders that the copy will lack. */
  absent: string[];
}

export async function findIgnored(repo: Repo): Promise<IgnoredPaths> {
  const { ignored, named } = await listIgnored(repo.cwd);
  const modules = ignored.filter(isPackages);
  const [isIgnored, isModule] = [within(ignored), within(modules)];
  const wanted = [...modules, ...named.filter((path) => isIgnored(path) && !isModule(path))].map(
    withoutSlash,
  );
  const absent = ignored.filter(
    (path) => path.endsWith("/") && !wanted.some((other) => `${other}/`.startsWith(path)),
  );
  return { all: ignored, wanted, absent: absent.map(decode) };
}

export function isPackages(path: string): boolean {
  return /(^|\/)node_modules\/?$/.test(path);
}

/** What the repository at `cwd` and those nested in it ignore, and what their `.worktreeinclude` files name. */
async function listIgnored(cwd: string): Promise<{ ignored: string[]; named: string[] }> {
  const [{ ignored, untracked }, hidden, named] = await Promise.all([
    readStatus({ cwd }, { ignored: true }),
    readHiddenEntries({ cwd }),
    listNamed(cwd),
  ]);
  const folders = [
    ...untracked.filter((path) => path.endsWith("/")),
    ...hidden.filter(({ mode }) => mode === SUBMODULE_MODE).map(({ path }) => `${path}/`),
  ];
  const found = [{ folder: "", ignored, named }];
  for (const folder of folders.filter((folder) => statAt(cwd, `${folder}.git`))) {
    found.push({ folder, ...(await listIgnored(join(cwd, decode(folder)))) });
  }
  const gather = (kind: "ignored" | "named"): string[] =>
    found.flatMap((each) => each[kind].map((path) => each.folder + path));
  return { ignored: gather("ignored"), named: gather("named") };
}

async function listNamed(cwd: string): Promise<string[]> {
  if (!existsSync(join(cwd, ".worktreeinclude"))) return [];
  return splitNul(
    await git({ cwd }, ["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]),
  );
}

/** Copies paths from the checkout, as clones where the file system has them. No link leads back. */
export async function bringIgnored(
  root: string,
  copy: string,
  paths: string[],
  signal: AbortSignal,
): Promise<void> {
  // Where each folder's content is in the copy, for the links that lead into it.
  const copied = new Map([[root, copy]]);
  const copyEntry = async (source: string, target: string, kind: EntryKind): Promise<void> => {
    signal.throwIfAborted();
    try {
      if (kind.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE);
      else if (kind.isSymbolicLink()) await copyLink(source, target);
      else if (kind.isDirectory()) await copyFolder(source, target);
    } catch (error) {
      // The user keeps working, and a tool's cache file may vanish under us.
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    }
  };
  const copyLink = async (source: string, target: string): Promise<void> => {
    const destination = resolve(dirname(source), await readlink(source));
    const [from, to] = [...copied].findLast(([from]) => isInside(from, destination)) ?? [];
    const inCopy = from && to && join(to, relative(from, destination));
    await symlink(inCopy ? relative(dirname(target), inCopy) || "." : destination, target);
  };
  const copyFolder = async (source: string, target: string): Promise<void> => {
    const [entries] = await Promise.all([readdir(source, { withFileTypes: true }), mkdir(target)]);
    const next = (entry: (typeof entries)[number]) =>
      copyEntry(join(source, entry.name), join(target, entry.name), entry);
    // Files at once and folders in turn keeps the disk busy with a bounded number of open files.
    await Promise.all(entries.filter((entry) => !entry.isDirectory()).map(next));
    for (const entry of entries) if (entry.isDirectory()) await next(entry);
  };

  for (const path of paths.filter((path) => !statAt(copy, path)).map(decode)) {
    if (!existsSync(join(root, path))) continue;
    // Packages behind a link would be shared with the user, so they are copied too.
    const source = path.endsWith("node_modules") ? await realpath(join(root, path)) : join(root, path);
    if (source !== join(root, path)) copied.set(source, join(copy, path));
    await mkdir(dirname(join(copy, path)), { recursive: true });
    await copyEntry(source, join(copy, path), await lstat(source));
  }
}

interface EntryKind {
  isFile(): boolean;
  isDirectory(): boolean;
  isSymbolicLink(): boolean;
}
