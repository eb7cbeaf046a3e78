import { requireModelAndEffort, startPairing } from "../../features/pair/on-demand.ts";
import { command } from "../command.ts";
import { readInput } from "../read-input.ts";
import { BACKGROUND_FLAG, LIMIT_FLAGS, startedJobOutput, waitIf } from "../started-job.ts";
import { consentFrom } from "./consent.ts";
import { PATH_FLAGS, REVIEWER_FLAGS } from "./flags.ts";

export default command({
  summary: "Start a pairing with a read-only Codex or Grok",
  args: "[...task]",
  flags: { ...REVIEWER_FLAGS, ...PATH_FLAGS, ...LIMIT_FLAGS, ...BACKGROUND_FLAG },
  examples: ['pair start "check the migration" --model gpt-6-sol --effort medium'],
  // Without consent, not even the store is made.
  standalone: true,
  async run({ args, flags, cwd }) {
    requireModelAndEffort(flags);
    const task = await readInput(args, undefined, "The task");
    const options = { ...flags, files: flags.file, cwd, askConsent: consentFrom(flags.yes) };
    return waitIf(!flags.background, await startPairing(task, options));
  },
  ...startedJobOutput,
});
