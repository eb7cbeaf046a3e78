import { endLoop } from "../../loop/status.ts";
import { loopStatusText } from "../../loop/text.ts";
import { command } from "../command.ts";

export default command({
  summary: "Close the loop, and its approvals with it",
  examples: ["loop end"],
  run: ({ cwd }) => endLoop(cwd),
  text: loopStatusText,
});
