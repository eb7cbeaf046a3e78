// rustc's incremental cache holds only in the folder where it was made, so the checkout's is of no use to a copy. A
// proving copy makes its own from the checkout's source, keeps it out of the proofs' reach, and is brought that.
import { lutimesSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { type Bytes, bytePath, bytes, encode } from "../../git/bytes.ts";
import { pathAt, readIndexFile } from "../../git/index-file.ts";
import * as s from "../../schema.ts";
import { readJsonCache, writePrivate } from "../../store/files.ts";
import { statInTree } from "../paths.ts";
import { lookIfPossible, namesIn, raw, removeAll, stampOf } from "./files.ts";
import type { Entry } from "./last-survey.ts";

const CACHE = bytes`incremental`;
/** Beside it, in the folder of each of Cargo's profiles. */
const MARK = bytes`.fingerprint`;

/** An older cache is still right, but saves less. One that takes longer than agents do is given up for the day. */
const RENEWAL = { everyMs: 86_400_000, tries: 3 };
const Renewal = s.object({ at: s.number, triesLeft: s.number });

const keptIn = (folder: string): Bytes => encode(join(folder, "rustc"));
const namesIfAny = (folder: Bytes): Bytes[] => (lookIfPossible(folder)?.isDirectory() ? namesIn(folder) : []);

export function isRustcCache(name: Bytes, neighbours: Bytes[]): boolean {
  return name === CACHE && neighbours.includes(MARK);
}

/** The paths of the caches that the checkout's own builds use. */
export function rustcCachesAmong(entries: Entry[]): Bytes[] {
  const beside = (mark: Bytes): Bytes => bytes`${bytePath.dirname(mark)}/${CACHE}`;
  return entries
    .filter(({ zone, path }) => zone === "toolBuild" && bytePath.basename(path) === MARK)
    .filter(({ source }) => namesIfAny(beside(source)).length > 0)
    .map(({ path }) => beside(path));
}

/** What the proving copy in `folder` has kept of these `caches`. */
export function keptRustcCaches(folder: string, caches: Bytes[]): Entry[] {
  const list = (path: Bytes): Entry[] => {
    const source = bytes`${keptIn(folder)}/${path}`;
    const stats = lookIfPossible(source);
    if (!stats || !(stats.isFile() || stats.isDirectory())) return [];
    const own = { zone: "toolBuild", kind: "cache", forAgent: false, isPlain: true } as const;
    const inner = stats.isFile() ? [] : namesIn(source).flatMap((name) => list(bytes`${path}/${name}`));
    return [{ path, source, stats, stamp: stampOf(stats), ...own }, ...inner];
  };
  return caches.flatMap(list);
}

export function isRenewalDue(folder: string): boolean {
  return readRenewal(folder).triesLeft > 0;
}

function readRenewal(folder: string): s.Infer<typeof Renewal> {
  const last = readJsonCache(join(folder, "rustc.json"), Renewal);
  return last && Date.now() - last.at < RENEWAL.everyMs ? last : { at: Date.now(), triesLeft: RENEWAL.tries };
}

/**
 * Makes the crates look changed, and keeps the caches of those that `build` then compiles, also if it fails or is stopped.
 * The copy must hold the checkout's own files, and nothing that a job wrote.
 */
export async function renewRustcCaches(
  { path: copy, folder, index }: { path: string; folder: string; index: string },
  caches: Bytes[],
  build: () => Promise<{ passed: boolean }>,
): Promise<void> {
  const { at, triesLeft } = readRenewal(folder);
  const note = (left: number): void =>
    writePrivate(join(folder, "rustc.json"), JSON.stringify({ at, triesLeft: left }));
  note(triesLeft - 1);
  const [tracked, now] = [readIndexFile(index), new Date()];
  for (const path of tracked?.entries.map((entry) => pathAt(tracked, entry)) ?? []) {
    if (path.endsWith(".rs") && statInTree(copy, path))
      lutimesSync(raw(bytes`${encode(copy)}/${path}`), now, now);
  }
  try {
    if (!(await build()).passed) return;
    note(0);
    // Those that it did not compile are of earlier versions or settings.
    removeAll(keptIn(folder));
  } finally {
    for (const cache of caches.filter((path) => statInTree(copy, path)?.isDirectory()))
      keepFinished(bytes`${encode(copy)}/${cache}`, bytes`${keptIn(folder)}/${cache}`, now.getTime());
  }
}

function keepFinished(from: Bytes, to: Bytes, since: number): void {
  mkdirSync(raw(to), { recursive: true });
  for (const name of namesIn(from)) {
    const crate = bytes`${from}/${name}`;
    const stats = lookIfPossible(crate);
    if (!stats?.isDirectory() || stats.mtimeMs < since) continue;
    if (namesIn(crate).some((session) => session.endsWith("-working"))) continue;
    removeAll(bytes`${to}/${name}`);
    renameSync(raw(crate), raw(bytes`${to}/${name}`));
  }
}
