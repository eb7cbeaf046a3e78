// A loop's configuration: who takes part, the plan, the proof and the caps.

import { join, relative } from "node:path";
import type { AgentChoice } from "../../agents/types.ts";
import { detectHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { findRoot } from "../../git/find-root.ts";
import { parseAgentAndModel } from "../../jobs/choose-agent.ts";
import type { CAST_FLAGS, LOOP_FLAGS } from "../../operations/loop.ts";
import type { Values } from "../../operations/operation.ts";
import { parseCount } from "../../text/count.ts";
import { DEFAULT_LOG } from "../../verify/approvals/record.ts";
import { hostAuthors, reportedModel } from "../../verify/authorship/host.ts";
import { choicesFromFlags } from "../../verify/review/choose-reviewers.ts";
import type { TurnFlags } from "../delegate/options.ts";
import { planRounds } from "./caps.ts";
import { appendToLog, checkLogPath } from "./log.ts";
import { completed, type Loop } from "./loop.ts";
import { absolutePath, planPath } from "./plan.ts";
import { builderOf, chooseHost, inspectorsOf, reviewersOf } from "./roles.ts";

/** Whatever is given becomes part of the loop, and holds for its later steps. */
export type LoopFlags = Values<typeof LOOP_FLAGS> & TurnFlags;

export type BuildRoleFlags = Values<typeof CAST_FLAGS> & Pick<TurnFlags, "model" | "effort">;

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

export function withLimits(loop: Loop, limits: Loop["limits"]): Loop {
  const raised = limits.rounds > loop.limits.rounds;
  return { ...loop, limits, roundsWhenRaised: raised ? planRounds(loop).length : loop.roundsWhenRaised };
}

/** A proof runs where it was agreed. The same words in another folder could be another test. */
export function withProof(loop: Loop, command: string | undefined, cwd: string): Loop {
  const location = findRoot(cwd);
  const folder = relative(location.root, location.cwd);
  if (command === undefined) return loop.proof || loop.builds.length > 0 ? loop : { ...loop, folder };
  const proof = command.trim() || null;
  return { ...loop, proofGiven: true, ...(proof !== loop.proof && { proof, folder, proved: null }) };
}

export function withPlan(loop: Loop, { cwd, ...flags }: LoopFlags): Loop {
  const plan = planPath(cwd, loop, flags.plan);
  const log =
    flags.log === undefined ? (loop.log ?? join(loop.root, DEFAULT_LOG)) : absolutePath(cwd, flags.log);
  checkLogPath(log, plan);
  return { ...loop, plan, log };
}

/** Once work is under way, every host and host model that has had a hand in it stays one of its authors. */
export function withHost(loop: Loop, flags: LoopFlags): Loop {
  const host = chooseHost(flags.host, loop.plan ? loop.host : null);
  const host_model = flags.hostModel ?? reportedModel(host) ?? (host === loop.host ? loop.host_model : null);
  const around = detectHost();
  const underWay = loop.host && (loop.base || completed(loop.reviews).length > 0);
  if (!underWay) return { ...loop, host, host_model, startedIn: around };

  const otherHosts = hostAuthors(loop);
  if ((around === "claude" || around === "cursor") && around !== host && around !== loop.startedIn)
    otherHosts.push(...hostAuthors({ host: around, host_model: reportedModel(around) }));
  return { ...loop, host, host_model, otherHosts: [...new Set(otherHosts)] };
}

export function chooseBuildRoles(
  loop: Loop,
  { builder, inspector, model, effort }: BuildRoleFlags,
): Partial<Loop> {
  const named = builder === undefined ? builderOf(loop) : parseAgentAndModel(builder);
  return {
    builder: choicesFromFlags({ model, effort }, [named])[0],
    inspectors: inspector === undefined ? loop.inspectors : [parseAgentAndModel(inspector)],
    chosen: inspector === undefined ? loop.chosen : undefined,
  };
}

/** Logs the loop's configuration when it starts, and whatever changes later. */
export function logConfig(loop: Loop, settings: Settings, before?: Loop): void {
  const earlier = before?.log ? describeConfig(before, settings) : [];
  const changed = loop.log ? describeConfig(loop, settings).filter((line) => !earlier.includes(line)) : [];
  if (changed.length > 0) appendToLog(loop, earlier.length > 0 ? "Terms changed" : "Loop started", changed);
}

function describeConfig(loop: Loop, settings: Settings): string[] {
  const names = (choices: AgentChoice[]): string =>
    choices.map(({ agent, model }) => (model ? `${agent}:${model}` : agent)).join(", ");
  const { rounds, fixRounds, inspectionRounds } = loop.limits;
  return [
    `Planner: ${loop.host}${loop.host_model ? ` (${loop.host_model})` : ""}`,
    `Reviewer: ${names(reviewersOf(loop))}`,
    `Builder: ${names([builderOf(loop)])}`,
    loop.inspect ? `Inspector: ${names(inspectorsOf(loop, settings))}` : "Opt-out: inspection is turned off.",
    `Proof: ${loop.proof ?? "none agreed"}${loop.proof && loop.folder ? ` (in ${loop.folder})` : ""}`,
    `At most ${rounds} review, ${fixRounds} fix and ${inspectionRounds} inspection rounds.`,
  ];
}
