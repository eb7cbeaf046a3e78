import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Advice, advice } from "../../../advice.ts";
import type { Usage } from "../../../agents/types.ts";
import { type Caller, detectHost } from "../../../config/host.ts";
import { loadSettings } from "../../../config/settings.ts";
import { adviceOf, toFailure } from "../../../errors.ts";
import { findRoot } from "../../../git/find-root.ts";
import type { Job } from "../../../jobs/job.ts";
import { hooksHaveRun } from "../../../jobs/notify/sessions.ts";
import { until } from "../../../store/bell.ts";
import { routeDetails } from "../../ask/route.ts";
import { lastTurn, openPairings } from "../pairings.ts";
import { markStale } from "./deliver.ts";
import { ensureWatcher, hasWork, hurry } from "./edits.ts";
import { readMarker } from "./marker.ts";
import {
  type Continuous,
  consentAt,
  continuousAt,
  MARKER,
  type PastReview,
  pauseOf,
  type TrackedFinding,
} from "./state.ts";
import { update } from "./update.ts";

export interface PairStatus {
  state: "off" | "idle" | "waiting" | "reviewing" | "paused" | "broken";
  why: Advice;
  paused_until: string | null;
  failures: number;
  /** Without claudor's hooks no edit is noted, and nothing reaches the model. */
  hooks_seen: boolean;
  settings: PairSettings | null;
  /** Those that are open. */
  findings: TrackedFinding[];
  acknowledged: TrackedFinding[];
  recent_reviews: PastReview[];
  reviews: number;
  usage: Usage | null;
  on_demand: (Pick<Job, "id" | "agent" | "model" | "state"> & { turns: number })[];
}

export interface PairSettings extends ReturnType<typeof routeDetails> {
  agent: string;
  gate: boolean;
  quiet_ms: number;
  max_wait_ms: number;
  include: string[];
  ignore: string[];
}

export async function pairStatus({ cwd }: Caller): Promise<PairStatus> {
  const { root } = findRoot(cwd);
  const state = continuousAt(root);
  const findings = state?.findings ?? [];
  return {
    ...(state ? await describeOn(root, state) : { state: "off", why: whyOff(root), settings: null }),
    paused_until: (state && pauseOf(state)?.until) ?? null,
    failures: state?.failures ?? 0,
    hooks_seen: hooksHaveRun("claude"),
    findings: findings.filter(({ acknowledged }) => !acknowledged),
    acknowledged: findings.filter(({ acknowledged }) => acknowledged),
    recent_reviews: state?.recent ?? [],
    reviews: state?.reviews ?? 0,
    usage: state?.usage ?? null,
    on_demand: (await openPairings(cwd)).map((pairing) => {
      const { thread, agent, model, state } = lastTurn(pairing);
      return { id: thread, agent, model, state, turns: pairing.length };
    }),
  };
}

/** Reviews what is unreviewed without the quiet period, and waits for the verdict or the signal. */
export async function catchUp(caller: Caller, signal?: AbortSignal): Promise<PairStatus> {
  const { root } = findRoot(caller.cwd);
  const before = continuousAt(root);
  if (before && !pauseOf(before)) hurry(before);
  const isCaughtUp = (): true | undefined => {
    const state = continuousAt(root);
    if (state) ensureWatcher(root, state);
    return !state || !hasWork(state) || undefined;
  };
  await until(isCaughtUp, { signal });
  const state = continuousAt(root);
  if (state?.findings.length) await markStale(root, state);
  const status = await pairStatus(caller);
  // The model is about to read them, so no hook needs to bring them. A reply after an abort may reach nobody.
  const shown = status.findings.filter(({ stale }) => !stale).map(({ id }) => id);
  if (state && !signal?.aborted && detectHost(caller.host) === "claude") {
    update(state, ({ findings }) => ({
      findings: findings.map((each) => (shown.includes(each.id) ? { ...each, delivered: true } : each)),
    }));
  }
  return status;
}

function whyOff(root: string): Advice {
  if (existsSync(join(root, MARKER)))
    return advice`${MARKER} is here, but nobody has consented on this machine. Run: ${{ op: "pair on" }}`;
  return consentAt(root)
    ? advice`${MARKER} is missing. Bring it back, or run: ${{ op: "pair on" }}`
    : advice`To have every edit reviewed, run: ${{ op: "pair on" }}`;
}

async function describeOn(
  root: string,
  state: Continuous,
): Promise<Pick<PairStatus, "state" | "why" | "settings">> {
  try {
    const { get } = await loadSettings(root);
    const { include = [], ignore = [] } = readMarker(root) ?? {};
    const { route, gate } = state;
    const timing = { quiet_ms: get("pair.quiet"), max_wait_ms: get("pair.maxWait") };
    const settings = { agent: route.worker.agent, ...routeDetails(route), gate, ...timing, include, ignore };
    return { ...activity(state), settings };
  } catch (error) {
    const failure = toFailure(error);
    return { state: "broken", why: advice`${failure.message} ${adviceOf(failure)}`, settings: null };
  }
}

function activity(state: Continuous): Pick<PairStatus, "state" | "why"> {
  const pause = pauseOf(state);
  if (pause) return { state: "paused", why: advice`${pause.reason} To go on: ${{ op: "pair resume" }}` };
  if (state.inFlight) return { state: "reviewing", why: `Job ${state.inFlight.job} is running.` };
  if (hasWork(state)) return { state: "waiting", why: "Any new edits are reviewed after the quiet period." };
  const failed = state.recent[0]?.error;
  return {
    state: "idle",
    why: failed
      ? `The last review failed, so edits are unreviewed. ${failed.message}`
      : "No edit is waiting.",
  };
}
