import type { Usage } from "../../agents/types.ts";
import { addUsage } from "../../agents/usage.ts";
import type { Failure } from "../../errors.ts";
import { unpin } from "../../git/pins.ts";
import { openRepo } from "../../git/repo.ts";
import { markRead } from "../../jobs/find.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { cancelJob } from "../../jobs/run/cancel.ts";
import { routeDetails } from "../ask/route.ts";
import { findPairing, lastTurn, markOpen, type Pairing, type PairingFlags, paramsOf } from "./pairings.ts";

export interface PairingReport extends Pick<Job, "agent" | "observed_model" | "session_id"> {
  id: string;
  /** That of the last turn. */
  outcome: "completed" | "cancelled" | "failed";
  host: string;
  harness: string;
  requested_model: string | null;
  effort: string | null;
  include: string[];
  turns: Pick<Job, "id" | "title" | "state" | "observed_model" | "review" | "warnings" | "error">[];
  usage: Usage | null;
  error: Failure | null;
}

/** Cancels a turn that is still running, lets go of the pairing's trees, and reports every turn. */
export async function endPairing(flags: PairingFlags): Promise<PairingReport> {
  const found = await findPairing(flags);
  const ended = await Promise.all(found.map((turn) => (isActive(turn) ? cancelJob(turn.id) : turn)));
  const pairing = ended.map(markRead) as Pairing;
  await unpin(
    await openRepo(flags.cwd),
    pairing.map(({ id }) => id),
  );
  markOpen(pairing[0], false);
  return reportOf(pairing);
}

function reportOf(pairing: Pairing): PairingReport {
  const [first] = pairing;
  const { state, error, session_id } = lastTurn(pairing);
  const { route, include } = paramsOf(first).pinned;
  return {
    id: first.id,
    outcome: state === "done" ? "completed" : state === "cancelled" ? "cancelled" : "failed",
    host: first.spec.origin.host,
    agent: first.agent,
    ...routeDetails(route),
    observed_model: pairing.findLast((turn) => turn.observed_model)?.observed_model ?? null,
    session_id,
    include,
    turns: pairing.map(({ id, title, state, observed_model, review, warnings, error }) => ({
      id,
      title,
      state,
      observed_model,
      review,
      warnings,
      error,
    })),
    usage: pairing.reduce<Usage | null>((sum, turn) => addUsage(sum, turn.usage), null),
    error,
  };
}
