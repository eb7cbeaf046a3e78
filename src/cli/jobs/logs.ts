import { existsSync } from "node:fs";
import { usageError } from "../../errors.ts";
import { type LogEntry, logReader } from "../../jobs/log.ts";
import { followLog } from "../../jobs/run/wait.ts";
import { logText } from "../../render/log.ts";
import { jobFile } from "../../store/paths.ts";
import { printable } from "../../text/printable.ts";
import { command } from "../command.ts";
import { onTerminal, print, terminalWidth } from "../output.ts";
import { namedJob } from "./named-job.ts";

export default command({
  summary: "Show what a job's agent said and did",
  args: "<id>",
  flags: {
    follow: { help: "Keep printing until the job ends" },
    raw: { help: "Print the agent's own output instead" },
  },
  examples: ["logs k3f9 --follow"],
  verbatim: true,
  async run({ args, flags, cwd, json }): Promise<LogEntry[] | Blob> {
    if (flags.raw && (flags.follow || json))
      throw usageError("--raw does not work with --follow or --json.", "Keep one of them.");
    const { id } = await namedJob({ args, cwd });
    const transcript = jobFile(id, "transcript");
    if (flags.raw) return existsSync(transcript) ? Bun.file(transcript) : new Blob();
    if (flags.follow)
      await followLog(id, async (entries) => void (json || (await print(logText(entries, terminalWidth())))));
    return flags.follow && !json ? [] : logReader(id)();
  },
  async text(log) {
    if (Array.isArray(log)) return logText(log, terminalWidth());
    return onTerminal() ? printable(await log.text()) : log;
  },
});
