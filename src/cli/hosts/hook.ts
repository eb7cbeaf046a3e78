import type { ExitCode } from "../../errors.ts";
import { runHook } from "../../hooks/run-hook.ts";
import { command } from "../command.ts";

export default command({
  summary: "Answer a host's hook (its payload is on stdin)",
  flags: { wait: { help: "Wake Claude Code when one of its jobs ends" } },
  examples: ["hook < payload.json"],
  standalone: true,
  run: ({ flags }) => runHook(flags),
  text: () => null,
  json: () => undefined,
  exit: (code) => code as ExitCode,
});
