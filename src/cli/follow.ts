import { isatty } from "node:tty";
import { markRead } from "../jobs/find.ts";
import { elapsedMs, isActive, type Job } from "../jobs/job.ts";
import { cancelJob } from "../jobs/run/cancel.ts";
import { waitForJobs } from "../jobs/run/wait.ts";
import { doingText } from "../render/job/progress.ts";
import { formatDuration } from "../text/duration.ts";
import { oneLine } from "../text/printable.ts";
import { tell, writeError } from "./output.ts";

const TURN_MS = 3000;
const CLEAR_LINE = "\r\x1b[K";
/** Every job goes through these, so they are not worth a lasting line. */
const ROUTINE_PHASE = /^(copying|applying|waiting for the proving)/;

/** Waits with progress on stderr: one moving line on a terminal, and elsewhere only changes of phase. */
export async function follow(ids: string[], signal?: AbortSignal): Promise<Job[]> {
  const moving = isatty(2) && process.env.TERM !== "dumb";
  let told: string | null = null;
  const show = (job: Job, left: number): void => {
    const { id, phase } = job;
    const start = `◐ ${ids.length > 1 ? `${left} of ${ids.length} left · ` : ""}${id} ${formatDuration(elapsedMs(job))}`;
    if (moving)
      writeError(CLEAR_LINE + oneLine(`${start} ${doingText(job)}`, (process.stderr.columns || 80) - 1));
    else if (phase && phase !== told && ids.length === 1 && !ROUTINE_PHASE.test(phase))
      tell(`${id}: ${oneLine(phase)}`);
    told = phase;
  };
  const jobs = await waitForJobs(ids, {
    signal,
    everyMs: moving ? 250 : 1000,
    enough(jobs) {
      const left = jobs.filter(isActive);
      // Several take turns on the line.
      const shown = left[Math.floor(Date.now() / TURN_MS) % left.length];
      if (shown) show(shown, left.length);
      return !shown;
    },
  });
  if (moving) writeError(CLEAR_LINE);
  return jobs.map(markRead);
}

/** For a job that this command started, which Ctrl-C therefore cancels. */
export async function followOwn(job: Job): Promise<Job> {
  if (!isActive(job)) return markRead(job);
  const interrupted = new AbortController();
  process.once("SIGINT", () => interrupted.abort());
  tell(`Job ${job.id} started.`);
  const [seen] = (await follow([job.id], interrupted.signal)) as [Job];
  return isActive(seen) ? markRead(await cancelJob(job.id)) : seen;
}
