// A host's loop: one for each checkout, started by the first command that needs it.
import { loadSettings } from "../../config/settings.ts";
import { unpin } from "../../git/pins.ts";
import { openRepo } from "../../git/repo.ts";
import { lock, lockFile } from "../../store/lock.ts";
import { ensureProject } from "../../store/projects.ts";
import { chooseLimits } from "../delegate/options.ts";
import { checkoutScope, handOver, notePaperwork } from "./code-scope.ts";
import {
  type LoopFlags,
  limitsFrom,
  logConfig,
  withHost,
  withLimits,
  withPlan,
  withProof,
} from "./config.ts";
import { type Loop, newLoop } from "./loop.ts";
import { changeLoop, loopIn, loops } from "./records.ts";
import type { Step, StepTerms } from "./steps/step.ts";

export interface Needs<Vetted> {
  /** A step about a plan gets a log too. One that is not leaves no file in the checkout. */
  plan?: boolean;
  host?: boolean;
  /** `--base`. */
  base?: string;
  /** The step's own changes to the loop. */
  amend?(loop: Loop): Partial<Loop>;
  /** Throws for whatever can be refused before the loop is started or changed. The step gets what it returns. */
  vet?(step: StepTerms): Vetted | Promise<Vetted>;
}

/** Takes one step, alone: two at once could both be the "latest" round. */
export async function withLoop<Result, Vetted>(
  flags: LoopFlags,
  needs: Needs<Vetted>,
  take: (step: Step, vetted: Vetted) => Promise<Result>,
): Promise<Result> {
  const [repo, settings] = await Promise.all([openRepo(flags.cwd), loadSettings(flags.cwd)]);
  const key = String(ensureProject(repo.cwd));
  using _alone = await lock(lockFile(`loop-${key}`));
  const found = await loopIn(repo, settings);
  // Inspections and proofs without a plan were another piece of work.
  const before = found?.plan || !needs.plan ? found : undefined;
  const loop = applyFlags(before ?? newLoop(key, flags.cwd, settings.get("proof")), flags, needs);
  const step = {
    loop,
    settings,
    limits: chooseLimits(flags, settings),
    host: flags.host === "codex" ? undefined : flags.host,
    allowUnverified: flags.allowUnverifiedModel,
    onBudget: flags.onBudget,
  };
  const vetted = (await needs.vet?.(step)) as Vetted;
  const { source, scope } = await checkoutScope(repo, loop, settings, { base: needs.base });
  // A loop of 0.1 that is under way began earlier.
  if (!loop.began && !loop.base && loop.reviews.length === 0) loop.began = { commit: source.snapshot.head };

  if (found && !before) await handOver(repo, found);
  if (before) saveChanges(before, loop);
  else loops.set(key, loop);
  notePaperwork(repo, loop);
  if (found && !before) await unpin(repo, [found.id]);
  logConfig(loop, settings, before);
  try {
    return await take({ ...step, source, scope }, vetted);
  } catch (error) {
    // A loop without a plan exists only for its steps, and its first one was refused.
    if (!before && !loop.plan) loops.remove(key);
    throw error;
  }
}

function applyFlags(start: Loop, flags: LoopFlags, needs: Needs<unknown>): Loop {
  let loop = withProof(withLimits(start, limitsFrom(flags, start.limits)), flags.proof, flags.cwd);
  if (needs.host) loop = withHost(loop, flags);
  if (needs.plan) loop = withPlan(loop, flags);
  return { ...loop, ...needs.amend?.(loop) };
}

/** Only what changed is written, since a supervisor may be recording a round. */
function saveChanges(before: Loop, loop: Loop): void {
  const changed = Object.entries(loop).filter(([name, value]) => value !== before[name as keyof Loop]);
  // A proof from the settings is in `before` without having been stored.
  changeLoop(loop, () => ({ ...Object.fromEntries(changed), proof: loop.proof }));
}
