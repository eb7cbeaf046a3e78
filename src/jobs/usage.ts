import type { Usage } from "../agents/types.ts";
import { addUsage } from "../agents/usage.ts";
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
