// `open --agent`: the user goes on with a job's conversation, in the agent's own interface.

import { mkdirSync } from "node:fs";
import { withInterface } from "../../agents/run-cli.ts";
import type { Caller } from "../../config/host.ts";
import { ClaudorError } from "../../errors.ts";
import { stateAfterTurn } from "../../jobs/change/capture.ts";
import { recordObjection } from "../../jobs/change/denied-change.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { conversationLock, refuseOpenConversation, takeUserEdits } from "../../jobs/change/opened-copy.ts";
import { sessionHasBegun } from "../../jobs/job.ts";
import { getJob } from "../../jobs/records.ts";
import { createContext } from "../../jobs/run/context.ts";
import { refuseWhereJobsCannotRun } from "../../jobs/run/start.ts";
import { prepareTurn } from "../../jobs/run/take-turn.ts";
import { lock } from "../../store/lock.ts";
import { observedVendor } from "../../verify/review/independence.ts";
import { isTask } from "../delegate/work.ts";
import { attend, type JobWithCopy, markOpened } from "./visit.ts";

/** Returns the agent's exit code, once the user has quit it. */
export async function converse(
  job: JobWithCopy,
  caller: Caller,
  warn: (text: string) => void,
): Promise<number> {
  refuseWhereJobsCannotRun();
  if (!isTask(job) || !job.session_id || !sessionHasBegun(job)) {
    throw new ClaudorError("no_conversation", `Job ${job.id} has no conversation about a task to open.`, {
      fix: { op: isTask(job) ? "resume" : "result", job: job.id },
    });
  }
  refuseOpenConversation(job);
  using _alone = await lock(conversationLock(job));
  await markOpened(job, caller, [observedVendor(job)]);
  const run = { ...createContext(getJob(job.id), new AbortController().signal, (work) => work()), warn };
  const { turn } = await prepareTurn(run);
  mkdirSync(turn.cwd, { recursive: true });
  const code = await withInterface(
    { ...turn, prompt: "" },
    (event) => event.type === "warning" && warn(event.text),
    (argv, env) => attend(argv, turn.cwd, { ...env, PWD: turn.cwd, CLAUDOR_JOB: job.id }),
  ).finally(async () => {
    const { standInNote } = await stateAfterTurn(getJob(job.id), await repoOf(job));
    if (standInNote) warn(standInNote);
  });
  const objection = recordObjection(await takeUserEdits(getJob(job.id), caller.cwd));
  if (objection) warn(objection);
  return code;
}
