import { markRead } from "../../jobs/find.ts";
import { exitCodeOf } from "../../jobs/outcome.ts";
import { resultText } from "../../render/job.ts";
import { publicJob } from "../../render/job-json.ts";
import { command } from "../command.ts";
import { terminalWidth } from "../output.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "Show a job's answer, change and usage",
  args: "<id>",
  examples: ["result k3f9"],
  verbatim: true,
  run: async (invocation) => markRead(await namedJob(invocation)),
  text: (job) => resultText(job, { width: terminalWidth() }),
  json: publicJob,
  exit: exitCodeOf,
});
