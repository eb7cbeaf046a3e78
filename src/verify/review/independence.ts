import { advice, option } from "../../advice.ts";
import type { AgentName } from "../../agents/types.ts";
import {
  type Authors,
  expectedVendor,
  runsAnyVendor,
  type Vendor,
  vendorOfModel,
} from "../../agents/vendor.ts";
import { ClaudorError } from "../../errors.ts";
import type { Job } from "../../jobs/job.ts";
import type { Review } from "../../jobs/review.ts";

export interface Choice {
  agent: AgentName;
  model: string | null;
}

export function describeChoice({ agent, model }: Choice): string {
  return model ? `${agent}:${model}` : agent;
}

/** The checks on any loop role that need no launch. */
export function checkLoopModel(choice: Choice, { allowUnverified }: { allowUnverified?: boolean }): void {
  refuseClaudeThroughCursor(choice);
  if (!runsAnyVendor(choice.agent) || allowUnverified || !/^auto\b/i.test(choice.model ?? "")) return;
  throw new ClaudorError(
    "unverified_model",
    "Cursor's `auto` hides its model, which may be the author's own.",
    {
      fix: advice`Name a model, such as ${option("model", "composer-2.5")}, or add ${option("allowUnverifiedModel")}.`,
    },
  );
}

export function checkReviewer(
  choice: Choice,
  authors: Authors,
  options: { allowUnverified?: boolean },
): void {
  checkLoopModel(choice, options);
  refuseOwnWork(choice, expectedVendor(choice), authors);
}

/** Whether `checkReviewer` lets it through, and its approval would count. For picking among several. */
export function isSecondVendor(choice: Choice, authors: Authors): boolean {
  const vendor = expectedVendor(choice);
  return !!vendor && !authors.includes(vendor) && !isClaudeThroughCursor(choice);
}

/** The vendor of the model that a job's agent reported. Null if it reported none, or was left to choose. */
export function observedVendor({
  model,
  observed_model,
}: Pick<Job, "model" | "observed_model">): Vendor | null {
  return /^auto\b/i.test(model ?? "") ? null : vendorOfModel(observed_model);
}

/** Throws if the agent turned out to run a model that no loop role may use. */
export function checkObservedModel(job: Job): void {
  refuseClaudeThroughCursor({ agent: job.agent as AgentName, model: job.observed_model });
}

/** Goes by the model that the reviewer reported, not the one that was asked for. */
export function judgeIndependence(job: Job, authors: Authors): Review["independence"] {
  checkObservedModel(job);
  refuseOwnWork(
    { agent: job.agent as AgentName, model: job.observed_model },
    vendorOfModel(job.observed_model),
    authors,
  );
  return observedVendor(job) && !authors.includes(null) ? "independent" : "unverified";
}

function isClaudeThroughCursor({ agent, model }: Choice): boolean {
  return runsAnyVendor(agent) && vendorOfModel(model) === "anthropic";
}

function refuseClaudeThroughCursor({ agent, model }: Choice): void {
  if (!isClaudeThroughCursor({ agent, model })) return;
  throw new ClaudorError(
    "not_independent",
    `${model} through Cursor is still Claude, so it is no second vendor.`,
    {
      fix: advice`Use another vendor's model, such as ${option("model", "composer-2.5")}.`,
    },
  );
}

function refuseOwnWork(choice: Choice, vendor: Vendor | null, authors: Authors): void {
  if (!vendor || !authors.includes(vendor)) return;
  const other = authors.includes("anthropic")
    ? authors.includes("cursor")
      ? "codex"
      : "cursor:composer-2.5"
    : "claude";
  throw new ClaudorError(
    "not_independent",
    `${describeChoice(choice)} cannot review work by its own vendor, ${vendor}.`,
    {
      fix: advice`Name a reviewer from another vendor, such as ${option("with", other)}.`,
    },
  );
}
