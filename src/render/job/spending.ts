import type { Spending } from "../../jobs/history.ts";
import { formatCost } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { lines, table } from "../../text/layout.ts";
import { oneLine } from "../../text/printable.ts";
import { paint } from "../colors.ts";
import { formatTokens } from "./facts.ts";

export function spendingText(spending: Spending[]): string {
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
  );
}
