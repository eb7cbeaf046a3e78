import { readReadiness } from "../../jobs/change/job-workspace.ts";
import { type Job, sessionHasBegun } from "../../jobs/job.ts";
import { CLOSING_QUESTION, latestProof } from "../../jobs/outcome.ts";
import { describeProof, type Proof, standingOf } from "../../jobs/proof.ts";
import type { Review } from "../../jobs/review.ts";
import { CONTINUE } from "../../jobs/run/take-turn.ts";
import { pendingSteers } from "../../jobs/steering/steers.ts";
import { printable } from "../../text/printable.ts";
import { paragraphs, quoted } from "../../verify/review/prompts.ts";
import { describeLeftOut } from "../../workspace/environment/left-out.ts";
import type { DelegateParams } from "./kind.ts";

/** What the agent must know about its surroundings, followed by the task, unchanged. */
export function brief(
  job: Job,
  task: string,
  params: DelegateParams,
  previous: Job | null,
  story: string | null,
): string {
  const { proof, unresolved = [], refreshed } = params;
  const first = !sessionHasBegun(job);
  const notes = [
    job.workspace && (first || refreshed) && describeCopy(job),
    !first &&
      refreshed &&
      "The copy was made again from the user's checkout as it is now, so read files afresh.",
    !first && !!previous && pendingSteers(previous).length > 0 && CONTINUE,
    unresolved.length > 0 &&
      `Your change conflicts with the user's newer work in: ${unresolved.join(", ")}. Resolve that first, keeping what both sides meant, and leave no conflict marker.`,
    first &&
      proof &&
      `When you finish, \`${proof.command}\` is run on a fresh copy of your change, without any ignored file that you made or edited. Do not weaken or delete tests to get past it.`,
    first &&
      "Nobody can answer while you work. End with a short account of what you did and what is left. Only if you cannot go on without the user's decision, end with one question between <question> and </question>.",
  ].filter(Boolean);
  return paragraphs(
    notes.length > 0 && quoted("claudor", notes.join("\n")),
    story,
    task || whatIsLeft(previous),
  );
}

/** The question that an answer ends with. */
export function questionIn(answer: string): string | null {
  const asked = answer.match(CLOSING_QUESTION)?.[1];
  return printable(asked ?? "").trim() || null;
}

function describeCopy(job: Job): string {
  const lacks = describeLeftOut(readReadiness(job)?.leftOut ?? []);
  return `You are in ${job.workspace}, a copy of the user's checkout ${job.repo}. A path under the checkout means the same path in this copy; never change the checkout itself.${lacks && ` ${lacks}`}`;
}

/** The prompt for a resume without text. */
function whatIsLeft(previous: Job | null): string {
  if (previous?.error) return CONTINUE;
  const proof = previous && latestProof(previous);
  if (proof && standingOf(proof) === "failed") return proofFailed(proof);
  return previous?.review?.findings.length
    ? findingsToFix(previous.review)
    : proof && standingOf(proof) !== "passed"
      ? `The check \`${proof.command}\` ${describeProof(proof)}. Make it a true check of your change where you can, or say why not.`
      : "Check that your change still does its job.";
}

export function proofFailed({ command, exit_code, output, excerpt, base_passed }: Proof): string {
  const ending = exit_code === null ? "did not finish in time" : `failed with exit code ${exit_code}`;
  const before = base_passed
    ? " Without your change it passes."
    : " It also fails without your change. If the cause is the machine and not the project's files, change nothing and say so.";
  const missed = excerpt?.split("\n").some((line) => line !== "…" && !output.includes(line));
  return paragraphs(
    `The check \`${command}\` ${ending}.${typeof base_passed === "boolean" ? before : ""} Fix the cause. Do not weaken or delete tests to get past it. The end of its output:`,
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
