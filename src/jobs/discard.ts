import { ringBell } from "../store/bell.ts";
import { transaction } from "../store/database.ts";
import { requireEnded } from "./find.ts";
import type { Job } from "./job.ts";
import { freeWorkspace, keptFolder, moveToTrash } from "./job-workspace.ts";
import { launchDetached } from "./launch.ts";
import { childrenOf, getJob, threadOf, updateJob } from "./records.ts";

/** Gives up a job's change and frees its files. The patch can still be read until the job is pruned. */
export function discardJob(found: Job): Job {
  const job = updateJob(requireEnded(found).id, ({ applied }) => ({
    discarded: !applied,
    ignored_files: [],
    inner: { read: true },
  }));
  moveToTrash(keptFolder(job));
  releaseFiles(job);
  ringBell();
  return job;
}

/** Frees the workspaces of an applied or discarded job and of its thread's parts. */
export function releaseFiles(job: Job): void {
  // In one transaction, so that a resume cannot take the workspace over in between.
  transaction(() => {
    const parts = threadOf(job)
      .flatMap(childrenOf)
      .map(({ id }) => updateJob(id, ({ applied, files }) => ({ discarded: !applied && files.length > 0 })));
    for (const each of [getJob(job.id), ...parts]) if (!each.resumed_by) freeWorkspace(each);
  });
  launchDetached(["sweep"]);
}
