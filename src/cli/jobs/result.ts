import { markRead } from "../../jobs/find.ts";
import { exitCodeOf, publicJob } from "../../jobs/outcome.ts";
import { resultText } from "../../render/job.ts";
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
