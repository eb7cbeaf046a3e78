import { isatty } from "node:tty";
import { usageError } from "../../errors.ts";
import { command } from "../command.ts";
import { onTerminal } from "../output.ts";
import { runBoard } from "../watch/board.ts";

export default command({
  summary: "Follow jobs on a live board",
  flags: { all: { help: "Show every repository's jobs" } },
  examples: ["watch"],
  run({ flags, cwd, json }) {
    if (json || !onTerminal() || !isatty(0)) throw usageError("watch needs a terminal.", "claudor status");
    return runBoard({ cwd, all: !!flags.all });
  },
  text: () => null,
});
