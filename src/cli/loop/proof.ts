import { runProof } from "../../loop/host-steps.ts";
import { command } from "../command.ts";
import { BACKGROUND_FLAG, LIMIT_FLAGS, startedJobOutput, waitIf } from "../started-job.ts";

export default command({
  summary: "Run the proof on the present code, and record it",
  args: "[command]",
  flags: { timeout: LIMIT_FLAGS.timeout, ...BACKGROUND_FLAG },
  examples: ['proof "npm test"'],
  run: async ({ args, flags, cwd }) =>
    waitIf(!flags.background, await runProof({ ...flags, cwd, command: args[0] })),
  ...startedJobOutput,
});
