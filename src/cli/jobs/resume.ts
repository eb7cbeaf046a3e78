import { resumeJob } from "../../features/delegate/resume.ts";
import { command } from "../command.ts";
import { FILE_FLAG, readInput } from "../read-input.ts";
import { onBudget, startedJobOutput, TASK_FLAGS, waitIf } from "../started-job.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "Continue a job's session as a new job",
  args: "<id> [...text]",
  flags: { ...FILE_FLAG, rebase: { help: "Move its change onto the present checkout" }, ...TASK_FLAGS },
  examples: ['resume k3f9 "also cover the error path"', "resume k3f9 --rebase"],
  async run({ args, flags, cwd }) {
    const job = await namedJob({ args, cwd });
    const text = await readInput(args.slice(1), flags.file, "The text");
    return waitIf(flags.wait, await resumeJob(job, text, { ...flags, cwd, onBudget }));
  },
  ...startedJobOutput,
});
