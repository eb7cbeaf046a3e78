import { startLoop } from "../../features/loop/status.ts";
import { loopStatusText } from "../../render/loop.ts";
import { command } from "../command.ts";
import { AUTHOR_FLAGS, CAP_FLAGS, CAST_FLAGS, LOG_FLAG, PLAN_FLAG, PROOF_FLAG, WITH_FLAG } from "./flags.ts";

export default command({
  summary: "Set a loop's roles, proof and caps",
  flags: {
    ...PLAN_FLAG,
    ...LOG_FLAG,
    ...WITH_FLAG,
    ...CAST_FLAGS,
    ...PROOF_FLAG,
    ...CAP_FLAGS,
    inspect: { help: "--no-inspect turns it off; this is logged" },
    ...AUTHOR_FLAGS,
  },
  examples: ['loop start --builder cursor --proof "npm test"'],
  run: ({ flags, cwd }) => startLoop({ ...flags, cwd }),
  text: loopStatusText,
});
