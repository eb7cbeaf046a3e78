import { emptyTrash } from "../jobs/change/prune.ts";
import { command } from "./command.ts";

export default command({
  summary: "Delete freed workspaces",
  examples: ["sweep"],
  standalone: true,
  run: emptyTrash,
  text: () => null,
});
