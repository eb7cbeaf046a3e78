import { advice } from "../../advice.ts";
import { ClaudorError, usageError } from "../../errors.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { appendLog } from "../../jobs/log.ts";
import { childrenOf, getJob, latestInThread, makerOf, updateJob } from "../../jobs/records.ts";
import { reapDeadJobs, reapIfDead } from "../../jobs/run/reap.ts";
import { OUTDATED } from "../../jobs/steering/steers.ts";
import { ringBell, until } from "../../store/bell.ts";
import { transaction } from "../../store/database.ts";
import { mostRuns, mostTurns } from "../delegate/options.ts";
import { isTask, type TaskKind } from "../delegate/work.ts";

/** Corrections are kept in the job's record, which every list reads. */
const MOST_CHARACTERS = 20_000;

export interface Steered {
  job: Job;
  /** The job itself, or those of its children that do the work. */
  recipients: Job[];
}

/** Records a correction for a queued or running job, whose supervisor delivers it. Throws if it is too late. */
export async function steerJob(named: Job, given: string): Promise<Steered> {
  const text = given.trim();
  const example = { op: "steer", job: named.id, example: "what to do differently" } as const;
  if (text === "") throw usageError("The correction is empty.", example);
  if (text.length > MOST_CHARACTERS) {
    throw usageError(
      `The correction has ${text.length} characters, and the most is ${MOST_CHARACTERS}.`,
      advice`Shorten it; or ${{ op: "cancel", job: named.id }}, then give it to ${{ op: "resume", job: named.id, text: "-" }}`,
    );
  }
  await until(async () => hasItsWorkers(await reapIfDead(getJob(named.id))) || undefined);
  await reapDeadJobs(childrenOf(named));
  const recipients = transaction(() => recipientsOf(getJob(named.id), text).map((job) => record(job, text)));
  ringBell();
  for (const { id } of recipients) appendLog(id, "steer", text);
  return { job: getJob(named.id), recipients };
}

/** A race starts its entrants a moment after it is started itself. */
function hasItsWorkers(job: Job): boolean {
  return job.kind !== "race" || !isActive(job) || childrenOf(job).length >= job.params.entrants.length;
}

function recipientsOf(job: Job, text: string): Job<TaskKind>[] {
  if (isTask(job)) {
    if (!isOpen(job)) throw tooLate(job, text);
    return [job];
  }
  if (!isActive(job) && job.result.adopted) throw tooLate(job, text);
  const workers = childrenOf(job).filter(isTask);
  const open = workers.filter(isOpen);
  const ways = (jobs: Job[]) => jobs.map(({ id }) => id).join(", ");
  if (job.kind === "race") {
    // One that is done without the correction could still win.
    const done = workers.filter((each) => !isOpen(each) && !each.error && !each.runtime.cancelling);
    if (done.length === 0 && open.length > 0 && !job.runtime.cancelling) return open;
    throw new ClaudorError(
      "not_delivered",
      `The correction was not delivered: ${done.length > 0 ? `in race ${job.id}, ${ways(done)} finished without it` : `race ${job.id} is over`}.`,
      { fix: advice`${{ op: "wait", job: job.id }}, then resume the winner or an entrant with it.` },
    );
  }
  if (job.kind === "loop" && open.length > 0) return open;
  throw new ClaudorError(
    "not_steerable",
    job.kind === "loop"
      ? `The correction was not delivered: a loop takes one only while it builds, and job ${job.id} does not now.`
      : `Job ${job.id} is a ${job.role} job, and steer corrects only a task, a race or a build.`,
    { fix: advice`${{ op: "cancel", job: job.id }}, then start it again with the correction.` },
  );
}

function isOpen(job: Job): boolean {
  return isActive(job) && !!job.runtime.takesSteers && !job.runtime.cancelling && !job.applied;
}

function tooLate(job: Job, whole: string): ClaudorError {
  // A fix is shown on one line, and must not pass on a part of the text.
  const text = /^[^\p{C}]{1,1000}$/u.test(whole) && !/\s\s/.test(whole) ? whole : "-";
  const latest = latestInThread(makerOf(job));
  const resume = { op: "resume", job: job.id, text } as const;
  const [why, fix] = isActive(job)
    ? ["takes none any more", advice`${{ op: "wait", job: job.id }}, then ${resume}`]
    : isActive(latest)
      ? [`was carried on in ${latest.id}`, { op: "steer", job: latest.id, text } as const]
      : ["has ended", resume];
  return new ClaudorError("not_delivered", `The correction was not delivered: job ${job.id} ${why}.`, {
    fix,
  });
}

/** It may cost one more turn, and the checks again. */
function record({ id, parent, params, spec, runtime: { steers = [] } }: Job<TaskKind>, text: string): Job {
  // The time names it, so no two share one.
  const at = new Date(Math.max(Date.now(), Date.parse(steers.at(-1)?.at ?? "1970") + 1)).toISOString();
  const once = { ...params, fixRounds: 0 };
  // A race or a loop states the most for all of its children.
  for (const payer of parent ? [id, parent] : [id])
    updateJob(payer, ({ result }) => ({
      result: {
        max_turns: result.max_turns && result.max_turns + mostTurns(once) * (1 + spec.retries),
        max_proof_runs: result.max_proof_runs && result.max_proof_runs + mostRuns(once),
      },
    }));
  return updateJob<"delegate">(id, {
    ...OUTDATED,
    runtime: { steers: [...steers, { text, at, delivered: false }] },
  });
}
