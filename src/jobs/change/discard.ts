import { ringBell } from "../../store/bell.ts";
import { transaction } from "../../store/database.ts";
import { requireEnded } from "../find.ts";
import { isActive, type Job } from "../job.ts";
import { childrenOf, getJob, makerOf, threadOf, updateJob } from "../records.ts";
import { launchDetached } from "../run/launch.ts";
import { freeWorkspace, keptFolder, moveToTrash } from "./job-workspace.ts";

/** Gives up a job's change and frees its files. The patch can still be read until the job is pruned. */
export function discardJob(found: Job): Job {
  const { id } = requireEnded(found);
  transaction(() => {
    moveToTrash(keptFolder(found));
    releaseFiles(
      updateJob(id, ({ applied }) => ({
        discarded: !applied,
        ignored_files: [],
        runtime: { read: true, releasedAt: Date.now() },
      })),
    );
  });
  sweepSoon();
  ringBell();
  return getJob(id);
}

/**
 * Frees the workspaces of a job and of its thread's children. Called in the transaction that applies or discards
 * it: a kill then leaks nothing, and loses nothing either, since the job's tree can fill a new workspace.
 */
export function releaseFiles(job: Job): void {
  // In one transaction, so that a resume cannot take the workspace over in between.
  transaction(() => {
    const maker = makerOf(job);
    // After `resume`, an adopted change can be that of a job which is no child.
    const children = [
      ...threadOf(job).flatMap(childrenOf),
      ...(maker.id === job.id || maker.parent ? [] : [maker]),
    ]
      // A later job of the thread may have children at work.
      .filter((child) => !isActive(child))
      .map(({ id }) => updateJob(id, ({ applied, files }) => ({ discarded: !applied && files.length > 0 })));
    for (const each of [getJob(job.id), ...children]) if (!each.resumed_by) freeWorkspace(each);
  });
}

/** Deletes freed workspaces in the background. */
export function sweepSoon(): void {
  try {
    launchDetached(["sweep"]);
  } catch {
    // What was done is done, even if claudor has just been uninstalled. Any later job empties the trash too.
  }
}
