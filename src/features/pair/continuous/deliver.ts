import { rmSync } from "node:fs";
import { isRunning, type ProcessIdentity } from "../../../process/identity.ts";
import { until } from "../../../store/bell.ts";
import { tryLock } from "../../../store/lock.ts";
import { isForAnother } from "./editors.ts";
import { ensureWatcher, hasWork, noteEdit, watcherLock } from "./edits.ts";
import { findDrift } from "./plan-review.ts";
import { type Continuous, continuousAt, type TrackedFinding, undelivered } from "./state.ts";
import { update } from "./update.ts";

/** Claude Code shows the model only a preview of longer hook output. The rest goes with the next hook. */
const MOST_AT_ONCE = 6;

export interface Delivery {
  agent: string;
  findings: TrackedFinding[];
}

/** Marks the findings that still hold as delivered, so that no other hook repeats them. */
export async function takeFindings(
  root: string,
  state: Continuous,
  host: ProcessIdentity | null,
): Promise<Delivery | undefined> {
  const due = (state: Continuous): TrackedFinding[] =>
    undelivered(state).filter((finding) => !isForAnother(state, finding, host));
  if (due(state).length === 0) return;
  const checked = await markStale(root, state);
  let taken: TrackedFinding[] = [];
  update(state, (state) => {
    // Findings from a review that has just ended were not checked against the files.
    if (state.reviewed !== checked.reviewed) return {};
    taken = due(state)
      .sort((a, b) => Number(b.severity === "high") - Number(a.severity === "high"))
      .slice(0, MOST_AT_ONCE);
    return {
      findings: state.findings.map((each) => (taken.includes(each) ? { ...each, delivered: true } : each)),
    };
  });
  return taken.length > 0 ? { agent: state.route.worker.agent, findings: taken } : undefined;
}

export function takeNotices(state: Continuous): string[] {
  let taken: string[] = [];
  update(state, ({ notices }) => {
    taken = notices;
    return { notices: [] };
  });
  return taken;
}

/** Sets aside the findings whose file has changed since the review, and sees that they are rechecked. */
export async function markStale(root: string, state: Continuous): Promise<Continuous> {
  const { changed } = await findDrift(root, state);
  const turnedStale = ({ path, stale }: TrackedFinding): boolean => !stale && changed.has(path);
  if (!state.findings.some(turnedStale)) return state;
  const marked = update(state, ({ reviewed, findings }) =>
    reviewed === state.reviewed
      ? { findings: findings.map((each) => (turnedStale(each) ? { ...each, stale: true } : each)) }
      : {},
  );
  // The change may have come from an editor, which no hook sees.
  noteEdit(state);
  ensureWatcher(root, state);
  return marked?.reviewed === state.reviewed ? marked : state;
}

/** For an idle session: the findings of the reviews under way, if they bring any. One waiter a session is enough. */
export async function awaitFindings(
  root: string,
  state: Continuous,
  { host, signal }: { host: ProcessIdentity | null; signal: AbortSignal },
): Promise<Delivery | undefined> {
  const lock = `${watcherLock(state)}-waiter${host?.pid ?? ""}`;
  using only = tryLock(lock);
  if (!only) return;
  const look = async (): Promise<Delivery | null | undefined> => {
    const now = continuousAt(root);
    if (!now || signal.aborted || (host && !isRunning(host))) return null;
    ensureWatcher(root, now);
    const working = hasWork(now);
    // Read after that, since a review may have ended in between.
    const findings = await takeFindings(root, continuousAt(root) ?? now, host);
    return findings ?? (working || hasWork(now) ? undefined : null);
  };
  const findings = await until(look, { signal });
  rmSync(lock, { force: true });
  return findings ?? undefined;
}
