import { loadSettings } from "../../config/settings.ts";
import { usageError } from "../../errors.ts";
import { delegate } from "../../features/delegate/delegate.ts";
import { resumeJob } from "../../features/delegate/resume.ts";
import { applyJob, undoJob } from "../../jobs/change/apply.ts";
import { diffJob } from "../../jobs/change/diff.ts";
import { discardJob } from "../../jobs/change/discard.ts";
import { findJob, listJobs, markCancelSeen } from "../../jobs/find.ts";
import { cancelJob } from "../../jobs/run/cancel.ts";
import { waitForJob } from "../../jobs/run/wait.ts";
import { appliedText, cancelledText, discardedText, undoneText } from "../../render/job/actions.ts";
import { patchText, statText } from "../../render/job/diff.ts";
import { listText } from "../../render/job/list.ts";
import { cardText } from "../../render/job/result.ts";
import { MAX_REPLY_LENGTH, WAIT_MS } from "../limits.ts";
import { replyToStart, replyWithResult } from "../started.ts";
import type { Call } from "../tool.ts";

interface DelegateArgs {
  task: string;
  agent?: string;
  model?: string;
  effort?: string;
  timeout?: string;
  read_only?: boolean;
  proof?: boolean;
  review?: boolean;
  apply?: boolean;
  wait?: boolean;
}

export async function delegateCall(
  { task, read_only, proof, wait, ...options }: DelegateArgs,
  call: Call,
): Promise<string> {
  const job = await delegate(task, {
    ...options,
    ...call.caller,
    // False must not lift a read-only setting.
    readOnly: read_only || undefined,
    proof: await configuredProof(proof, call),
  });
  return replyToStart(job, call, wait);
}

/** A tool may turn the user's proof on or off, and never name one. */
export async function configuredProof(wanted: boolean | undefined, call: Call): Promise<string | undefined> {
  if (!wanted) return wanted === false ? "" : undefined;
  const command = (await loadSettings(call.caller.cwd)).get("proof");
  if (command) return command;
  throw usageError("No proof is configured.", 'Ask the user to run: claudor config proof "npm test"');
}

export async function resumeCall(
  { id, text = "", rebase, wait }: { id: string; text?: string; rebase?: boolean; wait?: boolean },
  call: Call,
): Promise<string> {
  const job = await resumeJob(await findJob(id, call.caller.cwd), text, { ...call.caller, rebase });
  return replyToStart(job, call, wait);
}

export async function statusCall({ id }: { id?: string }, { caller }: Call): Promise<string> {
  if (id !== undefined) return cardText(await findJob(id, caller.cwd));
  return listText(await listJobs(caller)) || "No jobs in this repository.";
}

export async function waitCall(
  { id, seconds = Infinity }: { id: string; seconds?: number },
  call: Call,
): Promise<string> {
  const found = await findJob(id, call.caller.cwd);
  const asked = AbortSignal.timeout(Math.min(Math.ceil(seconds * 1000), WAIT_MS));
  return replyWithResult(await waitForJob(found.id, { signal: AbortSignal.any([call.over, asked]) }), call);
}

export async function diffCall(
  { id, stat, offset = 0 }: { id: string; stat?: boolean; offset?: number },
  { caller }: Call,
): Promise<string> {
  const { job, patch } = await diffJob(await findJob(id, caller.cwd), caller.cwd);
  const whole = stat || job.files.length === 0 ? statText(job) : patchText(await patch.text());
  const room = MAX_REPLY_LENGTH - 200;
  const rest = whole.slice(offset);
  if (rest.length <= room) return rest || `There is nothing after offset ${whole.length}.`;
  const page = rest.slice(0, rest.lastIndexOf("\n", room) + 1 || room);
  return `${page}\n[Cut: ${whole.length} characters in all. For more, repeat with offset ${offset + page.length}.]`;
}

export async function applyCall(
  { id, instead }: { id: string; instead?: "check" | "undo" | "discard" },
  { caller }: Call,
): Promise<string> {
  const job = await findJob(id, caller.cwd);
  if (instead === "undo") return undoneText(await undoJob(job, caller));
  if (instead === "discard") return discardedText(discardJob(job));
  return appliedText(await applyJob(job, { ...caller, check: instead === "check" }));
}

export async function cancelCall({ id }: { id: string }, { caller }: Call): Promise<string> {
  return cancelledText(markCancelSeen(await cancelJob((await findJob(id, caller.cwd)).id)));
}
