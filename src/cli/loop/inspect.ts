import { inspectCode } from "../../features/loop/host-steps.ts";
import { command } from "../command.ts";
import { readInput } from "../read-input.ts";
import { BACKGROUND_FLAG, onBudget, startedJobOutput, waitIf } from "../started-job.ts";
import { CAP_FLAGS, PROOF_FLAG, REVIEWER_FLAGS, STEP_FLAGS } from "./flags.ts";

export default command({
  summary: "Have another vendor inspect the changed code",
  args: "[...focus]",
  flags: {
    base: { value: "ref", help: "Inspect everything since this commit" },
    ...PROOF_FLAG,
    maxInspectionRounds: CAP_FLAGS.maxInspectionRounds,
    ...REVIEWER_FLAGS,
    ...STEP_FLAGS,
    ...BACKGROUND_FLAG,
  },
  examples: ["inspect", 'inspect --base main --host claude "error handling"'],
  run: async ({ args, flags, cwd }) =>
    waitIf(
      !flags.background,
      await inspectCode({ ...flags, cwd, onBudget, focus: await readInput(args, undefined, "The focus") }),
    ),
  ...startedJobOutput,
});
