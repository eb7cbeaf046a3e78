// A diff that is too large for one prompt, in parts that each fit. Nothing is dropped.
import { pathsOf } from "./filter.ts";
import type { Patch } from "./patches.ts";

export const PART_CHARACTERS = 120_000;

export interface Part {
  text: string;
  paths: string[];
}

/** Files stay whole where they fit, and in git's order, which keeps a folder together. */
export function splitIntoParts(patches: Pick<Patch, "file" | "text">[], limit = PART_CHARACTERS): Part[] {
  const parts: Part[] = [];
  for (const { file, text } of patches) {
    for (const piece of text.length <= limit ? [text] : cutPatch(text, limit)) {
      const part = parts.at(-1);
      if (part && part.text.length + piece.length <= limit) {
        part.text += piece;
        part.paths.push(...pathsOf(file));
      } else parts.push({ text: piece, paths: pathsOf(file) });
    }
  }
  return parts;
}

/** Each piece repeats the file's heading, and says at which line it goes on. */
function cutPatch(patch: string, limit: number): string[] {
  const start = patch.search(/^@@ /m);
  const heading = patch.slice(0, Math.max(0, start));
  // Leaves room for the line that says where a piece goes on.
  const room = limit - heading.length - 100;
  const pieces: string[] = [];
  let [lead, body, oldLine, newLine] = ["", "", 0, 0];
  for (const line of patch.slice(heading.length).split(/(?<=\n)/)) {
    for (let at = 0; at < line.length; ) {
      const end = endOfSlice(line, at + room);
      if (body.length + end - at > room) {
        pieces.push(heading + lead + body);
        lead = `@@ -${oldLine} +${newLine} @@ continued${at > 0 ? `, within a line\n${line[0]}` : "\n"}`;
        body = "";
      }
      body += line.slice(at, end);
      at = end;
    }
    const hunk = line.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (hunk) [oldLine, newLine] = [Number(hunk[1]), Number(hunk[2])];
    if (/^[ -]/.test(line)) oldLine++;
    if (/^[ +]/.test(line)) newLine++;
  }
  return [...pieces, heading + lead + body].map((piece) => (piece.endsWith("\n") ? piece : `${piece}\n`));
}

/** Never between the halves of one character. */
function endOfSlice(line: string, end: number): number {
  return end >= line.length ? line.length : /[\udc00-\udfff]/.test(line[end] as string) ? end - 1 : end;
}
