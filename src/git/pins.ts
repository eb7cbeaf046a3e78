// A pin keeps a tree, or one commit, in the snapshot store for a job, a loop or a pairing. It is a ref there,
// refs/OWNER/NAME, which is written as the plain file that it is.
import { existsSync, globSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { explain } from "../store/failures.ts";
import { fileIdentity, linkOrCopy, readIfPresent, writePrivate } from "../store/files.ts";
import { lock } from "../store/lock.ts";
import { copyIntoRepository, copyIntoStore, missingFromRepository } from "./objects.ts";
import { deleteOldRefs, listOldRefs, writeOldRefs } from "./old-refs.ts";
import { type Repo, storeFor } from "./repo.ts";
import { allStores, COLLECTED, storeLock, storeOf, useStore } from "./snapshot-store.ts";

type Pins = Record<string, string | null>;

/** Beside an owner's pins: the identity of the repository that they were made in. */
const MADE_IN = ".repository";

const folderOf = (store: string, owner = ""): string => join(store, "refs", owner);

/** Afterwards the objects survive whatever happens to the user's repository. */
export async function pin(repo: Repo, owner: string, objects: Pins): Promise<void> {
  const pins = notePins(repo, owner, objects);
  await securePins(repo, owner);
  // A job that 0.1 started has a parent of 0.1, which looks for the result in the user's repository.
  if (!(await listOldRefs(repo)).some((ref) => ref.owner === owner)) return;
  for (const [, id] of pins) await copyIntoRepository(repo, id);
  await writeOldRefs(repo, owner, pins);
}

/** The instant half of `pin`. Until `securePins`, some of the objects may be only in the user's repository. */
export function notePins(repo: Repo, owner: string, objects: Pins): [name: string, id: string][] {
  const folder = folderOf(storeFor(repo), owner);
  const pins = Object.entries(objects).filter((pin): pin is [string, string] => !!pin[1]);
  try {
    writePrivate(join(folder, MADE_IN), fileIdentity(repo.commonDir) ?? "");
    for (const [name, id] of pins) writePrivate(join(folder, name), `${id}\n`);
  } catch (error) {
    throw explain(error);
  }
  return pins;
}

export function securePins(repo: Repo, owner: string): Promise<void> {
  return copyIntoStore(repo, pinnedIn(storeFor(repo), owner));
}

export function pinnedIn(store: string, owner = "*"): string[] {
  // A name with a dot is a draft.
  const names = globSync(`refs/${owner}/*`, { cwd: store }).filter((name) => !basename(name).includes("."));
  return names.sort().flatMap((name) => readIfPresent(join(store, name))?.match(/^[0-9a-f]{40,64}/) ?? []);
}

/** Whether the owner's trees can be read from `repo`, as they can from a fresh clone at the same path. */
export async function isPinned(repo: Repo, owner: string): Promise<boolean> {
  return existsSync(folderOf(storeOf(repo.commonDir), owner)) || (await wasPinnedHere(repo, owner));
}

/** Whether this is the repository that the pins were made in, wherever it is now, or has the commit pinned as `head`. */
export async function wasPinnedHere(repo: Repo, owner: string): Promise<boolean> {
  const store = allStores().find((store) => existsSync(folderOf(store, owner)));
  if (store && (await cameFrom(repo, folderOf(store, owner)))) {
    await fetchPins(repo, owner);
    return true;
  }
  return (await listOldRefs(repo)).some((ref) => ref.owner === owner);
}

async function cameFrom(repo: Repo, folder: string): Promise<boolean> {
  if (readIfPresent(join(folder, MADE_IN)) === fileIdentity(repo.commonDir)) return true;
  const head = readIfPresent(join(folder, "head"))?.trim();
  return !!head && (await missingFromRepository(repo, [head])).length === 0;
}

/** After a move: brings the owner's pins, and all others of its repository, from the store of the old path. */
export async function fetchPins(repo: Repo, owner: string): Promise<void> {
  if (existsSync(folderOf(storeOf(repo.commonDir), owner))) return;
  const old = allStores().find((store) => existsSync(folderOf(store, owner)));
  if (!old) return;
  const store = storeFor(repo);
  useStore(old);
  using _only = await lock(`${storeLock(old)}-move`);
  if (!existsSync(folderOf(old, owner))) return;
  // Git takes a pack for complete once its index is there.
  const files = globSync(["objects/??/*", "objects/pack/pack-*", "lfs/objects/*/*/*"], { cwd: old });
  for (const name of files.sort().reverse()) linkOrCopy(join(old, name), join(store, name));
  const madeIn = (name: string): string | null => readIfPresent(join(folderOf(old, name), MADE_IN));
  const origin = madeIn(owner);
  const others = readdirSync(folderOf(old)).filter((name) => name !== owner && madeIn(name) === origin);
  mkdirSync(folderOf(store), { recursive: true });
  for (const name of [...others, owner]) {
    if (existsSync(folderOf(store, name))) continue;
    renameSync(folderOf(old, name), folderOf(store, name));
  }
  rmSync(join(old, COLLECTED), { force: true });
}

export async function unpin(repo: Repo, owners: string[]): Promise<void> {
  dropPins(owners);
  await deleteOldRefs(repo, owners);
}

/** Needs no repository. `collectStores` then gives the space back. */
export function dropPins(owners: string[]): void {
  for (const store of allStores()) {
    for (const folder of owners.map((owner) => folderOf(store, owner)).filter(existsSync)) {
      rmSync(join(store, COLLECTED), { force: true });
      rmSync(folder, { recursive: true, force: true });
    }
  }
}

/** Moves 0.1's pins into the store, unless one of their owners is running: it may be 0.1, and need any of them. */
export async function adoptOldRefs(repo: Repo, isRunning: (owner: string) => boolean): Promise<void> {
  const owned = Map.groupBy(await listOldRefs(repo), ({ owner }) => owner);
  if (owned.size === 0 || owned.keys().some(isRunning)) return;
  for (const [owner, refs] of owned)
    notePins(repo, owner, Object.fromEntries(refs.map(({ name, id }) => [name, id])));
  await copyIntoStore(
    repo,
    [...owned.values()].flat().map(({ id }) => id),
  );
  await deleteOldRefs(repo, [...owned.keys()]);
}
