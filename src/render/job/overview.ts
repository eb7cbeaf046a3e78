import { elapsedMs } from "../../jobs/job.ts";
import { MOST_COUNTED, type Overview } from "../../jobs/notify/overview.ts";
import { formatDuration } from "../../text/duration.ts";

/** The statusline's parts, such as `◐ 2 cursor`, `3m 12s` and `✓ 1 to review`. */
export function overviewSegments({ underWay, ready, troubled }: Overview): string[] {
  const running = underWay.filter(({ state }) => state === "running");
  const workers = [...Map.groupBy(running, ({ agent, role }) => agent ?? role)];
  const counted = (mark: string, count: number, what: string): string =>
    count > 0 ? `${mark} ${count < MOST_COUNTED ? count : `${MOST_COUNTED - 1}+`} ${what}` : "";
  return [
    running.length > 0 ? `◐ ${workers.map(([name, jobs]) => `${jobs.length} ${name}`).join(", ")}` : "",
    running.length > 0 ? formatDuration(Math.max(...running.map(elapsedMs))) : "",
    counted("○", underWay.length - running.length, "queued"),
    counted("✓", ready, "to review"),
    counted("✗", troubled, "to look at"),
  ].filter(Boolean);
}
