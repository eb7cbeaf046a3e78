import { showRoles } from "../../features/loop/show-roles.ts";
import { rolesText } from "../../render/loop.ts";
import { command } from "../command.ts";
import { AUTHOR_FLAGS, CAST_FLAGS } from "./flags.ts";

export default command({
  summary: "Show who would review, build and inspect",
  flags: {
    reviewer: { value: "agent[:model]", help: "Who reviews (default: the other side)" },
    ...CAST_FLAGS,
    ...AUTHOR_FLAGS,
  },
  examples: ["roles --host claude --builder cursor"],
  standalone: true,
  run: ({ flags, cwd }) => showRoles({ ...flags, cwd }),
  text: rolesText,
});
