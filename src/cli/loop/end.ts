import { endLoop } from "../../features/loop/status.ts";
import { loopStatusText } from "../../render/loop.ts";
import { command } from "../command.ts";

export default command({
  summary: "Close the loop, and its approvals with it",
  examples: ["loop end"],
  run: ({ cwd }) => endLoop(cwd),
  text: loopStatusText,
});
