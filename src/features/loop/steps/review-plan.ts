import type { ResolvedAgent } from "../../../jobs/choose-agent.ts";
import type { Job } from "../../../jobs/job.ts";
import type { Finding } from "../../../jobs/review.ts";
import { countLines } from "../../../text/count.ts";
import { startReview } from "../../../verify/review/review-job.ts";
import { announceBudget } from "../../delegate/options.ts";
import { planRounds, refuseAt, reviewStop } from "../caps.ts";
import { refTo } from "../loop.ts";
import { displayPath, type Plan, sha256 } from "../plan.ts";
import { saveRound } from "../records.ts";
import { chooseReviewers, type ReviewerFlags } from "../reviewers.ts";
import { hostAuthors, hostModelWarnings, refuseUnknownHostModel, reviewersOf } from "../roles.ts";
import { isSameQuestion, resumeSessions, storedVerdict } from "./earlier-review.ts";
import { planReviewPrompt } from "./prompts.ts";
import type { PlanReviewParams } from "./review-plan-work.ts";
import { refuseSecondStep, requestFor, type Step } from "./step.ts";

export interface PlanReviewOptions extends Pick<ReviewerFlags, "cli" | "allowCursorMcp"> {
  feedback: string | null;
  /** Ask again although the same question has a stored verdict. */
  fresh?: boolean;
}

export function choosePlanReviewers(
  { loop, settings, allowUnverified }: Omit<Step, "source" | "limits">,
  flags: ReviewerFlags = {},
): ResolvedAgent[] {
  refuseUnknownHostModel(loop, reviewersOf(loop));
  return chooseReviewers(reviewersOf(loop), () => hostAuthors(loop), {
    ...flags,
    role: "review",
    settings,
    allowUnverified,
  });
}

/** Starts the plan's next round, or returns the job that has already answered this very question. */
export async function startPlanReview(step: Step, plan: Plan, options: PlanReviewOptions): Promise<Job> {
  const { loop, source } = step;
  const { feedback } = options;
  const workers = choosePlanReviewers(step, options);
  const authors = hostAuthors(loop);
  const asked = workers.map(({ agent, model, effort, access }) => [agent, model, effort, access]);
  const request = sha256(JSON.stringify([plan.path, plan.sha256, feedback, asked, authors]));
  const askedBefore = !options.fresh && (await isSameQuestion(step, request));
  const stored = askedBefore && (await storedVerdict(step));
  if (stored) return stored;
  refuseSecondStep(loop);
  refuseAt(reviewStop(loop));

  const findings = planRounds(loop).at(-1)?.review?.findings ?? [];
  const warnings = [...hostModelWarnings(loop), ...unansweredWarnings(findings, feedback)];
  const name = displayPath(loop.root, plan.path);
  const number = planRounds(loop).length + 1;
  const round = {
    plan: plan.path,
    sha256: plan.sha256,
    tree: source.snapshot.tree,
    request,
    allowUnverified: !!step.allowUnverified,
  };
  const { previous, seats } = resumeSessions(loop, workers, { askedBefore });
  const details = {
    plan: { path: name, sha256: plan.sha256 },
    round: number,
    ...(seats.length > 1 &&
      announceBudget(seats.filter((seat) => !seat.answered).length * 2, step.limits, step)),
  };
  const job = await startReview(
    {
      ...requestFor(step),
      role: "review",
      title: `${name}, round ${number}`,
      task: planReviewPrompt(name, plan.text, { findings, feedback }),
      previous,
      patch: { warnings, inner: { ...step.limits, details } },
    },
    { seats, order: { authors, document: { path: name, lines: countLines(plan.text) } } },
    { name: "review-plan", params: { loop: refTo(loop), round, feedback } satisfies PlanReviewParams },
  );
  saveRound(loop, "reviews", { ...round, job: job.id, state: "running" });
  return job;
}

function unansweredWarnings(findings: Finding[], feedback: string | null): string[] {
  // An answer to F10 is none to F1.
  const isNamed = (id: string): boolean =>
    new RegExp(`(?<!\\w)${RegExp.escape(id)}(?!\\d)`, "i").test(feedback ?? "");
  const ids = findings.filter(({ id, severity }) => severity !== "low" && !isNamed(id)).map(({ id }) => id);
  return ids.length > 0 ? [`No disposition was given (--feedback) for ${ids.join(", ")}.`] : [];
}
