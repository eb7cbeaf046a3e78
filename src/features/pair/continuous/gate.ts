import { showPath } from "../../../render/facts.ts";
import { listSome } from "../../../text/count.ts";
import { lines } from "../../../text/layout.ts";
import { hasWork } from "./edits.ts";
import { findDrift, planReview } from "./plan-review.ts";
import { type Continuous, pressing } from "./state.ts";
import { update } from "./update.ts";

export interface Stop {
  session: string;
  /** Whether a hook has already kept this turn going. */
  continued: boolean;
}

/** Why the turn may not end yet, once a turn at most. It goes by what is known, and calls no model. */
export async function holdStop(root: string, state: Continuous, stop: Stop): Promise<string | undefined> {
  const held = state.gated.includes(stop.session);
  if (held && stop.continued) return;
  const high = pressing(state).filter(
    ({ severity, delivered, stale }) => severity === "high" && (delivered || !stale),
  );
  const reason = lines(
    high.length > 0 &&
      `claudor pair: these high findings are open: ${listSome(high.map(({ id, path }) => `${id} (${showPath(path)})`))}. \`claudor pair status\` shows them. Fix each, or run: claudor pair ack ID "why it stands"`,
    (await isReviewDue(root, state)) &&
      "claudor pair: your latest edits are still being reviewed. Before you finish, run: claudor pair status --wait",
  );
  if (held !== !!reason) {
    update(state, ({ gated }) => ({
      gated: reason ? [...gated.slice(-20), stop.session] : gated.filter((id) => id !== stop.session),
    }));
  }
  return reason || undefined;
}

/** Any command is noted as an edit, though most change nothing. */
async function isReviewDue(root: string, state: Continuous): Promise<boolean> {
  if (state.inFlight) return true;
  return hasWork(state) && (await planReview(state, await findDrift(root, state))).prompt !== null;
}
