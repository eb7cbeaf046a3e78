import type { Job } from "../../jobs/job.ts";
import { plural } from "../../text/count.ts";
import { word } from "../advice.ts";

/** What follows a start, given whether the session that asked will hear of the end. */
export function startedText({ id, agent, role, spec }: Job, notice: boolean): string {
  const started = `Started ${agent ?? role} job ${id}.`;
  if (!notice)
    return `${started}\nNo notice will arrive here. Follow it with: ${word({ op: "wait", job: id })}`;
  return spec.origin.host === "cursor"
    ? `${started} A notice will arrive with the first turn after it ends.\nTo have it sooner: ${word({ op: "wait", job: id })}`
    : `${started} A notice will arrive when it ends, so do not poll.`;
}

export function startedJobIn(text: string): string | undefined {
  return text.match(/Started \w+ job (\w+)\./)?.[1];
}

export function budgetText({ max_turns = 0, max_proof_runs = 0 }): string {
  const costs = [
    max_turns > 0 && plural(max_turns, "agent turn"),
    max_proof_runs > 0 && plural(max_proof_runs, "proof run"),
  ];
  return `This can take up to ${costs.filter(Boolean).join(" and ")}.`;
}
