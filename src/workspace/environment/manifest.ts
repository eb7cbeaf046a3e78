// What was put into a copy, so that bringing it up to date touches only what differs.
import { join } from "node:path";
import type { Bytes } from "../../git/bytes.ts";
import { StoredBytes } from "../../git/bytes.ts";
import * as s from "../../schema.ts";
import { readJsonCache, writePrivate } from "../../store/files.ts";
import { Kind } from "./kinds.ts";

export const Brought = s.object({
  kind: s.oneOf(...Kind.values, "folder"),
  /** The stamp of the checkout's file; empty if that cannot be relied on. */
  from: s.string,
  /** The stamp of the copy's file; empty if it was left to be built again. A folder has its mode. */
  stamp: s.string,
});
export type Brought = s.Infer<typeof Brought>;

export type Manifest = Map<Bytes, Brought>;

export const MANIFEST = "environment.json";

/** Empty if it is missing or damaged, which costs time and nothing else. */
export function readManifest(folder: string): Manifest {
  return new Map(readJsonCache(join(folder, MANIFEST), s.array(s.pair(StoredBytes, Brought))));
}

export function saveManifest(folder: string, manifest: Manifest): void {
  writePrivate(join(folder, MANIFEST), JSON.stringify([...manifest]));
}
