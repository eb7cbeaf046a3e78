// Whether to take a change, and why. None of it is in an agent's words, so a notice can carry it.
import type { Job } from "../../jobs/job.ts";
import { standingOf } from "../../jobs/proof.ts";
import type { Mark } from "../../jobs/runtime.ts";
import {
  type Group,
  isPending,
  isUnsoundInPlace,
  landedInstead,
  type Triage,
  type Trouble,
  triage,
} from "../../jobs/triage.ts";
import { isInert } from "../../verify/proof/file-kinds.ts";
import { paint } from "../colors.ts";

const COLORS = {
  "needs you": "yellow",
  "ready to apply": "green",
  running: "cyan",
  finished: "dim",
} as const;

export function groupLabel(group: Group): string {
  return paint[COLORS[group]](group.replace(/^./, (first) => first.toUpperCase()));
}

/** The inbox's words, green only for a yes. */
export function triageLabel({ group, state, evidence, verdict }: Triage): string {
  const marked = (mark: Mark | null): string | null =>
    mark && paint[mark.yes ? "green" : "yellow"](mark.word);
  const stated = state && group === "needs you" ? paint.yellow(state) : state;
  return [stated, marked(evidence), marked(verdict)].filter(Boolean).join(", ");
}

/** Null for a job that leaves nothing to decide or to know, such as an answer. */
export function decisionText(job: Job): string | null {
  const standing = triage(job);
  const { group } = standing;
  const landed = landedInstead(job)?.job;
  if (group === "running" || (group === "finished" && job.files.length === 0 && !landed)) return null;
  const isOther = landed && landed !== job.result.adopted;
  const advice = isPending(job)
    ? adviceOn(job, standing)
    : isOther
      ? `What landed is the change of job ${landed}.`
      : isUnsoundInPlace(job) && "It is in your checkout all the same: mend it or take it out.";
  return `${paint.bold(groupLabel(group))}: ${triageLabel(standing)}.${advice ? ` ${advice}` : ""}`;
}

const UNTRIED = "Try it before you take it: no proof has run the change.";
const UNFINISHED = "Do not take it yet: the job did not get to its end.";

const ADVICE: Record<Exclude<Trouble, "proof" | "review" | "blocked">, string> = {
  question: "Answer first: the change so far is unchecked.",
  conflict: "It must be moved onto your checkout first.",
  held: "Do not take it yet.",
  limit: UNFINISHED,
  "timed out": UNFINISHED,
  cancelled: UNFINISHED,
  crashed: UNFINISHED,
  failed: UNFINISHED,
  "no winner": "Compare the entrants.",
  "erases yours": "Read it before you take it.",
  stopped: "Read it before you take it.",
};

function adviceOn(
  { proof, review, files, runtime: { blockedBy } }: Job,
  { trouble, evidence, verdict }: Triage,
): string {
  if (trouble === "review")
    return review?.verdict === "REVISE"
      ? "Do not take it yet: its reviewer wants changes."
      : "Read it before you take it: its reviewer could not judge it.";
  if (trouble === "proof")
    return proof && standingOf(proof) === "failed"
      ? "Do not take it as it is."
      : "Read it before you take it: its proof does not vouch for it.";
  if (trouble === "blocked")
    return `Do not take it yet: it builds on job ${blockedBy?.job}, which ${blockedBy?.discarded ? "was discarded" : "needs you first"}.`;
  if (trouble) return ADVICE[trouble];
  if (evidence?.word === "merge untested") return "Prove it as it lands: its proof was of other files.";
  if (evidence?.yes && proof?.evidence === "blind") return UNTRIED;
  if (evidence?.yes && verdict?.yes) return "Take it.";
  if (evidence?.yes)
    return `Take it if the diff is what you meant${review ? "" : ": nobody has reviewed it"}.`;
  if (files.every(({ path, from }) => isInert(path) && isInert(from ?? path)))
    return `Take it${verdict?.yes ? "" : " if the diff is what you meant"}: it changes no code.`;
  if (verdict?.yes) return UNTRIED;
  return `Read it first: ${review || proof ? "no proof has run the change" : "nothing has checked it"}.`;
}
