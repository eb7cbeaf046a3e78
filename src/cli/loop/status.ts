import { loopStatus } from "../../loop/status.ts";
import { loopStatusText } from "../../loop/text.ts";
import { command } from "../command.ts";

export default command({
  summary: "Show the loop's phase, findings and next command",
  examples: ["loop status"],
  run: ({ cwd }) => loopStatus(cwd),
  text: loopStatusText,
});
