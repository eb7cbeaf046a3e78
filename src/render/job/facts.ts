// One fact about a job in words, for the card, the result, the list and notices alike.
import type { Usage } from "../../agents/types.ts";
import { elapsedMs, isActive, isCarriedOn, isOnBranch, type Job, writes } from "../../jobs/job.ts";
import { linesChanged } from "../../jobs/outcome.ts";
import { type Proof, proofInWords, standingOf } from "../../jobs/proof.ts";
import { triage } from "../../jobs/triage.ts";
import { formatCost, plural } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { lines } from "../../text/layout.ts";
import { oneLine } from "../../text/printable.ts";
import { paint } from "../colors.ts";

function stateLabel(job: Job): string {
  if (job.state === "queued") return paint.dim("○ queued");
  if (job.state === "running") return paint.cyan("◐ running");
  if (job.state === "cancelled") return paint.dim("⊘ cancelled");
  if (job.error) return paint.red(`✗ ${job.state}`);
  return triage(job).trouble ? paint.yellow("! done") : paint.green("✓ done");
}

export function modelLabel(job: Pick<Job, "agent" | "model" | "observed_model">): string {
  const model = job.observed_model ?? job.model;
  return [job.agent, model && `(${oneLine(model, 40)})`].filter(Boolean).join(" ");
}

function workerLabel(job: Job): string {
  return [job.role !== "delegate" && job.role, modelLabel(job)].filter(Boolean).join(" ");
}

export function headline(job: Job): string {
  return `${paint.bold(job.id)} ${stateLabel(job)} · ${workerLabel(job)} · ${formatDuration(elapsedMs(job))}`;
}

export function sizeOfChange(job: Job): string {
  const [added, removed] = linesChanged(job);
  return `${plural(job.files.length, "file")} (+${added} -${removed})`;
}

/** Null where nobody expects a change. */
export function changeSummary(job: Job): string | null {
  if (job.files.length > 0)
    return `Changed ${sizeOfChange(job)}${isActive(job) ? " so far" : `, ${changeState(job)}`}`;
  if (!writes(job) || isActive(job)) return null;
  return job.base && !job.runtime.dirty ? "No files were changed." : "Which files changed is unknown.";
}

function changeState(job: Job): string {
  if (job.applied) return `${job.in_place ? "in place" : "applied"}${job.sinceApplied ? " earlier" : ""}`;
  if (job.runtime.landed?.part)
    return job.discarded ? "partly applied, the rest discarded" : "partly applied";
  if (isOnBranch(job)) return `on the branch ${oneLine(job.result.commit?.branch ?? "")}`;
  if (job.discarded) return "discarded";
  return isCarriedOn(job) ? `carried on in ${job.resumed_by}` : "not applied";
}

export function proofSummary(proof: Proof): string {
  const standing = standingOf(proof);
  const color = standing === "passed" ? paint.green : proof.passed ? paint.yellow : paint.red;
  const [ending, worth] = proofInWords(proof);
  return `${color(`Proof ${ending}`)}: ${oneLine(proof.command)}${worth ? `\n  It ${worth}.` : ""}`;
}

export function formatTokens(count: number): string {
  if (count < 10_000) return String(count);
  return count < 1e6 ? `${(count / 1e3).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export function usageSummary(usage: Usage | null): string {
  if (!usage) return "tokens and cost unknown";
  const cost = usage.cost_usd === null ? "cost unknown" : formatCost(usage.cost_usd);
  return `${formatTokens(usage.input_tokens)} tokens in, ${formatTokens(usage.output_tokens)} out, ${cost}`;
}

type Fact = "host" | "agent" | "harness" | "effort" | "requested_model" | "observed_model";

/** The way to an agent, with what was asked for beside what ran. */
export function routeText(facts: Partial<Record<Fact, unknown>>): string {
  const show = (fact: Fact, otherwise = "default"): string => oneLine(String(facts[fact] ?? otherwise), 40);
  return lines(
    `Route: host ${show("host")}, agent ${show("agent")}, harness ${show("harness")}, effort ${show("effort")}`,
    `Model: requested ${show("requested_model")}, observed ${show("observed_model", "none")}`,
  );
}

/** A sandbox stops a command part of the way, and what one agent was refused, the next may have done. */
export function refusedLabel({ taken_over_from }: Job): string {
  return taken_over_from.some(({ took_part }) => took_part)
    ? "Refused, though an agent that took over may have done it"
    : "Refused, so not done in full";
}
