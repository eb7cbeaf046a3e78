import { ClaudorError } from "../../errors.ts";
import { delegate } from "../../features/delegate/delegate.ts";
import { resumeJob } from "../../features/delegate/resume.ts";
import { applyJobs } from "../../features/landing/apply.ts";
import { race } from "../../features/race/race.ts";
import { steerJob } from "../../features/steer/steer.ts";
import { allWithPresence, withPresence } from "../../jobs/applied/in-checkout.ts";
import { diffJob } from "../../jobs/change/diff.ts";
import { discardJobs } from "../../jobs/change/discard.ts";
import { undoJob } from "../../jobs/change/undo.ts";
import { findJob, jobsToAwait, markCancelSeen, NOTHING_TO_AWAIT } from "../../jobs/find.ts";
import { readInbox, tasksOf } from "../../jobs/inbox.ts";
import type { Job } from "../../jobs/job.ts";
import { logReader } from "../../jobs/log.ts";
import { cancelJob } from "../../jobs/run/cancel.ts";
import { waitForJobs } from "../../jobs/run/wait.ts";
import {
  appliedText,
  cancelledText,
  discardedText,
  steeredText,
  undoneText,
} from "../../render/job/actions.ts";
import { patchText, statText } from "../../render/job/diff.ts";
import { inboxText } from "../../render/job/inbox.ts";
import { logText } from "../../render/job/log.ts";
import { cardText } from "../../render/job/result.ts";
import { parseCount } from "../../text/count.ts";
import { MAX_REPLY_LENGTH, WAIT_MS } from "../limits.ts";
import { replyToStart, replyWithResult } from "../started.ts";
import type { Calls } from "../tool.ts";

const LAYOUT = { width: 120 };

export default {
  delegate: async ({ task, ...options }, call) =>
    replyToStart(await delegate(task, options), call, options.wait),

  race: async ({ task, ...options }, call) => replyToStart(await race(task, options), call, options.wait),

  resume: async ({ id, text, ...options }, call) =>
    replyToStart(await resumeJob(await findJob(id, options.cwd), text, options), call, options.wait),

  steer: async ({ id, text, cwd }) => steeredText(await steerJob(await findJob(id, cwd), text)),

  async status({ id, limit, cwd }) {
    if (id !== undefined) return cardText(await withPresence(await findJob(id, cwd)));
    const inbox = await readInbox({
      cwd,
      limit: limit === undefined ? undefined : parseCount(limit, "limit"),
    });
    return inboxText(inbox, LAYOUT) || "No jobs in this checkout.";
  },

  async wait({ ids: id, all, seconds, cwd }, call) {
    const ids = await jobsToAwait(id ? [id] : [], { all, cwd });
    const asked = AbortSignal.timeout(
      Math.min(Math.ceil(Math.max(Number(seconds ?? Infinity), 0) * 1000), WAIT_MS),
    );
    const jobs = await waitForJobs(ids, { signal: AbortSignal.any([call.over, asked]) });
    // Several results would not fit in one reply.
    if (jobs.length > 1) return inboxText({ tasks: tasksOf(await allWithPresence(jobs)), more: {} }, LAYOUT);
    return jobs[0] ? replyWithResult(jobs[0], call) : NOTHING_TO_AWAIT;
  },

  result: async ({ id, cwd }, call) => replyWithResult(await findJob(id, cwd), call),

  async logs({ id, offset, cwd }) {
    const entries = await logReader((await findJob(id, cwd)).id)();
    return page(logText(entries) || "Nothing is logged yet.", offset);
  },

  async diff({ id, stat, offset, cwd }) {
    const { job, patch } = await diffJob(await findJob(id, cwd), cwd);
    const whole = stat || job.files.length === 0 ? statText(job) : patchText(await patch.text());
    return page(whole, offset);
  },

  async apply({ ids, ...options }, { cancelled, over }) {
    const said: string[] = [];
    const onLanded = (job: Job): void => void said.push(appliedText(job, options));
    try {
      await applyJobs(splitIds(ids), {
        ...options,
        signal: cancelled,
        over,
        onLanded,
        withoutHooks: true,
      });
    } catch (error) {
      // What landed before the stop may have notes of its own.
      if (error instanceof ClaudorError) error.message = [...said, error.message].join("\n");
      throw error;
    }
    return said.join("\n");
  },

  undo: async ({ id, cwd }) => undoneText(await undoJob(await findJob(id, cwd), { cwd }), { cwd }),

  async discard({ ids, cwd }) {
    return discardedText(await discardJobs(await Promise.all(splitIds(ids).map((id) => findJob(id, cwd)))));
  },

  cancel: async ({ id, cwd }) => cancelledText(markCancelSeen(await cancelJob((await findJob(id, cwd)).id))),
} satisfies Partial<Calls>;

function splitIds(ids: string): string[] {
  return ids.trim().split(/[\s,]+/);
}

/** As many whole lines from that offset on as a reply has room for. */
function page(whole: string, from = "0"): string {
  const offset = parseCount(from, "offset", { max: Number.MAX_SAFE_INTEGER });
  const room = MAX_REPLY_LENGTH - 200;
  const rest = whole.slice(offset);
  if (rest.length <= room) return rest || `There is nothing after offset ${whole.length}.`;
  const shown = rest.slice(0, rest.lastIndexOf("\n", room) + 1 || room);
  return `${shown}\n[Cut: ${whole.length} characters in all. For more, repeat with offset ${offset + shown.length}.]`;
}
