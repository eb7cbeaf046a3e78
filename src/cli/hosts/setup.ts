import { setup } from "../../setup/setup.ts";
import { command } from "../command.ts";
import { CHANGE_FLAGS, changeOptions, changeOutput } from "./change-hosts.ts";

export default command({
  summary: "Install skills, hooks, statusline and MCP in your hosts",
  flags: CHANGE_FLAGS,
  examples: ["setup", "setup --host cursor --dry-run"],
  standalone: true,
  run: (invocation) => setup(changeOptions(invocation)),
  ...changeOutput("Done. Restart the host to load it, and check it with: claudor doctor", "Already set up."),
});
