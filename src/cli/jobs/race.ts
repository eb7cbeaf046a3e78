import { race } from "../../features/race/race.ts";
import { command } from "../command.ts";
import { FILE_FLAG, readInput } from "../read-input.ts";
import {
  CHECK_FLAGS,
  LIMIT_FLAGS,
  onBudget,
  startedJobOutput,
  TASK_FLAGS,
  WRITE_FLAGS,
  waitIf,
} from "../started-job.ts";

export default command({
  summary: "Give one task to several agents, and compare",
  args: "[...task]",
  flags: {
    ...FILE_FLAG,
    with: { value: "agent[:model]", many: true, help: "An entrant; give two or more" },
    first: { help: "Cancel the rest when one passes" },
    setup: { value: "command", help: "Prepare each copy before its agent starts" },
    ...CHECK_FLAGS,
    ...WRITE_FLAGS,
    ...LIMIT_FLAGS,
    wait: TASK_FLAGS.wait,
  },
  examples: ['race "fix the tests" --with cursor --with codex --proof "npm test"'],
  run: async ({ args, flags, cwd }) =>
    waitIf(
      flags.wait,
      await race(await readInput(args, flags.file, "The task"), { ...flags, cwd, onBudget }),
    ),
  ...startedJobOutput,
});
