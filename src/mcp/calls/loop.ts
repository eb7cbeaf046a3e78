import { inspect, namesCommits } from "../../features/inspect.ts";
import { check } from "../../features/loop/check.ts";
import { buildPlan, reviewPlan, runProof } from "../../features/loop/host-steps.ts";
import { endLoop, loopStatus, startLoop } from "../../features/loop/status.ts";
import { route } from "../../features/route/route.ts";
import { checkText } from "../../render/check.ts";
import { loopStatusText } from "../../render/loop.ts";
import { recommendationText } from "../../render/route.ts";
import { requireProjectPlan } from "../project-paths.ts";
import { replyToStart } from "../started.ts";
import type { Calls } from "../tool.ts";

export default {
  route: async ({ task = "", ...options }) => recommendationText(await route(task, options)),

  "loop status": async ({ cwd }) => loopStatusText(await loopStatus(cwd)),

  "loop start": async (options) => loopStatusText(await startLoop(options)),

  "loop end": async ({ cwd }) => loopStatusText(await endLoop(cwd)),

  check: async (options) => checkText(await check(options)),

  async review(options, call) {
    if (options.plan === undefined) await requireProjectPlan(options.cwd, { optional: false });
    return replyToStart(await reviewPlan(options), call, true);
  },

  async build(options, call) {
    if (options.plan === undefined) await requireProjectPlan(options.cwd, { optional: false });
    return replyToStart(await buildPlan(options), call, true);
  },

  proof: async (options, call) => replyToStart(await runProof(options), call, true),

  async inspect(options, call) {
    if (!namesCommits(options)) await requireProjectPlan(options.cwd, { optional: true });
    return replyToStart(await inspect(options), call, true);
  },
} satisfies Partial<Calls>;
