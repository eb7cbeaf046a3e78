import { existsSync, rmSync, writeFileSync } from "node:fs";
import { ClaudorError } from "../../errors.ts";
import type { Bytes } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { stopProcesses } from "../../process/stop-processes.ts";
import * as s from "../../schema.ts";
import { damaged } from "../../store/damage.ts";
import { durableTransaction } from "../../store/database.ts";
import { readJsonCache, writePrivate } from "../../store/files.ts";
import { lock, tryLock } from "../../store/lock.ts";
import { savedFolder } from "../../store/paths.ts";
import { allFinished } from "../all-finished.ts";
import { hasCode } from "../environment/files.ts";
import { flushStaged, storedFiles } from "./durable.ts";
import { landingLock, landingName, landingsUnderWay } from "./journal.ts";
import { findOriginals, keepOriginals, stageOriginals } from "./originals.ts";
import { keepPermissions } from "./permissions.ts";
import { type Landing, planLanding } from "./plan-landing.ts";
import { restoreFromSnapshot } from "./restore.ts";
import { saveFiltered } from "./save-filtered.ts";
import {
  closeStaging,
  openStaging,
  planFile,
  recoverByHand,
  stageOnMounts,
  stagingFolder,
} from "./staging.ts";
import { planSwap, type Rollback, stageFiles, swapBack, swapIn, wasSavedSince } from "./swap-files.ts";

type Change = { from: string; to: string };

/** The replaced files that held more than their filter shows git, and where they are saved. */
export interface Filtered {
  folder: string;
  paths: Bytes[];
}

export interface LandSteps {
  /** Whose pins keep the trees. */
  owner: string;
  /** The folder that keeps the replaced files, for the landing that reverses this one. */
  originals: string;
  /** The versions of ignored files that the change began from. */
  replaces?: string[];
  /** Names the change once no other landing can interfere; it may throw to refuse. */
  choose(): Change | Promise<Change>;
  /** Runs before any file is replaced. */
  prepare(landing: Landing): Promise<void>;
  /** Records the landing, in the transaction that makes it final. */
  commit(landing: Landing, filtered: Filtered): void;
}

/** Writes a change into the checkout, all or nothing. With conflicts it returns them and changes nothing. */
export async function land(
  repo: Repo,
  { owner, originals, replaces, choose, prepare, commit }: LandSteps,
): Promise<Landing> {
  const root = repo.cwd;
  using _only = await lock(landingLock(root));
  if ((await takeOverLanding(root))?.incomplete) throw halfDone(root);
  const { from, to } = await choose();
  const folder = savedFolder(owner, `filtered-${Date.now().toString(36)}`);
  try {
    for (const pause of [10, 100, 1000, 0]) {
      landingsUnderWay.set(root, { root, originals, staging: true, final: false });
      const started = openStaging(root);
      const landing = await planLanding(repo, from, to, { replaces });
      if (landing.conflicts.length > 0) return landing;
      const trees = { before: landing.before.tree, after: landing.after };
      const kept = findOriginals(landing.entries, originals);
      const [stored, paths] = await allFinished([
        prepare(landing).then(() =>
          storedFiles(repo, owner, [from, to, trees.before, trees.after], landing.entries.length),
        ),
        saveFiltered(repo, landing.entries, folder),
        stageFiles(repo, landing, kept).then(() => keepPermissions(repo, landing)),
      ]);
      stageOriginals(root, kept);
      const steps = planSwap(root, landing.entries, stageOnMounts(root, landing.entries));
      writeFileSync(swappingMark(originals), JSON.stringify(trees));
      await flushStaged(root, steps, [swappingMark(originals), ...stored]);
      durableTransaction(() => landingsUnderWay.set(root, { root, originals, final: false }));
      // Last of all, since a flush can take long.
      if (wasSavedSince(root, steps, started)) {
        await Bun.sleep(pause);
        continue;
      }
      await swapIn(root, steps);
      durableTransaction(() => {
        commit(landing, { folder, paths });
        landingsUnderWay.set(root, { root, originals, final: true });
      });
      return landing;
    }
    throw new ClaudorError("checkout_busy", "Something keeps saving the files that this would change.", {
      fix: "Stop it, then try again. Nothing was changed.",
    });
  } catch (error) {
    if ((await finishLanding(root))?.incomplete) throw halfDone(root);
    if (!hasCode(error, "EBUSY")) throw error;
    const { path } = error as NodeJS.ErrnoException;
    throw new ClaudorError("checkout_busy", `${path} is a mount of its own, and cannot be replaced.`, {
      fix: "Run this where it is not mounted, or mount its folder instead. Nothing was changed.",
    });
  } finally {
    await finishLanding(root);
  }
}

export function halfDone(root: string): ClaudorError {
  return new ClaudorError(
    "half_landed",
    `An interrupted apply or undo in ${root} cannot be rolled back, since files in ${stagingFolder(root)} were deleted. Part of it may be in your checkout.`,
    { fix: "Look at `git status`, then run it again to finish it." },
  );
}

/** Rolls back a landing whose process died. Null if there was nothing to roll back. */
export async function recoverLanding(root: string): Promise<Rollback | null> {
  using only = tryLock(landingLock(root));
  return only && existsSync(root) ? await takeOverLanding(root) : null;
}

async function takeOverLanding(root: string): Promise<Rollback | null> {
  if (!landingsUnderWay.keys().includes(root)) return null;
  if (!landingsUnderWay.get(root)) {
    // The next landing would clear the staging folder, with the only copy of the files that this one replaced.
    if (existsSync(stagingFolder(root)))
      throw damaged(`The landing record "${root}"`, "it cannot tell how far it came", recoverByHand(root));
    landingsUnderWay.remove(root);
    return null;
  }
  // Git outlives a killed claudor, and would go on writing into the checkout.
  await stopProcesses({ job: landingName(root), leader: null });
  return finishLanding(root);
}

/** There while files are being replaced. It is outside the checkout, where `git clean` cannot take it with the plan. */
function swappingMark(originals: string): string {
  return `${originals}.swapping`;
}

const Swapping = s.object({ before: s.string, after: s.string, restoring: s.optional(s.boolean) });

async function rollBack(root: string, mark: string): Promise<Rollback> {
  const swapping = readJsonCache(mark, Swapping);
  // The plan in the staging folder is then that of the restoring.
  const rollback = swapping?.restoring ? { edited: [], incomplete: true } : await swapBack(root);
  if (!rollback.incomplete || !swapping) return rollback;
  writePrivate(mark, JSON.stringify({ ...swapping, restoring: true }));
  // If this fails too, as with a pruned snapshot, the user hears that it is half done.
  return (await restoreFromSnapshot(root, swapping).catch(() => null)) ?? rollback;
}

async function finishLanding(root: string): Promise<Rollback | null> {
  const underWay = landingsUnderWay.get(root);
  if (!underWay) return null;
  const mark = swappingMark(underWay.originals);
  const hasSwapped = !underWay.staging && (existsSync(mark) || existsSync(planFile(root)));
  const rollback = underWay.final
    ? null
    : hasSwapped
      ? await rollBack(root, mark)
      : { edited: [], incomplete: false };
  if (underWay.final) await keepOriginals(root, underWay.originals);
  rmSync(mark, { force: true });
  closeStaging(root);
  landingsUnderWay.remove(root);
  return rollback;
}
