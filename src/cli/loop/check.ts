import { EXIT } from "../../errors.ts";
import { check } from "../../features/loop/check.ts";
import { checkText } from "../../render/loop.ts";
import { command } from "../command.ts";
import { AUTHOR_FLAGS, PLAN_FLAG } from "./flags.ts";

export default command({
  summary: "Say whether an approval still holds",
  flags: {
    ...PLAN_FLAG,
    code: { help: "Check the inspection and the proof instead" },
    staged: { help: "Check the index, as a pre-commit gate" },
    allowUnverifiedModel: AUTHOR_FLAGS.allowUnverifiedModel,
  },
  examples: ["check", "check --code --staged"],
  run: ({ flags, cwd }) => check({ ...flags, cwd }),
  text: checkText,
  exit: ({ approved }) => (approved ? EXIT.ok : EXIT.no),
});
