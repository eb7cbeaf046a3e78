import { applyJob } from "../../jobs/change/apply.ts";
import { appliedText } from "../../render/actions.ts";
import { publicJob } from "../../render/job-json.ts";
import { command } from "../command.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "Merge a job's change into your checkout",
  args: "<id>",
  flags: { check: { help: "Only say whether it would apply" } },
  examples: ["apply k3f9", "apply k3f9 --check"],
  run: async ({ args, flags, cwd }) => applyJob(await namedJob({ args, cwd }), { cwd, check: flags.check }),
  text: appliedText,
  json: publicJob,
});
