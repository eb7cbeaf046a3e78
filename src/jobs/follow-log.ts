import { until } from "../store/bell.ts";
import { isActive } from "./job.ts";
import { type LogEntry, logFile, logReader } from "./log.ts";
import { getJob } from "./records.ts";
import { settleJob } from "./settle.ts";

/** Hands over the log from its start, then each new part of it, until the job has ended. */
export async function followLog(
  id: string,
  onEntries: (entries: LogEntry[]) => Promise<void>,
): Promise<void> {
  const read = logReader(id);
  await until(
    async () => {
      const ended = !isActive(await settleJob(getJob(id)));
      const entries = await read();
      if (entries.length > 0) await onEntries(entries);
      return ended || undefined;
    },
    { files: [logFile(id)] },
  );
}
