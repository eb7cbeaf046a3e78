import { catchUp, pairStatus } from "../../features/pair/continuous/status.ts";
import { statusText } from "../../render/pair-status.ts";
import { command, HOST_FLAG } from "../command.ts";

export default command({
  summary: "Show pairing's state, findings, reviews and usage",
  flags: { wait: { help: "First review what is unreviewed, and wait for it" }, ...HOST_FLAG },
  examples: ["pair status", "pair status --wait"],
  run: ({ flags, cwd }) => (flags.wait ? catchUp : pairStatus)({ ...flags, cwd }),
  text: statusText,
});
