// The one place that knows the loop's order: for `loop status`, each result's next command, and the unattended loop.

import { type Advice, type Allowance, advice, type NextAction } from "../../advice.ts";
import { hasUnappliedChange, isActive, type Job } from "../../jobs/job.ts";
import { describeProof, standingOf } from "../../jobs/proof.ts";
import type { Review } from "../../jobs/review.ts";
import type { PlanVersion } from "../../verify/approvals/record.ts";
import { type CodeScope, changesSince } from "../../verify/scope.ts";
import { fixStop, inspectionStop, reviewStop, type Stop, wasBuilt } from "./caps.ts";
import { checkCode, checkProof, NAME_THE_BASE, NOTHING_PROVED } from "./check-code.ts";
import { workOf } from "./code-scope.ts";
import { type Check, checkPlan } from "./judge.ts";
import { completed, isAnswered, type Loop } from "./loop.ts";
import { runningRound } from "./records.ts";
import { hostBuilds } from "./roles.ts";

export type Phase =
  | "running"
  | "plan"
  | "review"
  | "revise"
  | "build"
  | "apply"
  | "fix"
  | "proof"
  | "inspect"
  | "done"
  | "stopped";

export interface NextStep {
  phase: Phase;
  reason: string;
  /** What a host must do before the command. */
  first?: Advice;
  next: Advice;
  /** For a host that knows better than the reason. */
  otherwise?: Advice;
  /** For a stop: what lifts it. */
  allowance?: Allowance;
  /** For a stop on BLOCKED: the phase to try again. */
  retry?: Phase;
}

/** The loop's surroundings: for a host the checkout, and for the unattended loop its own plan and tree. */
export interface Situation {
  plan: PlanVersion | null;
  scope: CodeScope;
  /** Whether there is code for this plan. */
  built: boolean;
  /** The builder's latest job, if its change was meant to reach the checkout or failed. */
  build?: Job;
  allowUnverified?: boolean;
}

const IN_FEEDBACK = { stdin: "feedback" };

export async function nextStep(loop: Loop, situation: Situation): Promise<NextStep> {
  const { build, plan, scope, allowUnverified } = situation;
  // A round that `resume` adds is recorded when it ends.
  const resumed = build?.role === "delegate" && isActive(build) ? build.id : undefined;
  const running = runningRound(loop)?.job ?? resumed;
  if (running) return step("running", `Job ${running} is running.`, { op: "wait", job: running });
  const planning = loop.plan && planStep(loop, situation);
  if (planning) return planning;

  const approval = await checkCode({ scope, loop, plan, forPlan: true, allowUnverified });
  if (approval.approved) return step("done", approval.message, { op: "loop end" });
  return buildStep(loop, situation) ?? (await checkingStep(loop, situation, approval));
}

function planStep(loop: Loop, { plan, allowUnverified }: Situation): NextStep | null {
  if (!plan) return { ...step("plan", "There is no plan yet.", { op: "review" }), first: "write the plan" };
  const approval = checkPlan(loop, loop.root, plan, allowUnverified);
  if (approval.approved || loop.unreviewed === plan.sha256) return null;
  const last = loop.reviews.at(-1);
  const current = last?.state === "completed" && last.plan === plan.path && last.sha256 === plan.sha256;
  if (current && approval.code === "unverified") return unverified(approval, { op: "review" });
  const stop = reviewStop(loop);
  if (stop) return capped(stop);
  if (current && last.review?.verdict === "BLOCKED")
    return blocked(last.review, "review", { op: "review", fresh: true });

  const needsAnswers = completed(loop.reviews).at(-1)?.review?.verdict === "REVISE";
  const next: NextAction = { op: "review", feedback: needsAnswers ? "-" : undefined };
  return current
    ? {
        ...step("revise", "The review has open findings.", next),
        first: advice`revise the plan, and answer each id ${IN_FEEDBACK}`,
      }
    : {
        ...step("review", approval.message, next),
        first: needsAnswers ? advice`answer each id ${IN_FEEDBACK}` : undefined,
      };
}

/** Null once there is code to check. */
function buildStep(loop: Loop, { plan, built, build }: Situation): NextStep | null {
  const isBuilt = !!plan && wasBuilt(loop, plan, build);
  const again = (reason: string): NextStep =>
    isBuilt ? fix(loop, reason) : step("build", reason, { op: "build" });
  if (build?.error && !build.applied && !build.discarded)
    return again(`The build ${build.id} did not finish.`);
  if (build && hasUnappliedChange(build)) {
    if (build.conflicts.length > 0) return again(`The build ${build.id} conflicts with the checkout.`);
    if (build.result.landing?.held === "proof")
      return again(`The build ${build.id} fails its proof when merged with the checkout.`);
    const standing = build.proof && standingOf(build.proof);
    if (standing === "failed") return again(`The build ${build.id} failed its proof.`);
    if (build.proof && standing === "unusable")
      return step("stopped", `The build's proof ${describeProof(build.proof)}.`, {
        op: "proof",
        job: build.id,
      });
    return step("apply", `The build ${build.id} is not applied.`, { op: "apply", job: build.id });
  }
  if (built) return null;
  if (isBuilt)
    return {
      ...step("stopped", "The build left no change.", { op: "build", feedback: "-" }),
      first: advice`say ${IN_FEEDBACK} what to change`,
    };
  const ready = step("build", "The plan is ready to build.", { op: "build" });
  return hostBuilds(loop)
    ? { ...ready, first: "build it if the user asked for that", next: checkingAction(loop) }
    : ready;
}

async function checkingStep(
  loop: Loop,
  { plan, build, scope }: Situation,
  approval: Check,
): Promise<NextStep> {
  const last = loop.inspections.at(-1);
  const current =
    last?.state === "completed" && (await changesSince(scope, last.tree)).length === 0 ? last : undefined;
  if (plan && loop.builds.length > 0 && !wasBuilt(loop, plan, build) && !current) {
    const otherwise = advice`If the code needs no change: ${checkingAction(loop)}`;
    return { ...step("build", "The plan changed after it was built.", { op: "build" }), otherwise };
  }

  const proof = await checkProof(loop, scope);
  if (proof === "failed") return fix(loop, "The proof failed.");
  if (loop.proved && (proof === "unusable" || (proof === "doubted" && !loop.inspect)))
    return {
      ...step("stopped", `The proof ${describeProof(loop.proved)}.`, { op: "proof" }),
      retry: "proof",
    };
  const refusal = approval.approved ? null : approval.code;
  if (proof === "missing" && (!loop.inspect || refusal === "proof_missing"))
    return step("proof", "The proof has not run on this code.", { op: "proof" });
  if (!loop.inspect)
    return step(
      "done",
      `Inspection is turned off, so no other vendor has seen the code.${loop.proof ? "" : ` ${NOTHING_PROVED}`}`,
      {
        op: "loop end",
      },
    );
  if (scope.base.doubt) return { phase: "inspect", reason: scope.base.doubt, next: NAME_THE_BASE };
  if (current && refusal === "unverified") return unverified(approval, { op: "check", code: true });

  const toFix = current?.review?.verdict === "REVISE" && !isAnswered(loop, current);
  const repair = fix(loop, "The inspection has open findings.");
  const stop = inspectionStop(loop, workOf(loop, scope));
  // A further round is wasted on code whose findings are still open.
  if (stop) return toFix ? afterRepair(repair, capped(stop)) : capped(stop);
  if (current?.review?.verdict === "BLOCKED") return blocked(current.review, "inspect", { op: "inspect" });
  return toFix ? repair : step("inspect", approval.message, { op: "inspect" });
}

function step(phase: Phase, reason: string, next: NextAction): NextStep {
  return { phase, reason, next };
}

function checkingAction({ inspect, proof }: Loop): NextAction {
  return { op: inspect ? "inspect" : proof ? "proof" : "loop end" };
}

function fix(loop: Loop, reason: string): NextStep {
  if (hostBuilds(loop)) return { ...step("fix", reason, checkingAction(loop)), first: "fix the code" };
  const stop = fixStop(loop);
  return stop
    ? capped({ ...stop, reason: `${reason} ${stop.reason}` })
    : step("fix", reason, { op: "build" });
}

/** The host repairs the code by hand, and a builder by a command. */
function afterRepair({ first, next }: NextStep, later: NextStep): NextStep {
  return first ? { ...later, first } : { ...later, next: advice`${next} && ${later.next}` };
}

function capped({ reason, op, allowance }: Stop): NextStep {
  return { ...step("stopped", reason, { op, ...allowance }), allowance };
}

function unverified({ message }: Check, action: { op: "review" } | { op: "check"; code: true }): NextStep {
  const allowance = { allowUnverifiedModel: true } as const;
  return { ...step("stopped", message, { ...action, ...allowance }), allowance };
}

function blocked({ limitations }: Review, retry: Phase, next: NextAction): NextStep {
  const reason = `The reviewer is blocked: ${limitations.join("; ").replace(/\.$/, "")}.`;
  return { ...step("stopped", reason, next), retry };
}
