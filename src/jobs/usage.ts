import type { Usage } from "../agents/types.ts";
import type { Run } from "./run.ts";

/** Adds what an agent used. Null is for one that worked without reporting, which makes the sum a lower bound. */
export function recordUsage(run: Run, used: Usage | null): void {
  if (!used) run.report({ usage_incomplete: true });
  const sum = addUsage(run.job.usage, used);
  if (!sum) return;
  const incomplete = run.job.inner.details.usage_incomplete;
  run.update({ usage: incomplete ? { ...sum, cost_usd: null } : sum });
  if (incomplete)
    run.warn("An agent stopped without reporting its usage, so more tokens were used than are counted.");
}

/** One unknown cost makes the sum's cost unknown. */
export function addUsage(a: Usage | null, b: Usage | null): Usage | null {
  if (!a || !b) return a ?? b;
  return {
    input_tokens: a.input_tokens + b.input_tokens,
    output_tokens: a.output_tokens + b.output_tokens,
    cache_read_tokens: a.cache_read_tokens + b.cache_read_tokens,
    cache_write_tokens: a.cache_write_tokens + b.cache_write_tokens,
    cost_usd: a.cost_usd === null || b.cost_usd === null ? null : a.cost_usd + b.cost_usd,
  };
}
