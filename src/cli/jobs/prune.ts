import { loadSettings } from "../../config/settings.ts";
import { emptyTrash, pruneExpired, pruneJobs } from "../../jobs/change/prune.ts";
import { reapActiveJobs } from "../../jobs/run/reap.ts";
import { plural } from "../../text/count.ts";
import { parseDuration } from "../../text/duration.ts";
import { command } from "../command.ts";

export default command({
  summary: "Remove old jobs, except unread or unapplied ones",
  flags: {
    olderThan: { value: "time", help: "Such as 12h (default: claudor.pruneDays)" },
    all: { help: "Whatever their age" },
  },
  examples: ["prune", "prune --older-than 1d"],
  async run({ flags, cwd }) {
    const age = flags.all
      ? 0
      : flags.olderThan === undefined
        ? null
        : parseDuration(flags.olderThan, "--older-than");
    // A bad value here gets its message; pruning only passes over such a repository.
    (await loadSettings(cwd)).get("pruneDays");
    await reapActiveJobs();
    const pruned = await (age === null ? pruneExpired() : pruneJobs(Date.now() - age));
    emptyTrash();
    return { pruned };
  },
  text: ({ pruned }) =>
    `Pruned ${plural(pruned.length, "job")}. Unread results and unapplied changes are always kept.`,
});
