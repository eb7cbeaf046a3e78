// Ignored files go from one copy to another by renaming whole folders. What a job made or changed never moves, so a
// crash at any point loses only files that the checkout has too.
import { chmodSync, mkdirSync, renameSync } from "node:fs";
import { type Bytes, bytePath, bytes, encode, NO_BYTES } from "../../git/bytes.ts";
import { parentsOf, within } from "../paths.ts";
import { look, namesIn, raw, removeAll, stampOf } from "./files.ts";
import { isZoneMark } from "./kinds.ts";
import { type Manifest, saveTaken } from "./manifest.ts";
import { takeStock } from "./stock.ts";

/** Ignored files on their way into a copy, laid out as they will be there. */
export interface Supply {
  root: Bytes;
  manifest: Manifest;
}

interface Place {
  path: string;
  folder: string;
}

/** Moves to `destination` the ignored files that are still as they were brought. The caller holds the copy's lock. */
export async function takeOut(from: Place, destination: string, signal: AbortSignal): Promise<Supply> {
  const [copy, root] = [encode(from.path), encode(destination)];
  const { intact, foreign, lost } = await takeStock(from, { signal });
  const mixed = new Set([...foreign, ...lost].flatMap(parentsOf));
  const parts = [NO_BYTES, ...mixed]
    .filter((folder) => folder === NO_BYTES || intact.get(folder)?.kind === "folder")
    .flatMap((folder) => pathsIn(copy, folder))
    .filter((path) => {
      const brought = intact.get(path);
      if (!brought?.stamp || mixed.has(path)) return false;
      // What stays must still be ignored, and be known for what it is.
      return !brought.moved && brought.kind !== "source" && !isZoneMark(bytePath.basename(path));
    });
  saveTaken(from.folder, parts);

  removeAll(root);
  mkdirSync(raw(root), { recursive: true, mode: 0o700 });
  const holders = new Set(parts.flatMap(parentsOf));
  for (const path of holders) {
    mkdirSync(raw(bytes`${root}/${path}`));
    chmodSync(raw(bytes`${root}/${path}`), Number(intact.get(path)?.stamp) & 0o7777);
  }
  for (const path of parts) move(copy, root, path, intact);
  const isTaken = within(parts);
  intact.forEach(({ stamp }, path) => {
    if (stamp && !isTaken(path) && !holders.has(path)) intact.delete(path);
  });
  return { root, manifest: intact };
}

export interface TakeInOptions {
  /** The copy's. It is updated. */
  manifest: Manifest;
  accepts(path: Bytes): boolean;
  /** Called once `manifest` has what is about to arrive. */
  beforeMoving?(): void;
}

/** Moves into the copy what it lacks and its job has not deleted. The rest stays in the supply's folder. */
export function takeIn(
  supply: Supply,
  copy: Bytes,
  { manifest, accepts, beforeMoving }: TakeInOptions,
): void {
  const plan = (folder: Bytes): Bytes[] =>
    pathsIn(supply.root, folder).flatMap((path) => {
      const offered = supply.manifest.get(path);
      if (!offered || !accepts(path)) return [];
      const present = look(bytes`${copy}/${path}`);
      if (present) return present.isDirectory() && offered.kind === "folder" ? plan(path) : [];
      return manifest.has(path) || offered.moved ? [] : [path];
    });
  const parts = plan(NO_BYTES);
  const isArriving = within(parts);
  supply.manifest.forEach((brought, path) => {
    if (isArriving(path)) manifest.set(path, brought);
  });
  beforeMoving?.();
  for (const path of parts) move(supply.root, copy, path, manifest);
}

function pathsIn(root: Bytes, folder: Bytes): Bytes[] {
  const names = namesIn(bytes`${root}/${folder}`);
  return folder === NO_BYTES ? names : names.map((name) => bytes`${folder}/${name}`);
}

/** A rename changes the stamp of a file, but of nothing in a folder. */
function move(from: Bytes, to: Bytes, path: Bytes, manifest: Manifest): void {
  renameSync(raw(bytes`${from}/${path}`), raw(bytes`${to}/${path}`));
  const brought = manifest.get(path);
  const stats = brought?.kind !== "folder" && look(bytes`${to}/${path}`);
  if (brought && stats) brought.stamp = stampOf(stats);
}
