// How the end of a review changes the state. Plain functions of it.

import { isOutOfUsage } from "../../../agents/failures.ts";
import { addUsage } from "../../../agents/usage.ts";
import type { Failure } from "../../../errors.ts";
import type { Job } from "../../../jobs/job.ts";
import type { Finding } from "../../../jobs/review.ts";
import { oneLine } from "../../../text/printable.ts";
import { isSameFinding } from "../../../verify/review/same-finding.ts";
import { type Continuous, type PastReview, pauseNotice, type TrackedFinding } from "./state.ts";

const FAILURES_TO_PAUSE = 3;
const RECENT_KEPT = 10;
const ACKNOWLEDGED_KEPT = 50;
const LONGEST_PAUSE_MS = 31 * 86_400_000;

export function afterReview(state: Continuous, job: Job, pauseMs: number): Partial<Continuous> {
  const { inFlight } = state;
  if (inFlight?.job !== job.id) return {};
  const { review, warnings } = job;
  const error = job.error ?? (review?.verdict === "BLOCKED" ? couldNotJudge(review.limitations) : null);
  const past = { job: job.id, files: inFlight.files, verdict: review?.verdict ?? null, error, warnings };
  const counted = {
    ...remember(state, past),
    inFlight: null,
    reviews: state.reviews + 1,
    usage: addUsage(state.usage, job.usage),
  };
  if (job.state === "cancelled") return counted;
  if (error) {
    const failed = countFailure({ ...state, ...counted }, error, pauseMs);
    return { ...counted, ...failed, ...addUnsettled(state, review?.findings ?? []) };
  }
  const findings = mergeFindings(state, review?.findings ?? [], inFlight.rechecked);
  return { ...counted, ...findings, reviewed: inFlight.tree, failures: 0 };
}

/** For a review that could not even start. */
export function afterFault(state: Continuous, error: Failure, pauseMs: number): Partial<Continuous> {
  const past = remember(state, { job: null, files: 0, verdict: null, error, warnings: [] });
  return { ...past, starting: false, inFlight: null, ...countFailure(state, error, pauseMs) };
}

/** For a change with nothing to send. What was left out of it is still said. */
export function afterSkip(state: Continuous, tree: string, notes: string[]): Partial<Continuous> {
  const past = { job: null, files: 0, verdict: null, error: null, warnings: notes };
  return {
    ...(notes.length > 0 && remember(state, past)),
    starting: false,
    failures: 0,
    reviewed: tree,
    findings: fresh(state.findings),
  };
}

function remember(state: Continuous, past: Omit<PastReview, "at">): Pick<Continuous, "recent" | "notices"> {
  const said = state.recent.flatMap(({ warnings }) => warnings);
  return {
    recent: [{ ...past, at: new Date().toISOString() }, ...state.recent].slice(0, RECENT_KEPT),
    notices: [...state.notices, ...past.warnings.filter((text) => !said.includes(text))].slice(-RECENT_KEPT),
  };
}

function couldNotJudge(limitations: string[]): Failure {
  const message = `The reviewer could not judge: ${limitations.join("; ")}`;
  return { code: "blocked", message, fix: "Give it what it lacks in .claudor/pair.md." };
}

function countFailure(state: Continuous, error: Failure, pauseMs: number): Partial<Continuous> {
  const failures = state.failures + 1;
  const cause = oneLine(error.message, 400);
  if (!isOutOfUsage(error.code) && failures < FAILURES_TO_PAUSE) {
    const notice = `A review failed, so the latest edits are not reviewed; the next edit tries again. ${cause}`;
    return { failures, notices: [...state.notices, notice] };
  }
  const pause = {
    reason: isOutOfUsage(error.code) ? cause : `${failures} reviews in a row failed. ${cause}`,
    until: new Date(resetTime(error) ?? Date.now() + pauseMs).toISOString(),
  };
  return { failures, pause, notices: [...state.notices, pauseNotice(pause)] };
}

/** The vendor's own time, when it gave one that can be read. */
function resetTime({ resets_at = "" }: Failure): number | null {
  const time = Date.parse(resets_at);
  return time > Date.now() && time < Date.now() + LONGEST_PAUSE_MS ? time : null;
}

function mergeFindings(state: Continuous, reported: Finding[], rechecked: string[]) {
  let { lastFindingNumber } = state;
  const repeated = new Map<string, TrackedFinding>();
  for (const finding of reported) {
    // An id counts only where the reviewer was asked to repeat it.
    const known = state.findings.find(
      (other) =>
        !repeated.has(other.id) &&
        ((other.id === finding.id && rechecked.includes(other.id)) || isSameFinding(other, finding)),
    );
    const id = known?.id ?? `P${++lastFindingNumber}`;
    const { delivered = false, acknowledged = null } = known ?? {};
    repeated.set(id, { ...finding, id, delivered, acknowledged, stale: false });
  }
  // Silence closes only a finding that the reviewer was asked about.
  const kept = state.findings.filter(
    ({ id, acknowledged }) => !repeated.has(id) && (acknowledged || !rechecked.includes(id)),
  );
  const all = [...fresh(kept), ...repeated.values()];
  const forgotten = all.filter(({ acknowledged }) => acknowledged).slice(0, -ACKNOWLEDGED_KEPT);
  return { lastFindingNumber, findings: all.filter((finding) => !forgotten.includes(finding)) };
}

/** What a failed review did find. It closes nothing, and since `reviewed` stays, the next review rechecks these. */
function addUnsettled(state: Continuous, reported: Finding[]): Partial<Continuous> {
  let { lastFindingNumber } = state;
  const added = reported
    .filter(
      (finding) =>
        !state.findings.some(
          (known) =>
            (known.id === finding.id && known.path === finding.path) || isSameFinding(known, finding),
        ),
    )
    .map((finding) => ({
      ...finding,
      id: `P${++lastFindingNumber}`,
      delivered: false,
      acknowledged: null,
      stale: true,
    }));
  return { lastFindingNumber, findings: [...state.findings, ...added] };
}

/** Staleness is relative to the reviewed tree, so it starts over when that moves. */
function fresh(findings: TrackedFinding[]): TrackedFinding[] {
  return findings.map((finding) => ({ ...finding, stale: false }));
}
