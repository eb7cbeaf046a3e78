import { elapsedMs, type Job } from "../../jobs/job.ts";
import { changedTests, linesChanged } from "../../jobs/outcome.ts";

export type Entrant = ReturnType<typeof entrantOf>;

/** One row of a race's table. */
export function entrantOf(job: Job) {
  const { id, agent, model, observed_model, state, error, usage, proof, review } = job;
  const [lines_added, lines_removed] = linesChanged(job);
  return {
    id,
    agent,
    model,
    observed_model,
    state,
    error,
    proof_passed: proof?.passed ?? null,
    proof_evidence: proof?.evidence ?? null,
    verdict: review?.verdict ?? null,
    findings: review?.findings.length ?? null,
    files: job.files.length,
    lines_added,
    lines_removed,
    tests_changed: changedTests(job),
    elapsed_ms: elapsedMs(job),
    usage,
  };
}
