import { turnOff } from "../../features/pair/continuous/switch.ts";
import { turnedOffText } from "../../render/pair-status.ts";
import { command } from "../command.ts";

export default command({
  summary: "End continuous pairing, and withdraw consent",
  examples: ["pair off"],
  run: turnOff,
  text: turnedOffText,
});
