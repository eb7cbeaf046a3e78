import { turnOn } from "../../features/pair/continuous/switch.ts";
import { statusText } from "../../render/pair-status.ts";
import { command, HOST_FLAG } from "../command.ts";
import { readInput } from "../read-input.ts";
import { consentFrom } from "./consent.ts";
import { REVIEWER_FLAGS } from "./flags.ts";

export default command({
  summary: "Have every edit in Claude Code reviewed",
  args: "[...context]",
  flags: {
    ...REVIEWER_FLAGS,
    gate: { help: "Hold a turn's end for high findings and reviews" },
    include: { value: "pattern", many: true, help: "Review only these files; may be repeated" },
    ignore: { value: "pattern", many: true, help: "Skip these files; may be repeated" },
    ...HOST_FLAG,
  },
  examples: ["pair on --model gpt-6-sol --effort medium --gate"],
  async run({ args, flags, cwd }) {
    const context = await readInput(args, undefined, "The context");
    return turnOn({ ...flags, context, cwd, askConsent: consentFrom(flags.yes) });
  },
  text: statusText,
});
