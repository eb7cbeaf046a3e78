import { parseChoice } from "../../text/choice.ts";
import { command } from "../command.ts";
import { SCRIPTS, SHELLS } from "./scripts.ts";

export default command({
  summary: "Print the completion script for bash, zsh or fish",
  args: "<shell>",
  examples: ["completions zsh", "completions fish > ~/.config/fish/completions/claudor.fish"],
  standalone: true,
  verbatim: true,
  run: ({ args: [shell = ""] }) => ({ script: SCRIPTS[parseChoice(shell, "The shell", SHELLS)] }),
  text: ({ script }) => script,
});
