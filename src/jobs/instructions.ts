// What a task's thread has been told and still stands by. A follow-up that was discarded takes its instruction with it.
import { agentTookPart, isGivenUp, type Job } from "./job.ts";
import { threadOf } from "./records.ts";
import { readTask } from "./run/context.ts";

/** The discarded follow-ups that the thread ends with. Its first job says what all of it is about, so that stays. */
export function discardedFollowUps(job: Job): string[] {
  const turns = liveTurns(job).slice(1);
  return turns.slice(turns.findLastIndex((turn) => !isGivenUp(turn)) + 1).map(({ id }) => id);
}

/** The thread up to this job, without the follow-ups that it went on without. */
export function liveTurns(job: Job): Job[] {
  const thread = threadOf(job);
  const position = thread.findIndex(({ id }) => id === job.id);
  const turns = [...thread.slice(0, position), job];
  const withdrawn = turns.flatMap(({ spec }) => spec.withdrawn ?? []);
  return turns.filter(({ id }) => !withdrawn.includes(id));
}

/** The job that a follow-up to this one would go on from. */
export function standingTurn(job: Job): Job {
  const discarded = discardedFollowUps(job);
  return liveTurns(job).findLast(({ id }) => !discarded.includes(id)) ?? job;
}

/** Those whose work is in this job's change: the ones since the last that was applied. */
export function turnsOfChange(job: Job): Job[] {
  const turns = liveTurns(job);
  return turns.slice(turns.slice(0, -1).findLastIndex(({ applied }) => applied) + 1);
}

/** The task and the later instructions, oldest first. */
export function liveInstructions(job: Job, turns = liveTurns(job)): string[] {
  const tasks = turns.map((turn) => readTask(turn).trim());
  // A task that an agent never got is repeated in the next job's.
  return tasks.filter(
    (task, at) => task && (agentTookPart(turns[at] as Job) || !tasks[at + 1]?.startsWith(task)),
  );
}
