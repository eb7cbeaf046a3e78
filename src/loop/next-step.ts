import { hasUnappliedChange, type Job } from "../jobs/job.ts";
import { fixStop, inspectionStop, reviewStop } from "./caps.ts";
import { type Changes, checkCode, checkPlan, checkProof } from "./check.ts";
import { completed, type Loop } from "./loop.ts";
import type { Plan } from "./plan.ts";
import { runningRound } from "./records.ts";
import type { Stop } from "./step.ts";

export type Phase =
  "running" | "plan" | "review" | "revise" | "build" | "fix" | "proof" | "inspect" | "done" | "stopped";

export interface NextStep {
  phase: Phase;
  /** Why, and what a host must do first. */
  reason: string;
  next: string;
}

/** The loop's surroundings: for a host the checkout, and for the unattended loop its own plan and tree. */
export interface Situation {
  root: string;
  plan: Omit<Plan, "text"> | null;
  changes: Changes;
  /** Whether any file but the plan differs from the base. */
  built: boolean;
  /** The builder's latest job, if its change was meant to reach the checkout. */
  build?: Job;
}

const step = (phase: Phase, reason: string, next: string): NextStep => ({ phase, reason, next });
const stopped = ({ reason, fix }: Stop): NextStep =>
  step("stopped", `${reason} Ask the user how to go on.`, fix);

/** A builder other than the host is started by claudor. */
const hostBuilds = ({ builder, host, builds }: Loop): boolean =>
  builds.length === 0 && (builder?.agent ?? host) === host;

export function afterApproval(loop: Loop): string {
  return hostBuilds(loop)
    ? "if the user wants it built: build it, then claudor inspect (or claudor build --builder <agent>)"
    : "claudor build";
}

export function afterFindings(loop: Loop): string {
  return hostBuilds(loop) ? "fix what holds, then claudor inspect" : "claudor build";
}

/** The one place that knows the loop's order, for `loop status` and the unattended loop alike. */
export async function nextStep(loop: Loop, situation: Situation): Promise<NextStep> {
  const running = runningRound(loop)?.job;
  if (running) return step("running", `Job ${running} is running.`, `claudor wait ${running}`);
  return (loop.plan && planStep(loop, situation)) || (await codeStep(loop, situation));
}

function planStep(loop: Loop, { root, plan }: Situation): NextStep | null {
  if (!plan) return step("plan", `Write the plan in ${loop.plan}.`, "claudor review");
  const approval = checkPlan(loop, root, plan);
  if (approval.approved || loop.unreviewed === plan.sha256) return null;
  const last = completed(loop.reviews).at(-1);
  const unchanged = last?.sha256 === plan.sha256 && last === loop.reviews.at(-1);
  if (approval.code === "unverified")
    return step("stopped", approval.message, "claudor review --allow-unverified-model");
  if (unchanged && last?.review?.verdict === "BLOCKED")
    return blocked("reviewer", last.review.limitations, "claudor review --fresh");
  const stop = reviewStop(loop);
  if (stop) return stopped(stop);
  const next = last?.review?.verdict === "REVISE" ? "claudor review --feedback <file>" : "claudor review";
  return unchanged
    ? step("revise", "Weigh each finding, revise the plan and write down your answers.", next)
    : step("review", approval.message, next);
}

async function codeStep(loop: Loop, { changes, built, build }: Situation): Promise<NextStep> {
  if (build?.conflicts.length && hasUnappliedChange(build))
    return fix(loop, `The build ${build.id} conflicts with the checkout.`);
  if (build && hasUnappliedChange(build) && build.proof?.passed === false)
    return fix(loop, `The build ${build.id} failed its proof.`);
  if (loop.builds.at(-1)?.state === "failed")
    return step("build", "The last build did not finish.", "claudor build");
  if (!built) {
    if (completed(loop.builds).length > 0)
      return step("stopped", "The build left no change.", "claudor build --feedback <file>");
    return hostBuilds(loop)
      ? step("build", "Build the plan, if the user asked for that.", "claudor inspect")
      : step("build", "The plan is ready to build.", "claudor build");
  }

  const proof = loop.proof ? await checkProof(loop, changes) : "passed";
  if (proof === "failed") return fix(loop, "The proof failed.");
  const approval = await checkCode(loop, changes);
  if (approval.approved) return step("done", approval.message, "claudor loop end");
  if (!loop.inspect || approval.code === "proof_missing") {
    if (proof === "missing") return step("proof", "The proof has not run on this code.", "claudor proof");
    return step(
      "done",
      "Inspection is turned off, so no other vendor has seen the code.",
      "claudor loop end",
    );
  }
  if (approval.code === "unverified")
    return step("stopped", approval.message, "claudor check --code --allow-unverified-model");

  const last = loop.inspections.at(-1);
  const current =
    last?.state === "completed" && (await changes(last.tree)).length === 0 ? last.review : undefined;
  if (current?.verdict === "BLOCKED") return blocked("inspector", current.limitations, "claudor inspect");
  const stop = inspectionStop(loop);
  if (stop) return stopped(stop);
  const answered = completed(loop.builds).some(({ answers }) => answers === last?.job);
  if (current?.verdict === "REVISE" && !answered) return fix(loop, "The inspection has open findings.");
  return step("inspect", approval.message, "claudor inspect");
}

function fix(loop: Loop, reason: string): NextStep {
  if (hostBuilds(loop))
    return step("fix", `${reason} Fix the code first.`, loop.inspect ? "claudor inspect" : "claudor proof");
  const stop = fixStop(loop);
  return stop
    ? stopped({ ...stop, reason: `${reason} ${stop.reason}` })
    : step("fix", reason, "claudor build");
}

function blocked(who: string, limitations: string[], next: string): NextStep {
  return step("stopped", `The ${who} is blocked: ${limitations.join("; ")}`, next);
}
