// How large a change is shows only when its review starts, so that is when its further turns are announced.
import type { Job } from "../../jobs/job.ts";
import { updateJob } from "../../jobs/records.ts";
import type { JobOptions } from "../../jobs/run/start.ts";

/** A verdict, and one repair. */
const TURNS_PER_PART = 2;

export type ReviewBudget = Pick<Job["result"], "max_turns" | "max_proof_runs">;

export interface BudgetRequest extends Pick<JobOptions, "limits" | "settings" | "parent"> {
  /** Says what the review can cost, once its number of parts is known. */
  announce?(parts: number): ReviewBudget | undefined;
}

/** Every job that this review is a step of has announced one part, and gets the rest added. */
export function announceParts(
  { announce, limits, settings, parent }: BudgetRequest,
  { parts, reviewers }: { parts: number; reviewers: number },
): { budget?: ReviewBudget; warnings: string[] } {
  const announced = announce?.(parts);
  if (parts <= 1) return { budget: announced, warnings: [] };
  const perPart = reviewers * TURNS_PER_PART * (1 + (limits?.retries ?? settings.get("retry")));
  const budget = announced ?? { max_turns: parts * perPart };
  const note = `The change is large, so it is reviewed in ${parts} parts, with up to ${budget.max_turns} agent turns.`;
  for (let id = parent?.id ?? null; id; ) {
    id = updateJob(id, ({ result, warnings }) => ({
      result: { max_turns: (result.max_turns ?? 0) + (parts - 1) * perPart },
      warnings: [...new Set([...warnings, note])],
    })).parent;
  }
  return { budget, warnings: [note] };
}
