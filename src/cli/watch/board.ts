import { toFailure } from "../../errors.ts";
import { applyJobs } from "../../features/landing/apply.ts";
import { diffJob } from "../../jobs/change/diff.ts";
import { discardJobs } from "../../jobs/change/discard.ts";
import { listJobs, markCancelSeen } from "../../jobs/find.ts";
import type { Job } from "../../jobs/job.ts";
import { getJob } from "../../jobs/records.ts";
import { cancelJob } from "../../jobs/run/cancel.ts";
import { failureText } from "../../render/advice.ts";
import { appliedText, cancelledText, discardedText } from "../../render/job/actions.ts";
import { patchText } from "../../render/job/diff.ts";
import { until } from "../../store/bell.ts";
import { type Board, frame, selectedJob } from "./frame.ts";
import { openScreen } from "./screen.ts";

interface Action {
  /** Asked first, for what cannot be undone. */
  question?: string;
  run(job: Job, cwd: string): Promise<string>;
}

const ACTIONS: Record<string, Action> = {
  a: { run: async ({ id }, cwd) => (await applyJobs([id], { cwd })).map((job) => appliedText(job)).join() },
  c: { question: "Cancel", run: async ({ id }) => cancelledText(markCancelSeen(await cancelJob(id))) },
  x: { question: "Discard", run: async (job) => discardedText(await discardJobs([job])) },
};

const STEPS: Record<string, number> = { j: 1, k: -1, "\x1b[B": 1, "\x1b[A": -1, "\x1bOB": 1, "\x1bOA": -1 };
const PAGES: Record<string, number> = { " ": 1, b: -1, "\x1b[6~": 1, "\x1b[5~": -1 };
const CTRL_C = "\x03";
const ESCAPE = "\x1b";

/** Shows the board until the user leaves. It sleeps between changes, and ticks once a second for the clocks. */
export async function runBoard({ cwd, all }: { cwd: string; all: boolean }): Promise<void> {
  const board: Board = { jobs: await listJobs({ cwd, all }), all, diff: null, message: "" };
  const closed = new AbortController();
  let asked: { action: Action; id: string } | null = null;
  using screen = openScreen({ onKey, onResize: draw, onClose: () => closed.abort() });

  function draw(): void {
    board.selected = selectedJob(board)?.id;
    screen.draw(frame(board, screen.size()));
  }

  async function refresh(): Promise<undefined> {
    board.jobs = await listJobs({ cwd, all });
    draw();
  }

  async function perform(work: () => Promise<string>): Promise<void> {
    board.message = "Working…";
    board.message = await work().catch((error) => failureText(toFailure(error)));
    await refresh();
  }

  async function openDiff(job: Job): Promise<string> {
    const text = patchText(await (await diffJob(job, cwd)).patch.text());
    board.diff = text ? { lines: text.split("\n"), top: 0 } : null;
    return text ? "" : "No files were changed.";
  }

  function move(by: number): void {
    const { diff, jobs } = board;
    const clamp = (value: number, last: number): number => Math.max(0, Math.min(value, last));
    if (diff) diff.top = clamp(diff.top + by, diff.lines.length - screen.size().rows + 1);
    else
      board.selected =
        jobs[clamp(jobs.findIndex(({ id }) => id === board.selected) + by, jobs.length - 1)]?.id;
  }

  function onKey(key: string): void {
    const job = selectedJob(board);
    const action = ACTIONS[key];
    const answered = asked;
    asked = null;
    board.message = "";
    if (key === CTRL_C) closed.abort();
    else if (answered) {
      if (key === "y") perform(() => answered.action.run(getJob(answered.id), cwd));
    } else if (key === "q" || key === ESCAPE) {
      if (!board.diff) closed.abort();
      board.diff = null;
    } else if (job && (key === "d" || key === "\r")) perform(() => openDiff(job));
    else if (job && action?.question) {
      asked = { action, id: job.id };
      board.message = `${action.question} ${job.id}? y/n`;
    } else if (job && action) perform(() => action.run(job, cwd));
    else move(STEPS[key] ?? (PAGES[key] ?? 0) * (screen.size().rows - 2));
    draw();
  }

  await until(refresh, { signal: closed.signal });
}
