import { runProof } from "../../features/loop/host-steps.ts";
import { command } from "../command.ts";
import { BACKGROUND_FLAG, LIMIT_FLAGS, onBudget, startedJobOutput, waitIf } from "../started-job.ts";

export default command({
  summary: "Run the proof on the present code, and record it",
  args: "[command]",
  flags: {
    job: { value: "id", help: "Prove that job's change again instead" },
    timeout: LIMIT_FLAGS.timeout,
    ...BACKGROUND_FLAG,
  },
  examples: ['proof "npm test"', "proof --job k3f9"],
  run: async ({ args, flags, cwd }) =>
    waitIf(!flags.background, await runProof({ ...flags, cwd, onBudget, command: args[0] })),
  ...startedJobOutput,
});
