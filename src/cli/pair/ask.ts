import { ask } from "../../features/ask/ask.ts";
import { command } from "../command.ts";
import { readInput } from "../read-input.ts";
import { BACKGROUND_FLAG, LIMIT_FLAGS, startedJobOutput, waitIf } from "../started-job.ts";
import { PATH_FLAGS, ROUTE_FLAGS } from "./flags.ts";

export default command({
  summary: "Put one read-only question to another agent",
  args: "[...question]",
  flags: {
    agent: { value: "name", help: "cursor, claude, codex, grok or xai" },
    ...ROUTE_FLAGS,
    ...PATH_FLAGS,
    session: { value: "id", help: "Follow up an earlier question's job or session" },
    ...LIMIT_FLAGS,
    ...BACKGROUND_FLAG,
  },
  examples: ['ask "is this lock safe?" --agent codex --file src/lock.ts', 'ask "why?" --session k3f9'],
  async run({ args, flags, cwd }) {
    const question = await readInput(args, undefined, "The question");
    return waitIf(!flags.background, await ask(question, { ...flags, files: flags.file, cwd }));
  },
  ...startedJobOutput,
});
