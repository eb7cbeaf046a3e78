// What was put into a copy, so that bringing it up to date touches only what differs.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Bytes } from "../../git/bytes.ts";
import { StoredBytes } from "../../git/bytes.ts";
import * as s from "../../schema.ts";
import { readJsonCache, writePrivate } from "../../store/files.ts";
import { statInTree, within } from "../paths.ts";
import { Kind } from "./kinds.ts";

export const Brought = s.object({
  kind: s.oneOf(...Kind.values, "folder"),
  /** The stamp of the checkout's file; empty if that cannot be relied on. */
  from: s.string,
  /** The stamp of the copy's file; empty if it was left to be built again. A folder has its mode. */
  stamp: s.string,
  /** It names the path that the copy had. So does `from`, which makes it outdated at any other. */
  moved: s.optional(s.boolean),
});
export type Brought = s.Infer<typeof Brought>;

export type Manifest = Map<Bytes, Brought>;

export const MANIFEST = "environment.json";
/** The paths that were taken out of a copy, for as long as they have not been brought back. */
export const TAKEN = "taken.json";

/**
 * Empty if it is missing or damaged, which costs time and nothing else. A file that it lists and the copy lacks was
 * deleted by the job, so given the `copy` it leaves out what was taken.
 */
export function readManifest(folder: string, copy?: string): Manifest {
  const manifest = new Map(readJsonCache(join(folder, MANIFEST), s.array(s.pair(StoredBytes, Brought))));
  const taken = copy && readTaken(folder);
  if (!taken) return manifest;
  const [isTaken, isGone] = [within(taken), within(taken.filter((path) => !statInTree(copy, path)))];
  for (const path of manifest.keys())
    if (isGone(path) || (isTaken(path) && !statInTree(copy, path))) manifest.delete(path);
  return manifest;
}

export function saveManifest(folder: string, manifest: Manifest): void {
  writePrivate(join(folder, MANIFEST), JSON.stringify([...manifest]));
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
