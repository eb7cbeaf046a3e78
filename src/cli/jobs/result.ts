import { markRead } from "../../jobs/find.ts";
import { exitCodeOf, publicJob } from "../../jobs/outcome.ts";
import { resultText } from "../../render/job.ts";
import { command } from "../command.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "Show a job's answer, change and usage",
  args: "<id>",
  examples: ["result k3f9"],
  run: async (invocation) => markRead(await namedJob(invocation)),
  text: resultText,
  json: publicJob,
  exit: exitCodeOf,
});
