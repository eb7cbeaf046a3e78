import { announceBudget } from "../delegate/options.ts";
import type { Worker } from "../jobs/choose-agent.ts";
import type { Job } from "../jobs/job.ts";
import { selectJobs } from "../jobs/records.ts";
import { describeChoice } from "../review/independence.ts";
import { type Seat, startReview } from "../review/review-job.ts";
import { countLines } from "../text/lines.ts";
import { planRounds, reviewStop } from "./caps.ts";
import { codeChanges } from "./code.ts";
import { type PlanRound, refTo } from "./loop.ts";
import { displayPath, type Plan, sha256 } from "./plan.ts";
import { planReviewPrompt } from "./prompts.ts";
import { saveRound } from "./records.ts";
import { chooseReviewers, type ReviewerFlags } from "./reviewers.ts";
import { checkHostModel, hostAuthors, reviewersOf } from "./roles.ts";
import { refuseSecondStep, requestFor, type Step, stopError } from "./step.ts";
import type { PlanReviewParams } from "./works.ts";

export interface PlanReviewOptions extends Pick<ReviewerFlags, "cli" | "allowCursorMcp"> {
  feedback: string | null;
  /** Ask again although the same question has a stored verdict. */
  fresh?: boolean;
}

export function choosePlanReviewers(
  { loop, settings, allowUnverified }: Omit<Step, "source" | "limits">,
  flags: ReviewerFlags = {},
): Worker[] {
  checkHostModel(loop, reviewersOf(loop));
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
  const allowUnverified = !!step.allowUnverified;
  const asked = workers.map(({ agent, model, effort, access }) => [agent, model, effort, access]);
  const request = sha256(JSON.stringify([plan.path, plan.sha256, feedback, asked, authors, allowUnverified]));
  const stored = options.fresh ? undefined : await storedVerdict(step, request);
  if (stored) return stored;
  refuseSecondStep(loop);
  const stop = reviewStop(loop);
  if (stop) throw stopError(stop);

  const findings = planRounds(loop).at(-1)?.review?.findings ?? [];
  const unanswered = findings
    .filter(({ id, severity }) => severity !== "low" && !feedback?.includes(id))
    .map(({ id }) => id);
  const warnings = checkHostModel(loop, []);
  if (unanswered.length > 0)
    warnings.push(`No disposition was given (--feedback) for ${unanswered.join(", ")}.`);
  const name = displayPath(source.repo.cwd, plan.path);
  const number = planRounds(loop).length + 1;
  const round: Omit<PlanRound, "job" | "state"> = {
    plan: plan.path,
    sha256: plan.sha256,
    tree: source.snapshot.tree,
    request,
    allowUnverified,
  };
  const details = { plan: { path: name, sha256: plan.sha256 }, round: number };
  if (workers.length > 1) Object.assign(details, announceBudget(workers.length * 2, step.limits, step));
  const { previous, seats } = resumeSessions(step, plan, workers);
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
    {
      name: "review-plan",
      params: { loop: refTo(loop), round, feedback } satisfies Partial<PlanReviewParams>,
    },
  );
  saveRound(loop, "reviews", { ...round, job: job.id, state: "running" });
  return job;
}

/** Only the latest round is reused, since a later one has overruled any other. */
async function storedVerdict({ loop, source }: Step, request: string): Promise<Job | undefined> {
  const last = loop.reviews.at(-1);
  const [job] = last?.request === request && last.state !== "failed" ? selectJobs("id = ?", last.job) : [];
  if (
    !last ||
    !job ||
    job.error ||
    (await codeChanges(source.repo, loop, last.tree, source.snapshot.tree)).length > 0
  )
    return undefined;
  if (last.state === "running") return job;
  const warnings = [
    ...job.warnings,
    "Nothing has changed, so this is the stored verdict. --fresh asks again.",
  ];
  return { ...job, warnings, inner: { ...job.inner, details: { ...job.inner.details, cached: true } } };
}

/** Each reviewer of the last round on this plan goes on in its own session. */
function resumeSessions({ loop }: Step, plan: Plan, workers: Worker[]): { previous?: Job; seats: Seat[] } {
  const last = loop.reviews.findLast((round) => round.plan === plan.path);
  const [job] = selectJobs("id = ?", last?.job ?? "");
  const members =
    job && !job.agent
      ? selectJobs("family = ? AND parent IS NOT NULL ORDER BY seq DESC", job.inner.family)
      : [];
  const continuing = (worker: Worker, candidates: Job[]): Job | undefined =>
    candidates.find(
      ({ agent, model, role, resumed_by, error }) =>
        role === "review" &&
        agent &&
        describeChoice({ agent, model }) === describeChoice(worker) &&
        !resumed_by &&
        error?.code !== "session_lost",
    );
  const [only, ...others] = workers as [Worker, ...Worker[]];
  if (others.length === 0) return { previous: continuing(only, job ? [job] : []), seats: [{ worker: only }] };
  const previous = job && !job.agent && !job.resumed_by ? job : undefined;
  return {
    previous,
    seats: workers.map((worker) => ({ worker, previous: previous && continuing(worker, members)?.id })),
  };
}
