import type { Job } from "../../jobs/job.ts";
import { table } from "../../text/layout.ts";
import { printable } from "../../text/printable.ts";
import { paint } from "../colors.ts";
import { sizeOfChange } from "./facts.ts";
import { fileLabel } from "./result.ts";

/** A patch for reading: safe on a terminal, and without the encoded bytes of binary files. */
export function patchText(patch: string): string {
  return printable(
    patch.replace(/^GIT binary patch\n[\s\S]*?(?=^diff --git |$(?![\s\S]))/gm, "Binary file\n"),
  )
    .replace(/^(diff --git |@@|[+-]).*$/gm, (line, start: string) => {
      if (start === "+") return paint.green(line);
      if (start === "-") return paint.red(line);
      return start === "@@" ? paint.cyan(line) : paint.bold(line);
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
