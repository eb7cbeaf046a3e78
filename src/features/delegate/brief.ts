import { unfinishedCommands } from "../../agents/background/unfinished.ts";
import { readReadiness } from "../../jobs/change/job-workspace.ts";
import { liveTurns } from "../../jobs/instructions.ts";
import { agentTookPart, type Job, sessionHasBegun } from "../../jobs/job.ts";
import { latestProof } from "../../jobs/outcome.ts";
import { describeProof, type Proof, standingOf } from "../../jobs/proof.ts";
import type { Review } from "../../jobs/review.ts";
import { hasNoTask } from "../../jobs/run/context.ts";
import { CONTINUE } from "../../jobs/run/take-turn.ts";
import { pendingSteers } from "../../jobs/steering/steers.ts";
import { listSome } from "../../text/count.ts";
import { paragraphs, quoted } from "../../verify/review/prompts.ts";
import { describeLeftOut } from "../../workspace/environment/left-out.ts";
import type { DelegateParams } from "./kind.ts";

/** What the agent must know about its surroundings, followed by the task, unchanged. */
export function brief(job: Job, task: string, params: DelegateParams, story: string | null): string {
  const { proof, unresolved = [], refreshed } = params;
  const first = !sessionHasBegun(job);
  const earlier = liveTurns(job).slice(0, -1);
  const previous = earlier.at(-1);
  const feedback = openFeedback(job, earlier);
  const cutShort = unfinishedCommands(earlier.findLast(agentTookPart)?.warnings ?? []);
  const notes = [
    job.workspace && (first || refreshed) && describeCopy(job),
    !first &&
      refreshed &&
      "The copy was made again from the user's checkout as it is now, so read files afresh.",
    !first &&
      isNewlyWithdrawn(job, earlier) &&
      "The user discarded the last follow-up in this conversation. Its instructions no longer hold and its edits are gone, so do not make them again.",
    !first && !!previous && pendingSteers(previous).length > 0 && CONTINUE,
    cutShort.length > 0 &&
      `These background commands had not ended when your turn did: ${cutShort.join(", ")}. What they write may be half made, so run those that matter again, in the foreground.`,
    unresolved.length > 0 &&
      `Your change conflicts with the user's newer work in: ${unresolved.join(", ")}. Resolve that first, keeping what both sides meant, and leave no conflict marker.`,
    first &&
      proof &&
      `When you finish, \`${proof.command}\` is run on a fresh copy of your change, without empty folders or any ignored file that you made or edited. Do not weaken or delete tests to get past it.`,
    first &&
      "Nobody can answer while you work. End with a short account of what you did and what is left. Only if you cannot go on without the user's decision, end with one question between <question> and </question>.",
  ].filter(Boolean);
  return paragraphs(
    notes.length > 0 && quoted("claudor", notes.join("\n")),
    story,
    feedback,
    task || whatIsLeft(earlier, !!feedback),
  );
}

/** Whether a follow-up was discarded since the agent last had a prompt. */
function isNewlyWithdrawn(job: Job, earlier: Job[]): boolean {
  const unheard = earlier.slice(earlier.findLastIndex(agentTookPart) + 1);
  return [...unheard, job].some(({ spec }) => spec.withdrawn?.length);
}

function describeCopy(job: Job): string {
  const lacks = describeLeftOut(readReadiness(job)?.leftOut ?? []);
  return `You are in ${job.workspace}, a copy of the user's checkout ${job.repo}. A path under the checkout means the same path in this copy; never change the checkout itself.${lacks && ` ${lacks}`}`;
}

/** The last job that the checks spoke of or that ran to its end, and those since, which were all cut short. */
function sinceLastChecks(earlier: Job[]): Job[] {
  const at = earlier.findLastIndex((turn) => !turn.error || provedIn(turn) || turn.review);
  return earlier.slice(Math.max(at, 0));
}

function provedIn(job: Job): Proof | null {
  return latestProof(job) ?? job.runtime.mending ?? null;
}

/** What the checks found, and no turn has since been finished on. */
function openFeedback(job: Job, earlier: Job[]): string {
  const [checked, ...cutShort] = sinceLastChecks(earlier);
  // The user's own words take its place, unless the agent is new to the work.
  const isDue = !sessionHasBegun(job) || !!checked?.runtime.mending || [...cutShort, job].some(hasNoTask);
  if (!checked || !isDue || job.runtime.mending) return "";
  const proof = provedIn(checked);
  return paragraphs(
    proof && standingOf(proof) === "failed" && proofFailed(proof),
    !!checked.review?.findings.length && findingsToFix(checked.review),
  );
}

/** The prompt for a resume without text, besides that feedback. */
function whatIsLeft(earlier: Job[], hasFeedback: boolean): string {
  const [checked] = sinceLastChecks(earlier);
  const proof = checked && latestProof(checked);
  const doubt = proof && !["passed", "failed"].includes(standingOf(proof)) && proofInDoubt(proof);
  if (earlier.at(-1)?.error) return paragraphs(doubt, CONTINUE);
  return doubt || (hasFeedback ? "" : "Check that your change still does its job.");
}

function proofInDoubt(proof: Proof): string {
  const remedy =
    proof.rewrote.length > 0
      ? `It rewrites ${listSome(proof.rewrote, 20)}. Run it, and keep what it writes there in your change.`
      : "Make it a true check of your change where you can, or say why not.";
  return `The check \`${proof.command}\` ${describeProof(proof)}. ${remedy}`;
}

export function proofFailed({ command, exit_code, output, excerpt, base_passed }: Proof): string {
  const ending = exit_code === null ? "did not finish in time" : `failed with exit code ${exit_code}`;
  const before = base_passed
    ? " Without your change it passes."
    : " It also fails without your change. If the cause is the machine and not the project's files, change nothing and say so.";
  const missed = excerpt?.split("\n").some((line) => line !== "…" && !output.includes(line));
  return paragraphs(
    `The check \`${command}\` ${ending}.${typeof base_passed === "boolean" ? before : ""} Fix the cause. Do not weaken or delete tests to get past it. Your last message replaces your earlier account, so let it cover the whole change. The end of its output:`,
    quoted("output", output),
    missed && excerpt && `The lines that report trouble:\n${quoted("failures", excerpt)}`,
  );
}

export function findingsToFix({ findings }: Pick<Review, "findings">): string {
  return paragraphs(
    "A reviewer raised these findings. Check each against the code, fix those that hold, and say why any does not.",
    quoted("findings", JSON.stringify(findings, null, 1)),
  );
}
