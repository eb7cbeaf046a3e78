import type { Options } from "../../operations/catalog.ts";
import { formatCost } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import type { Candidate } from "./candidates.ts";
import { KNOWLEDGE_DATE } from "./candidates.ts";

export type Priority = NonNullable<Options<"route">["priority"]>;

// What is unknown ranks between what is known to be good and what is known to be poor.
const UNKNOWN_MS = 4 * 60_000;
const UNKNOWN_USD = 1;

const time = ({ measured, minutes }: Candidate): number =>
  measured.ms ?? (minutes ? (minutes[0] + minutes[1]) * 30_000 : UNKNOWN_MS);
const cost = ({ included, measured }: Candidate): number => (included ? 0 : (measured.cost ?? UNKNOWN_USD));
const shallowness = ({ measured, deep, minutes }: Candidate): number =>
  1 - (measured.passRate ?? (deep ? 0.8 : minutes ? 0.6 : 0.7));
/** Work that mostly fails its proof is neither quick nor cheap. */
const unreliable = ({ measured }: Candidate): number => Number((measured.passRate ?? 1) < 0.5);

/** It may well run out in mid-task. */
const nearlySpent = ({ quotaUsed }: Candidate): number => Number(quotaUsed >= 90);

const ORDER: Record<Priority, ((candidate: Candidate) => number)[]> = {
  speed: [nearlySpent, unreliable, time, cost],
  cost: [nearlySpent, unreliable, cost, time],
  depth: [nearlySpent, shallowness, cost],
};

/** Best first. */
export function rank(candidates: Candidate[], priority: Priority): Candidate[] {
  return candidates.toSorted(
    (a, b) => ORDER[priority].map((score) => score(a) - score(b)).find((gap) => gap !== 0) ?? 0,
  );
}

/** What speaks for a candidate, and where each fact comes from. */
export function grounds({ measured, included, minutes, deep, quotaUsed }: Candidate): string {
  const published = [
    included && "in Cursor's included usage",
    minutes &&
      measured.ms === null &&
      `about ${[...new Set(minutes)].join("–")} min a review in one comparison`,
    deep && "found subtler bugs there",
  ].filter(Boolean);
  const own = [
    measured.ms !== null && `took ${formatDuration(measured.ms)}`,
    measured.cost !== null && `cost ${formatCost(measured.cost)}`,
    measured.passRate !== null && `passed ${Math.round(measured.passRate * 100)}% of proofs`,
  ].filter(Boolean);
  const sentences = [
    quotaUsed > 0 && `${Math.round(quotaUsed)}% of its quota is used.`,
    own.length > 0 && `Your recent jobs on it ${own.join(", ")}.`,
    published.length > 0 && `As of ${KNOWLEDGE_DATE}: ${published.join("; ")}.`,
  ];
  return sentences.filter(Boolean).join(" ") || "It is ready, and has no measurements here yet.";
}
