import type { Overview } from "../../jobs/notify/overview.ts";
import { MOST_COUNTED } from "../../jobs/trays.ts";
import type { Group } from "../../jobs/triage.ts";
import { formatDuration } from "../../text/duration.ts";

/** The statusline's parts, such as `✓ 1 ready to apply`, `◐ 2 cursor running` and `3m 12s`. */
export function overviewSegments({ underWay, needing, ready, unread }: Overview): string[] {
  const running = underWay.filter(({ started_at }) => started_at !== null);
  const workers = new Map<string, number>();
  for (const { agent, role } of running) workers.set(agent ?? role, (workers.get(agent ?? role) ?? 0) + 1);
  const since = Math.min(...running.map(({ started_at }) => Date.parse(started_at as string)));
  const counted = (mark: string, count: number, what: Group | "queued" | "unread"): string =>
    count > 0 ? `${mark} ${count < MOST_COUNTED ? count : `${MOST_COUNTED - 1}+`} ${what}` : "";
  return [
    counted("!", needing, "needs you"),
    counted("✓", ready, "ready to apply"),
    running.length > 0
      ? `◐ ${[...workers].map(([name, count]) => `${count} ${name}`).join(", ")} running`
      : "",
    running.length > 0 ? formatDuration(Date.now() - since) : "",
    counted("○", underWay.length - running.length, "queued"),
    counted("•", unread, "unread"),
  ].filter(Boolean);
}
