import { oneLine } from "../../text/printable.ts";
import { command } from "../command.ts";
import { FILES } from "./scripts.ts";
import { suggest } from "./suggest.ts";

export default command({
  summary: "List what the last of these words could become",
  args: "[...words]",
  examples: ["complete -- apply k3"],
  standalone: true,
  run: ({ args, cwd, cli }) => suggest(args, { cwd, groups: cli.groups }),
  text: (found) =>
    found === FILES
      ? FILES
      : found.map(([word, help]) => (help ? `${word}\t${oneLine(help, 60)}` : word)).join("\n"),
});
