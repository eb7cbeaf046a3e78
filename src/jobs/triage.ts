// Where a job stands with the user, and the words for that. The inbox, the statusline, notices and results all ask here.
import {
  commitOfLanding,
  hasUnappliedChange,
  isActive,
  isCarriedOn,
  isGivenUp,
  isOnBranch,
  isUnread,
  type Job,
  writes,
} from "./job.ts";
import { checksFailed, isErasure, needsAnswer } from "./outcome.ts";
import { isEarlyPass, isYes, type Proof } from "./proof.ts";
import type { Review } from "./review.ts";
import type { Mark } from "./runtime.ts";

export const GROUPS = ["needs you", "ready to apply", "running", "finished"] as const;
export type Group = (typeof GROUPS)[number];

/** Why a job that has ended is no plain yes. */
export type Trouble =
  | "question"
  | "conflict"
  | "held"
  | "limit"
  | "timed out"
  | "cancelled"
  | "crashed"
  | "failed"
  | "proof"
  | "review"
  | "no winner"
  | "erases yours"
  | "blocked"
  | "stopped";

export interface Triage {
  group: Group;
  trouble: Trouble | null;
  /** What became of it, or stops it, where the evidence and the verdict do not say. */
  state: string | null;
  evidence: Mark | null;
  verdict: Mark | null;
}

export function triage(job: Job): Triage {
  const recorded = byRecord(job);
  const since = job.sinceApplied?.state;
  if (!since || !recorded.state || recorded.state !== fateOf(job)) return recorded;
  if (since === "unknown") return { ...recorded, state: `was ${recorded.state}` };
  const state = `${recorded.state}, ${since === "absent" ? "now absent" : "changed since"}`;
  // Neither the proof nor the review is of the files that are there now.
  return isPending(job) ? { ...recorded, state } : { ...recorded, state, evidence: null, verdict: null };
}

function byRecord(job: Job): Triage {
  if (isActive(job))
    return { group: "running", trouble: null, state: job.state, evidence: null, verdict: null };
  const trouble = troubleOf(job);
  const group = groupOf(job, trouble);
  const landedAs = landedInstead(job);
  const fate = fateOf(job);
  if (landedAs)
    return {
      group: "finished",
      trouble,
      state: fate,
      evidence: landedAs.evidence,
      verdict: landedAs.verdict,
    };
  const named = nameOf(job, trouble);
  const said = trouble === "proof" || trouble === "review" ? null : named;
  const [evidence, verdict] = isGivenUp(job) ? [null, null] : [evidenceOf(job), verdictOf(job)];
  const bare =
    group === "finished" &&
    !evidence &&
    !verdict &&
    (writes(job) ? "no change" : job.agent ? "answered" : "done");
  const state = group === "needs you" ? (said ?? fate) : (fate ?? said ?? (bare || null));
  return { group, trouble, state, evidence, verdict };
}

function nameOf(job: Job, trouble: Trouble | null): string | null {
  if (trouble === "blocked") return `needs ${job.runtime.blockedBy?.job}`;
  return trouble === "stopped" && job.role === "delegate" && job.files.length === 0 ? "no change" : trouble;
}

/** Such as "conflict, proved, approved". */
export function triageWords({ state, evidence, verdict }: Triage): string {
  return [state, evidence?.word, verdict?.word].filter(Boolean).join(", ");
}

/** Whether its change waits for the user to take it or give it up. */
export function isPending(job: Job): boolean {
  return hasUnappliedChange(job) && !isOnBranch(job);
}

/** Whether it wrote straight into the checkout and then failed, or its checks did. */
export function isUnsoundInPlace(job: Job): boolean {
  const { in_place, applied, error, proof, sinceApplied } = job;
  return in_place && applied && !sinceApplied && !isClosed(job) && (!!error || proof?.passed === false);
}

/** What landed in the job's stead, unless its own change has landed too, or is pending again. */
export function landedInstead(job: Job): Job["runtime"]["landedAs"] {
  return job.applied || isPending(job) ? undefined : job.runtime.landedAs;
}

/** Whether the user has moved on from it, so that nothing in it is left to do. */
export function isClosed(job: Job): boolean {
  return job.discarded || isCarriedOn(job) || !!job.runtime.passedOver;
}

function groupOf(job: Job, trouble: Trouble | null): Group {
  if (isPending(job)) return trouble ? "needs you" : "ready to apply";
  if (!trouble || trouble === "cancelled" || isClosed(job)) return "finished";
  // Reading that a task is stuck does not get it done.
  const isStuck =
    (trouble === "no winner" && job.kind === "race" && job.result.entrants?.some(({ files }) => files > 0)) ||
    (["question", "limit", "timed out"].includes(trouble) && job.role === "delegate");
  const isSettled = job.applied || isOnBranch(job) || job.spec.quiet;
  return isUnread(job) || (isStuck && !isSettled) ? "needs you" : "finished";
}

const ERROR_TROUBLES: Record<string, Trouble> = {
  quota: "limit",
  plan: "limit",
  rate_limit: "limit",
  timeout: "timed out",
};

function troubleOf(job: Job): Trouble | null {
  const { proof, review, result } = job;
  const pending = isPending(job);
  if (pending && job.conflicts.length > 0) return "conflict";
  if (pending && result.landing?.held) return "held";
  if (job.error) return ERROR_TROUBLES[job.error.code] ?? job.state;
  if (needsAnswer(job)) return "question";
  if (review && review.verdict !== "APPROVED") return "review";
  if (proof && (!isYes(proof, review) || (pending && isEarlyPass(proof)))) return "proof";
  if (job.kind === "race" && job.result.adopted === null) return "no winner";
  if (pending && job.runtime.blockedBy) return "blocked";
  if (pending && job.warnings.some(isErasure)) return "erases yours";
  return checksFailed(job) ? "stopped" : null;
}

function fateOf(job: Job): string | null {
  if (landedInstead(job)) return job.kind === "race" ? "entrant applied" : "applied";
  if (job.applied && job.in_place) return "in place";
  if (job.applied) return commitOfLanding(job) ? "committed" : "applied";
  if (job.runtime.landed?.part) return "part applied";
  if (isOnBranch(job)) return "on a branch";
  if (job.runtime.passedOver) return job.kind === "race" ? "entrant applied" : "passed over";
  if (job.discarded) return "discarded";
  return isCarriedOn(job) ? "resumed" : null;
}

function evidenceOf(job: Job): Mark | null {
  const { proof, review, files, tree, runtime, result } = job;
  const landing = runtime.landed || result.landing?.held ? result.landing : undefined;
  if (landing?.proof && !landing.proof.passed) return no("merge fails");
  if (!proof || (files.length > 0 && proof.passed && proof.tree !== tree))
    return files.length > 0 ? no("no proof") : null;
  const mark = proofMark(proof, review);
  const landedOther = runtime.landed
    ? !!landing?.unproved.length || !!runtime.landed.without?.length
    : isOnBranch(job)
      ? !result.commit?.proof?.passed
      : runtime.firstChanged;
  // What landed is the commit, whatever uncommitted work lies beside it.
  const committed = job.applied && !runtime.landed?.without?.length && commitOfLanding(job)?.proof;
  if (mark.yes && committed && isYes(committed, null)) return proofMark(committed, null);
  // Only a hook's amending leaves a proved change in a commit without a proof.
  if (mark.yes && committed === null) return no("merge untested");
  const isHeldForIt = landing?.held === "proof" || landing?.held === "moved";
  return mark.yes && (landedOther || isHeldForIt) ? no("merge untested") : mark;
}

function proofMark(proof: Proof, review: Review | null): Mark {
  const { passed, evidence, exercised, rewrote } = proof;
  const word = evidenceWord(passed, evidence);
  if (!passed || evidence === "unrunnable" || evidence === "flaky") return no(word);
  if (rewrote.length > 0) return no("proof rewrote");
  if (isEarlyPass(proof)) return no("old proof");
  if (evidence === "keeps" && !exercised) return no("not exercised");
  return { word, yes: isYes(proof, review) };
}

const EVIDENCE_WORDS = {
  unrunnable: "proof unrunnable",
  flaky: "proof flaky",
  altered: "tests altered",
  fixes: "proved",
  blind: "proof blind",
  keeps: "passes",
};

export function evidenceWord(passed: boolean, evidence: Proof["evidence"]): string {
  return evidence ? EVIDENCE_WORDS[evidence] : passed ? "passes" : "proof failed";
}

function verdictOf({ kind, review }: Job): Mark | null {
  if (!review) return null;
  if (review.verdict !== "APPROVED") return no(review.verdict.toLowerCase());
  if (kind === "loop" && !review.scope) return no("plan ok");
  if (review.independence !== "independent") return no("ok unverified");
  return review.scope?.left_out.length ? no("ok in part") : { word: "approved", yes: true };
}

function no(word: string): Mark {
  return { word, yes: false };
}
