import { type Advice, advice, inCliWords } from "../../advice.ts";
import { loadSettings, type Settings } from "../../config/settings.ts";
import { unpin } from "../../git/pins.ts";
import { openRepo, type Repo } from "../../git/repo.ts";
import type { Finding } from "../../jobs/review.ts";
import { cancelJob } from "../../jobs/run/cancel.ts";
import type { Options } from "../../operations/catalog.ts";
import { choicesFromFlags } from "../../verify/review/choose-reviewers.ts";
import { displayPath } from "../../workspace/paths.ts";
import { fixesUsed, inspectionsOf, openFindings, planRounds, roundsUsed } from "./caps.ts";
import { checkoutScope, handOver, workOf } from "./code-scope.ts";
import { chooseBuildRoles } from "./config.ts";
import { appendToLog } from "./log.ts";
import type { Loop } from "./loop.ts";
import { nextHostStep } from "./next-action.ts";
import type { NextStep } from "./next-step.ts";
import { withLoop } from "./open.ts";
import { loopIn, loops, runningRound } from "./records.ts";
import { builderOf, inspectorsOf, reviewersOf } from "./roles.ts";

export interface LoopStatus extends Pick<NextStep, "first" | "next"> {
  reason: Advice;
  phase: NextStep["phase"] | "none" | "ended";
  plan?: string | null;
  log?: string | null;
  proof?: string | null;
  base?: string | null;
  roles?: Record<"planner" | "reviewer" | "builder" | "inspector", string>;
  rounds?: Record<"review" | "fix" | "inspection", { used: number; max: number }>;
  findings: Finding[];
}

const NO_LOOP: LoopStatus = {
  phase: "none",
  reason: "No loop is open in this repository.",
  next: { op: "review" },
  findings: [],
};

export async function loopStatus(cwd: string): Promise<LoopStatus> {
  const [repo, settings] = await Promise.all([openRepo(cwd), loadSettings(cwd)]);
  const loop = await loopIn(repo, settings);
  return loop ? describe(repo, loop, settings) : NO_LOOP;
}

async function describe(repo: Repo, loop: Loop, settings: Settings): Promise<LoopStatus> {
  const [plan, log] = [loop.plan, loop.log].map((path) => path && displayPath(loop.root, path));
  const { scope } = await checkoutScope(repo, loop, settings);
  const work = workOf(loop, scope);
  const { phase, reason, otherwise, first, next } = await nextHostStep(loop, scope);
  const names = (choices: { agent: string }[]): string => choices.map(({ agent }) => agent).join(", ");
  return {
    phase,
    reason: otherwise ? advice`${reason} ${otherwise}` : reason,
    first,
    next,
    plan,
    log,
    proof: loop.proof,
    base: scope.base.doubt ? null : scope.base.commit,
    roles: loop.host
      ? {
          planner: loop.host,
          reviewer: names(reviewersOf(loop)),
          builder: builderOf(loop).agent,
          inspector: loop.inspect ? names(inspectorsOf(loop, settings)) : "off",
        }
      : undefined,
    rounds: {
      review: { used: roundsUsed(planRounds(loop)), max: loop.limits.rounds },
      fix: { used: fixesUsed(loop), max: loop.limits.fixRounds },
      inspection: { used: roundsUsed(inspectionsOf(loop, work)), max: loop.limits.inspectionRounds },
    },
    findings: openFindings(loop, work),
  };
}

export type StartOptions = Options<"loop start">;

/** Starts a loop, or reconfigures the open one. Its counts stay until `endLoop`. */
export async function startLoop(options: StartOptions): Promise<LoopStatus> {
  const amend = (loop: Loop): Partial<Loop> => ({
    ...chooseBuildRoles(loop, options),
    reviewers: options.with ? choicesFromFlags({ with: options.with }, []) : loop.reviewers,
    inspect: options.inspect ?? loop.inspect,
  });
  return withLoop(options, { plan: true, host: true, amend }, ({ source, loop, settings }) =>
    describe(source.repo, loop, settings),
  );
}

/** Closes the loop as it stands, which ends its plan's approval, and not its code's. */
export async function endLoop(cwd: string): Promise<LoopStatus> {
  const [repo, settings] = await Promise.all([openRepo(cwd), loadSettings(cwd)]);
  const running = await loopIn(repo, settings).then((loop) => loop && runningRound(loop));
  if (running) await cancelJob(running.job);
  const loop = await loopIn(repo, settings);
  if (!loop) return NO_LOOP;
  const status = await describe(repo, loop, settings);
  appendToLog(loop, `Loop ended${status.phase === "done" ? "" : " unfinished"}`, [
    inCliWords(status.reason),
    ...status.findings.map(({ id, severity, evidence }) => `Still open: ${id} (${severity}) ${evidence}`),
  ]);
  await handOver(repo, loop);
  loops.remove(loop.key);
  await unpin(repo, [loop.id]);
  const reason =
    status.phase === "done" ? status.reason : `The loop was ended unfinished, in the ${status.phase} phase.`;
  return { ...status, phase: "ended", reason, first: undefined, next: "" };
}
