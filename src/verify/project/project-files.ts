import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { splitNul } from "../../git/bytes.ts";
import { git } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";

/** A project's files as one git tree has them. Paths are text, relative to the top, which is ".". */
export interface ProjectFiles {
  /** The user's checkout, where the ignored files are. */
  checkout: string;
  paths: string[];
  /** Whether the tree has the file, or the checkout has it among its ignored ones, as with some lock files. */
  has(folder: string, name: string): boolean;
  /** Empty for a file that the tree lacks. */
  read(folder: string, name: string): Promise<string>;
}

export async function projectFiles(repo: Repo, tree: string): Promise<ProjectFiles> {
  const [entries, ignored] = await Promise.all([
    git(repo, ["ls-tree", "-r", "-z", tree]),
    git(repo, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
  ]);
  const blobs = new Map<string, string>();
  for (const entry of splitNul(entries)) {
    const [, id, path] = /^\d+ blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (id && path) blobs.set(path, id);
  }
  const ignoredPaths = splitNul(ignored);
  const isIgnored = (path: string) =>
    ignoredPaths.some((entry) => entry === path || (entry.endsWith("/") && `${path}/`.startsWith(entry)));
  return {
    checkout: repo.cwd,
    paths: [...blobs.keys()],
    has(folder, name) {
      const path = join(folder, name);
      return blobs.has(path) || (isIgnored(path) && existsSync(join(repo.cwd, path)));
    },
    async read(folder, name) {
      const id = blobs.get(join(folder, name));
      const text = id ? await git(repo, ["cat-file", "blob", id]) : "";
      return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
    },
  };
}

/** The folder and those above it, nearest first. */
export function upFrom(folder: string): string[] {
  return folder === "." ? ["."] : [folder, ...upFrom(dirname(folder))];
}

/** Projects that tests only read. Nobody installs or runs them. */
export function isSample(path: string): boolean {
  return /(^|\/)(node_modules|testdata|(__)?fixtures?(__)?)\//.test(path);
}

/** The value at a path of keys in parsed JSON, TOML or YAML. */
export function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => (inner as Record<string, unknown> | null | undefined)?.[key], value);
}

/** Undefined for a broken file, which the project's own tools explain better. */
export function parsed(format: { parse(text: string): unknown }, text: string): unknown {
  try {
    return format.parse(text);
  } catch {
    return undefined;
  }
}
