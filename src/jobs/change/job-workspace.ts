import { appendFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gitApply } from "../../advice.ts";
import { AGENTS } from "../../agents/registry.ts";
import { ClaudorError } from "../../errors.ts";
import { StoredBytes } from "../../git/bytes.ts";
import { findRoot } from "../../git/find-root.ts";
import { fetchPins, isPinned } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { openRepo } from "../../git/repo.ts";
import * as s from "../../schema.ts";
import { readIfPresent, readJson, writePrivate } from "../../store/files.ts";
import { lockFile, tryLock } from "../../store/lock.ts";
import { jobFile, PATCH, stateHome, threadFile } from "../../store/paths.ts";
import { moveProject } from "../../store/projects.ts";
import type { Period } from "../../workspace/environment/hand-edits.ts";
import { LeftOut } from "../../workspace/environment/left-out.ts";
import { parentsOf } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Job } from "../job.ts";

/** Written once a workspace is ready, so its absence means that there is nothing to go on with. */
export const Readiness = s.object({
  /** The checkout whose objects it borrows. */
  root: s.string,
  at: s.number,
  /** Before it was reset, which leaves the ignored files as they are. */
  firstAt: s.optional(s.number),
  brought: s.array(StoredBytes),
  /** Just before the checkout's ignored files were last looked at. */
  broughtAt: s.optional(s.number),
  /** Ignored paths that were there before any agent ran. */
  ignored: s.array(StoredBytes),
  /** What the copy lacks of the checkout's ignored files. A copy made by 0.1 has no such list. */
  leftOut: s.withDefault(s.array(LeftOut), []),
});
export type Readiness = s.Infer<typeof Readiness>;

const readinessFile = (job: Job): string => threadFile(job.thread, "work.json");

export function readReadiness(job: Job): Readiness | null {
  const ready = job.workspace && existsSync(job.workspace) && existsSync(readinessFile(job));
  if (!ready) return null;
  const fix = `Check the files of job ${job.id} before you apply them, for any that came from your checkout.`;
  // The workspace is there all the same. Taken for missing, it would be made again over the work in it.
  return (
    readJson(readinessFile(job), Readiness, fix) ?? {
      root: job.repo,
      at: 0,
      brought: [],
      ignored: [],
      leftOut: [],
    }
  );
}

/** There from when a copy is freed until it is filled again. Whatever is at its path meanwhile is someone's work. */
export function freedMark(job: Job): string {
  return threadFile(job.thread, "freed");
}

/** As when an editor that is still open on a freed copy saves a file, and makes the folders for it. */
export function hasLateFiles(job: Job): boolean {
  return !!job.workspace && existsSync(job.workspace) && existsSync(freedMark(job));
}

export function hasCopy(job: Job): boolean {
  return !!readReadiness(job) || hasLateFiles(job);
}

export function saveReadiness(job: Job, readiness: Readiness): void {
  writePrivate(readinessFile(job), JSON.stringify(readiness));
}

export function workspaceOf(job: Job, repo: Repo): Workspace {
  return {
    repo,
    path: job.workspace as string,
    folder: threadFile(job.thread),
    brought: readReadiness(job)?.brought ?? [],
    inert: job.spec.snapshot?.inert,
  };
}

/** Held by whoever fills, frees or takes from the job's copy. */
export function copyLock(job: Job): string {
  return threadFile(job.thread, "lock");
}

/** Shared by each `run` and `open` for as long as it lasts. */
export function visitLock(job: Job): string {
  return threadFile(job.thread, "visit");
}

/** As old as the first `run` or `open` since the copy was made. */
export function visitedMark(job: Job): string {
  return threadFile(job.thread, "visited");
}

/** The folder that the agent and the job's commands start in. */
export function workingFolder(job: Job): string {
  return join(job.workspace ?? job.repo, job.spec.folder);
}

/** The repository's agent configuration that this job must not load, at every level down to its folder. */
export function projectConfigPaths(
  { agent, access }: Pick<Job, "agent" | "access">,
  folder: string,
): string[] {
  if (!agent || access.level === "all") return [];
  const levels = folder ? ["", ...parentsOf(folder), folder] : [""];
  const paths = AGENTS[agent].program?.projectConfig ?? [];
  return levels.flatMap((level) => paths.map((path) => join(level, path)));
}

/** The job's repository. One that was moved to another disk is found again from inside it. */
export async function repoOf(job: Job, cwd = job.repo): Promise<Repo> {
  if (existsSync(join(job.repo, ".git"))) {
    const repo = await openRepo(job.repo);
    await fetchPins(repo, job.id);
    return repo;
  }
  const here = existsSync(cwd) && findRoot(cwd).inGit ? await openRepo(cwd) : null;
  if (here && (await isPinned(here, job.id))) {
    moveProject(job.spec.project, here.cwd);
    return here;
  }
  throw new ClaudorError(
    "repository_missing",
    `The repository of job ${job.id} is no longer at ${job.repo}.`,
    {
      fix: `Run this inside the moved repository, or use \`${gitApply(jobFile(job.id, PATCH))}\`.`,
    },
  );
}

export function keptFolder(job: Job): string {
  return jobFile(job.id, "kept");
}

export function trashFolder(): string {
  return join(stateHome(), "trash");
}

/** Takes a folder out of use at once. `emptyTrash` does the slow part. */
export function moveToTrash(folder: string, name: string = crypto.randomUUID()): void {
  if (!existsSync(folder)) return;
  mkdirSync(trashFolder(), { recursive: true, mode: 0o700 });
  renameSync(folder, join(trashFolder(), name));
}

export function emptyTrash(): void {
  using only = tryLock(lockFile("trash"));
  const list = (): string[] => (only && existsSync(trashFolder()) ? readdirSync(trashFolder()) : []);
  // Others leave the trash to whoever holds the lock, so look again after each pass.
  const tried = new Set<string>();
  for (let names = list(); names.some((name) => !tried.has(name)); names = list()) {
    for (const name of names) if (!tried.has(name) && tried.add(name)) removeFromTrash(name);
  }
}

export function removeFromTrash(name: string): void {
  const folder = join(trashFolder(), name);
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // Some tools leave read-only folders.
    Bun.spawnSync(["/bin/sh", "-c", 'chmod -R u+rwX "$1"; rm -rf "$1"', "sh", folder]);
  }
}

const periodsFile = (job: Job): string => threadFile(job.thread, "commands");

/** When `run` had a command in the copy whose ignored files are its output, and no edits of the user's. */
export function commandPeriods(job: Job): Period[] {
  const lines = readIfPresent(periodsFile(job))?.trim().split("\n") ?? [];
  return lines.map((line) => line.split(" ").map(Number) as Period);
}

export function noteCommandPeriod(job: Job, period: Period): void {
  appendFileSync(periodsFile(job), `${period.join(" ")}\n`, { mode: 0o600 });
}
