// New files are written aside, then renamed into place while the old ones are kept. Until the staging folder
// is removed, `swapBack` can therefore restore the checkout exactly, also after a crash.

import type { Stats } from "node:fs";
import { chmodSync, mkdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Bytes } from "../../git/bytes.ts";
import { bytes, decode, encode, joinNul, onDisk, StoredBytes } from "../../git/bytes.ts";
import { git, gitBytes } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import * as s from "../../schema.ts";
import { readVitalJson } from "../../store/files.ts";
import type { TreeEntryChange } from "../changes.ts";
import { ABSENT } from "../changes.ts";
import { setIndexEntries } from "../edit-tree.ts";
import { blockingParent, isInside, makeParent, namesAt, parentsOf, statAt, statInTree } from "../paths.ts";
import { privateIndex } from "../private-index.ts";
import { landingName } from "./journal.ts";
import type { Landing } from "./plan-landing.ts";

const Step = s.object({
  path: StoredBytes,
  /** The name that the replaced file is kept under. */
  kept: s.string,
  /** Identifies the file that takes this path; null when the path is removed. */
  incoming: s.nullable(s.string),
});
type Step = s.Infer<typeof Step>;

/** Inside the checkout, since a rename cannot cross file systems. */
export function stagingFolder(root: string): string {
  return join(root, ".claudor-landing");
}

export function replacedFolder(root: string): string {
  return join(stagingFolder(root), "old");
}

/** For when the record of a landing is damaged. */
export function recoverByHand(root: string): string {
  return `Check the checkout's files. Those that were replaced are in ${replacedFolder(root)}. Then delete ${stagingFolder(root)}.`;
}

export function versionName(path: Bytes, mode: string, object: string): string {
  return Bun.SHA256.hash(`${mode} ${object} ${path}`, "hex");
}

/** Returns the file system's time, to tell later whether a file was saved since. */
export function openStaging(root: string): number {
  const staging = stagingFolder(root);
  closeStaging(root);
  mkdirSync(staging, { mode: 0o700 });
  writeFileSync(join(staging, ".gitignore"), "*\n");
  mkdirSync(replacedFolder(root));
  return statAt(staging, bytes`old`)?.ctimeMs ?? 0;
}

export function closeStaging(root: string): void {
  // The plan goes first: half of the kept files must never be swapped back.
  rmSync(planFile(root), { force: true });
  rmSync(stagingFolder(root), { recursive: true, force: true });
}

/** Git writes the files, so that filters and line endings apply as on any checkout. */
export async function stageFiles(repo: Repo, { entries, after }: Landing): Promise<void> {
  using index = privateIndex();
  const staging = stagingFolder(repo.cwd);
  // Git prefers the attributes on disk to those in the index, and the checkout still has the old ones.
  const newAttributes = entries.some(({ path }) => basename(decode(path)) === ".gitattributes");
  const place = { cwd: newAttributes ? staging : repo.cwd, gitDir: repo.ownDir, index: index.path };
  const incoming = entries.filter(({ mode }) => mode !== ABSENT);
  if (newAttributes) await git(place, ["read-tree", after]);
  else await setIndexEntries(place, incoming);
  await gitBytes(place, ["checkout-index", `--prefix=${staging}/new/`, "-z", "--stdin"], {
    input: joinNul(incoming.map(({ path }) => path)),
    env: { CLAUDOR_JOB: landingName(repo.cwd) },
  });
}

export function savedSince(root: string, entries: TreeEntryChange[], time: number): boolean {
  return entries.some(({ path }) => (statAt(root, path)?.ctimeMs ?? -1) >= time);
}

export function swapIn(root: string, entries: TreeEntryChange[]): void {
  const staging = stagingFolder(root);
  const steps: Step[] = entries
    .map(({ path, mode, oldMode, oldObject }) => ({
      path,
      kept: versionName(path, oldMode, oldObject),
      incoming: mode === ABSENT ? null : fingerprint(statAt(staging, bytes`new/${path}`)),
    }))
    .sort((a, b) => Number(a.incoming !== null) - Number(b.incoming !== null));
  writeFileSync(`${planFile(root)}.draft`, JSON.stringify(steps));
  renameSync(`${planFile(root)}.draft`, planFile(root));

  for (const { path, kept, incoming } of steps) {
    const old = statAt(root, path);
    if (old?.isDirectory()) removeEmptyTree(root, path);
    else if (old) renameSync(onDisk(root, path), join(replacedFolder(root), kept));
    if (incoming === null) {
      removeEmptyParents(root, path);
      continue;
    }
    if (old?.isFile()) keepPermissions(old, staging, bytes`new/${path}`);
    if (old) renameSync(onDisk(staging, bytes`new/${path}`), onDisk(root, path));
    else moveTo(root, path, onDisk(staging, bytes`new/${path}`));
  }
}

/** Undoes as much of `swapIn` as happened. Returns the paths that the user has saved since, which stay theirs. */
export function swapBack(root: string): string[] {
  const steps = readVitalJson(planFile(root), s.array(Step), recoverByHand(root)) ?? [];
  const staging = stagingFolder(root);
  const edited: string[] = [];
  for (const { path, kept, incoming } of steps.toReversed()) {
    if (incoming !== null && fingerprint(statInTree(root, path)) === incoming) {
      rmSync(onDisk(root, path));
      removeEmptyParents(root, path);
    }
    if (!statAt(staging, bytes`old/${encode(kept)}`)) continue;
    if (blockingParent(root, path) || holdsFile(root, path)) edited.push(decode(path));
    else moveTo(root, path, onDisk(staging, bytes`old/${encode(kept)}`));
  }
  return edited;
}

function holdsFile(root: string, path: Bytes): boolean {
  const stats = statAt(root, path);
  if (!stats?.isDirectory()) return !!stats;
  return namesAt(root, path).some((name) => holdsFile(root, bytes`${path}/${name}`));
}

function planFile(root: string): string {
  return join(stagingFolder(root), "plan.json");
}

function fingerprint(stats: Stats | undefined): string {
  return `${stats?.ino}:${stats?.size}:${stats?.mtimeMs}`;
}

function moveTo(root: string, path: Bytes, source: Buffer): void {
  if (statAt(root, path)?.isDirectory()) removeEmptyTree(root, path);
  makeParent(root, path);
  renameSync(source, onDisk(root, path));
}

/** Git knows only whether a file is executable, and a private file must stay private. */
function keepPermissions(old: Stats, staging: string, path: Bytes): void {
  const incoming = statAt(staging, path);
  if (!incoming?.isFile() || incoming.mode === old.mode) return;
  const runnable = incoming.mode & 0o100;
  const run = runnable === (old.mode & 0o100) ? old.mode & 0o111 : runnable && (old.mode & 0o444) >> 2;
  chmodSync(onDisk(staging, path), (old.mode & 0o666) | run);
}

/** Fails if a file is inside. */
function removeEmptyTree(root: string, path: Bytes): void {
  for (const name of namesAt(root, path)) removeEmptyTree(root, bytes`${path}/${name}`);
  rmdirSync(onDisk(root, path));
}

function removeEmptyParents(root: string, path: Bytes): void {
  for (const parent of parentsOf(path).reverse()) {
    // The user's shell would be left in a folder that no longer exists.
    if (isInside(bytes`${encode(root)}/${parent}`, encode(process.cwd()))) return;
    try {
      rmdirSync(onDisk(root, parent));
    } catch {
      return;
    }
  }
}
