import { RUNNERS } from "../../features/kinds.ts";
import { collectStores } from "../../git/collect.ts";
import { tendCaches } from "../../jobs/change/caches.ts";
import { emptyTrash } from "../../jobs/change/job-workspace.ts";
import { migrateOldRefs, pruneExpired } from "../../jobs/change/prune.ts";
import { sweepSpares } from "../../jobs/change/spare-copies.ts";
import { notifyDesktop } from "../../jobs/notify/desktop.ts";
import { supervise } from "../../jobs/run/supervise.ts";
import { command } from "../command.ts";

export default {
  supervise: command(
    { summary: "Run one job to its end", args: { id: { required: true } }, examples: ["supervise k3f9qa"] },
    {
      standalone: true,
      async run({ args: [id = ""] }) {
        const job = await supervise(id, RUNNERS);
        // Nobody waits for a supervisor whose job has ended, so this slows no command.
        await notifyDesktop(job).catch(console.error);
        await sweepSpares();
        emptyTrash();
        await pruneExpired();
        await collectStores();
        emptyTrash();
      },
      text: () => null,
    },
  ),

  sweep: command(
    { summary: "Delete freed workspaces", examples: ["sweep"] },
    {
      standalone: true,
      async run() {
        await tendCaches();
        emptyTrash();
        await migrateOldRefs();
      },
      text: () => null,
    },
  ),

  "at-limit": command(
    {
      summary: "Offer or start the handoff of a session that has hit its limit",
      args: { root: { required: true }, transcript: { required: true }, message: {} },
      examples: ["at-limit /path/to/project session.jsonl"],
    },
    {
      async run({ args: [root = "", transcript = "", message = ""] }) {
        const { answerLimit } = await import("../../features/handoff/at-limit.ts");
        const { noteFault } = await import("../../setup/hook-health.ts");
        await answerLimit({ root, transcript, message }).catch((error) => noteFault("handoff", error));
      },
      text: () => null,
    },
  ),

  "pair-watch": command(
    {
      summary: "Review a checkout's noted edits until none is left",
      args: { root: { required: true } },
      examples: ["pair-watch /path/to/project"],
    },
    {
      standalone: true,
      run: async ({ args: [root = ""] }) =>
        (await import("../../features/pair/continuous/watch.ts")).watch(root),
      text: () => null,
    },
  ),
};
