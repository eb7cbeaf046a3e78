// A freed copy waits for its checkout's next job. A checkout has at most two: one with its ignored files, and one
// without them, for jobs that only read.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWorkedIn } from "../../process/list-processes.ts";
import * as s from "../../schema.ts";
import { readJsonCache, writePrivate } from "../../store/files.ts";
import { lock, lockFile, tryLock } from "../../store/lock.ts";
import { spareFolder, threadFile } from "../../store/paths.ts";
import { RULES } from "../../workspace/check-out.ts";
import { isFurnished, MANIFEST } from "../../workspace/environment/manifest.ts";
import { INDEX, SWEPT, sweepAhead } from "../../workspace/environment/sweep.ts";
import type { Job } from "../job.ts";
import { wasOpened } from "./idle-copies.ts";
import { moveToTrash, visitLock } from "./job-workspace.ts";

/** The index as it was before setup or an agent ran, which tells the tracked files that nothing has touched. */
export const FRESH_INDEX = "fresh.index";

/** Written last and removed first, so a spare without it is what a crash left. */
const Label = s.object({ usedAt: s.number, swept: s.boolean });
type Label = s.Infer<typeof Label>;

const labelFile = (name: string): string => join(spareFolder(name), "spare.json");
const nameOf = ({ spec }: Job, furnished: boolean): string =>
  `${spec.project}-${furnished ? "furnished" : "bare"}`;
const placeOf = (name: string) => ({ folder: spareFolder(name), path: join(spareFolder(name), "copy") });

export const spareLock = (name: string): string => lockFile(`spare-${name}`);

export function readLabel(name: string): Label | null {
  return readJsonCache(labelFile(name), Label);
}

export function spareNames(): string[] {
  return existsSync(spareFolder()) ? readdirSync(spareFolder()) : [];
}

/** A stranger's code, and the files of a job that may not see secrets, are written out by other rules. */
function isOrdinary({ spec }: Job): boolean {
  return !spec.snapshot?.inert && !spec.snapshot?.sealed;
}

/** Takes the copy out of the job's folder, if another job can use it. Whatever existed only there is saved already. */
export function keepAsSpare(job: Job, copy: string): void {
  const own = (name: string): string => threadFile(job.thread, name);
  if (!isOrdinary(job) || wasOpened(job) || ![copy, own(FRESH_INDEX)].every(existsSync)) return;
  const furnished = isFurnished(own(""));
  const name = nameOf(job, furnished);
  const usedAt = job.ended_at ? Date.parse(job.ended_at) : Date.now();
  using unvisited = tryLock(visitLock(job));
  using only = unvisited && tryLock(spareLock(name));
  if (!only || (readLabel(name)?.usedAt ?? 0) > usedAt) return;
  const { folder, path } = placeOf(name);
  try {
    moveToTrash(folder);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    renameSync(copy, path);
    renameSync(own(FRESH_INDEX), join(folder, INDEX));
    for (const file of furnished ? [RULES, MANIFEST] : [RULES]) renameSync(own(file), join(folder, file));
    writePrivate(labelFile(name), JSON.stringify({ usedAt, swept: false } satisfies Label));
  } catch {
    // As on a full disk, where freeing the copy matters more.
  }
}

/** Puts a swept spare at the job's path. One for a writer may be `furnished` with the checkout's ignored files. */
export async function takeSpare(
  job: Job,
  { furnished, signal }: { furnished: boolean; signal: AbortSignal },
): Promise<{ furnished: boolean } | null> {
  const own = (name: string): string => threadFile(job.thread, name);
  for (const kind of !isOrdinary(job) ? [] : furnished ? [true, false] : [false]) {
    const name = nameOf(job, kind);
    if (!existsSync(spareFolder(name))) continue;
    // Whoever holds it is doing the sweep that we would.
    using _only = await lock(spareLock(name));
    if (!(await sweepSpare(name, signal))) continue;
    const { folder, path } = placeOf(name);
    rmSync(labelFile(name));
    mkdirSync(dirname(job.workspace as string), { recursive: true, mode: 0o700 });
    renameSync(path, job.workspace as string);
    rmSync(own(MANIFEST), { force: true });
    for (const file of [INDEX, RULES, SWEPT, ...(kind ? [MANIFEST] : [])])
      renameSync(join(folder, file), own(file));
    rmSync(folder, { recursive: true });
    return { furnished: kind };
  }
  return null;
}

/** Does now, while nobody waits, what the next job would have to. */
export async function sweepSpares(): Promise<void> {
  for (const name of spareNames().filter((name) => !readLabel(name)?.swept)) {
    using only = tryLock(spareLock(name));
    if (only) await sweepSpare(name, new AbortController().signal);
  }
}

/** False if it was of no use, and is gone. The caller holds its lock. */
async function sweepSpare(name: string, signal: AbortSignal): Promise<boolean> {
  const [place, label] = [placeOf(name), readLabel(name)];
  const furnished = name.endsWith("-furnished");
  const parts = [
    "copy",
    INDEX,
    RULES,
    ...(furnished ? [MANIFEST] : []),
    ...(label?.swept ? [SWEPT] : []),
  ].map((each) => join(place.folder, each));
  try {
    // A shell or a server that was in the copy, or has a file of it open, has moved with it, and could write to the next job's files.
    if (label && parts.every(existsSync) && (label.swept || !isWorkedIn(place.folder))) {
      if (label.swept) return true;
      await sweepAhead(place, signal);
      writePrivate(labelFile(name), JSON.stringify({ ...label, swept: true } satisfies Label));
      if (existsSync(join(place.folder, INDEX))) return true;
    }
  } catch {
    // What we may not remove, such as a container's files, must not reach another job.
    signal.throwIfAborted();
  }
  moveToTrash(place.folder);
  return false;
}
