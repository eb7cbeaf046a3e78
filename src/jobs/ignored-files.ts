// Git does not say who made an ignored file, so what was there before the agent ran is written down.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { decode, onDisk } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { jobFile } from "../store/paths.ts";
import { isPackages } from "../workspace/bring-ignored.ts";
import { isInside, statAt, within, withoutSlash } from "../workspace/paths.ts";
import { readStatus } from "../workspace/status.ts";
import type { Job } from "./job.ts";
import { readReadiness } from "./job-workspace.ts";
import { LOCAL_FOLDER } from "./surroundings/local-folder.ts";

/** Of the workspace's `ignored` paths, those that the job made or wrote in. Installed packages do not count. */
export function ignoredByJob(job: Job, ignored: string[]): string[] {
  const ready = readReadiness(job);
  if (!ready) return [];
  const workspace = job.workspace as string;
  const wasThere = within([...ready.ignored, ...ready.brought]);
  const written = (path: string): boolean => {
    const stats = statAt(workspace, path);
    if (!stats?.isDirectory()) return !!stats && Math.max(stats.mtimeMs, stats.birthtimeMs) > ready.at + 1;
    if (isPackages(path)) return false;
    return readdirSync(onDisk(workspace, path), "latin1").some((name) => written(`${path}/${name}`));
  };
  const mayBeWritten = (path: string): boolean => {
    try {
      return written(withoutSlash(path));
    } catch {
      // What cannot be read is kept.
      return true;
    }
  };
  const known = new Set(job.ignored_files);
  return ignored
    .filter((path) => !isInside(LOCAL_FOLDER, path))
    .filter((path) => known.has(decode(path)) || !wasThere(path) || mayBeWritten(path))
    .map(decode);
}

const ignoredAtStart = (job: Job): string => jobFile(job.id, "ignored.json");

/** If a job in the checkout stops ignoring a file of the user's, that is no file for `undo` to delete. */
export async function saveIgnoredAtStart(job: Job, repo: Repo): Promise<void> {
  const { ignored } = await readStatus(repo, { ignored: true });
  writeFileSync(ignoredAtStart(job), JSON.stringify(ignored), { mode: 0o600 });
}

export function readIgnoredAtStart(job: Job): string[] {
  return existsSync(ignoredAtStart(job)) ? JSON.parse(readFileSync(ignoredAtStart(job), "utf8")) : [];
}
