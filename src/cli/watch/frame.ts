import { tasksOf } from "../../jobs/inbox.ts";
import type { Job } from "../../jobs/job.ts";
import { paint } from "../../render/colors.ts";
import { taskRows } from "../../render/job/inbox.ts";
import { cardText } from "../../render/job/result.ts";
import { wrap } from "../../render/wrap.ts";

export interface Board {
  jobs: Job[];
  all: boolean;
  /** By id, since the list moves as jobs start and end. */
  selected?: string;
  diff: { lines: string[]; top: number } | null;
  /** A question, or what came of the last key. */
  message: string;
}

type Size = { columns: number; rows: number };

export function selectedJob({ jobs, selected }: Board): Job | undefined {
  return jobs.find(({ id }) => id === selected) ?? jobs[0];
}

/** Exactly one screenful. */
export function frame(board: Board, size: Size): string[] {
  const keys = board.diff
    ? "↑↓ scroll  space page  a apply  q back"
    : "↑↓ select  d diff  c cancel  a apply  x discard  q quit";
  const foot = [...(board.message ? rowsOf(board.message, size).slice(0, 4) : []), paint.dim(keys)];
  const height = Math.max(0, size.rows - foot.length);
  const body = board.diff
    ? board.diff.lines.slice(board.diff.top, board.diff.top + height)
    : overview(board, { ...size, rows: height });
  return [...Array.from({ length: height }, (_, row) => body[row] ?? ""), ...foot];
}

function overview(board: Board, size: Size): string[] {
  const job = selectedJob(board);
  if (!job) return ["No jobs yet. They appear here as they start."];
  const at = board.jobs.indexOf(job);
  const listed = Math.min(board.jobs.length, Math.max(1, Math.floor(size.rows * 0.4)));
  const first = Math.max(0, at - listed + 1);
  const list = taskRows(
    board.jobs.flatMap((each) => tasksOf([each])),
    { withRepo: board.all, width: size.columns - 2 },
  ).map((line, row) => (row === at ? `${paint.bold("›")} ${line}` : `  ${line}`));
  return [
    ...list.slice(first, first + listed),
    paint.dim("─".repeat(size.columns)),
    ...rowsOf(cardText(job), size),
  ];
}

/** The board cannot leave a long command to the terminal, since it counts its rows. */
function rowsOf(text: string, { columns, rows }: Size): string[] {
  return Bun.wrapAnsi(wrap(text.slice(0, columns * rows * 4), columns), columns, {
    hard: true,
    trim: false,
  }).split("\n");
}
