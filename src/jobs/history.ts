import type { AgentName } from "../agents/types.ts";
import { rows } from "../store/database.ts";
import type { Role } from "./job.ts";

/** What one agent and model did. It covers pruned jobs too. */
export interface Spending {
  agent: AgentName;
  model: string | null;
  jobs: number;
  failed: number;
  elapsed_ms: number;
  /** Null when no job reported any. */
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  /** Jobs that the sums above leave out. */
  jobs_without_tokens: number;
  jobs_without_cost: number;
  proofs: number;
  proofs_passed: number;
}

export function spendingSince(time: number): Spending[] {
  return rows<Spending>(
    `SELECT agent, model, count(*) AS jobs, sum(state IN ('failed', 'crashed')) AS failed, sum(elapsed_ms) AS elapsed_ms,
       sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, sum(cost_usd) AS cost_usd,
       count(*) - count(input_tokens) AS jobs_without_tokens, count(*) - count(cost_usd) AS jobs_without_cost,
       count(proof_passed) AS proofs, coalesce(sum(proof_passed), 0) AS proofs_passed
     FROM history WHERE ended_at >= ? GROUP BY agent, model ORDER BY jobs DESC, agent, model`,
    time,
  );
}

export interface PastJob {
  ended_at: number;
  agent: AgentName;
  model: string | null;
  role: Role;
  state: string;
  error: string | null;
  resets_at: string | null;
  elapsed_ms: number;
  cost_usd: number | null;
  proof_passed: 0 | 1 | null;
}

/** Newest first. */
export function recentJobs(limit: number): PastJob[] {
  return rows<PastJob>("SELECT * FROM history ORDER BY ended_at DESC LIMIT ?", limit);
}
