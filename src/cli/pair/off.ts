import { turnedOffText } from "../../pair/continuous/status-text.ts";
import { turnOff } from "../../pair/continuous/switch.ts";
import { command } from "../command.ts";

export default command({
  summary: "End continuous pairing, and withdraw consent",
  examples: ["pair off"],
  run: turnOff,
  text: turnedOffText,
});
