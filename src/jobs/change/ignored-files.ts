// Git does not say who made an ignored file, so what was there before the agent ran is written down.
import { existsSync, writeFileSync } from "node:fs";
import type { Bytes } from "../../git/bytes.ts";
import { decode, encode, StoredBytes } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import * as s from "../../schema.ts";
import { readVitalJson } from "../../store/files.ts";
import { jobFile, threadFile } from "../../store/paths.ts";
import { findHandiwork } from "../../workspace/environment/handiwork.ts";
import { MANIFEST, readManifest } from "../../workspace/environment/manifest.ts";
import { within } from "../../workspace/paths.ts";
import { readStatus } from "../../workspace/status.ts";
import type { WorkspaceState } from "../../workspace/workspace.ts";
import type { Job } from "../job.ts";
import { writes } from "../job.ts";
import { LOCAL_FOLDER } from "../surroundings/local-folder.ts";
import { readReadiness } from "./job-workspace.ts";

/** What the job wrote that is not in its change, and is to be kept. */
export function ignoredByJob(job: Job, { ignored, heldBack = [] }: WorkspaceState): string[] {
  return [...madeByJob(job, ignored), ...heldBack.map(decode)];
}

/** Of the workspace's `ignored` paths, those that the job made or wrote in. What tools make again does not count. */
function madeByJob(job: Job, ignored: Bytes[]): string[] {
  const ready = readReadiness(job);
  if (!ready) return [];
  const [isBrought, wasThere] = [within([...ready.brought, encode(LOCAL_FOLDER)]), within(ready.ignored)];
  const candidates = ignored.filter((path) => !isBrought(path));
  // A reader must make nothing at all.
  if (candidates.length === 0 || (!hasEnvironment(job) && !writes(job)))
    return candidates.filter((path) => !wasThere(path)).map(decode);
  const wasListed = within(job.ignored_files);
  return findHandiwork(job.workspace as string, candidates, {
    manifest: readManifest(threadFile(job.thread), job.workspace as string),
    isNew: (path, { mtimeMs, birthtimeMs }) =>
      wasListed(decode(path)) || !wasThere(path) || Math.max(mtimeMs, birthtimeMs) > ready.at + 1,
  }).map(decode);
}

function hasEnvironment(job: Job): boolean {
  return existsSync(threadFile(job.thread, MANIFEST));
}

const ignoredAtStart = (job: Job): string => jobFile(job.id, "ignored.json");

/** If a job in the checkout stops ignoring a file of the user's, that is no file for `undo` to delete. */
export async function saveIgnoredAtStart(job: Job, repo: Repo): Promise<void> {
  const { ignored } = await readStatus(repo, { ignored: true });
  writeFileSync(ignoredAtStart(job), JSON.stringify(ignored), { mode: 0o600 });
}

export function readIgnoredAtStart(job: Job): Bytes[] {
  const fix = "Delete it, and check the job's change for files of your own before you undo it.";
  return readVitalJson(ignoredAtStart(job), s.array(StoredBytes), fix) ?? [];
}
