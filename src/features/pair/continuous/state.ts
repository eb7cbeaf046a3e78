// Hooks and the statusline load this on every turn, so it imports next to nothing.

import { existsSync } from "node:fs";
import { inCliWords } from "../../../advice.ts";
import type { Usage } from "../../../agents/types.ts";
import type { Failure } from "../../../errors.ts";
import type { Finding, Verdict } from "../../../jobs/review.ts";
import { documents } from "../../../store/documents.ts";
import { findProject } from "../../../store/projects.ts";
import { plural } from "../../../text/count.ts";
import type { Route } from "../../ask/route.ts";

export const MARKER = ".claudor/pair.md";

/** Holds for the `reviewed` tree, and keeps its id for as long as the reviewer repeats it. */
export interface TrackedFinding extends Finding {
  delivered: boolean;
  /** Its file has changed since, so it waits for a recheck. */
  stale: boolean;
  /** The reason that was given. */
  acknowledged: string | null;
}

export interface Pause {
  reason: string;
  /** Null when the user paused it. */
  until: string | null;
}

export interface PastReview {
  /** Null when it failed before a job could start. */
  job: string | null;
  at: string;
  files: number;
  verdict: Verdict["verdict"] | null;
  error: Failure | null;
  warnings: string[];
}

/** Its being in the store is the user's consent. */
export interface Continuous {
  project: number;
  route: Route;
  gate: boolean;
  /** The checkout as of the last review that gave a verdict. */
  reviewed: string;
  /** From when the noted edits are taken until their review is in flight, so that a kill loses none. */
  starting: boolean;
  /** `partial` when some changes did not fit, and wait for the next review. */
  inFlight: { job: string; tree: string; files: number; rechecked: string[]; partial: boolean } | null;
  findings: TrackedFinding[];
  lastFindingNumber: number;
  /** In a row. */
  failures: number;
  pause: Pause | null;
  /** What the model has yet to hear, besides findings. */
  notices: string[];
  /** The sessions that the gate has stopped in their present turn. */
  gated: string[];
  /** Newest first. */
  recent: PastReview[];
  reviews: number;
  usage: Usage | null;
}

export const consents = documents<Continuous>("continuous pairing");

export function consentAt(root: string): Continuous | undefined {
  return consents.get(String(findProject(root)));
}

/** Needs both the marker and the consent, so a marker that came with a clone does nothing. */
export function continuousAt(root: string): Continuous | undefined {
  return existsSync(`${root}/${MARKER}`) ? consentAt(root) : undefined;
}

export function pauseOf({ pause }: Continuous): Pause | null {
  return pause?.until && Date.parse(pause.until) <= Date.now() ? null : pause;
}

export function pauseNotice({ reason, until }: Pause): string {
  return `Reviews are paused${until ? ` until ${until}` : ""}. ${reason} To go on: ${inCliWords({ op: "pair resume" })}`;
}

/** Those that need an answer: high or medium, and not acknowledged. */
export function pressing({ findings }: Continuous): TrackedFinding[] {
  return findings.filter(({ severity, acknowledged }) => severity !== "low" && !acknowledged);
}

export function undelivered(state: Continuous): TrackedFinding[] {
  return pressing(state).filter(({ delivered, stale }) => !delivered && !stale);
}

/** The statusline's parts, such as `⚑ 2 findings (1 high)`. */
export function pairingSegments({ root }: { root: string }): string[] {
  const state = continuousAt(root);
  if (!state) return [];
  const open = pressing(state);
  const high = open.filter(({ severity }) => severity === "high").length;
  const trouble = pauseOf(state) ? "pair paused" : state.failures > 0 ? "✗ pair review failed" : "";
  const findings = `⚑ ${plural(open.length, "finding")}${high > 0 ? ` (${high} high)` : ""}`;
  return [open.length > 0 ? findings : "", trouble].filter(Boolean);
}
