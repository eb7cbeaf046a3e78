// Save, then destroy. Whatever frees or resets a job's copy does it through `clearCopy`.
import { existsSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Bytes, encode, onDisk } from "../../git/bytes.ts";
import { isWorkedIn } from "../../process/list-processes.ts";
import { transaction } from "../../store/database.ts";
import { writePrivate } from "../../store/files.ts";
import { lock } from "../../store/lock.ts";
import { jobFile, savedFolder, threadFile } from "../../store/paths.ts";
import { RULES } from "../../workspace/check-out.ts";
import { MANIFEST, TAKEN } from "../../workspace/environment/manifest.ts";
import { INDEX } from "../../workspace/environment/sweep.ts";
import { flush } from "../../workspace/flush.ts";
import { makeParent, statInTree, withoutSlash } from "../../workspace/paths.ts";
import { type Job, writes } from "../job.ts";
import { getJob, storedJob } from "../records.ts";
import { INCOMING, wasOpened } from "./idle-copies.ts";
import {
  copyLock,
  freedMark,
  keptFolder,
  moveToTrash,
  readReadiness,
  removeFromTrash,
  visitedMark,
} from "./job-workspace.ts";
import { findLeftovers } from "./saving/leftovers.ts";
import { noteSaved, savedFiles } from "./saving/saved-work.ts";
import { FRESH_INDEX, keepAsSpare } from "./spare-copies.ts";

/**
 * Keeps whatever exists only in the job's copy, and notes in its result where. Then `refill` puts other files
 * there or, without it, the copy is freed. One that a later job has taken over is left alone.
 */
export async function clearCopy(job: Job, refill?: () => Promise<void>): Promise<void> {
  const copy = job.workspace;
  const fillAgain = async (): Promise<void> => {
    if (refill) rmSync(freedMark(job), { force: true });
    await refill?.();
  };
  if (!copy || !existsSync(threadFile(job.thread, "work"))) return fillAgain();
  using _only = await lock(copyLock(job));
  const isOurs = (): boolean => storedJob(job.id)?.resumed_by === null;
  if (!isOurs()) return;
  const { saved, paths, installs = [] } = await findLeftovers(getJob(job.id), copy, { freeing: !refill });
  const written = saved.flatMap(({ path }) => [path, dirname(path)].map(encode));
  await flush(written, written);
  // A shell in the copy moves with it. Its next write must fail, and not vanish with the trash.
  const doomed = !refill && existsSync(copy) && isWorkedIn(copy) ? crypto.randomUUID() : undefined;
  // In one transaction, so that a resume cannot take the copy over in between.
  transaction(() => {
    if (!isOurs()) return;
    if (paths.length > 0) {
      const folder = savedFolder(job.id, `files-${Date.now().toString(36)}`);
      moveOut(copy, paths, folder);
      saved.push(savedFiles("files", folder, paths));
    }
    noteSaved(job.id, saved);
    // What a killed supervisor left half made cannot be built on.
    if (!refill || !readReadiness(job)) free(getJob(job.id), copy, installs, doomed);
  });
  if (doomed) removeFromTrash(doomed);
  await fillAgain();
}

function moveOut(copy: string, paths: Bytes[], folder: string): void {
  for (const path of paths) {
    if (!statInTree(copy, path)) continue;
    const target = path.replace(/^(\.\.\/)+/, "beside/");
    makeParent(folder, target);
    try {
      renameSync(onDisk(copy, path), onDisk(folder, target));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EACCES") throw error;
      // A folder that we may not write, such as a container's volume, moves only with its parent.
      renameSync(copy, join(folder, "workspace"));
    }
  }
}

/** The agent's own state stays, and so do the ignored files that the job made and the user's `installs`. */
function free(job: Job, copy: string, installs: Bytes[], doomed?: string): void {
  const made = readReadiness(job) ? job.ignored_files : [];
  moveOut(
    copy,
    made.map((path) => withoutSlash(encode(path))),
    keptFolder(job),
  );
  const present = installs.filter((path) => statInTree(copy, path));
  if (present.length > 0) {
    // These are large and seldom wanted, so they go with the job.
    const folder = jobFile(job.id, `install-${Date.now().toString(36)}`);
    moveOut(copy, present, folder);
    noteSaved(job.id, [savedFiles("install", folder, present)]);
  }
  const wasReady = !!readReadiness(job);
  rmSync(threadFile(job.thread, "work.json"), { force: true });
  rmSync(visitedMark(job), { force: true });
  if (wasReady && !doomed) keepAsSpare(job, copy);
  for (const name of [INDEX, FRESH_INDEX, RULES, MANIFEST, TAKEN, "withheld"]) {
    rmSync(threadFile(job.thread, name), { recursive: true, force: true });
  }
  moveToTrash(threadFile(job.thread, "work"), doomed);
  moveToTrash(threadFile(job.thread, INCOMING));
  if (writes(job) || wasOpened(job)) writePrivate(freedMark(job), "");
}
