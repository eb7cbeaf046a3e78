import { hasWork } from "./edits.ts";
import { findDrift, planReview } from "./plan-review.ts";
import { type Continuous, pressing, type TrackedFinding } from "./state.ts";
import { update } from "./update.ts";

export interface Stop {
  session: string;
  /** Whether a hook has already kept this turn going. */
  continued: boolean;
}

export interface Hold {
  /** The open findings that are high. */
  high: TrackedFinding[];
  reviewDue: boolean;
}

/** Why the turn may not end yet, once a turn at most. It goes by what is known, and calls no model. */
export async function holdStop(root: string, state: Continuous, stop: Stop): Promise<Hold | undefined> {
  const held = state.gated.includes(stop.session);
  if (held && stop.continued) return;
  // An edit to its file does not clear a finding. Only a recheck does.
  const high = pressing(state).filter(({ severity }) => severity === "high");
  const reviewDue = await isReviewDue(root, state);
  const holds = high.length > 0 || reviewDue;
  if (held !== holds) {
    update(state, ({ gated }) => ({
      gated: holds ? [...gated.slice(-20), stop.session] : gated.filter((id) => id !== stop.session),
    }));
  }
  return holds ? { high, reviewDue } : undefined;
}

/** Any command is noted as an edit, though most change nothing. */
async function isReviewDue(root: string, state: Continuous): Promise<boolean> {
  if (state.inFlight) return true;
  return hasWork(state) && (await planReview(state, await findDrift(root, state))).prompt !== null;
}
