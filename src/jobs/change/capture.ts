import { existsSync, readFileSync, rmSync } from "node:fs";
import { relative } from "node:path";
import { AGENTS } from "../../agents/registry.ts";
import { decode, encode } from "../../git/bytes.ts";
import { pin } from "../../git/pins.ts";
import type { Repo } from "../../git/repo.ts";
import { identify } from "../../process/identity.ts";
import { jobFile, PATCH } from "../../store/paths.ts";
import { listSome } from "../../text/count.ts";
import { showPath } from "../../text/printable.ts";
import {
  ABSENT,
  changedEntries,
  describeChange,
  type TreeEntryChange,
  writePatch,
} from "../../workspace/changes.ts";
import { editTree } from "../../workspace/edit-tree.ts";
import { versionsEdited } from "../../workspace/environment/edits.ts";
import { findStandIns } from "../../workspace/git-dir/mask-history.ts";
import { statAt } from "../../workspace/paths.ts";
import { privateIndex } from "../../workspace/private-index.ts";
import { snapshotCheckout } from "../../workspace/snapshot.ts";
import {
  resetWorkspace,
  restoreWithheld,
  snapshotWorkspace,
  type WorkspaceState,
} from "../../workspace/workspace.ts";
import { isActive, type Job, type JobPatch, treesOf, writes } from "../job.ts";
import { STAND_IN_NOTE } from "../outcome.ts";
import { threadOf } from "../records.ts";
import { silentSince } from "../run/heartbeat.ts";
import type { Diff } from "./diff.ts";
import { ignoredByJob, readIgnoredAtStart } from "./ignored-files.ts";
import { repoOf, workingFolder, workspaceOf } from "./job-workspace.ts";

interface PresentState extends WorkspaceState {
  /** Names the files that hold a stand-in for a denied one. The tree has them as they were before. */
  standInNote?: string;
}

/** The job's files as they are now. */
export async function presentState(job: Job, repo: Repo): Promise<PresentState> {
  const transient = sandboxFiles(job).map((path) => encode(relative(job.workspace ?? job.repo, path)));
  if (job.workspace) {
    const workspace = workspaceOf(job, repo);
    const state = await snapshotWorkspace({ ...workspace, brought: [...workspace.brought, ...transient] });
    const standIns = await findStandIns(workspace, job.tree ?? job.base ?? state.tree, state.tree);
    if (standIns.length === 0) return state;
    const names = listSome(standIns.map(({ path }) => showPath(decode(path))));
    return {
      ...state,
      tree: await takeBack(repo, state.tree, standIns),
      standInNote: `${STAND_IN_NOTE}${names}.`,
    };
  }
  const { tree } = await snapshotCheckout(repo, { exclude: [...readIgnoredAtStart(job), ...transient] });
  return { tree, ignored: [] };
}

/** The same once a turn has ended, with the real files back in the copy. */
export async function stateAfterTurn(job: Job, repo: Repo): Promise<PresentState> {
  if (job.workspace) await restoreWithheld(workspaceOf(job, repo));
  const present = await presentState(job, repo);
  if (present.standInNote) await resetWorkspace(workspaceOf(job, repo), present.tree);
  return present;
}

function takeBack(repo: Repo, tree: string, changes: TreeEntryChange[]): Promise<string> {
  const entries = changes.map(({ path, oldMode, oldObject }) => ({ path, mode: oldMode, object: oldObject }));
  return editTree(repo, tree, entries);
}

/** What the agent's sandbox has among the files during a turn, which is not the job's work. */
function sandboxFiles(job: Job): string[] {
  const placeholders = job.agent && AGENTS[job.agent].program?.sandbox.placeholders;
  const midTurn =
    placeholders && (job.runtime.dirty || job.runtime.opened) && (job.workspace || job.runtime.leader);
  return midTurn ? placeholders({ root: job.workspace ?? job.repo, cwd: workingFolder(job) }) : [];
}

export const WORKSPACE_LOST = "The job's workspace was deleted, and with it the last turn's edits.";

export function lostWorkspace({ workspace }: Job): boolean {
  return workspace !== null && !existsSync(workspace);
}

/** Saves what the job has changed so that nothing can lose it: a pinned tree, and a patch beside the record. */
export async function captureChange(
  job: Job,
  cwd?: string,
  onTree?: (tree: string) => void,
): Promise<JobPatch> {
  // A reader in the checkout sees the user's edits, which are not its own.
  if (!job.base || (job.in_place && !writes(job))) return { runtime: { dirty: false } };
  const repo = await repoOf(job, cwd);
  if (lostWorkspace(job)) {
    const saved = await recordChange(job, repo, job.base, treesOf(job).tree);
    return { ...saved, warnings: [...job.warnings, WORKSPACE_LOST], runtime: { dirty: false } };
  }
  // A killed supervisor never cleared these away. In the checkout, one might be the user's.
  if (job.workspace) for (const path of sandboxFiles(job)) rmSync(path, { force: true });
  const present = await stateAfterTurn(job, repo);
  const late = await writtenAfterJob(job, repo, present.tree);
  const tree = await takeBack(repo, present.tree, late);
  const warning = late.length > 0 ? lateWarning(late) : present.standInNote;
  onTree?.(tree);
  const change = await recordChange(job, repo, job.base, tree);
  // Without them the change is still whole, and meets the user's files as a conflict.
  const versions = await versionsEdited(repo, job.base, present.edited ?? new Map()).catch(() => []);
  const replaces = [
    ...new Set([...threadOf(job).flatMap(({ runtime }) => runtime.replaces ?? []), ...versions]),
  ];
  // An edit in place is in the checkout already, and `undo` can take it out.
  const landed = job.in_place && tree !== job.base ? { before: job.base, after: tree } : null;
  return {
    ...change,
    ...(warning && { warnings: [...new Set([...job.warnings, warning])] }),
    ignored_files: ignoredByJob(job, present),
    applied: landed !== null,
    runtime: { landed, replaces, dirty: false },
  };
}

/** When someone other than its supervisor saves a job in place, the checkout may have moved on for days. */
async function writtenAfterJob(job: Job, repo: Repo, present: string): Promise<TreeEntryChange[]> {
  if (!job.in_place || (isActive(job) && Bun.deepEquals(job.runtime.supervisor, identify(process.pid))))
    return [];
  const end = silentSince(job.id);
  const entries = await changedEntries(repo, treesOf(job).tree, present);
  // A deletion has no time. It stays the job's, since undoing it loses nothing.
  return entries.filter(({ path, mode }) => mode !== ABSENT && (statAt(repo.cwd, path)?.ctimeMs ?? 0) > end);
}

function lateWarning(late: TreeEntryChange[]): string {
  const names = listSome(late.map(({ path }) => decode(path)));
  return `Files saved after the job stopped are not in its change, and undo leaves them alone: ${names}.`;
}

/** Makes `base` → `tree` the job's change. */
export async function recordChange(job: Job, repo: Repo, base: string, tree: string): Promise<JobPatch> {
  const [{ files, lines }] = await Promise.all([
    describeChange(repo, base, tree),
    pin(repo, job.id, { base, tree }),
    writePatch(repo, base, tree, jobFile(job.id, PATCH)),
  ]);
  return { base, tree, files, lines };
}

/** What a running job has changed so far. Nothing is saved, since the supervisor owns the record. */
export async function liveDiff(job: Job, cwd: string): Promise<Diff> {
  const repo = await repoOf(job, cwd);
  const base = treesOf(job).base;
  const tree = job.runtime.dirty && writes(job) ? (await presentState(job, repo)).tree : treesOf(job).tree;
  return diffBetween(job, repo, base, tree);
}

/** The job with the change `base` → `tree` in place of its own. */
export async function diffBetween(job: Job, repo: Repo, base: string, tree: string): Promise<Diff> {
  using scratch = privateIndex();
  const file = `${scratch.path}.patch`;
  const [{ files, lines }] = await Promise.all([
    describeChange(repo, base, tree),
    writePatch(repo, base, tree, file),
  ]);
  return { job: { ...job, files, lines }, patch: new Blob([readFileSync(file)]) };
}
