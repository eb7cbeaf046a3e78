import type { Advice } from "../../advice.ts";
import { installedCli } from "../../agents/find-cli.ts";
import { AGENTS } from "../../agents/registry.ts";
import type { Access, AgentChoice, AgentName } from "../../agents/types.ts";
import { type Authors, expectedVendor } from "../../agents/vendor.ts";
import type { Caller } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { usageError } from "../../errors.ts";
import { chooseModel, parseAgentAndModel, resolveAgent } from "../../jobs/choose-agent.ts";
import type { ResolvedAgent } from "../../jobs/job.ts";
import type { Limits } from "../../jobs/runtime.ts";
import type { ACCESS_FLAGS, CHECK_FLAGS } from "../../operations/jobs.ts";
import type { Values } from "../../operations/operation.ts";
import {
  CODING_AGENTS,
  type LIMIT_FLAGS,
  type MODEL_FLAGS,
  type QUOTA_FLAGS,
} from "../../operations/shared.ts";
import { checkTextSize } from "../../text/read-text.ts";
import { mostLandingRuns, mostProofRuns, proofOrder } from "../../verify/proof/order.ts";
import { chooseReviewers, usualInspector } from "../../verify/review/choose-reviewers.ts";
import { checkReviewer, isSecondVendor } from "../../verify/review/independence.ts";
import type { Checks } from "./kind.ts";

export type AccessFlags = Values<typeof ACCESS_FLAGS>;

export type CheckFlags = Values<typeof CHECK_FLAGS>;

/** Values are text, as typed. */
export type TurnFlags = Values<typeof MODEL_FLAGS & typeof LIMIT_FLAGS & typeof QUOTA_FLAGS> &
  Caller &
  BudgetListener;

export interface BudgetListener {
  /** Hears what the work can take, before it starts, when that is more than one turn or run. */
  onBudget?(budget: Budget): void;
}

export type Budget = { max_turns: number; max_proof_runs: number };

export const NO_CHECKS: Checks = { proof: null, fixRounds: 2, reviewer: null, apply: false };

export function checkTask(task: string, example: Advice): void {
  if (task.trim() === "") throw usageError("The task is empty.", example);
  checkTextSize(Buffer.byteLength(task), "The task");
}

/** Flags beat what is `inherited`, and with nothing inherited they beat the settings. */
export function chooseAccess(
  agent: AgentName,
  flags: AccessFlags,
  settings: Settings,
  inherited?: Access,
): Access {
  const { readOnly, allowRun, allowAll } = flags;
  if ([readOnly, allowRun, allowAll].filter(Boolean).length > 1) {
    throw usageError("--read-only, --allow-run and --allow-all exclude each other.", "Keep one of them.");
  }
  const flagged = [readOnly, allowRun, allowAll].some((flag) => flag !== undefined);
  if (!flagged && inherited) return inherited;
  const level = readOnly ? "read-only" : allowAll ? "all" : flagged ? "default" : settings.get("access");
  if (level !== "default") return { level };
  // An agent that runs any program in its sandbox has no use for the user's standing list.
  const standing = AGENTS[agent].capabilities.noAllowRun ? [] : settings.get("allowRun");
  return { level, run: [...new Set([...standing, ...(allowRun ?? []).flatMap((list) => list.split(","))])] };
}

export function chooseLimits(flags: TurnFlags, settings: Settings, inherited?: Limits): Limits {
  const { retry, timeout } = flags;
  // An empty flag turns the setting off.
  const named =
    flags.fallback?.filter(Boolean) ?? (inherited?.fallbackNamed ? inherited.fallback : undefined);
  const fallback = named ?? settings.get("fallback");
  for (const choice of fallback.map(parseAgentAndModel)) {
    // A misspelt or missing one must not come to light only when it is needed.
    if (flags.fallback) resolveAgent(settings, "delegate", { ...choice, access: { level: "read-only" } });
  }
  return {
    fallback,
    fallbackNamed: !!named,
    waitForQuota: flags.waitForQuota ?? inherited?.waitForQuota,
    retries: inherited && retry === undefined ? inherited.retries : settings.get("retry", retry),
    timeoutMs: inherited && timeout === undefined ? inherited.timeoutMs : settings.get("timeout", timeout),
  };
}

export function chooseChecks(
  flags: CheckFlags,
  worker: ResolvedAgent,
  settings: Settings,
  inherited?: Checks,
  earlierAuthors: Authors = [],
): Checks {
  if (worker.access.level === "read-only") {
    refuseFlags(
      { proof: flags.proof, review: flags.review || flags.reviewer, apply: flags.apply },
      "--read-only",
    );
    return NO_CHECKS;
  }
  const review =
    flags.review ?? (!!flags.reviewer || (inherited ? !!inherited.reviewer : settings.get("review")));
  const keptReviewer = flags.reviewer ? null : inherited?.reviewer;
  const allowUnverified = flags.allowUnverifiedModel ?? inherited?.allowUnverified;
  const authors = [...earlierAuthors, expectedVendor(worker)];
  const choose = (): ResolvedAgent | null => {
    const choice = flags.reviewer ? parseAgentAndModel(flags.reviewer) : inspectorOf(authors, settings);
    return (
      chooseReviewers([choice], () => authors, { role: "inspect", settings, allowUnverified })[0] ?? null
    );
  };
  if (review && keptReviewer) checkReviewer(keptReviewer, authors, { allowUnverified });
  const reviewer = review ? (keptReviewer ?? choose()) : null;
  return {
    proof:
      inherited && flags.proof === undefined
        ? inherited.proof
        : proofOrder(settings.get("proof", flags.proof), settings),
    fixRounds: inherited?.fixRounds ?? NO_CHECKS.fixRounds,
    reviewer,
    allowUnverified,
    apply: flags.apply ?? inherited?.apply ?? settings.get("apply"),
  };
}

/** Work that has passed from one side to the other needs a third vendor. */
function inspectorOf(authors: Authors, settings: Settings): AgentChoice {
  const usual = usualInspector(authors, settings);
  if (new Set(authors).size < 2) return usual;
  const installed = CODING_AGENTS.filter((agent) =>
    installedCli(agent, settings.find(`${agent}.bin`)?.value),
  );
  const isIndependent = ({ agent, model }: AgentChoice): boolean =>
    isSecondVendor({ agent, ...chooseModel(settings, "inspect", agent, model) }, authors);
  return [usual, ...installed.map((agent) => ({ agent }))].find(isIndependent) ?? usual;
}

/** No option is dropped in silence. */
export function refuseFlags(flags: Record<string, unknown>, because: string): void {
  const name = Object.keys(flags).find((key) => flags[key]);
  if (name) throw usageError(`--${name} does not work with ${because}.`, `Leave out --${name}.`);
}

/** Each proof round is a turn, and each may be inspected, with one repair. So may a pass that is in doubt, again. */
export function mostTurns({ proof, fixRounds, reviewer }: Checks): number {
  return (proof ? 1 + fixRounds : 1) * (reviewer ? 3 : 1) + (proof && reviewer ? 2 : 0);
}

export function mostRuns({ proof, fixRounds, apply }: Pick<Checks, "proof" | "fixRounds" | "apply">): number {
  return (
    mostProofRuns(proof, { rounds: 1 + fixRounds, afterTurn: true }) + mostLandingRuns(apply ? proof : null)
  );
}

/** Every turn has its retries. */
export function announceBudget(
  turns: number,
  { retries, fallback = [] }: Limits,
  { onBudget }: BudgetListener,
  proofRuns = 0,
): Budget {
  const budget = { max_turns: (turns && turns + fallback.length) * (1 + retries), max_proof_runs: proofRuns };
  if (budget.max_turns > 1 || proofRuns > 1) onBudget?.(budget);
  return budget;
}
