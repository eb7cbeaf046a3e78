// A finished job's copy gives up the ignored files that are still as they were brought: to the next job, or to save
// space. What the job made or changed stays, and the rest is brought back when the copy is used again.
import { existsSync, readdirSync } from "node:fs";
import { isWorkedIn } from "../../process/list-processes.ts";
import { tryLock } from "../../store/lock.ts";
import { threadFile } from "../../store/paths.ts";
import { hasNewerDependencies } from "../../workspace/environment/dependency-stamps.ts";
import { type Supply, takeOut } from "../../workspace/environment/hand-over.ts";
import { isFurnished } from "../../workspace/environment/manifest.ts";
import { isActive, type Job } from "../job.ts";
import { latestInThread, storedJob, threadOf } from "../records.ts";
import { copyLock, moveToTrash, readReadiness, visitLock } from "./job-workspace.ts";

/** Where the files wait, in the folder of the thread that takes them. */
export const INCOMING = "incoming";

/** The user's editor may be open on it for days. */
export function wasOpened(job: Job): boolean {
  return threadOf(job).some(({ runtime }) => runtime.opened);
}

/** The job whose change is saved and whose copy, with the checkout's ignored files, nobody is using. */
function idleJobOf(thread: string): Job | undefined {
  const first = isFurnished(threadFile(thread)) && storedJob(thread);
  const job = first ? latestInThread(first) : undefined;
  if (!job || isActive(job) || job.runtime.dirty || job.runtime.resetToTree) return undefined;
  return !wasOpened(job) && readReadiness(job)?.root === job.repo ? job : undefined;
}

/** The latest first. */
export function idleJobs(): Job[] {
  const threads = existsSync(threadFile("")) ? readdirSync(threadFile("")) : [];
  return threads
    .flatMap((thread) => idleJobOf(thread) ?? [])
    .sort((a, b) => String(b.ended_at).localeCompare(String(a.ended_at)));
}

/** Null if no copy of the same checkout can spare them. */
export async function takeFromIdleCopy(taker: Job, signal: AbortSignal): Promise<Supply | null> {
  for (const job of idleJobs().filter(({ repo, thread }) => repo === taker.repo && thread !== taker.thread)) {
    const supply = await takeFrom(job, threadFile(taker.thread, INCOMING), signal);
    if (supply) return supply;
  }
  return null;
}

/** False if the copy is in use. */
export async function stripIdleCopy(job: Job): Promise<boolean> {
  return !!(await takeFrom(job, null, new AbortController().signal));
}

/** Before the copy is used again, so that it gets the dependencies that the user has changed meanwhile. */
export async function stripOutdatedCopy(job: Job, signal: AbortSignal): Promise<void> {
  const ready = readReadiness(job);
  const mayGiveUp = (): boolean =>
    isActive(job) ? isFurnished(threadFile(job.thread)) && !wasOpened(job) : !!idleJobOf(job.thread);
  if (ready && mayGiveUp() && (await hasNewerDependencies(job.repo, ready.broughtAt ?? ready.at, signal)))
    await takeFrom(job, null, signal, mayGiveUp);
}

/** With no `destination`, the files go to the trash. */
async function takeFrom(
  job: Job,
  destination: string | null,
  signal: AbortSignal,
  mayGiveUp = (): boolean => !!idleJobOf(job.thread),
): Promise<Supply | null> {
  using only = tryLock(copyLock(job));
  using unvisited = only && tryLock(visitLock(job));
  // A resume that is recorded after this look waits for the lock, and then brings the files back.
  if (!unvisited || !mayGiveUp()) return null;
  const [path, own] = [job.workspace as string, threadFile(job.thread, INCOMING)];
  try {
    if (isWorkedIn(path)) return null;
    return await takeOut({ path, folder: threadFile(job.thread) }, destination ?? own, signal);
  } catch {
    // As for a folder that a container has made its own. The files can still be copied from the checkout.
    signal.throwIfAborted();
    return null;
  } finally {
    moveToTrash(own);
  }
}
