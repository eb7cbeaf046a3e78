import { renameSync, rmSync } from "node:fs";
import { type Bytes, fromLatin1, latin1, splitNul } from "../git/bytes.ts";
import { type GitPlace, git, gitBytes } from "../git/git.ts";
import { holdsLfsContent, shareContent } from "../git/lfs.ts";
import type { Repo } from "../git/repo.ts";
import { lfsBeside } from "../store/paths.ts";
import type { FileChange, LineCount } from "./change-types.ts";

export interface Change {
  files: FileChange[];
  /** In the order of `files`. */
  lines: LineCount[];
}

/** One path's difference between two trees. Mode 000000 means absent. */
export interface TreeEntryChange {
  path: Bytes;
  oldMode: string;
  mode: string;
  oldObject: string;
  object: string;
}

export const ABSENT = "000000";
const DIFF = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
const STATUS: Record<string, FileChange["status"]> = { A: "added", D: "deleted", R: "renamed" };

export async function describeChange(repo: Repo, from: string, to: string): Promise<Change> {
  if (from === to) return { files: [], lines: [] };
  const fields = splitNul(await git(repo, [...DIFF, "-z", "-M", "--raw", "--numstat", from, to])).values();
  const next = (): string => fields.next().value ?? "";
  const change: Change = { files: [], lines: [] };
  for (const field of fields) {
    if (field.startsWith(":")) {
      const status = STATUS[field.split(" ")[4]?.[0] ?? ""] ?? "modified";
      const path = next();
      change.files.push(status === "renamed" ? { path: next(), status, from: path } : { path, status });
    } else {
      const [added, removed] = field.split("\t");
      change.lines.push(added === "-" ? null : [Number(added), Number(removed)]);
      // A rename's two paths follow as fields of their own.
      if (change.files[change.lines.length - 1]?.from !== undefined) [next(), next()];
    }
  }
  return change;
}

/** Several checks of a job ask about one change, and what two ids name stays the same. */
const recent = new Map<string, string>();
const RECENT = 4;

export async function changedEntries(repo: GitPlace, from: string, to: string): Promise<TreeEntryChange[]> {
  if (from === to) return [];
  const key = `${from} ${to}`;
  const raw =
    recent.get(key) ?? latin1(await gitBytes(repo, [...DIFF, "-z", "--no-renames", "--raw", from, to]));
  if (/^[0-9a-f]{40,} [0-9a-f]{40,}$/.test(key)) recent.set(key, raw);
  for (const old of [...recent.keys()].slice(0, -RECENT)) recent.delete(old);
  return Array.from(
    raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g),
    ([, oldMode = "", mode = "", oldObject = "", object = "", path = ""]) => ({
      path: fromLatin1(path),
      oldMode,
      mode,
      oldObject,
      object,
    }),
  );
}

export async function changedPaths(repo: GitPlace, from: string, to: string): Promise<Set<Bytes>> {
  return new Set((await changedEntries(repo, from, to)).map(({ path }) => path));
}

/** Writes a patch that `git apply` accepts. Plumbing ignores the user's diff settings. */
export async function writePatch(repo: Repo, from: string, to: string, file: string): Promise<void> {
  const draft = `${file}.${process.pid}`;
  try {
    await git(repo, [...DIFF, "-M", "--patch", "--binary", from, to], { outputFile: draft });
    if (holdsLfsContent(repo)) {
      const written = (await changedEntries(repo, from, to)).filter(({ mode }) => mode !== ABSENT);
      await shareContent(
        repo,
        written.map(({ object }) => object),
        lfsBeside(file),
      );
    }
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Every file as text, whatever its attributes say. So the trees must differ in text alone. */
export async function textDiff(repo: Repo, from: string, to: string): Promise<string> {
  return await git(repo, [...DIFF, "-M", "--patch", "--text", from, to]);
}
