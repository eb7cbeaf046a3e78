import { HOSTS_AND_SETTINGS, SHELLS } from "../../operations/hosts.ts";
import { parseChoice } from "../../text/choice.ts";
import { oneLine } from "../../text/printable.ts";
import { command } from "../command.ts";
import { FILES, SCRIPTS } from "../completion-scripts.ts";
import { suggest } from "../suggest.ts";

export default {
  completions: command(HOSTS_AND_SETTINGS.completions, {
    standalone: true,
    verbatim: true,
    run: ({ args: [shell = ""] }) => ({ script: SCRIPTS[parseChoice(shell, "The shell", SHELLS)] }),
    text: ({ script }) => script,
  }),

  complete: command(
    {
      summary: "List what the last of these words could become",
      args: { words: { rest: true } },
      examples: ["complete -- apply k3"],
    },
    {
      standalone: true,
      run: ({ args, cwd }) => suggest(args, cwd),
      text: (found) =>
        found === FILES
          ? FILES
          : found.map(([word, help]) => (help ? `${word}\t${oneLine(help, 60)}` : word)).join("\n"),
    },
  ),
};
