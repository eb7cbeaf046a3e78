import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { race } from "../../delegate/race.ts";
import { usageError } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { check } from "../../loop/check.ts";
import { buildPlan, inspectCode, reviewPlan, runProof } from "../../loop/host-steps.ts";
import { absolutePath } from "../../loop/plan.ts";
import { endLoop, loopStatus, startLoop } from "../../loop/status.ts";
import { checkText, loopStatusText } from "../../loop/text.ts";
import { route, routeText } from "../../route/route.ts";
import { isInside } from "../../workspace/paths.ts";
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
  return routeText(await route("", { ...options, ...caller, hostModel: host_model }));
}

const MODEL = ["model", "effort", "host_model"] as const;

/** What each step takes. Anything else is an error, since dropping it would mislead. */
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
  const stray = Object.keys(args).find((name) => !TAKES[step].includes(name as keyof LoopArgs));
  if (stray)
    throw usageError(
      `The step ${step} has no option ${stray}.`,
      `It takes: ${TAKES[step].join(", ") || "nothing"}.`,
    );
  for (const path of [args.plan, args.log]) if (path !== undefined) requireInProject(cwd, path);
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

/** This server runs outside the host's sandbox, so a tool must not read or write beyond the project for it. */
function requireInProject(cwd: string, path: string): void {
  let existing = absolutePath(cwd, path);
  while (!existsSync(existing)) existing = dirname(existing);
  if (isInside(findRoot(cwd).root, realpathSync.native(existing))) return;
  throw usageError(
    `${path} is outside the project.`,
    "Copy it into the project, or use the claudor command.",
  );
}
