// The applied jobs that count on another's change, and what they are told when it is undone or comes back.
import { isPinned } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { listSome } from "../../text/count.ts";
import { presenceIn, type Trees } from "../../workspace/landing/presence.ts";
import type { Job } from "../job.ts";
import { inRecord, selectJobs, storedJob, threadOf, updateJob } from "../records.ts";
import { chainsIn } from "../related/chain.ts";
import { allLandedSince } from "./still-applied.ts";

/** Those that landed with these lines of the job in place, and were started from them or have a proof. */
export async function landedOnTop(job: Job, repo: Repo, change: Trees): Promise<Job[]> {
  const found: Job[] = [];
  for (const other of allLandedSince(job)) {
    const { before } = other.runtime.landed as Trees;
    const isProved = other.proof?.passed || other.result.landing?.proof?.passed;
    if (!(isProved || buildsOn(other, job)) || !(await isPinned(repo, other.id))) continue;
    if ([...(await presenceIn(repo, change, before)).values()].includes("there")) found.push(other);
  }
  return found;
}

/** Whether it follows the job up, or was started `--after` it or after one that was. */
function buildsOn(other: Job, job: Job): boolean {
  if (other.thread === job.thread) return other.created_at > job.created_at;
  const { firstOf, carriersOf } = chainsIn(storedJob);
  return threadOf(other).some((turn) => {
    const first = firstOf(turn);
    return !!first && (carriersOf(first).some(({ id }) => id === job.id) || buildsOn(first, job));
  });
}

export function noteUndone(job: Job, onTop: Job[]): void {
  for (const { id } of onTop) changeWithout(id, (ids) => [...ids, job.id]);
}

export function notePutBack(job: Job): void {
  const clause = `project = ? AND instr(${inRecord("inner.landed.without")}, ?)`;
  for (const { id } of selectJobs(clause, job.spec.project, JSON.stringify(job.id)))
    changeWithout(id, (ids) => ids.filter((each) => each !== job.id));
}

function changeWithout(id: string, change: (ids: string[]) => string[]): void {
  updateJob(id, ({ runtime: { landed } }) => ({
    runtime: { landed: landed && { ...landed, without: [...new Set(change(landed.without ?? []))] } },
  }));
}

export function describeOnTop(job: Job, onTop: Job[]): string[] {
  const building = onTop.filter((other) => buildsOn(other, job));
  const others = onTop.filter((other) => !building.includes(other)).map(({ id }) => id);
  return [
    ...building.map(
      ({ id }) => `Job ${id} builds on it and is still applied: you may want to undo that too.`,
    ),
    ...(others.length > 0
      ? [`Applied on top of it, and not proved without it: ${listSome(others, 20)}.`]
      : []),
  ];
}
