// What was put into a copy, so that bringing it up to date touches only what differs.
import { existsSync, lstatSync, rmSync, type Stats, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Bytes } from "../../git/bytes.ts";
import { bytes, fromLatin1, latin1, StoredBytes } from "../../git/bytes.ts";
import * as s from "../../schema.ts";
import { readJsonCache, writePrivate } from "../../store/files.ts";
import { packTable, readTable } from "../../store/table.ts";
import { statInTree, within } from "../paths.ts";
import { lookIfPossible, namesIn, raw, stampOf } from "./files.ts";
import { Kind } from "./kinds.ts";

const KINDS = [...Kind.values, "folder"] as const;

export interface Brought {
  kind: (typeof KINDS)[number];
  /** The stamp of the checkout's file; 0 if that cannot be relied on. For a folder, see `noteContents`. */
  from: number;
  /** The hash of the paths that it was searched for. */
  rules: number;
  /** The stamp of the copy's file; 0 if it was left to be built again. A folder has its mode. */
  stamp: number;
  /** It names the path that the copy had. That is in `rules` too, which makes it outdated at any other. */
  moved: boolean;
}

export function broughtFolder(mode: number): Brought {
  return { kind: "folder", from: 0, rules: 0, stamp: mode, moved: false };
}

export type Manifest = Map<Bytes, Brought>;

export const MANIFEST = "environment.table";
const COLUMNS = 5;
const rowsRead = new WeakMap<Manifest, number>();
/** The paths that were taken out of a copy, for as long as they have not been brought back. */
export const TAKEN = "taken.json";

/**
 * Empty if it is missing or damaged, which costs time and nothing else. A file that it lists and the copy lacks was
 * deleted by the job, so given the `copy` it leaves out what was taken.
 */
export function readManifest(folder: string, copy?: string): Manifest {
  const table = readTable(join(folder, MANIFEST));
  const { texts, numbers } = table ?? { texts: [], numbers: [] };
  const manifest: Manifest = new Map();
  if (table) rowsRead.set(manifest, texts.length);
  for (let row = 0, at = 0; row < texts.length; row++, at += COLUMNS) {
    manifest.set(fromLatin1(texts[row] as string), {
      kind: KINDS[numbers[at] as number] as Brought["kind"],
      from: numbers[at + 1] as number,
      rules: numbers[at + 2] as number,
      stamp: numbers[at + 3] as number,
      moved: numbers[at + 4] === 1,
    });
  }
  const taken = copy && readTaken(folder);
  if (!taken) return manifest;
  const [isTaken, isGone] = [within(taken), within(taken.filter((path) => !statInTree(copy, path)))];
  for (const path of manifest.keys())
    if (isGone(path) || (isTaken(path) && !statInTree(copy, path))) manifest.delete(path);
  return manifest;
}

/** Notes of each folder that it holds only what is listed, if so. While its stamp stays, a walk need not list it. */
export function noteContents(manifest: Manifest, copy: Bytes, folders: Iterable<Bytes>): void {
  const earlier = new Date(Date.now() - 4000);
  for (const path of folders) {
    const [brought, folder] = [manifest.get(path), bytes`${copy}/${path}`];
    if (brought?.kind !== "folder" || !lookIfPossible(folder)?.isDirectory()) continue;
    const names = namesIn(folder);
    if (!names.every((name) => manifest.get(bytes`${path}/${name}`)?.stamp)) continue;
    // A file that is added within this tick of the clock must change the stamp too.
    utimesSync(raw(folder), earlier, earlier);
    brought.from = contentsStamp(lstatSync(raw(folder)), names.length);
  }
}

/** The count shows a row that has gone from the manifest while its file stayed. */
export function contentsStamp({ ino, mode, mtimeMs, ctimeMs }: Stats, count: number): number {
  return stampOf({ ino, size: count, mode, mtimeMs, ctimeMs });
}

/** For one that was read and has not been added to, which then needs no saving. */
export function hasLostNothing(manifest: Manifest): boolean {
  return rowsRead.get(manifest) === manifest.size;
}

export function saveManifest(folder: string, manifest: Manifest): void {
  const texts: string[] = [];
  const numbers = new Float64Array(manifest.size * COLUMNS);
  manifest.forEach(({ kind, from, rules, stamp, moved }, path) => {
    const at = (texts.push(latin1(path)) - 1) * COLUMNS;
    numbers[at] = KINDS.indexOf(kind);
    numbers[at + 1] = from;
    numbers[at + 2] = rules;
    numbers[at + 3] = stamp;
    numbers[at + 4] = moved ? 1 : 0;
  });
  writePrivate(join(folder, MANIFEST), packTable({ texts, numbers }));
}

/** Null if the copy is whole. With a damaged list, anything may have been taken. */
export function readTaken(folder: string): Bytes[] | null {
  if (!existsSync(join(folder, TAKEN))) return null;
  return readJsonCache(join(folder, TAKEN), s.array(StoredBytes)) ?? [...readManifest(folder).keys()];
}

export function saveTaken(folder: string, paths: Bytes[] | null): void {
  if (paths) writePrivate(join(folder, TAKEN), JSON.stringify(paths));
  else rmSync(join(folder, TAKEN), { force: true });
}

/** Whether the copy kept in `folder` has the checkout's ignored files. */
export function isFurnished(folder: string): boolean {
  return existsSync(join(folder, MANIFEST)) && !existsSync(join(folder, TAKEN));
}
