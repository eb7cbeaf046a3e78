import { emptyTrash, pruneExpired } from "../jobs/change/prune.ts";
import { notifyDesktop } from "../jobs/notify/desktop.ts";
import type { JobRunner } from "../jobs/run/context.ts";
import { supervise } from "../jobs/run/supervise.ts";
import { command } from "./command.ts";

/** By the name in a job's work order. */
const WORKS: Record<string, () => Promise<JobRunner>> = {
  delegate: async () => (await import("../features/delegate/work.ts")).delegateWork,
  race: async () => (await import("../features/race/work.ts")).raceWork,
  "review-plan": async () => (await import("../features/loop/steps/review-plan-work.ts")).planReviewWork,
  build: async () => (await import("../features/loop/steps/build-work.ts")).buildWork,
  proof: async () => (await import("../features/loop/steps/proof-work.ts")).proofWork,
  "prove-job": async () => (await import("../features/loop/steps/prove-job.ts")).proveJobWork,
  inspect: async () => (await import("../features/loop/steps/inspect-work.ts")).inspectionWork,
  plan: async () => (await import("../features/loop/unattended/planner.ts")).planningWork,
  loop: async () => (await import("../features/loop/unattended/work.ts")).unattendedWork,
  review: async () => (await import("../verify/review/review-job.ts")).reviewWork,
  trial: async () => (await import("../features/init/trial-work.ts")).trialWork,
  ask: async () => (await import("../features/ask/work.ts")).askWork,
};

export default command({
  summary: "Run one job to its end",
  args: "<id>",
  examples: ["supervise k3f9qa"],
  standalone: true,
  async run({ args: [id = ""] }) {
    const job = await supervise(id, (name) => (WORKS[name] as () => Promise<JobRunner>)());
    // Nobody waits for a supervisor whose job has ended, so this slows no command.
    await notifyDesktop(job).catch(console.error);
    emptyTrash();
    await pruneExpired();
    emptyTrash();
  },
  text: () => null,
});
