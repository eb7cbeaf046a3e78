import { markCancelSeen } from "../../jobs/find.ts";
import { cancelJob } from "../../jobs/run/cancel.ts";
import { cancelledText } from "../../render/actions.ts";
import { publicJob } from "../../render/job-json.ts";
import { command } from "../command.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "Stop a job, keeping its work so far",
  args: "<id>",
  examples: ["cancel k3f9"],
  run: async (invocation) => markCancelSeen(await cancelJob((await namedJob(invocation)).id)),
  text: cancelledText,
  json: publicJob,
});
