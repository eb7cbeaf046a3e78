import { mkdirSync } from "node:fs";
import { ClaudorError } from "../../errors.ts";
import { type Bytes, encode } from "../../git/bytes.ts";
import { pin } from "../../git/pins.ts";
import { lock } from "../../store/lock.ts";
import { threadFile } from "../../store/paths.ts";
import { oneLine } from "../../text/printable.ts";
import type { BringOptions } from "../../workspace/environment/bring.ts";
import { isFurnished, type Manifest, readTaken, saveTaken } from "../../workspace/environment/manifest.ts";
import { takeOutline } from "../../workspace/environment/outline.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import { statAt, withoutSlash } from "../../workspace/paths.ts";
import { copyIndex } from "../../workspace/private-index.ts";
import {
  fillWorkspace,
  indexOf,
  replenishWorkspace,
  resetWorkspace,
  snapshotWorkspace,
  type Workspace,
  type WorkspaceState,
} from "../../workspace/workspace.ts";
import { makeRoom } from "../change/caches.ts";
import { presentState } from "../change/capture.ts";
import { clearCopy } from "../change/clear-copy.ts";
import { INCOMING, stripOutdatedCopy, takeFromIdleCopy } from "../change/idle-copies.ts";
import { saveIgnoredAtStart } from "../change/ignored-files.ts";
import {
  copyLock,
  moveToTrash,
  projectConfigPaths,
  type Readiness,
  readReadiness,
  repoOf,
  saveReadiness,
  workingFolder,
  workspaceOf,
} from "../change/job-workspace.ts";
import { saveIgnoredEdits, TICK_MS } from "../change/saving/leftovers.ts";
import { FRESH_INDEX, takeSpare } from "../change/spare-copies.ts";
import { isActive, type Job, treesOf, writes } from "../job.ts";
import { storedJob } from "../records.ts";
import type { JobContext } from "./context.ts";
import { runCommand, SANDBOX_ADVICE } from "./run-command.ts";

/** Makes the job's copy of the checkout, unless it goes on in the one that its thread already has. */
export async function prepareWorkspace(run: JobContext): Promise<void> {
  const { job } = run;
  const { snapshot } = job.spec;
  const { resetToTree } = job.runtime;
  if (job.in_place && snapshot && writes(job)) await saveIgnoredAtStart(job, await repoOf(job));
  if (!job.workspace || !snapshot) return;
  const earlier = readReadiness(job);
  const found = earlier && (await takeOver(job));
  if (earlier?.root === job.repo && !resetToTree) {
    // What was written in the copy since its last turn, and did not join the change, must not pass for the agent's.
    if (found?.tree === job.tree) await stripOutdatedCopy(job, run.signal);
    if (!found || found.tree === job.tree) return bringBack(run, earlier);
    run.update({ runtime: { resetToTree: job.tree } });
  }

  run.phase(COPYING);
  await clearCopy(job, () => fill(run, earlier));
}

/** Saves the ignored files that were edited since the turn before. Returns what the copy holds, if git can tell. */
async function takeOver(job: Job): Promise<WorkspaceState | null> {
  const previous = isActive(job) && job.resumed_from ? storedJob(job.resumed_from) : undefined;
  if (previous?.thread !== job.thread) return null;
  // A copy that git cannot record is met again, and reported, at the end of the turn.
  const present = previous.runtime.dirty
    ? null
    : await presentState(previous, await repoOf(job)).catch(() => null);
  using _only = await lock(copyLock(job));
  await saveIgnoredEdits(job, previous, present);
  return present;
}

const COPYING = "copying the checkout";
const PROGRESS = { everyMs: 500, leastFiles: 1000 };

function environmentFor(run: JobContext, { supplied }: { supplied: boolean }): BringOptions {
  let shownAt: number | undefined;
  return {
    audience: "agent",
    outline: takeOutline(run.job.id),
    supply: supplied ? () => takeFromIdleCopy(run.job, run.signal) : undefined,
    makeRoom,
    onProgress(done, files) {
      if (files < PROGRESS.leastFiles || (shownAt && performance.now() - shownAt < PROGRESS.everyMs)) return;
      const phase = `${COPYING}: ${Math.floor((100 * done) / files)}% of ${files} ignored files`;
      // The log gets only the first.
      if (shownAt) run.update({ phase });
      else run.phase(phase);
      shownAt = performance.now();
    },
  };
}

/** While the copy was idle, its dependencies may have gone to another job. */
async function bringBack(run: JobContext, ready: Readiness): Promise<void> {
  const { job } = run;
  using _only = await lock(copyLock(job));
  if (!readTaken(threadFile(job.thread))) return;
  run.phase("bringing back the dependencies");
  const broughtAt = Date.now() - TICK_MS;
  const workspace = workspaceOf(job, await repoOf(job));
  const { manifest } = await replenishWorkspace(
    workspace,
    environmentFor(run, { supplied: true }),
    run.signal,
  );
  moveToTrash(threadFile(job.thread, INCOMING));
  mkdirSync(workingFolder(job), { recursive: true });
  saveReadiness(job, {
    ...ready,
    broughtAt,
    brought: [...new Set([...ready.brought, ...packageFolders(manifest)])],
  });
  saveTaken(workspace.folder, null);
}

async function fill(run: JobContext, earlier: Readiness | null): Promise<void> {
  const { job, signal } = run;
  const { snapshot } = treesOf(job);
  const { setup } = job.spec;
  const broughtAt = Date.now() - TICK_MS;
  const workspace = workspaceOf(job, await repoOf(job));
  const start = job.runtime.resetToTree ?? job.tree ?? snapshot.tree;
  const spare = earlier ? null : await takeSpare(job, { furnished: runsCommands(job), signal });
  await makeRoom(0, job.spec.project);
  const furnished = await fillWorkspace(workspace, snapshot, {
    tree: start,
    withheld: projectConfigPaths(job, job.spec.folder),
    found: earlier ? "work" : spare ? "swept" : "leftovers",
    environment: runsCommands(job)
      ? environmentFor(run, { supplied: !(earlier ? isFurnished(workspace.folder) : spare?.furnished) })
      : undefined,
    signal,
  });
  moveToTrash(threadFile(job.thread, INCOMING));
  if (!earlier) copyIndex(indexOf(workspace), threadFile(job.thread, FRESH_INDEX));
  const manifest: Manifest = furnished?.manifest ?? new Map();
  workspace.brought = [...new Set([...workspace.brought, ...packageFolders(manifest)])];
  mkdirSync(workingFolder(job), { recursive: true });

  const madeBySetup = setup ? await runSetup(run, workspace, { setup, start }) : [];
  const isMadeBySetup = (path: Bytes): boolean =>
    !!setup && !manifest.has(withoutSlash(path)) && !!statAt(workspace.path, path);
  saveReadiness(job, {
    root: job.repo,
    at: Date.now(),
    firstAt: earlier?.firstAt ?? earlier?.at,
    brought: workspace.brought,
    broughtAt,
    ignored: [...new Set([...(earlier?.ignored ?? []), ...madeBySetup])],
    leftOut: furnished?.environment.leftOut.filter(({ path }) => !isMadeBySetup(encode(path))) ?? [],
  });
  run.update({ runtime: { resetToTree: null } });
}

/** The outermost `node_modules` folders. What an install adds to them is no change either. */
function packageFolders(manifest: Manifest): Bytes[] {
  return [...manifest.keys()].filter(
    (path) =>
      path.endsWith("node_modules") && path.match(/(^|\/)node_modules$/) && !path.includes("node_modules/"),
  );
}

function runsCommands(job: Job): boolean {
  return writes(job) || !job.agent;
}

/** What the command changes joins the base, so it is not the job's change. Returns the ignored paths after it. */
async function runSetup(
  run: JobContext,
  workspace: Workspace,
  { setup, start }: { setup: string; start: string },
): Promise<Bytes[]> {
  run.phase("running setup");
  const { exitCode, output, confined } = await runCommand(run, setup, {
    copy: workspace.path,
    cwd: workspace.path,
    log: "setup.log",
    role: "Setup",
  });
  if (exitCode !== 0) {
    const said = oneLine(output.trim().slice(-400), 400);
    throw new ClaudorError(
      "setup_failed",
      `The setup command \`${setup}\` exited with ${exitCode}: ${said}`,
      {
        fix: `Correct --setup or claudor.setup, and start the job again.${confined ? ` ${SANDBOX_ADVICE}` : ""}`,
      },
    );
  }
  const { tree, ignored } = await snapshotWorkspace(workspace);
  if (tree === start) return ignored;
  await resetWorkspace(workspace, tree, { remember: true });
  const merged = await mergeTrees(workspace.repo, start, treesOf(run.job).base, tree);
  const base = merged.conflicts.length > 0 ? run.job.base : merged.tree;
  await pin(workspace.repo, run.job.id, { base, tree });
  run.update({ base, tree });
  return ignored;
}
