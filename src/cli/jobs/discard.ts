import { discardJob } from "../../jobs/change/discard.ts";
import { discardedText } from "../../render/actions.ts";
import { publicJob } from "../../render/job-json.ts";
import { command } from "../command.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "Give up a job's change and free its files",
  args: "<id>",
  examples: ["discard k3f9"],
  run: async (invocation) => discardJob(await namedJob(invocation)),
  text: discardedText,
  json: publicJob,
});
