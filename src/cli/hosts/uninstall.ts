import { uninstall } from "../../setup/setup.ts";
import { command } from "../command.ts";
import { CHANGE_FLAGS, changeOptions, changeOutput } from "./change-hosts.ts";

export default command({
  summary: "Remove what setup added",
  flags: CHANGE_FLAGS,
  examples: ["uninstall", "uninstall --project --yes"],
  standalone: true,
  run: (invocation) => uninstall(changeOptions(invocation)),
  ...changeOutput(
    "Removed. Your jobs and the claudor binary were kept.",
    "Setup has added nothing to remove.",
  ),
});
