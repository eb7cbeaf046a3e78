// A list with a row for each file of a project, in a form that is read ten times sooner than JSON.
import { readFileSync } from "node:fs";

export interface Table {
  /** Latin-1, without NUL. */
  texts: string[];
  numbers: Float64Array;
}

/** A checksum of the rest, and how many numbers come before the texts. */
const HEAD_BYTES = 16;

export function packTable({ texts, numbers }: { texts: string[]; numbers: ArrayLike<number> }): Buffer {
  const content = Buffer.concat([
    Buffer.from(new Float64Array([0, numbers.length]).buffer),
    Buffer.from(new Float64Array(numbers).buffer),
    Buffer.from(texts.concat("").join("\0"), "latin1"),
  ]);
  content.writeBigUInt64LE(Bun.hash.xxHash3(content.subarray(8)));
  return content;
}

/** Null for one that is missing or damaged. */
export function readTable(path: string): Table | null {
  try {
    const content = readFileSync(path);
    if (content.readBigUInt64LE() !== Bun.hash.xxHash3(content.subarray(8))) return null;
    const end = HEAD_BYTES + 8 * content.readDoubleLE(8);
    const texts = content.toString("latin1", end).split("\0");
    texts.pop();
    return { texts, numbers: new Float64Array(new Uint8Array(content.subarray(HEAD_BYTES, end)).buffer) };
  } catch {
    return null;
  }
}
