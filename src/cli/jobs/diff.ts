import { diffJob } from "../../jobs/change/diff.ts";
import { publicJob } from "../../render/job-json.ts";
import { command } from "../command.ts";
import { onTerminal, tell } from "../output.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "Show a job's change, also while it runs",
  args: "<id>",
  flags: { stat: { help: "List the files and line counts only" } },
  examples: ["diff k3f9", "diff k3f9 > change.patch"],
  verbatim: true,
  run: async (invocation) => diffJob(await namedJob(invocation), invocation.cwd),
  async text({ job, patch }, { flags }) {
    if (flags.stat) return (await import("../../render/diff.ts")).statText(job);
    if (job.files.length === 0) tell("No files were changed.");
    return onTerminal() ? (await import("../../render/diff.ts")).patchText(await patch.text()) : patch;
  },
  json: async ({ job, patch }, { flags }) => ({
    ...publicJob(job),
    ...(!flags.stat && { patch: await patch.text() }),
  }),
});
