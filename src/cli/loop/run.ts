import { startUnattended } from "../../features/loop/unattended/start.ts";
import { command } from "../command.ts";
import { FILE_FLAG, readInput } from "../read-input.ts";
import {
  BACKGROUND_FLAG,
  LIMIT_FLAGS,
  onBudget,
  startedJobOutput,
  WRITE_FLAGS,
  waitIf,
} from "../started-job.ts";
import { AUTHOR_FLAGS, CAP_FLAGS, CAST_FLAGS, PROOF_FLAG, WITH_FLAG } from "./flags.ts";

export default command({
  summary: "Plan, review, build and inspect with no host",
  args: "[...goal]",
  flags: {
    ...FILE_FLAG,
    ...PROOF_FLAG,
    planner: { value: "agent[:model]", help: "Who plans (default: claude)" },
    ...WITH_FLAG,
    ...CAST_FLAGS,
    ...CAP_FLAGS,
    log: { value: "file", help: "The log (default: with the job's files)" },
    fresh: { help: "Start over, not from the last step" },
    ...WRITE_FLAGS,
    allowUnverifiedModel: AUTHOR_FLAGS.allowUnverifiedModel,
    retry: LIMIT_FLAGS.retry,
    timeout: { value: "time", help: "Deadline for each step (default 2h)" },
    ...BACKGROUND_FLAG,
  },
  examples: ['loop run "add rate limiting" --builder cursor --proof "npm test"'],
  run: async ({ args, flags, cwd }) =>
    waitIf(
      !flags.background,
      await startUnattended(await readInput(args, flags.file, "The goal"), { ...flags, cwd, onBudget }),
    ),
  ...startedJobOutput,
});
