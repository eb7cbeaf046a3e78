// What the tools that start or await a job have in common.

import { withPresence } from "../jobs/applied/in-checkout.ts";
import { markCancelSeen, markRead } from "../jobs/find.ts";
import { isActive, type Job } from "../jobs/job.ts";
import { willBeAnnounced } from "../jobs/notify/sessions.ts";
import { cancelJob } from "../jobs/run/cancel.ts";
import { waitForJob } from "../jobs/run/wait.ts";
import { cancelledText } from "../render/job/actions.ts";
import { type ResultOptions, resultText } from "../render/job/result.ts";
import { budgetText, startedText } from "../render/job/started.ts";
import { lines } from "../text/layout.ts";
import { printable } from "../text/printable.ts";
import { MAX_REPLY_LENGTH } from "./limits.ts";
import type { Call } from "./tool.ts";

/** The reply for a job that this call started, and which cancelling the call therefore cancels. */
export async function replyToStart(started: Job, call: Call, wait?: boolean): Promise<string> {
  const job = wait ? await waitForJob(started.id, { signal: call.over }) : started;
  if (call.cancelled.aborted) return cancelledText(markCancelSeen(await cancelJob(job.id)));
  if (!isActive(job)) return replyWithResult(job, call, { session: false });
  const { max_turns = 0, max_proof_runs = 0 } = job.result;
  return lines(
    startedText(job, willBeAnnounced(job)),
    (max_turns > 1 || max_proof_runs > 1) && budgetText(job.result),
    ...job.warnings.map(printable),
  );
}

/** A long answer is cut here, so that the files, proof and errors after it still show. */
export async function replyWithResult(job: Job, call: Call, options?: ResultOptions): Promise<string> {
  const room = MAX_REPLY_LENGTH * 0.75;
  const cut =
    job.answer &&
    job.answer.length > room &&
    `${job.answer.slice(0, room)}\n[Cut. For all of it, the user must run: claudor result ${job.id}]`;
  // The reply to a cancelled call is thrown away.
  const shown = await withPresence(call.cancelled.aborted ? job : markRead(job));
  return resultText(cut ? { ...shown, answer: cut } : shown, options);
}
