import { undoJob } from "../../jobs/change/apply.ts";
import { undoneText } from "../../render/actions.ts";
import { publicJob } from "../../render/job-json.ts";
import { command } from "../command.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "Take an applied change out again",
  args: "<id>",
  examples: ["undo k3f9"],
  run: async (invocation) => undoJob(await namedJob(invocation), invocation),
  text: undoneText,
  json: publicJob,
});
