// Small files that do not name the checkout are most of a first copy, and need so little that a thread can do them.
import { closeSync, fchmodSync, futimesSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { type Bytes, bytes } from "../../../git/bytes.ts";
import { mentionTest } from "../../move-path.ts";
import { hasCode, look, raw, stampOf } from "../files.ts";

export interface PlainFiles {
  copy: Bytes;
  moves: [Bytes, Bytes][];
  files: [path: Bytes, source: Bytes, mode: number, seconds: number][];
}

/** Returns the stamp of each copy; or 0 for a file that may name the checkout, or that is out of the ordinary. */
export function copyPlain({ copy, moves, files }: PlainFiles): number[] {
  const mayMention = mentionTest(new Map(moves));
  return files.map(([path, source, mode, seconds]) => {
    const target = bytes`${copy}/${path}`;
    try {
      const content = readFileSync(raw(source));
      if (mayMention(content)) return 0;
      writeNew(target, content, mode, seconds);
    } catch (error) {
      if (hasCode(error, "EACCES", "EPERM", "ENOENT", "EISDIR", "EEXIST")) return 0;
      throw error;
    }
    const made = look(target);
    return made ? stampOf(made) : 0;
  });
}

export function writeNew(target: Bytes, content: Buffer, mode: number, seconds: number): void {
  const file = openSync(raw(target), "wx", 0o600);
  try {
    writeFileSync(file, content);
    fchmodSync(file, mode & 0o777);
    futimesSync(file, seconds, seconds);
  } finally {
    closeSync(file);
  }
}
