import { buildPlan } from "../../features/loop/host-steps.ts";
import { command } from "../command.ts";
import { BACKGROUND_FLAG, onBudget, startedJobOutput, WRITE_FLAGS, waitIf } from "../started-job.ts";
import {
  CAP_FLAGS,
  CAST_FLAGS,
  FEEDBACK_FLAG,
  LOG_FLAG,
  PLAN_FLAG,
  PROOF_FLAG,
  readFeedback,
  STEP_FLAGS,
} from "./flags.ts";

export default command({
  summary: "Have an agent build the approved plan, or fix it",
  flags: {
    ...CAST_FLAGS,
    ...PROOF_FLAG,
    ...PLAN_FLAG,
    ...LOG_FLAG,
    ...FEEDBACK_FLAG,
    unreviewedSpec: { help: "Build without an approval; this is logged" },
    maxFixRounds: CAP_FLAGS.maxFixRounds,
    ...WRITE_FLAGS,
    ...STEP_FLAGS,
    ...BACKGROUND_FLAG,
  },
  examples: ['build --builder cursor --proof "npm test"'],
  run: async ({ flags, cwd }) =>
    waitIf(
      !flags.background,
      await buildPlan({ ...flags, cwd, onBudget, feedback: await readFeedback(flags.feedback) }),
    ),
  ...startedJobOutput,
});
