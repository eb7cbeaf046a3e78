import { notifyDesktop } from "../jobs/notify-desktop.ts";
import { emptyTrash, pruneExpired } from "../jobs/prune.ts";
import type { Work } from "../jobs/run.ts";
import { supervise } from "../jobs/supervise.ts";
import { command } from "./command.ts";

/** By the name in a job's work order. */
const WORKS: Record<string, () => Promise<Work>> = {
  delegate: async () => (await import("../delegate/work.ts")).delegateWork,
  race: async () => (await import("../delegate/race-work.ts")).raceWork,
  "review-plan": async () => (await import("../loop/review-plan-work.ts")).planReviewWork,
  build: async () => (await import("../loop/build-work.ts")).buildWork,
  proof: async () => (await import("../loop/proof-work.ts")).proofWork,
  "prove-job": async () => (await import("../loop/prove-job.ts")).proveJobWork,
  inspect: async () => (await import("../loop/inspect-work.ts")).inspectionWork,
  plan: async () => (await import("../loop/planner.ts")).planningWork,
  loop: async () => (await import("../loop/unattended.ts")).unattendedWork,
  review: async () => (await import("../review/review-job.ts")).reviewWork,
  trial: async () => (await import("../init/trial-work.ts")).trialWork,
  ask: async () => (await import("../pair/ask-work.ts")).askWork,
};

export default command({
  summary: "Run one job to its end",
  args: "<id>",
  examples: ["supervise k3f9qa"],
  standalone: true,
  async run({ args: [id = ""] }) {
    const job = await supervise(id, (name) => (WORKS[name] as () => Promise<Work>)());
    // Nobody waits for a supervisor whose job has ended, so this slows no command.
    await notifyDesktop(job).catch(console.error);
    emptyTrash();
    await pruneExpired();
    emptyTrash();
  },
  text: () => null,
});
