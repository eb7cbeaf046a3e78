import { acknowledge } from "../../features/pair/continuous/controls.ts";
import { command, HOST_FLAG } from "../command.ts";
import { readInput } from "../read-input.ts";

export default command({
  summary: "Accept or dismiss a finding, with a reason",
  args: "<id> [...reason]",
  flags: HOST_FLAG,
  examples: ['pair ack P3 "the caller already checks this"'],
  run: async ({ args: [id = "", ...words], flags, cwd }) =>
    acknowledge(id, await readInput(words, undefined, "The reason"), { ...flags, cwd }),
  text: ({ message }) => message,
});
