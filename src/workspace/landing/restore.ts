// The last resort of a rollback: `git clean` has taken the replaced files, but the snapshot of them is elsewhere.
import { chmodSync } from "node:fs";
import { bytes, decode, onDisk } from "../../git/bytes.ts";
import { openRepo } from "../../git/repo.ts";
import { ABSENT, changedEntries, changedPaths } from "../changes.ts";
import { editTree } from "../edit-tree.ts";
import { statAt } from "../paths.ts";
import { flushStaged } from "./durable.ts";
import { keepPermissions } from "./permissions.ts";
import { planLanding } from "./plan-landing.ts";
import type { Trees } from "./presence.ts";
import { openStaging, stageOnMounts, stagingFolder } from "./staging.ts";
import { planSwap, type Rollback, stageFiles, swapIn, wasSavedSince } from "./swap-files.ts";

/** Takes back what is there of a landing. Null if files of the user's are in the way. */
export async function restoreFromSnapshot(root: string, { before, after }: Trees): Promise<Rollback | null> {
  const repo = await openRepo(root);
  const started = openStaging(root);
  const now = (await planLanding(repo, after, before)).before.tree;
  const [own, notLanded] = await Promise.all([
    changedPaths(repo, before, after),
    changedPaths(repo, after, now),
  ]);
  const differing = (await changedEntries(repo, now, before)).filter(({ path }) => own.has(path));
  const back = differing.filter(({ path, oldMode }) => !notLanded.has(path) || oldMode === ABSENT);
  const chosen = new Set(back.map(({ path }) => path));

  const landing = await planLanding(repo, now, await editTree(repo, now, back));
  if (landing.conflicts.length > 0 || landing.entries.some(({ path }) => !chosen.has(path))) return null;
  await stageFiles(repo, landing, new Map());
  await keepPermissions(repo, landing);
  for (const { path } of landing.entries.filter(({ oldMode }) => oldMode === ABSENT)) {
    // Nothing tells any more whether it was private.
    const staged = statAt(stagingFolder(root), bytes`new/${path}`);
    if (staged?.isFile()) chmodSync(onDisk(stagingFolder(root), bytes`new/${path}`), staged.mode & 0o700);
  }
  const steps = planSwap(root, landing.entries, stageOnMounts(root, landing.entries));
  await flushStaged(root, steps);
  if (wasSavedSince(root, steps, started)) return null;
  await swapIn(root, steps);
  const edited = differing.filter(({ path }) => !chosen.has(path)).map(({ path }) => decode(path));
  return { edited, incomplete: false, fromSnapshot: true };
}
