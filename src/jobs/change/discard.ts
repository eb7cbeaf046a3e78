import { ringBell } from "../../store/bell.ts";
import { transaction } from "../../store/database.ts";
import { requireEnded } from "../find.ts";
import { hasUnappliedChange, isActive, isCarriedOn, type Job } from "../job.ts";
import {
  adoptersOf,
  childrenOf,
  getJob,
  makerOf,
  relativesOf,
  threadOf,
  turnsOnSameBase,
  updateJob,
} from "../records.ts";
import { isSettledBy } from "../related/keep-in-step.ts";
import { launchDetached } from "../run/launch.ts";
import { clearCopy } from "./clear-copy.ts";
import { keptFolder, moveToTrash } from "./job-workspace.ts";
import { noteSaved } from "./saving/saved-work.ts";

/** Gives up the jobs' changes and frees their files. A patch can still be read until its job is pruned. */
export async function discardJobs(found: Job[]): Promise<Job[]> {
  const ids = [...new Set(found.map((job) => requireEnded(job).id))];
  for (const id of ids) {
    const job = transaction(() => {
      const job = updateJob(id, ({ applied }) => ({
        discarded: !applied,
        runtime: { read: true, releasedAt: Date.now(), passedOver: false },
      }));
      if (job.discarded && !isCarriedOn(job)) handBack(job);
      if (job.discarded) giveUpAdopters(job);
      return job;
    });
    await releaseJob(job);
    moveToTrash(keptFolder(job));
    updateJob(id, { ignored_files: [] });
  }
  sweepSoon();
  ringBell();
  return ids.map(getJob);
}

/** A race's change is its winner's. The other entrants were not named, so they can still be applied. */
function giveUpAdopters(maker: Job): void {
  for (const adopter of adoptersOf(maker).filter(({ applied, tree }) => !applied && tree === maker.tree)) {
    updateJob(adopter.id, {
      discarded: true,
      runtime: { read: true, releasedAt: Date.now(), passedOver: false },
    });
    for (const { id } of childrenOf(adopter).filter(hasUnappliedChange))
      updateJob(id, { discarded: true, runtime: { passedOver: true } });
  }
}

/** What a discarded follow-up carried on is a change of its own again. */
function handBack(followUp: Job): void {
  for (const earlier of relativesOf(followUp).filter(({ resumed_by }) => resumed_by === followUp.id)) {
    // A `loop run` that goes on after a crash is the same run, and no follow-up to it.
    if (earlier.discarded || (earlier.role === "loop" && earlier.state === "crashed")) handBack(earlier);
    else if (!earlier.applied) updateJob(earlier.id, { runtime: { standsAlone: true } });
  }
}

/** After a job was applied or discarded: gives up the changes that this settles, and frees their copies and its own. */
export async function releaseJob(job: Job): Promise<void> {
  const others = transaction(() => {
    if (job.applied) noteIncluded(job);
    return settledWith(job).map(({ id }) =>
      updateJob(id, ({ applied, discarded, files, runtime }) => ({
        discarded: !applied && files.length > 0,
        runtime: { passedOver: job.applied && (!discarded || !!runtime.passedOver) },
      })),
    );
  });
  await Promise.all([job, ...others].map((each) => clearCopy(each)));
  noteSaved(
    job.id,
    others.flatMap(({ id }) => getJob(id).result.saved ?? []),
  );
}

/** Applying a job also lands what its thread did before it, back to the last one that is applied. */
function noteIncluded(job: Job): void {
  const thread = turnsOnSameBase(job);
  const earlier = thread.slice(
    0,
    thread.findIndex(({ id }) => id === job.id),
  );
  for (const { id, runtime } of earlier.slice(earlier.findLastIndex(({ applied }) => applied) + 1))
    if (runtime.standsAlone) updateJob(id, { runtime: { standsAlone: false } });
}

function settledWith(job: Job): Job[] {
  const [thread, maker] = [threadOf(job), makerOf(job)];
  const relatives = job.applied ? relativesOf(job) : [];
  const parents = relatives
    .filter((each) => isSettledBy(each, job, relatives))
    .flatMap((parent) => (parent.role === "race" ? [parent, ...childrenOf(parent)] : [parent]));
  return [
    ...thread.flatMap(childrenOf),
    // After `resume`, an adopted change can be that of a job which is no child.
    ...(maker.parent ? [] : [maker]),
    ...parents.filter((each) => each.thread !== job.thread),
    // A later job of the thread may have children at work.
  ].filter((each) => each.id !== job.id && !isActive(each));
}

/** Deletes freed workspaces in the background. */
export function sweepSoon(): void {
  try {
    launchDetached(["sweep"]);
  } catch {
    // What was done is done, even if claudor has just been uninstalled. Any later job empties the trash too.
  }
}
