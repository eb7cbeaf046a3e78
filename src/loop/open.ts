// A host's loop: one for each checkout, started by the first command that needs it.
import { join, relative } from "node:path";
import { loadSettings } from "../config/settings.ts";
import { chooseLimits, type TurnFlags } from "../delegate/options.ts";
import { findRoot } from "../git/find-root.ts";
import { unpin } from "../git/pins.ts";
import { openRepo } from "../git/repo.ts";
import { currentOrigin } from "../jobs/origin.ts";
import { hostModel } from "../jobs/sessions.ts";
import { lock, lockFile } from "../store/lock.ts";
import { ensureProject } from "../store/projects.ts";
import { parseCount } from "../text/count.ts";
import { planRounds } from "./caps.ts";
import { planPath } from "./check.ts";
import { snapshotCode } from "./code.ts";
import { appendToLog, checkLogPath, DEFAULT_LOG } from "./log.ts";
import { type Loop, loops, newLoop } from "./loop.ts";
import { absolutePath } from "./plan.ts";
import { changeLoop, readLoop } from "./records.ts";
import { builderOf, chooseHost, inspectorsOf, reviewersOf } from "./roles.ts";
import type { Step } from "./step.ts";

/** Whatever is given becomes part of the loop, and holds for its later steps. */
export interface LoopFlags extends TurnFlags {
  hostModel?: string;
  plan?: string;
  log?: string;
  proof?: string;
  rounds?: string;
  maxFixRounds?: string;
  maxInspectionRounds?: string;
  allowUnverifiedModel?: boolean;
}

export interface Needs {
  /** A step about a plan gets a log too. One that is not leaves no file in the checkout. */
  plan?: boolean;
  host?: boolean;
  /** The step's own changes to the loop. */
  amend?(loop: Loop): Partial<Loop>;
  /** Throws for whatever can be refused before the loop is started or changed. */
  vet?(step: Omit<Step, "source">): unknown;
}

/** Takes one step, alone: two at once could both be the "latest" round. */
export async function withLoop<T>(
  flags: LoopFlags,
  needs: Needs,
  take: (step: Step) => Promise<T>,
): Promise<T> {
  const [repo, settings] = await Promise.all([openRepo(flags.cwd), loadSettings(flags.cwd)]);
  const key = String(ensureProject(repo.cwd));
  using _alone = await lock(lockFile(`loop-${key}`));
  const found = await readLoop(key);
  // Inspections and proofs without a plan were another piece of work.
  const before = found && (found.plan || !needs.plan) ? found : undefined;
  const start = before ?? { ...newLoop(key, ""), proof: settings.get("proof") };
  const flagged = applyFlags(start, flags, needs);
  const loop = { ...flagged, ...needs.amend?.(flagged) };
  const host = flags.host === "codex" ? undefined : flags.host;
  const step = {
    loop,
    settings,
    limits: chooseLimits(flags, settings),
    host,
    allowUnverified: flags.allowUnverifiedModel,
    onBudget: flags.onBudget,
  };
  await needs.vet?.(step);

  if (!before && found) await unpin(repo, [found.id]);
  // Only what changed here is written, since a supervisor may be recording a round.
  const changed = Object.entries(loop).filter(([name, value]) => value !== before?.[name as keyof Loop]);
  if (before) changeLoop(loop, () => Object.fromEntries(changed));
  else loops.set(key, loop);
  logTerms(loop, before);
  return await take({ ...step, source: { repo, snapshot: await snapshotCode(repo, loop) } });
}

function applyFlags(loop: Loop, flags: LoopFlags, needs: Needs): Loop {
  const { root, cwd } = findRoot(flags.cwd);
  const limits = limitsFrom(flags, loop.limits);
  const next: Loop = {
    ...loop,
    limits,
    roundsWhenRaised: limits.rounds > loop.limits.rounds ? planRounds(loop).length : loop.roundsWhenRaised,
    folder: loop.plan ? loop.folder : relative(root, cwd),
    proof: flags.proof === undefined ? loop.proof : flags.proof.trim() || null,
  };
  if (needs.host) {
    next.host = chooseHost(flags.host, loop.plan ? loop.host : null);
    const reported = next.host === "cursor" ? hostModel(currentOrigin("cursor")) : null;
    next.host_model = flags.hostModel ?? reported ?? (next.host === loop.host ? loop.host_model : null);
  }
  if (needs.plan) {
    next.plan = planPath(cwd, loop, flags.plan);
    next.log = flags.log === undefined ? (loop.log ?? join(root, DEFAULT_LOG)) : absolutePath(cwd, flags.log);
    checkLogPath(next.log, next.plan);
  }
  return next;
}

export function limitsFrom(flags: LoopFlags, limits: Loop["limits"]): Loop["limits"] {
  const count = (text: string | undefined, name: string, min: number): number | undefined =>
    text === undefined ? undefined : parseCount(text, name, { min, max: 100 });
  return {
    rounds: count(flags.rounds, "--rounds", 1) ?? limits.rounds,
    fixRounds: count(flags.maxFixRounds, "--max-fix-rounds", 0) ?? limits.fixRounds,
    inspectionRounds:
      count(flags.maxInspectionRounds, "--max-inspection-rounds", 1) ?? limits.inspectionRounds,
  };
}

/** Logs the loop's terms when it starts, and any that change later. */
export function logTerms(loop: Loop, before?: Loop): void {
  const earlier = before?.log ? terms(before) : [];
  const changed = loop.log ? terms(loop).filter((term) => !earlier.includes(term)) : [];
  if (changed.length > 0) appendToLog(loop, earlier.length > 0 ? "Terms changed" : "Loop started", changed);
}

function terms(loop: Loop): string[] {
  const names = (cast: { agent: string; model?: string }[]): string =>
    cast.map(({ agent, model }) => (model ? `${agent}:${model}` : agent)).join(", ");
  const { rounds, fixRounds, inspectionRounds } = loop.limits;
  return [
    `Planner: ${loop.host}${loop.host_model ? ` (${loop.host_model})` : ""}`,
    `Reviewer: ${names(reviewersOf(loop))}`,
    `Builder: ${names([builderOf(loop)])}`,
    loop.inspect ? `Inspector: ${names(inspectorsOf(loop))}` : "Opt-out: inspection is turned off.",
    `Proof: ${loop.proof ?? "none agreed"}`,
    `At most ${rounds} review, ${fixRounds} fix and ${inspectionRounds} inspection rounds.`,
  ];
}
