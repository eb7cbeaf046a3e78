import { elapsedMs, type Job } from "../../jobs/job.ts";
import { changedTests, linesChanged } from "../../jobs/outcome.ts";
import type { Entrant } from "./kind.ts";

export function entrantOf(job: Job): Entrant {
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
