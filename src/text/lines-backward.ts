import { closeSync, fstatSync, openSync, readSync } from "node:fs";

const CHUNK_BYTES = 1024 * 1024;
const LONGEST_LINE_BYTES = 16 * 1024 * 1024;
const NEWLINE = 10;

export interface Line {
  /** Valid only until the next line is asked for. */
  bytes: Buffer;
  /** Where it starts in the file. */
  start: number;
}

/** A file's lines from `before` back to the first, in bounded memory. A line over 16 MB is passed over. */
export function* linesBackward(path: string, before?: number): Generator<Line> {
  const file = openSync(path, "r");
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    let long: Buffer | undefined;
    let lineEnd = before ?? fstatSync(file).size;
    for (let end = lineEnd; end > 0; end -= CHUNK_BYTES) {
      const from = Math.max(end - CHUNK_BYTES, 0);
      readSync(file, chunk, 0, end - from, from);
      while (lineEnd > from) {
        const newline = chunk.lastIndexOf(NEWLINE, Math.min(lineEnd, end) - from - 1);
        if (newline === -1 && from > 0) break;
        const start = from + newline + 1;
        if (lineEnd <= end) yield { bytes: chunk.subarray(start - from, lineEnd - from), start };
        else if (lineEnd - start <= LONGEST_LINE_BYTES) {
          long ??= Buffer.allocUnsafe(LONGEST_LINE_BYTES);
          yield { bytes: long.subarray(0, readSync(file, long, 0, lineEnd - start, start)), start };
        }
        lineEnd = start - 1;
      }
    }
  } finally {
    closeSync(file);
  }
}
