import { pause } from "../../features/pair/continuous/controls.ts";
import { command, HOST_FLAG } from "../command.ts";

export default command({
  summary: "Pause continuous pairing",
  flags: { for: { value: "time", help: "Go on by itself after this long" }, ...HOST_FLAG },
  examples: ["pair pause", "pair pause --for 30m"],
  run: ({ flags, cwd }) => pause({ ...flags, cwd }),
  text: ({ message }) => message,
});
