// A change laid out for review: numbered lines, with each finding under the line that it is about.
import type { Job } from "../../jobs/job.ts";
import type { Finding } from "../../jobs/review.ts";
import { cutTo, printable, spelledOut } from "../../text/printable.ts";
import type { FileChange } from "../../workspace/change-types.ts";
import { paint } from "../colors.ts";
import { findingText } from "../review.ts";
import { wrap } from "../wrap.ts";
import { fileLabel } from "./result.ts";

export interface AnnotatedDiff {
  /** None is wider than was asked for. */
  rows: string[];
  /** The row at which each of the job's files starts, and each finding. */
  files: number[];
  findings: number[];
}

const HUNK = /^@@ -\d+(?:,\d+)? \+(\d+)/;
const GUTTER = 6;
/** What a file's header says beyond its name. */
const TOLD = /^(?:old mode|new mode|new file mode (?!100644))/;

/** These of the job's files, each with its size and how many findings are about it. A long path keeps its end. */
export function fileList({ files, lines, review }: Job, places: number[], columns: number): string[] {
  const counts = Map.groupBy(review?.findings ?? [], ({ path }) => path);
  return places.map((at) => {
    const [file, size] = [files[at] as FileChange, lines[at]];
    const found = counts.get(file.path)?.length;
    const sized = size ? `${paint.green(`+${size[0]}`)} ${paint.red(`-${size[1]}`)}` : "binary";
    const facts = found ? `${sized} ${paint.yellow(`⚑${found}`)}` : sized;
    const label = fileLabel(file);
    const over = Bun.stringWidth(`${label} ${facts}`) - columns;
    return `${over > 0 ? `${label.slice(0, 2)}…${Bun.sliceAnsi(label, over + 3)}` : label} ${facts}`;
  });
}

export function annotatedDiff(
  job: Job,
  patch: string,
  { columns, isCut }: { columns: number; isCut: boolean },
): AnnotatedDiff {
  const diff: AnnotatedDiff = { rows: [], files: [], findings: [] };
  const room = Math.max(columns - GUTTER, 8);
  const add = (gutter: string, text: string, color = (row: string) => row): void => {
    for (const [at, row] of broken(text, room).entries())
      diff.rows.push(paint.dim(`${at === 0 ? gutter : ""} `.padStart(GUTTER)) + color(row));
  };
  const annotate = (finding: Finding, note = ""): void => {
    diff.findings.push(diff.rows.length);
    const [first, ...rest] = printable(findingText(finding)).replaceAll("\t", "    ").split("\n");
    for (const line of wrap([first + note, ...rest].join("\n"), room - 2).split("\n"))
      for (const row of broken(line, room - 2))
        diff.rows.push(paint.yellow(`${"┃".padStart(GUTTER + 1)} ${row}`));
  };

  const all = job.review?.findings ?? [];
  const paths = new Set(job.files.map(({ path }) => path));
  for (const finding of all.filter(({ path }) => !paths.has(path)))
    annotate(finding, ", outside this change");

  for (const [at, section] of sectionsOf(patch).entries()) {
    const file = job.files[at];
    if (diff.rows.length > 0) diff.rows.push("");
    diff.files.push(diff.rows.length);
    diff.rows.push(...broken(file ? fileLabel(file) : spelledOut(section[0] ?? ""), columns).map(paint.bold));
    const waiting = all
      .filter(({ path }) => path === file?.path)
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
    const annotateUpTo = (last: number, shown = false): void => {
      while (waiting[0] && (waiting[0].line ?? 0) <= last) {
        const finding = waiting.shift() as Finding;
        annotate(finding, shown || !finding.line ? "" : ", a line that the diff does not show");
      }
    };
    let next: number | null = null;
    annotateUpTo(0);
    for (const line of section) {
      const start = line.match(HUNK)?.[1];
      if (start) {
        next = Number(start);
        annotateUpTo(next - 1);
        add("", cutTo(spelledOut(line), room), paint.cyan);
      } else if (line.startsWith("diff --git ")) next = null;
      else if (next === null) {
        if (line === "GIT binary patch") add("", "Binary file", paint.dim);
        else if (TOLD.test(line)) add("", spelledOut(line), paint.dim);
      } else if (line.startsWith("-") || line.startsWith("\\"))
        add("", spelledOut(line), line.startsWith("-") ? paint.red : paint.dim);
      else if (line !== "") {
        add(String(next), spelledOut(line), line.startsWith("+") ? paint.green : undefined);
        annotateUpTo(next++, true);
      }
    }
    annotateUpTo(Number.POSITIVE_INFINITY);
  }
  if (isCut) diff.rows.push("", paint.yellow(`It is cut here. For all of it: claudor diff ${job.id}`));
  return diff;
}

/** The lines of each file. One that became a link, or the reverse, has its header twice. */
function sectionsOf(patch: string): string[][] {
  const sections: string[][] = [];
  for (const line of patch.split("\n")) {
    if (line.startsWith("diff --git ") && line !== sections.at(-1)?.[0]) sections.push([]);
    sections.at(-1)?.push(line);
  }
  return sections;
}

/** Nothing of a line is cut off, since the end of it may be what matters. */
function broken(text: string, columns: number): string[] {
  if (Bun.stringWidth(text) <= columns) return [text];
  return Bun.wrapAnsi(text, columns, { hard: true, wordWrap: false, trim: false }).split("\n");
}
