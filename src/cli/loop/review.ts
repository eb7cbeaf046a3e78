import { reviewPlan } from "../../features/loop/host-steps.ts";
import { command } from "../command.ts";
import { BACKGROUND_FLAG, onBudget, startedJobOutput, waitIf } from "../started-job.ts";
import {
  CAP_FLAGS,
  FEEDBACK_FLAG,
  LOG_FLAG,
  PLAN_FLAG,
  PROOF_FLAG,
  REVIEWER_FLAGS,
  readFeedback,
  STEP_FLAGS,
} from "./flags.ts";

export default command({
  summary: "Have another vendor review a plan",
  flags: {
    ...PLAN_FLAG,
    ...FEEDBACK_FLAG,
    ...LOG_FLAG,
    rounds: CAP_FLAGS.rounds,
    fresh: { help: "Ask again although nothing has changed" },
    ...PROOF_FLAG,
    ...REVIEWER_FLAGS,
    ...STEP_FLAGS,
    ...BACKGROUND_FLAG,
  },
  examples: ["review --host claude", "review --feedback answers.md --with cursor --with codex"],
  run: async ({ flags, cwd }) =>
    waitIf(
      !flags.background,
      await reviewPlan({ ...flags, cwd, onBudget, feedback: await readFeedback(flags.feedback) }),
    ),
  ...startedJobOutput,
});
