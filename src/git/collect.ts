// Gives back the space of what no pin holds. A store is whole without the user's repository, so this never reads that.
import { globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { tryLock } from "../store/lock.ts";
import { fromLatin1, latin1 } from "./bytes.ts";
import { type GitPlace, gitBytes } from "./git.ts";
import { contentNamedBy } from "./lfs.ts";
import { objectsOf, storeAlone, WHOLE, writePack } from "./objects.ts";
import { pinnedIn } from "./pins.ts";
import { allStores, COLLECTED, releaseStores, storeLock } from "./snapshot-store.ts";

const DAY_MS = 86_400_000;
const MAX_PACKS = 20;

/** A store that is in use is left for the next time. `thorough` also rewrites a large pack for a little gain. */
export async function collectStores({ thorough = false } = {}): Promise<void> {
  releaseStores();
  for (const store of allStores()) {
    const last = statSync(join(store, COLLECTED), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (!thorough && Date.now() - last < DAY_MS) continue;
    using alone = await lockSoon(store, thorough ? 50 : 1);
    if (alone) await collect(store, thorough);
  }
}

/** The supervisor of a job that has just ended holds the store a moment longer. */
async function lockSoon(store: string, tries: number): Promise<Disposable | null> {
  const taken = tryLock(storeLock(store));
  if (taken || tries === 1) return taken;
  await Bun.sleep(10);
  return lockSoon(store, tries - 1);
}

async function collect(store: string, thorough: boolean): Promise<void> {
  const find = (...patterns: string[]): string[] => globSync(patterns, { cwd: store });
  const remove = (names: string[]): void => {
    for (const name of names) rmSync(join(store, name), { recursive: true, force: true });
  };
  const pinned = new Set(pinnedIn(store));
  // The notes go first, so that after a kill none of them vouches for a tree with holes.
  remove(find(`${WHOLE}/*`).filter((name) => !pinned.has(basename(name))));
  const [sample] = pinned;
  if (!sample) return remove([""]);

  // A repository with another hash has taken the path. Git can read only one kind at a time.
  if (pinned.values().some((id) => id.length !== sample.length)) return;

  const place = storeAlone(store, sample);
  const needed = new Set(await objectsOf(place, [...pinned]));
  const isLooseNeeded = (name: string): boolean => needed.has(name.slice("objects/".length).replace("/", ""));
  remove(find("objects/??/*").filter((name) => !isLooseNeeded(name)));
  remove(find("objects/pack/tmp_*", "objects/tmp_*", "lfs/tmp", "lfs/logs"));

  const packs = [];
  for (const index of find("objects/pack/pack-*.idx")) packs.push(await readPack(place, index, needed));
  const crowded = new Set(
    packs.sort((a, b) => b.bytes - a.bytes).slice(packs.length > MAX_PACKS ? 1 : MAX_PACKS),
  );
  const stale = packs.filter((pack) => crowded.has(pack) || pack.wasted > (thorough ? 0 : pack.bytes / 4));
  const written = await writePack(
    place,
    stale.flatMap(({ kept }) => kept),
    store,
  );
  for (const { name } of stale.filter(({ name }) => !written.includes(name)))
    remove([`objects/pack/pack-${name}.idx`, ...find(`objects/pack/pack-${name}.*`)]);

  const content = find("lfs/objects/*/*/*");
  const named = new Set(content.length > 0 ? await contentNamedBy(place, [...needed]) : []);
  remove(content.filter((name) => !named.has(name.slice("lfs/".length))));
  writeFileSync(join(store, COLLECTED), "");
}

interface Pack {
  name: string;
  bytes: number;
  /** The bytes of the objects that are not needed. */
  wasted: number;
  kept: string[];
}

async function readPack(place: GitPlace, index: string, needed: Set<string>): Promise<Pack> {
  const input = fromLatin1(readFileSync(join(place.cwd, index), "latin1"));
  const listing = latin1(await gitBytes(place, ["show-index"], { input }));
  const objects = Array.from(listing.matchAll(/^(\d+) (\w+)/gm), ([, at, id = ""]) => ({
    at: Number(at),
    id,
  }));
  const bytes = statSync(join(place.cwd, index.replace(/idx$/, "pack"))).size;
  const pack: Pack = { name: basename(index, ".idx").slice("pack-".length), bytes, wasted: 0, kept: [] };
  for (const [position, { at, id }] of objects.sort((a, b) => a.at - b.at).entries()) {
    if (needed.has(id)) pack.kept.push(id);
    else pack.wasted += (objects[position + 1]?.at ?? bytes) - at;
  }
  return pack;
}
