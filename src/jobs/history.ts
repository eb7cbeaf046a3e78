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

const HOUR_MS = 3_600_000;
const AMOUNTS =
  "agent, model, jobs, failed, elapsed_ms, input, output, cost, no_tokens, no_cost, proofs, passed";

/** Whole hours are summed already, so only the first, partial one is read job by job. */
export function spendingSince(time: number): Spending[] {
  return rows<Spending>(
    `SELECT agent, nullif(model, '') AS model, sum(jobs) AS jobs, sum(failed) AS failed, sum(elapsed_ms) AS elapsed_ms,
       iif(sum(no_tokens) < sum(jobs), sum(input), NULL) AS input_tokens,
       iif(sum(no_tokens) < sum(jobs), sum(output), NULL) AS output_tokens,
       iif(sum(no_cost) < sum(jobs), sum(cost), NULL) AS cost_usd,
       sum(no_tokens) AS jobs_without_tokens, sum(no_cost) AS jobs_without_cost,
       sum(proofs) AS proofs, sum(passed) AS proofs_passed
     FROM (SELECT ${AMOUNTS} FROM amounts WHERE time >= ?1 AND time < ?2
       UNION ALL SELECT ${AMOUNTS} FROM hourly_amounts WHERE time >= ?2)
     GROUP BY agent, model ORDER BY jobs DESC, agent, model`,
    time,
    Math.ceil(time / HOUR_MS) * HOUR_MS,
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
