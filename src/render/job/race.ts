import { entrantOf } from "../../features/race/entrant.ts";
import type { Entrant } from "../../features/race/kind.ts";
import type { Job } from "../../jobs/job.ts";
import { childrenOf } from "../../jobs/records.ts";
import { evidenceWord } from "../../jobs/triage.ts";
import { formatCost } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { lines, table } from "../../text/layout.ts";
import { oneLine } from "../../text/printable.ts";
import { failureText } from "../advice.ts";
import { paint } from "../colors.ts";
import { formatTokens } from "./facts.ts";

/** The rest is in the entrant's own result. */
const ERROR_WIDTH = 140;

/** Null for a job that is no race. */
export function raceText(job: Job): string | null {
  if (job.kind !== "race") return null;
  const { adopted } = job.result;
  if (!job.result.entrants) return null;
  // The record has them as they were when it was decided. One may have been edited or proved since.
  const now = new Map(childrenOf(job).map((child) => [child.id, entrantOf(child)]));
  const entrants = job.result.entrants.map((entrant) => now.get(entrant.id) ?? entrant);
  return lines(
    raceTable(entrants, adopted),
    ...entrants.map(
      ({ id, state, error }) =>
        error &&
        state !== "cancelled" &&
        `${id}: ${failureText({ ...error, message: oneLine(error.message, ERROR_WIDTH) })}`,
    ),
    raceOutcome(job),
  );
}

export function raceOutcome(job: Job): string | null {
  if (job.kind !== "race" || !job.result.reason) return null;
  const { adopted: winner, reason } = job.result;
  const then = job.result.entrants ?? [];
  const checksOf = ({ proof_passed, proof_evidence, verdict }: Entrant): string =>
    [proof_passed, proof_evidence, verdict].join();
  const since = childrenOf(job).flatMap((child) => {
    const decided = then.find(({ id }) => id === child.id);
    if (!decided || (winner && child.id !== winner)) return [];
    if (child.runtime.opened?.paths.length) return `${child.id} was edited`;
    return checksOf(decided) === checksOf(entrantOf(child)) ? [] : `${child.id} was proved again`;
  });
  if (since.length === 0) return winner ? `Winner: ${winner}, because ${reason}.` : `No winner: ${reason}.`;
  return `${winner ? `Winner: ${winner}` : "No winner"}, as decided before ${since.join(" and ")}. At that time ${reason}.`;
}

export function raceTable(entrants: Entrant[], winner?: string | null): string {
  const rows = entrants.map((entrant) => {
    const { id, agent, model, usage } = entrant;
    return [
      id === winner ? paint.green(id) : id,
      oneLine(model ? `${agent}:${model}` : `${agent}`, 20),
      proofLabel(entrant),
      String(entrant.findings ?? "-"),
      `+${entrant.lines_added} -${entrant.lines_removed}`,
      formatDuration(entrant.elapsed_ms),
      usage ? formatTokens(usage.input_tokens + usage.output_tokens) : "?",
      typeof usage?.cost_usd === "number" ? formatCost(usage.cost_usd) : "?",
    ];
  });
  return table([
    ["job", "agent", "proof", "findings", "lines", "time", "tokens", "cost"].map(paint.dim),
    ...rows,
  ]);
}

function proofLabel({ state, proof_passed, proof_evidence }: Entrant): string {
  if (state === "failed") return "error";
  if (state !== "done") return state;
  if (proof_passed === null) return "-";
  // The column's heading says "proof".
  return evidenceWord(proof_passed, proof_evidence).replace("proof ", "");
}
