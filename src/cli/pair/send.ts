import { sendToPairing } from "../../features/pair/on-demand.ts";
import { command } from "../command.ts";
import { readInput } from "../read-input.ts";
import { BACKGROUND_FLAG, LIMIT_FLAGS, startedJobOutput, waitIf } from "../started-job.ts";
import { ID_FLAG, PATH_FLAGS } from "./flags.ts";

export default command({
  summary: "Follow up, with what changed since the last turn",
  args: "[...message]",
  flags: {
    ...ID_FLAG,
    file: PATH_FLAGS.file,
    include: { ...PATH_FLAGS.include, help: "Refused: they are set at the start" },
    model: { value: "id", help: "Refused unless it is the pinned one" },
    effort: { value: "level", help: "Refused unless it is the pinned one" },
    ...LIMIT_FLAGS,
    ...BACKGROUND_FLAG,
  },
  examples: ['pair send "I fixed F1. F2 is intended."'],
  async run({ args, flags, cwd }) {
    const message = await readInput(args, undefined, "The message");
    return waitIf(!flags.background, await sendToPairing(message, { ...flags, files: flags.file, cwd }));
  },
  ...startedJobOutput,
});
