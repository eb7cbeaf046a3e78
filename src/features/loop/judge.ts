// Whether a round approves, and whether a plan is approved.

import { join } from "node:path";
import { type Advice, advice, type NextAction, option } from "../../advice.ts";
import { type Failure, fixed } from "../../errors.ts";
import type { Review, Scope } from "../../jobs/review.ts";
import type { PlanVersion } from "../../verify/approvals/record.ts";
import { displayPath } from "../../workspace/paths.ts";
import type { Loop, VerdictRound } from "./loop.ts";

export type Check = (
  | { approved: true; independence: Review["independence"]; job: string; message: string }
  | ({ approved: false } & Failure)
) & { scope?: Scope; limitations?: string[] };

export function checkPlan(
  loop: Loop | undefined,
  root: string,
  plan: PlanVersion,
  allowUnverified?: boolean,
): Check {
  const name = displayPath(root, plan.path);
  const fix: NextAction = { op: "review", plan: plan.path === join(process.cwd(), name) ? name : plan.path };
  const last = loop?.reviews.at(-1);
  if (last && last.plan !== plan.path) {
    return no("not_reviewed", `The latest review was of ${displayPath(root, last.plan)}, not ${name}.`, fix);
  }
  const verdict = judge(last, { what: "review", subject: name, fix, allowUnverified });
  if (!verdict.approved) return verdict;
  if (last?.sha256 === plan.sha256) {
    const limitations = last.review?.limitations ?? [];
    return { ...verdict, message: withLimitations(verdict.message, limitations), limitations };
  }
  return no(
    "approval_stale",
    `${name} ${plan.sha256 ? "changed" : "was removed"} after it was approved.`,
    fix,
  );
}

/** Only the latest round speaks: one that failed, or is still running, voids any approval before it. */
export function judge(
  round:
    | (Pick<VerdictRound, "job" | "review" | "error" | "allowUnverified"> & { state?: string })
    | undefined,
  {
    what,
    subject,
    fix,
    allowUnverified,
  }: { what: string; subject: string; fix: Advice; allowUnverified?: boolean },
): Check {
  if (!round) return no("not_reviewed", `${subject} has no ${what} on record.`, fix);
  const { job, state, review, error } = round;
  if (state === "running")
    return no("still_running", `The ${what} ${job} is still running.`, { op: "wait", job });
  if (state === "failed" || error || !review)
    return no(
      "review_failed",
      `The latest ${what}, ${job}, gave no verdict. ${error?.message ?? ""}`.trim(),
      fix,
    );
  if (review.verdict !== "APPROVED")
    return no("not_approved", `The latest ${what}, ${job}, said ${review.verdict}.`, fix);
  const { independence } = review;
  if (independence === "independent")
    return {
      approved: true,
      independence,
      job,
      message: `${subject} is approved by another vendor (job ${job}).`,
    };
  const message = `${subject} was approved in job ${job}, but that the reviewer is from another vendor is unverified.`;
  if (round.allowUnverified || allowUnverified) return { approved: true, independence, job, message };
  return no(
    "unverified",
    message,
    advice`Review with a model that can be identified, or add ${option("allowUnverifiedModel")}.`,
  );
}

export function withLimitations(message: string, limitations: string[]): string {
  return [message, ...limitations.map((each) => `Not checked: ${each}`)].join("\n");
}

export function no(code: string, message: string, fix: Advice): Check {
  return { approved: false, code, message, ...fixed(fix) };
}
