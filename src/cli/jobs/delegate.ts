import { usageError } from "../../errors.ts";
import { delegate } from "../../features/delegate/delegate.ts";
import { command } from "../command.ts";
import { FILE_FLAG, readInput } from "../read-input.ts";
import { onBudget, startedJobOutput, TASK_FLAGS, waitIf } from "../started-job.ts";

export default command({
  summary: "Hand a task to another agent, in the background",
  args: "[...task]",
  flags: {
    ...FILE_FLAG,
    agent: { value: "name", help: "cursor, claude, codex or grok (default other side)" },
    worktree: { help: "Work in a copy of the checkout (default)" },
    inPlace: { help: "Edit the checkout itself" },
    setup: { value: "command", help: "Prepare the copy before the agent starts" },
    ...TASK_FLAGS,
  },
  examples: ['delegate "refactor auth"', 'delegate - --agent codex --proof "npm test" --apply < task.md'],
  async run({ args, flags, cwd }) {
    if (flags.worktree && flags.inPlace)
      throw usageError("--worktree and --in-place exclude each other.", "Keep one of them.");
    const inPlace = flags.inPlace ?? (flags.worktree === undefined ? undefined : !flags.worktree);
    const workspace = inPlace === undefined ? undefined : inPlace ? "in-place" : "worktree";
    const task = await readInput(args, flags.file, "The task");
    return waitIf(flags.wait, await delegate(task, { ...flags, cwd, workspace, onBudget }));
  },
  ...startedJobOutput,
});
