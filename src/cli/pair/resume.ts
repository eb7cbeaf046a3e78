import { resume } from "../../features/pair/continuous/controls.ts";
import { command, HOST_FLAG } from "../command.ts";

export default command({
  summary: "Resume continuous pairing, and clear its failures",
  flags: HOST_FLAG,
  examples: ["pair resume"],
  run: ({ flags, cwd }) => resume({ ...flags, cwd }),
  text: ({ message }) => message,
});
