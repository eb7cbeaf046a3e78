import { watch } from "../../features/pair/continuous/watch.ts";
import { command } from "../command.ts";

export default command({
  summary: "Review a checkout's noted edits until none is left",
  args: "<root>",
  examples: ["pair-watch /path/to/project"],
  standalone: true,
  run: ({ args: [root = ""] }) => watch(root),
  text: () => null,
});
