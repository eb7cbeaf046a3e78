import { RUNNERS } from "../features/kinds.ts";
import { emptyTrash, pruneExpired } from "../jobs/change/prune.ts";
import { notifyDesktop } from "../jobs/notify/desktop.ts";
import { supervise } from "../jobs/run/supervise.ts";
import { command } from "./command.ts";

export default command({
  summary: "Run one job to its end",
  args: "<id>",
  examples: ["supervise k3f9qa"],
  standalone: true,
  async run({ args: [id = ""] }) {
    const job = await supervise(id, RUNNERS);
    // Nobody waits for a supervisor whose job has ended, so this slows no command.
    await notifyDesktop(job).catch(console.error);
    emptyTrash();
    await pruneExpired();
    emptyTrash();
  },
  text: () => null,
});
