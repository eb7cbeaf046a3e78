import { AGENTS } from "../../agents/registry.ts";
import type { AgentName, Quota } from "../../agents/types.ts";
import type { Spending } from "../../jobs/history.ts";
import { formatCost } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { lines, table } from "../../text/layout.ts";
import { oneLine } from "../../text/printable.ts";
import { paint } from "../colors.ts";
import { formatTokens } from "./facts.ts";

export function spendingText(spending: (Spending & { quota: Quota | null })[]): string {
  const sum = (value: number | null, missing: number, format: (value: number) => string): string =>
    value === null ? "unknown" : `${format(value)}${missing > 0 ? "+" : ""}`;
  const rows = spending.map((row) => [
    row.agent,
    oneLine(row.model ?? "unknown", 20),
    String(row.jobs),
    formatDuration(row.elapsed_ms),
    sum(row.input_tokens, row.jobs_without_tokens, formatTokens),
    sum(row.output_tokens, row.jobs_without_tokens, formatTokens),
    sum(row.cost_usd, row.jobs_without_cost, formatCost),
    row.proofs > 0 ? `${row.proofs_passed}/${row.proofs}` : "-",
  ]);
  return lines(
    table([["agent", "model", "jobs", "time", "in", "out", "cost", "proofs"].map(paint.dim), ...rows]),
    rows.some((row) => row.slice(4).some((cell) => cell.endsWith("+"))) &&
      "+ Some of these jobs reported nothing, so the real figure is higher.",
    `\n${table([...new Map(spending.map(({ agent, quota }) => [agent, quota]))].map(([agent, quota]) => [`${agent} quota`, quotaText(agent, quota)]))}`,
  );
}

/** Such as `5h ████░░░░░░ 42%, 7d █░░░░░░░░░ 9% (3m 2s ago)`. */
export function quotaText(agent: AgentName, quota: Quota | null): string {
  if (!AGENTS[agent].capabilities.reportsQuota) return `unknown: ${AGENTS[agent].label} does not report it`;
  if (!quota) return "unknown until its next turn on a subscription";
  const bars = quota.windows.map(({ name, used_percent }) => {
    const filled = Math.min(10, Math.max(0, Math.round(used_percent / 10)));
    return `${oneLine(name, 20)} ${"█".repeat(filled)}${"░".repeat(10 - filled)} ${Math.round(used_percent)}%`;
  });
  return `${bars.join(", ")} used (${formatDuration(Date.now() - Date.parse(quota.at))} ago)`;
}
