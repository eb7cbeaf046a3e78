import { check } from "../../features/loop/check.ts";
import { buildPlan, inspectCode, reviewPlan, runProof } from "../../features/loop/host-steps.ts";
import { endLoop, loopStatus, startLoop } from "../../features/loop/status.ts";
import { race } from "../../features/race/race.ts";
import { route } from "../../features/route/route.ts";
import { checkText, loopStatusText } from "../../render/loop.ts";
import { recommendationText } from "../../render/route.ts";
import { requireProjectFile, requireProjectPlan } from "../project-paths.ts";
import { refuseStrayOptions } from "../refusals.ts";
import { replyToStart } from "../started.ts";
import type { Call } from "../tool.ts";
import { configuredProof } from "./job-calls.ts";
import type { LoopArgs } from "./loop.ts";

export async function raceCall(
  {
    task,
    proof,
    ...options
  }: { task: string; with: string[]; proof?: boolean; review?: boolean; first?: boolean },
  call: Call,
): Promise<string> {
  return replyToStart(
    await race(task, { ...options, ...call.caller, proof: await configuredProof(proof, call) }),
    call,
  );
}

export async function routeCall(
  { host_model, ...options }: { situation: string; priority?: string; host_model?: string },
  { caller }: Call,
): Promise<string> {
  return recommendationText(await route("", { ...options, ...caller, hostModel: host_model }));
}

const MODEL = ["model", "effort", "host_model"] as const;

const SENDS_PLAN: LoopArgs["step"][] = ["review", "build", "inspect"];

const TAKES: Record<LoopArgs["step"], (keyof LoopArgs)[]> = {
  status: [],
  start: [
    "plan",
    "log",
    "with",
    "builder",
    "inspector",
    "host_model",
    "rounds",
    "max_fix_rounds",
    "max_inspection_rounds",
    "inspect",
  ],
  review: ["plan", "log", "feedback", "with", "rounds", "fresh", ...MODEL],
  check: ["plan"],
  build: ["plan", "log", "feedback", "builder", "inspector", "max_fix_rounds", "unreviewed_spec", ...MODEL],
  proof: [],
  inspect: ["with", "base", "focus", "max_inspection_rounds", ...MODEL],
  check_code: ["plan"],
  end: [],
};

export async function loopCall({ step, ...args }: LoopArgs, call: Call): Promise<string> {
  const { cwd } = call.caller;
  refuseStrayOptions(`The step ${step}`, args, TAKES[step]);
  for (const path of [args.plan, args.log]) if (path !== undefined) requireProjectFile(cwd, path);
  if (args.plan === undefined && SENDS_PLAN.includes(step))
    await requireProjectPlan(cwd, { optional: step === "inspect" });
  const options = {
    ...args,
    ...call.caller,
    hostModel: args.host_model,
    rounds: args.rounds?.toString(),
    maxFixRounds: args.max_fix_rounds?.toString(),
    maxInspectionRounds: args.max_inspection_rounds?.toString(),
    unreviewedSpec: args.unreviewed_spec,
  };
  if (step === "status") return loopStatusText(await loopStatus(cwd));
  if (step === "start") return loopStatusText(await startLoop(options));
  if (step === "end") return loopStatusText(await endLoop(cwd));
  if (step === "check" || step === "check_code")
    return checkText(await check({ ...options, code: step === "check_code" }));
  const start = { review: reviewPlan, build: buildPlan, proof: runProof, inspect: inspectCode }[step];
  return replyToStart(await start(options), call, true);
}
