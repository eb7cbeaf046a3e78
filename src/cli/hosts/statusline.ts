import { runStatusline } from "../../hooks/statusline.ts";
import { command } from "../command.ts";

export default command({
  summary: "Print one line about this repository's jobs",
  flags: { after: { value: "command", help: "Your own statusline, printed first" } },
  examples: ["statusline", "statusline --after ~/bin/my-statusline"],
  standalone: true,
  run: ({ flags }) => runStatusline(flags),
  text: () => null,
});
