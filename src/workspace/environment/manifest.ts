// What was put into a copy, so that bringing it up to date touches only what differs.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Bytes } from "../../git/bytes.ts";
import type { Kind } from "./kinds.ts";

export interface Brought {
  kind: Kind | "folder";
  /** The stamp of the checkout's file; empty if that cannot be relied on. */
  from: string;
  /** The stamp of the copy's file; empty if it was left to be built again. A folder has its mode. */
  stamp: string;
}

export type Manifest = Map<Bytes, Brought>;

export const MANIFEST = "environment.json";

export function readManifest(folder: string): Manifest {
  return new Map(readRecord<[Bytes, Brought][]>(join(folder, MANIFEST)));
}

export function saveManifest(folder: string, manifest: Manifest): void {
  writeRecord(join(folder, MANIFEST), [...manifest]);
}

/** Undefined if it is missing or torn, which costs time and nothing else. */
export function readRecord<T>(file: string): T | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

export function writeRecord(file: string, record: unknown): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, JSON.stringify(record), { mode: 0o600 });
  renameSync(draft, file);
}
