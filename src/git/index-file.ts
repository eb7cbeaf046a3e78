// Git's index as a record of each file's times, which it keeps to the nanosecond but may compare by the second.
// See gitformat-index(5), versions 2 and 3.
import type { BigIntStats, Stats } from "node:fs";
import { readFileSync, writeFileSync } from "node:fs";
import { type Bytes, fromLatin1 } from "./bytes.ts";
import { type GitPlace, git } from "./git.ts";

const HASHES = { sha1: 20, sha256: 32 } as const;
const FIELD = { ctime: 0, mtime: 8, inode: 20, size: 36, object: 40 };
const [ASSUMED_UNCHANGED, EXTENDED, LONGEST_NAME] = [0x8000, 0x4000, 0xfff];
/** Times are compared as floating-point milliseconds, and set in microseconds. */
const SAME_MS = 0.002;

export interface IndexFile {
  content: Buffer;
  hash: keyof typeof HASHES;
  /** Where each entry starts, and where the last one ends. */
  entries: number[];
  end: number;
}

/** Null for one that is missing, torn or in another format. */
export function readIndexFile(path: string): IndexFile | null {
  let content: Buffer;
  try {
    content = readFileSync(path);
  } catch {
    return null;
  }
  const hash = (["sha1", "sha256"] as const).find((hash) =>
    checksum(content, hash).equals(content.subarray(-HASHES[hash])),
  );
  return hash ? parseIndex(content, hash) : null;
}

export function parseIndex(content: Buffer, hash: IndexFile["hash"]): IndexFile | null {
  if (content.readUInt32BE(4) > 3) return null;
  const index: IndexFile = { content, hash, entries: [], end: 12 };
  for (let left = content.readUInt32BE(8); left > 0; left--) {
    const at = index.end;
    index.entries.push(at);
    index.end += (pathEnd(index, at) - at + 8) & ~7;
  }
  return index;
}

const flagsAt = ({ content, hash }: IndexFile, at: number): number =>
  content.readUInt16BE(at + FIELD.object + HASHES[hash]);

function pathStart(index: IndexFile, at: number): number {
  return at + FIELD.object + HASHES[index.hash] + (flagsAt(index, at) & EXTENDED ? 4 : 2);
}

function pathEnd(index: IndexFile, at: number): number {
  const [start, length] = [pathStart(index, at), flagsAt(index, at) & LONGEST_NAME];
  return length < LONGEST_NAME ? start + length : index.content.indexOf(0, start);
}

export function pathAt(index: IndexFile, at: number): Bytes {
  return fromLatin1(index.content.toString("latin1", pathStart(index, at), pathEnd(index, at)));
}

export function objectAt({ content, hash }: IndexFile, at: number): string {
  return content.toString("hex", at + FIELD.object, at + FIELD.object + HASHES[hash]);
}

/** Whether git may be told not to look at the file. */
export function isMarked(index: IndexFile, at: number): boolean {
  return (flagsAt(index, at) & (ASSUMED_UNCHANGED | EXTENDED)) !== 0;
}

/** Finds entries by their paths, which must be asked for in order. */
export function entryFinder(index: IndexFile): (path: Bytes) => number | undefined {
  let next = 0;
  return (path) => {
    for (let at = index.entries[next]; at !== undefined; at = index.entries[++next]) {
      const found = pathAt(index, at);
      if (found > path) break;
      if (found === path) return index.entries[next++];
    }
    return undefined;
  };
}

/** The index with these entries unlike those of any tree, so that the next `read-tree` writes or removes their files. */
export function withUnknownContent(index: IndexFile, entries: number[]): IndexFile {
  const length = HASHES[index.hash];
  // The extensions go, since one of them says which trees the entries make.
  const content = Buffer.concat([index.content.subarray(0, index.end), Buffer.alloc(length)]);
  for (const at of entries) content.fill(0xff, at + FIELD.object, at + FIELD.object + length);
  return { ...index, content };
}

/** The flags that make git write a new index which `readIndexFile` can read. */
export const PLAIN_INDEX = ["-c", "index.version=2", "-c", "index.skipHash=false"];

/** Has git convert the index of `place` if need be. */
export async function openIndexFile(place: GitPlace & { index: string }): Promise<IndexFile> {
  const plain = readIndexFile(place.index);
  if (plain) return plain;
  await git(place, [...PLAIN_INDEX, "update-index", "--index-version", "3", "--force-write-index"]);
  return readIndexFile(place.index) as IndexFile;
}

export function writeIndexFile(path: string, { content, hash }: IndexFile): void {
  content.set(checksum(content, hash), content.length - HASHES[hash]);
  writeFileSync(path, content);
}

function checksum(content: Buffer, hash: IndexFile["hash"]): Buffer {
  return Bun.CryptoHasher.hash(hash, content.subarray(0, -HASHES[hash]));
}

export function recordedTime({ content }: IndexFile, at: number, which: "ctime" | "mtime"): number {
  return content.readUInt32BE(at + FIELD[which]) * 1000 + content.readUInt32BE(at + FIELD[which] + 4) / 1e6;
}

export function isSameTime(a: number, b: number): boolean {
  return Math.abs(a - b) < SAME_MS;
}

export type SizeAndTimes = Pick<Stats, "size" | "mtimeMs" | "ctimeMs">;

/** Git may compare times by the second, so a file that it finds as recorded was last changed no later than this says. */
export function vouchedFor(index: IndexFile, at: number): SizeAndTimes {
  return {
    size: index.content.readUInt32BE(at + FIELD.size),
    mtimeMs: recordedTime(index, at, "mtime"),
    ctimeMs: (index.content.readUInt32BE(at + FIELD.ctime) + 1) * 1000,
  };
}

export function hasRecordedSizeAndTime(
  index: IndexFile,
  at: number,
  { size, mtimeMs }: SizeAndTimes,
): boolean {
  return (
    index.content.readUInt32BE(at + FIELD.size) === size % 2 ** 32 &&
    isSameTime(recordedTime(index, at, "mtime"), mtimeMs)
  );
}

/** Whether nothing at all has been done to the file since git recorded it. */
export function isAsRecorded(index: IndexFile, at: number, stats: Stats): boolean {
  return (
    index.content.readUInt32BE(at + FIELD.inode) === stats.ino % 2 ** 32 &&
    isSameTime(recordedTime(index, at, "ctime"), stats.ctimeMs) &&
    hasRecordedSizeAndTime(index, at, stats)
  );
}

export function recordTimes({ content }: IndexFile, at: number, stats: BigIntStats): void {
  const second = 1_000_000_000n;
  const write = (value: bigint, offset: number) =>
    content.writeUInt32BE(Number(BigInt.asUintN(32, value)), at + offset);
  write(stats.ctimeNs / second, FIELD.ctime);
  write(stats.ctimeNs % second, FIELD.ctime + 4);
  write(stats.mtimeNs / second, FIELD.mtime);
  write(stats.mtimeNs % second, FIELD.mtime + 4);
  write(stats.size, FIELD.size);
}
