// New files are written aside, then renamed into place while the old ones are kept. Until the staging folder
// is removed, `swapBack` can therefore restore the checkout exactly, also after a crash.

import type { Stats } from "node:fs";
import { renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import type { Bytes } from "../../git/bytes.ts";
import { bytes, decode, encode, joinNul, NO_BYTES, onDisk, StoredBytes } from "../../git/bytes.ts";
import { git, gitBytes } from "../../git/git.ts";
import { fillLfsPointers } from "../../git/lfs.ts";
import type { Repo } from "../../git/repo.ts";
import * as s from "../../schema.ts";
import { readVitalJson } from "../../store/files.ts";
import type { TreeEntryChange } from "../changes.ts";
import { ABSENT } from "../changes.ts";
import { setIndexEntries } from "../edit-tree.ts";
import { blockingParent, isInside, makeParent, namesAt, parentsOf, statAt, statInTree } from "../paths.ts";
import { privateIndex } from "../private-index.ts";
import { flushSwapped } from "./durable.ts";
import { landingName } from "./journal.ts";
import { versionName } from "./originals.ts";
import type { Landing } from "./plan-landing.ts";
import { inStaging, planFile, recoverByHand, stagingFolder } from "./staging.ts";

const Step = s.object({
  path: StoredBytes,
  /** The name that the replaced file is kept under. */
  kept: s.string,
  /** Identifies the file that takes this path; null when the path is removed. */
  incoming: s.nullable(s.string),
  /** Whether a file was there before. */
  replaces: s.withDefault(s.boolean, false),
  mount: s.withDefault(StoredBytes, NO_BYTES),
});
type Step = s.Infer<typeof Step>;

/** What a rollback could not put back. */
export interface Rollback {
  /** Paths that the user has saved since, which stay theirs. */
  edited: string[];
  /** Whether the files that were replaced, or the list of them, are gone. */
  incomplete: boolean;
  /** They were gone, and git wrote them anew. */
  fromSnapshot?: boolean;
}

/** Git writes the files that are not `kept`, so that filters and line endings apply as on any checkout. */
export async function stageFiles(
  repo: Repo,
  { entries, after }: Landing,
  kept: Map<Bytes, unknown>,
): Promise<void> {
  using index = privateIndex();
  const staging = stagingFolder(repo.cwd);
  // Git prefers the attributes on disk to those in the index, and the checkout still has the old ones.
  const newAttributes = entries.some(({ path }) => basename(decode(path)) === ".gitattributes");
  const place = { cwd: newAttributes ? staging : repo.cwd, gitDir: repo.ownDir, index: index.path };
  const incoming = entries.filter(({ mode, path }) => mode !== ABSENT && !kept.has(path));
  if (incoming.length === 0) return;
  if (newAttributes) await git(place, ["read-tree", after]);
  else await setIndexEntries(place, incoming);
  await gitBytes(place, ["checkout-index", `--prefix=${staging}/new/`, "-z", "--stdin"], {
    input: joinNul(incoming.map(({ path }) => path)),
    env: { CLAUDOR_JOB: landingName(repo.cwd) },
    settings: [["checkout.workers", "0"]],
  });
  await fillLfsPointers(repo, place, `${staging}/new`);
}

/** Writes down what `swapIn` is about to do. `mounts` has the paths that are in a mounted subfolder. */
export function planSwap(root: string, entries: TreeEntryChange[], mounts: Map<Bytes, Bytes>): Step[] {
  const steps = entries
    .map(({ path, mode, oldMode, oldObject }): Step => {
      const mount = mounts.get(path) ?? NO_BYTES;
      return {
        path,
        kept: versionName(path, oldMode, oldObject),
        incoming: mode === ABSENT ? null : fingerprint(statAt(root, inStaging(mount, bytes`new/${path}`))),
        replaces: oldMode !== ABSENT && !!statAt(root, path),
        mount,
      };
    })
    .sort((a, b) => Number(a.incoming !== null) - Number(b.incoming !== null));
  writeFileSync(`${planFile(root)}.draft`, JSON.stringify(steps));
  renameSync(`${planFile(root)}.draft`, planFile(root));
  return steps;
}

export function wasSavedSince(root: string, steps: Step[], time: number): boolean {
  return steps.some(({ path }) => (statAt(root, path)?.ctimeMs ?? -1) >= time);
}

export async function swapIn(root: string, steps: Step[]): Promise<void> {
  for (const { path, kept, incoming, mount } of steps) {
    const old = statAt(root, path);
    if (old?.isDirectory()) removeEmptyTree(root, path);
    else if (old) renameSync(onDisk(root, path), onDisk(root, inStaging(mount, encode(`old/${kept}`))));
    const staged = onDisk(root, inStaging(mount, bytes`new/${path}`));
    if (incoming === null) removeEmptyParents(root, path);
    else if (old) renameSync(staged, onDisk(root, path));
    else moveTo(root, path, staged);
  }
  await flushSwapped(root, steps);
}

/** Undoes as much of `swapIn` as happened. */
export async function swapBack(root: string): Promise<Rollback> {
  const steps = readVitalJson(planFile(root), s.array(Step), recoverByHand(root));
  const rollback: Rollback = { edited: [], incomplete: !steps };
  for (const { path, kept, incoming, replaces, mount } of (steps ?? []).toReversed()) {
    const old = inStaging(mount, encode(`old/${kept}`));
    const isIncoming = incoming !== null && fingerprint(statInTree(root, path)) === incoming;
    if (replaces && !statAt(root, old) && (isIncoming || !statInTree(root, path))) {
      // With the old file gone, the new one is better than none.
      rollback.incomplete = true;
      continue;
    }
    if (isIncoming) {
      rmSync(onDisk(root, path));
      removeEmptyParents(root, path);
    }
    if (!statAt(root, old)) continue;
    if (blockingParent(root, path) || holdsFile(root, path)) rollback.edited.push(decode(path));
    else moveTo(root, path, onDisk(root, old));
  }
  await flushSwapped(root, steps ?? []);
  return rollback;
}

function holdsFile(root: string, path: Bytes): boolean {
  const stats = statAt(root, path);
  if (!stats?.isDirectory()) return !!stats;
  return namesAt(root, path).some((name) => holdsFile(root, bytes`${path}/${name}`));
}

function fingerprint(stats: Stats | undefined): string {
  return `${stats?.ino}:${stats?.size}:${stats?.mtimeMs}`;
}

function moveTo(root: string, path: Bytes, source: Buffer): void {
  if (statAt(root, path)?.isDirectory()) removeEmptyTree(root, path);
  makeParent(root, path);
  renameSync(source, onDisk(root, path));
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
