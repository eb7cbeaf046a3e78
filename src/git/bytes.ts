// Git and the file system name files in bytes, which need not be valid text. They are kept one per character in a
// string, under a type that is no `string`, so that neither can be passed for the other.
import path from "node:path";
import { type Schema, string } from "../schema.ts";

declare const brand: unique symbol;

/** Text written out in the source, such as `".git"`. In ASCII it is its own bytes. */
type Literal<Text extends string> = string extends Text ? never : Text;

export interface Bytes {
  readonly [brand]: true;
  readonly length: number;
  slice(start: number, end?: number): Bytes;
  split<Text extends string>(separator: Bytes | Literal<Text>): Bytes[];
  indexOf<Text extends string>(part: Bytes | Literal<Text>, from?: number): number;
  includes<Text extends string>(part: Bytes | Literal<Text>): boolean;
  startsWith<Text extends string>(part: Bytes | Literal<Text>): boolean;
  endsWith<Text extends string>(part: Bytes | Literal<Text>): boolean;
  replace<Text extends string>(pattern: RegExp, replacement: Literal<Text>): Bytes;
  match(pattern: RegExp): (Bytes | undefined)[] | null;
  matchAll(pattern: RegExp): Iterable<(Bytes | undefined)[]>;
}

/** For a function that works alike on both, and gives back what it got. */
export type TextOrBytes = string | Bytes;

export function encode(text: string): Bytes {
  return fromLatin1(Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString("latin1"));
}

export function decode(value: Bytes): string {
  return toBuffer(value).toString();
}

export function toBuffer(value: Bytes): Buffer {
  return Buffer.from(latin1(value), "latin1");
}

/** For what Node has read as "latin1". */
export function fromLatin1(read: string): Bytes {
  return read as unknown as Bytes;
}

/** The string underneath, for a pattern, a key or a write as "latin1". Never for a person or another program. */
export function latin1(value: Bytes): string {
  return value as unknown as string;
}

/** A template whose values must be bytes: bytes`${folder}/${name}`. */
export function bytes(literals: TemplateStringsArray, ...values: Bytes[]): Bytes {
  let joined = literals[0] as string;
  for (let at = 0; at < values.length; at++) joined += `${values[at]}${literals[at + 1]}`;
  return fromLatin1(joined);
}

export const NO_BYTES = bytes``;

/** `node:path` looks only at slashes and dots. `resolve` and `relative` need an absolute start. */
export const bytePath = path as unknown as {
  basename(path: Bytes): Bytes;
  dirname(path: Bytes): Bytes;
  join(...parts: Bytes[]): Bytes;
  resolve(...parts: Bytes[]): Bytes;
  relative(from: Bytes, to: Bytes): Bytes;
};

/** The file system's name for a path that git reported below `root`. */
export function onDisk(root: string, path: Bytes): Buffer {
  return Buffer.from(`${encode(root)}/${path}`, "latin1");
}

export function splitNul(output: Bytes): Bytes[];
export function splitNul(output: string): string[];
export function splitNul(output: TextOrBytes): TextOrBytes[] {
  return String(output).split("\0").slice(0, -1);
}

export function joinNul(items: Iterable<Bytes>): Bytes;
export function joinNul(items: Iterable<string>): string;
export function joinNul(items: Iterable<TextOrBytes>): TextOrBytes {
  return Array.from(items, (item) => `${item}\0`).join("");
}

export function joinLines(items: string[]): string {
  return items.map((item) => `${item}\n`).join("");
}

/** As JSON holds them. */
export const StoredBytes: Schema<Bytes> = (value) => fromLatin1(string(value));
