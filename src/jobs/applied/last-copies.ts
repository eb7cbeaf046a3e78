// Pruning ends `undo`, the way back to the user's replaced lines, and `apply`, the way back from a reset. So the
// patches that nothing else can stand in for outlive their job.
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { encode } from "../../git/bytes.ts";
import { missingFromRepository } from "../../git/objects.ts";
import { jobFile, lfsBeside, PATCH, REPLACED_PATCH, savedFolder, UNDONE_PATCH } from "../../store/paths.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { isDocument } from "../../workspace/environment/kinds.ts";
import { versionsOf } from "../../workspace/hunks.ts";
import { statAt, withoutSlash } from "../../workspace/paths.ts";
import { keptFolder, repoOf } from "../change/job-workspace.ts";
import { commitOfLanding, isOnBranch, type Job } from "../job.ts";
import { inRecord, selectJobs } from "../records.ts";
import { withPresence } from "./in-checkout.ts";

/** The applied jobs of these families whose change is no longer whole in the checkout, and that git never had. */
export async function goneFromCheckout(families: string[]): Promise<Set<string>> {
  const applied = selectJobs(
    `family IN (SELECT value FROM json_each(?)) AND ${inRecord("inner.landed")} IS NOT NULL`,
    JSON.stringify(families),
  );
  const gone = new Set<string>();
  for (const recorded of applied) {
    const job = await withPresence(recorded);
    // A worktree may have been removed with the change in it.
    const state = existsSync(job.repo) ? job.sinceApplied?.state : "absent";
    if (!state || state === "unknown" || commitOfLanding(job) || isOnBranch(job)) continue;
    // A file that was only staged is in git too, but under no name.
    if (state === "absent" || !(await hasReachedGit(job).catch(() => false))) gone.add(job.id);
  }
  return gone;
}

async function hasReachedGit(job: Job): Promise<boolean> {
  const [repo, { landed }] = [await repoOf(job), job.runtime];
  const entries = landed ? await changedEntries(repo, landed.before, landed.after) : [];
  const files = entries.flatMap((entry) => versionsOf(entry)[1] ?? []);
  return (await missingFromRepository(repo, files)).length === 0;
}

/** What any run of the tests or the build leaves. */
const BY_PRODUCT =
  /\.(log|pid)(\.\d+)?$|(^|\/)(coverage|test-results|playwright-report|logs?|\.DS_Store|nohup\.out|junit[^/]*\.xml)(\/|$)/;
const SCRIPT = /\.(sh|py|rb|pl)$/;

/** A folder of by-products is worth only the notes, tables and scripts in it. */
function worthSaving(folder: string, path: string): string[] {
  const stats = statAt(folder, encode(path));
  if (!stats) return [];
  if (!BY_PRODUCT.test(path)) return [path];
  if (stats.isDirectory())
    return readdirSync(join(folder, path)).flatMap((name) => worthSaving(folder, join(path, name)));
  return isDocument(encode(path)) || SCRIPT.test(path) ? [path] : [];
}

/** An ignored file, such as a report under `notes/`, may be what the job was for. */
function saveIgnoredFiles(job: Job): void {
  for (const path of job.ignored_files.flatMap((each) => worthSaving(keptFolder(job), withoutSlash(each)))) {
    const target = savedFolder(job.id, join("kept", path));
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    renameSync(join(keptFolder(job), path), target);
  }
}

export function saveLastCopies(job: Job, isGone: boolean): void {
  const { id, result, runtime, in_place, files } = job;
  saveIgnoredFiles(job);
  // A change in place may hold edits of the user's, which `undo` took out with it.
  const wasUndone = !runtime.landed && files.length > 0 && (in_place || !!runtime.standsAlone);
  const names = [
    runtime.landed && REPLACED_PATCH,
    (isGone || (wasUndone && in_place)) && PATCH,
    wasUndone && UNDONE_PATCH,
  ].filter((name) => typeof name === "string");
  for (const name of names) {
    const patch = [id, result.adopted ?? id].map((each) => jobFile(each, name)).find(existsSync);
    if (!patch) continue;
    mkdirSync(savedFolder(id), { recursive: true, mode: 0o700 });
    if (existsSync(lfsBeside(patch))) renameSync(lfsBeside(patch), lfsBeside(savedFolder(id, name)));
    renameSync(patch, savedFolder(id, name));
  }
}
