import { existsSync } from "node:fs";
import { ClaudorError } from "../../errors.ts";
import type { Repo } from "../../git/repo.ts";
import { stopProcesses } from "../../process/stop-processes.ts";
import { damaged } from "../../store/damage.ts";
import { transaction } from "../../store/database.ts";
import { lock, tryLock } from "../../store/lock.ts";
import { allFinished } from "../all-finished.ts";
import { landingLock, landingName, landingsUnderWay } from "./journal.ts";
import { keepOriginals, stageOriginals } from "./originals.ts";
import { type Landing, planLanding } from "./plan-landing.ts";
import {
  closeStaging,
  openStaging,
  recoverByHand,
  savedSince,
  stageFiles,
  stagingFolder,
  swapBack,
  swapIn,
} from "./swap-files.ts";

export interface LandSteps {
  /** The folder that keeps the replaced files, for the landing that reverses this one. */
  originals: string;
  /** Names the change once no other landing can interfere; it may throw to refuse. */
  choose(): { from: string; to: string };
  /** Runs before any file is replaced. */
  prepare(landing: Landing): Promise<void>;
  /** Records the landing, in the transaction that makes it final. */
  commit(landing: Landing): void;
}

/** Writes a change into the checkout, all or nothing. With conflicts it returns them and changes nothing. */
export async function land(repo: Repo, { originals, choose, prepare, commit }: LandSteps): Promise<Landing> {
  const root = repo.cwd;
  using _only = await lock(landingLock(root));
  await takeOverLanding(root);
  const { from, to } = choose();
  try {
    landingsUnderWay.set(root, { root, originals, final: false });
    for (const pause of [10, 100, 1000, 0]) {
      const started = openStaging(root);
      const landing = await planLanding(repo, from, to);
      if (landing.conflicts.length > 0) return landing;
      await allFinished([stageFiles(repo, landing), prepare(landing)]);
      stageOriginals(root, landing.entries, originals);
      if (savedSince(root, landing.entries, started)) {
        await Bun.sleep(pause);
        continue;
      }
      swapIn(root, landing.entries);
      transaction(() => {
        commit(landing);
        landingsUnderWay.set(root, { root, originals, final: true });
      });
      return landing;
    }
    throw new ClaudorError("checkout_busy", "Something keeps saving the files that this would change.", {
      fix: "Stop it, then try again. Nothing was changed.",
    });
  } finally {
    finishLanding(root);
  }
}

/** Rolls back a landing whose process died. Returns the files that the user has edited since, if it did. */
export async function recoverLanding(root: string): Promise<string[] | null> {
  using only = tryLock(landingLock(root));
  return only && existsSync(root) ? await takeOverLanding(root) : null;
}

async function takeOverLanding(root: string): Promise<string[] | null> {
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

function finishLanding(root: string): string[] | null {
  const underWay = landingsUnderWay.get(root);
  if (!underWay) return null;
  const edited = underWay.final ? null : swapBack(root);
  if (underWay.final) keepOriginals(root, underWay.originals);
  closeStaging(root);
  landingsUnderWay.remove(root);
  return edited;
}
