import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { unpin } from "../git/pins.ts";
import { openRepo } from "../git/repo.ts";
import { execute, rows, transaction } from "../store/database.ts";
import { lockFile, tryLock } from "../store/lock.ts";
import { jobFile, threadFile } from "../store/paths.ts";
import type { Job } from "./job.ts";
import { moveToTrash, trashFolder } from "./job-workspace.ts";
import { selectJobs } from "./records.ts";

const BATCH = 200;

export async function pruneExpired(settings: Settings): Promise<string[]> {
  const days = settings.get("pruneDays");
  return days === 0 ? [] : await pruneJobs(Date.now() - days * 86_400_000);
}

/** Removes families of jobs that all ended before `cutoff` and hold nothing unread, unapplied or unsaved. */
export async function pruneJobs(cutoff: number): Promise<string[]> {
  const pruned: string[] = [];
  for (let jobs = takeExpired(cutoff); jobs.length > 0; jobs = takeExpired(cutoff)) {
    for (const [root, own] of Map.groupBy(jobs, (job) => job.repo)) {
      if (existsSync(join(root, ".git")))
        await unpin(
          await openRepo(root),
          own.map(({ id }) => id),
        );
    }
    pruned.push(...jobs.map(({ id }) => id));
  }
  return pruned;
}

function takeExpired(cutoff: number): Job[] {
  return transaction(() => {
    const families = rows<{ family: string }>(
      `SELECT DISTINCT family FROM jobs AS old INDEXED BY jobs_expiring WHERE NOT kept AND ended_at <= ?1 AND NOT EXISTS
         (SELECT 1 FROM jobs WHERE family = old.family AND (kept OR ended_at IS NULL OR ended_at > ?1))
       LIMIT ${BATCH}`,
      cutoff,
    );
    return families.flatMap(({ family }) => {
      const jobs = selectJobs("family = ?", family);
      execute("DELETE FROM jobs WHERE family = ?", family);
      execute("DELETE FROM documents WHERE key = ?", `job:${family}`);
      for (const job of jobs)
        for (const folder of [jobFile(job.id), threadFile(job.thread)]) moveToTrash(folder);
      return jobs;
    });
  });
}

export function emptyTrash(): void {
  using only = tryLock(lockFile("trash"));
  const list = (): string[] => (only && existsSync(trashFolder()) ? readdirSync(trashFolder()) : []);
  // Others leave the trash to whoever holds the lock, so look again after each pass.
  const tried = new Set<string>();
  for (let names = list(); names.some((name) => !tried.has(name)); names = list()) {
    for (const name of names) if (!tried.has(name) && tried.add(name)) remove(join(trashFolder(), name));
  }
}

function remove(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // Some tools leave read-only folders.
    Bun.spawnSync(["/bin/sh", "-c", 'chmod -R u+rwX "$1"; rm -rf "$1"', "sh", folder]);
  }
}
