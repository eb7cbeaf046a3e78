// One job in words: beside the list, and as its result or its log on the whole screen.
import { withPresence } from "../../jobs/applied/in-checkout.ts";
import { markRead } from "../../jobs/find.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { logTail } from "../../jobs/log.ts";
import { childrenOf, storedJob } from "../../jobs/records.ts";
import { paint } from "../../render/colors.ts";
import { changeSummary, headline } from "../../render/job/facts.ts";
import { logText } from "../../render/job/log.ts";
import { progressText } from "../../render/job/progress.ts";
import { resultText, titleText } from "../../render/job/result.ts";
import { lines } from "../../text/layout.ts";
import { proseRows, rowsOf } from "./panes.ts";
import type { Size } from "./screen.ts";
import { scroller, type View } from "./view.ts";

const LOG_BYTES = 512 * 1024;

/** What it came to, or else what it is doing, with as much of its activity and proof output as fits. */
export function detailRows(job: Job, { columns, rows }: Size): string[] {
  if (!isActive(job)) {
    const all = resultRows({ ...job, answer: job.answer?.slice(0, columns * rows) ?? null }, columns);
    return all.length > rows
      ? [...all.slice(0, Math.max(rows - 1, 0)), paint.dim("… r shows the rest")]
      : all;
  }
  const head = proseRows(
    lines(titleText(job), headline(job), progressText(job, { latest: false }), changeSummary(job)),
    columns,
  );
  const room = rows - head.length;
  if (room <= 0) return head;
  return [...head, ...rowsOf(logText(logTail(workerOf(job).id).slice(-room), columns), columns).slice(-room)];
}

/** A job with no agent of its own, such as a loop, has a child do the work. */
function workerOf(job: Job): Job {
  const [only, other] = job.agent ? [] : childrenOf(job).filter(isActive);
  return only && !other ? only : job;
}

function resultRows(job: Job, columns: number): string[] {
  return [
    ...proseRows(titleText(job), columns),
    ...rowsOf(resultText(job, { width: columns, session: false }), columns),
  ];
}

export function resultView(job: Job): View {
  return textView("result", job, (job, size) =>
    isActive(job) ? detailRows(job, size) : resultRows(job, size.columns),
  );
}

export function logView(job: Job): View {
  let laidOut = { text: "", columns: 0, rows: [""] };
  return textView("log", job, ({ id }, { columns }) => {
    const text = logText(logTail(id, LOG_BYTES), columns) || "Nothing is logged yet.";
    if (text !== laidOut.text || columns !== laidOut.columns)
      laidOut = { text, columns, rows: rowsOf(text, columns) };
    return laidOut.rows;
  });
}

function textView(name: "result" | "log", first: Job, layOut: (job: Job, size: Size) => string[]): View {
  const scroll = scroller({ follows: name === "log" });
  let job: Job | undefined = first;
  return {
    name,
    hints: ["↑↓ space scroll"],
    job: () => job,
    async refresh() {
      const stored = storedJob(first.id);
      job = stored && (await withPresence(stored));
      if (job && name === "result") markRead(job);
    },
    onKey: (key) => scroll.onKey(key),
    rows(size) {
      if (!job) return [`Job ${first.id} is gone.`];
      const head = name === "log" ? [headline(job)] : [];
      return [...head, ...scroll.window(layOut(job, size), size.rows - head.length)];
    },
  };
}
