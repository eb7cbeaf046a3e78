import { toFailure } from "../../errors.ts";
import { diffJob } from "../../jobs/change/diff.ts";
import { findJob } from "../../jobs/find.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { storedJob } from "../../jobs/records.ts";
import { triage } from "../../jobs/triage.ts";
import { failureText } from "../../render/advice.ts";
import { paint } from "../../render/colors.ts";
import { type AnnotatedDiff, annotatedDiff, fileList } from "../../render/job/annotated-diff.ts";
import { triageLabel } from "../../render/job/decision.ts";
import { sizeOfChange } from "../../render/job/facts.ts";
import { around, GAP, pointed, proseRows, rule, sideBySide } from "./panes.ts";
import { scroller, type View } from "./view.ts";

/** From here on the files are listed beside the diff, and not above it. */
const WIDE = 120;
const MOST_BYTES = 4 * 1024 * 1024;
/** How many lines stay above a finding that is jumped to. */
const LEAD = 4;

/** A job's change as it was at one moment. */
export interface LoadedChange {
  job: Job;
  layOut(columns: number): AnnotatedDiff;
}

export async function loadChange(named: Job, cwd: string): Promise<LoadedChange> {
  const saying = (job: Job, text: string): LoadedChange => ({
    job,
    layOut: (columns) => ({ rows: proseRows(text, columns), files: [], findings: [] }),
  });
  try {
    const { job, patch } = await diffJob(await findJob(named.id, cwd), cwd);
    if (job.files.length === 0) return saying(job, "No files were changed.");
    const text = await patch.slice(0, MOST_BYTES).text();
    let last: { columns: number; diff: AnnotatedDiff } | undefined;
    return {
      job,
      layOut(columns) {
        if (last?.columns !== columns)
          last = { columns, diff: annotatedDiff(job, text, { columns, isCut: patch.size > MOST_BYTES }) };
        return last.diff;
      },
    };
  } catch (error) {
    return saying(named, failureText(toFailure(error)));
  }
}

/** It holds still while it is read, and says when the job has changed since. */
export function diffView(first: Job, cwd: string): View {
  const scroll = scroller();
  let job: Job | undefined = first;
  let change: LoadedChange | undefined;
  let diff: AnnotatedDiff | undefined;
  const shownTree = (): string | null => (change && !isActive(change.job) ? change.job.tree : null);

  function heading(job: Job, { job: shown }: LoadedChange): string {
    const start = `${paint.bold(job.id)} ${sizeOfChange(shown)}`;
    if (isActive(job)) return `${start} so far; d looks again`;
    if (job.tree !== shownTree()) return `${start} ${paint.yellow("has changed since; d looks again")}`;
    return `${start} · ${triageLabel(triage(job))}`;
  }

  function jump(stops: number[], by: number): void {
    const stop = by > 0 ? stops.find((row) => row > scroll.top) : stops.findLast((row) => row < scroll.top);
    scroll.top = stop ?? scroll.top;
  }

  return {
    name: "diff",
    get hints() {
      return [
        "↑↓ space scroll",
        ...((change?.job.files.length ?? 0) > 1 ? ["n p file"] : []),
        ...(change?.job.review?.findings.length ? ["f finding"] : []),
      ];
    },
    job: () => job && { ...job, tree: shownTree() },
    async refresh() {
      change ??= await loadChange(first, cwd);
      job = storedJob(first.id);
    },
    onKey(key) {
      const findings = diff?.findings.map((row) => Math.max(row - LEAD, 0)) ?? [];
      if (key === "n" || key === "p") jump(diff?.files ?? [], key === "n" ? 1 : -1);
      else if (key === "f" || key === "F") jump(findings, key === "f" ? 1 : -1);
      else scroll.onKey(key);
    },
    rows({ columns, rows }) {
      if (!job) return [`Job ${first.id} is gone.`];
      if (!change) return ["Reading the change…"];
      const side = columns >= WIDE ? Math.min(Math.floor(columns / 4), 50) : 0;
      const width = side ? columns - side - GAP.length : columns;
      diff = change.layOut(width);
      const at = Math.max(
        diff.files.findLastIndex((row) => row <= scroll.top),
        0,
      );
      const listed = around([...change.job.files.keys()], at, side ? rows - 2 : Math.min(4, rows >> 2));
      const list = fileList(change.job, listed, (side || columns) - 2).map((line, row) =>
        pointed(line, listed[row] === at),
      );
      const head = [heading(job, change), ...(side ? [] : list), rule(columns)];
      const body = scroll.window(diff.rows, rows - head.length);
      const panes = [
        { lines: list, columns: side },
        { lines: body, columns: width },
      ];
      return [...head, ...(side ? sideBySide(panes, rows - head.length) : body)];
    },
  };
}
