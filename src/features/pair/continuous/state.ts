// Hooks and the statusline load this on every turn of a pairing, so it imports next to nothing.

import { inCliWords } from "../../../advice.ts";
import { Usage } from "../../../agents/types.ts";
import { Failure } from "../../../errors.ts";
import { Finding, Verdict } from "../../../jobs/review.ts";
import { ProcessIdentity } from "../../../process/identity.ts";
import * as s from "../../../schema.ts";
import { documents } from "../../../store/documents.ts";
import { hasPairMarker, PAIR_MARKER } from "../../../store/paths.ts";
import { findProject } from "../../../store/projects.ts";
import { plural } from "../../../text/count.ts";
import { Route } from "../../ask/kind.ts";

export const MARKER = PAIR_MARKER;

/** Holds for the `reviewed` tree, and keeps its id for as long as the reviewer repeats it. */
export const TrackedFinding = s.object({
  ...Finding.fields,
  delivered: s.boolean,
  /** Its file has changed since, so it waits for a recheck. */
  stale: s.boolean,
  /** The reason that was given. */
  acknowledged: s.nullable(s.string),
});
export type TrackedFinding = s.Infer<typeof TrackedFinding>;

export const Pause = s.object({
  reason: s.string,
  /** Null when the user paused it. */
  until: s.nullable(s.string),
});
export type Pause = s.Infer<typeof Pause>;

export const PastReview = s.object({
  /** Null when it failed before a job could start. */
  job: s.nullable(s.string),
  at: s.string,
  files: s.number,
  verdict: s.nullable(Verdict.fields.verdict),
  error: s.nullable(Failure),
  warnings: s.strings,
});
export type PastReview = s.Infer<typeof PastReview>;

/** Its being in the store is the user's consent. */
export const Continuous = s.object({
  project: s.number,
  route: Route,
  gate: s.boolean,
  /** The checkout as of the last review that gave a verdict. */
  reviewed: s.string,
  /** From when the noted edits are taken until their review is in flight, so that a kill loses none. */
  starting: s.boolean,
  inFlight: s.nullable(s.object({ job: s.string, tree: s.string, files: s.number, rechecked: s.strings })),
  findings: s.array(TrackedFinding),
  lastFindingNumber: s.number,
  /** In a row. */
  failures: s.number,
  pause: s.nullable(Pause),
  /** What the model has yet to hear, besides findings. */
  notices: s.strings,
  /** The sessions that the gate has stopped in their present turn. */
  gated: s.strings,
  /** The session that has lately edited each file. */
  editors: s.optional(s.array(s.object({ path: s.string, host: ProcessIdentity, at: s.number }))),
  /** Newest first. */
  recent: s.array(PastReview),
  reviews: s.number,
  usage: s.nullable(Usage),
});
export type Continuous = s.Infer<typeof Continuous>;

export const consents = documents(
  "continuous pairing",
  Continuous,
  "Pairing is off in this project until you turn it on again.",
);

export function consentAt(root: string): Continuous | undefined {
  return consents.get(String(findProject(root)));
}

/** Needs both the marker and the consent, so a marker that came with a clone does nothing. */
export function continuousAt(root: string): Continuous | undefined {
  return hasPairMarker(root) ? consentAt(root) : undefined;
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
export function pairingSegments(root: string): string[] {
  const state = continuousAt(root);
  if (!state) return [];
  const open = pressing(state);
  const high = open.filter(({ severity }) => severity === "high").length;
  const trouble = pauseOf(state) ? "pair paused" : state.failures > 0 ? "✗ pair review failed" : "";
  const findings = `⚑ ${plural(open.length, "finding")}${high > 0 ? ` (${high} high)` : ""}`;
  return [open.length > 0 ? findings : "", trouble].filter(Boolean);
}
