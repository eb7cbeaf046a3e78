import type { Job } from "../../jobs/job.ts";
import { table } from "../../text/layout.ts";
import { printable } from "../../text/printable.ts";
import { paint } from "../colors.ts";
import { sizeOfChange } from "./facts.ts";
import { fileLabel } from "./result.ts";

/** By the names of git's `color.diff` slots. */
export type Palette = Record<"meta" | "frag" | "old" | "new", (line: string) => string>;

/** A patch for reading: safe on a terminal, and without the encoded bytes of binary files. */
export function patchText(
  patch: string,
  palette: Palette = { meta: paint.bold, frag: paint.cyan, old: paint.red, new: paint.green },
): string {
  let inHeader = false;
  return printable(
    patch.replace(/^GIT binary patch\n[\s\S]*?(?=^diff --git |$(?![\s\S]))/gm, "Binary file\n"),
  )
    .replace(/^.+$/gm, (line) => {
      inHeader = line.startsWith("diff --git ") || (inHeader && !line.startsWith("@@"));
      if (inHeader) return palette.meta(line);
      if (line.startsWith("+")) return palette.new(line);
      if (line.startsWith("-")) return palette.old(line);
      return line.replace(/^@@.*?@@/, palette.frag);
    })
    .trimEnd();
}

export function statText(job: Job): string {
  const rows = job.files.map((file, at) => {
    const lines = job.lines[at];
    return [
      lines ? `${paint.green(`+${lines[0]}`)} ${paint.red(`-${lines[1]}`)}` : "binary",
      fileLabel(file),
    ];
  });
  return rows.length > 0 ? `${table(rows)}\n${sizeOfChange(job)}` : "No files were changed.";
}
