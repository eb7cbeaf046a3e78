import { loopStatus } from "../../features/loop/status.ts";
import { loopStatusText } from "../../render/loop.ts";
import { command } from "../command.ts";

export default command({
  summary: "Show the loop's phase, findings and next command",
  examples: ["loop status"],
  run: ({ cwd }) => loopStatus(cwd),
  text: loopStatusText,
});
