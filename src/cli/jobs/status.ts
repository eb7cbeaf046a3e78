import { listJobs } from "../../jobs/find.ts";
import { cardText } from "../../render/job.ts";
import { publicJob } from "../../render/job-json.ts";
import { listText } from "../../render/list.ts";
import { parseCount } from "../../text/count.ts";
import { command } from "../command.ts";
import { terminalWidth } from "../output.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "List this repository's jobs, or show one",
  args: "[id]",
  flags: {
    all: { help: "List every repository's jobs" },
    limit: { value: "n", help: "How many ended jobs to list (default 20)" },
  },
  examples: ["status", "status k3f9"],
  async run({ args, flags, cwd }) {
    if (args.length > 0) return await namedJob({ args, cwd });
    const limit = flags.limit === undefined ? undefined : parseCount(flags.limit, "--limit");
    return await listJobs({ cwd, all: flags.all, limit });
  },
  text(found, { flags }) {
    if (!Array.isArray(found)) return cardText(found);
    if (found.length === 0)
      return `No jobs${flags.all ? "" : " in this repository"}. Start one: claudor delegate "what to do"`;
    return listText(found, { withRepo: flags.all, width: terminalWidth() });
  },
  json: (found) => (Array.isArray(found) ? found.map(publicJob) : publicJob(found)),
});
