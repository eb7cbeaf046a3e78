import { type Job, patched, type ResolvedAgent } from "../../../jobs/job.ts";
import { relativesOf } from "../../../jobs/records.ts";
import type { Finding } from "../../../jobs/review.ts";
import type { Options } from "../../../operations/catalog.ts";
import { countLines } from "../../../text/count.ts";
import { sha256 } from "../../../verify/approvals/record.ts";
import { hostAuthors, hostModelWarnings, refuseUnknownHostModel } from "../../../verify/authorship/host.ts";
import { chooseReviewers, type ReviewerFlags } from "../../../verify/review/choose-reviewers.ts";
import type { PanelMember } from "../../../verify/review/kind.ts";
import { startReview } from "../../../verify/review/review-job.ts";
import { changesSince } from "../../../verify/scope.ts";
import { displayPath } from "../../../workspace/paths.ts";
import { announceBudget } from "../../delegate/options.ts";
import { planRounds, refuseAt, reviewStop, revisions } from "../caps.ts";
import { appendToLog, UNVERIFIED_LINE } from "../log.ts";
import type { Loop, PlanRound } from "../loop.ts";
import { refTo } from "../loop.ts";
import { nextActionAfter } from "../next-action.ts";
import type { Plan } from "../plan.ts";
import { changeLoop, jobOf, saveRound } from "../records.ts";
import { reviewersOf } from "../roles.ts";
import { planReviewPrompt } from "./prompts.ts";
import { refuseSecondStep, requestFor, type Step, type StepTerms } from "./step.ts";

export interface PlanReviewOptions extends Pick<Options<"review">, "cli" | "allowCursorMcp" | "fresh"> {
  feedback: string | null;
}

export function choosePlanReviewers(
  { loop, settings, allowUnverified }: Omit<StepTerms, "limits">,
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
  const number = revisions(planRounds(loop)).length + 1;
  const round = {
    plan: plan.path,
    sha256: plan.sha256,
    tree: source.snapshot.tree,
    request,
    at: new Date().toISOString(),
    allowUnverified: !!step.allowUnverified,
  };
  const { previous, members } = resumeSessions(loop, workers, { askedBefore });
  const result = {
    plan: { path: name, sha256: plan.sha256 },
    round: number,
    ...(members.length > 1 &&
      announceBudget(members.filter((member) => !member.answered).length * 2, step.limits, step)),
  };
  const job = await startReview({
    ...requestFor(step),
    role: "review",
    title: `${name}, round ${number}`,
    task: planReviewPrompt(name, plan.text, { findings, feedback }),
    previous,
    warnings,
    kind: "review-plan",
    params: {
      loop: refTo(loop),
      round,
      feedback,
      members,
      order: { authors, document: { path: name, lines: countLines(plan.text) } },
    },
    result,
  });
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

// What a plan review takes over from the round before: its verdict, or its reviewers' sessions.

/** Only the latest round is compared, since it has overruled any other. Its tree lasts as long as its job. */
async function isSameQuestion({ loop, scope }: Step, request: string): Promise<boolean> {
  const last = loop.reviews.at(-1);
  if (last?.request !== request || !jobOf(last)) return false;
  return (await changesSince(scope, last.tree)).length === 0;
}

/** The latest round's job, unless that gave no verdict. */
async function storedVerdict(step: Step): Promise<Job | undefined> {
  const last = step.loop.reviews.at(-1) as PlanRound;
  const job = jobOf(last);
  if (job?.kind !== "review-plan" || job.error || last.state === "failed") return undefined;
  if (last.state === "running") return job;
  const loop = step.allowUnverified && !last.allowUnverified ? acceptUnverified(step.loop, last) : step.loop;
  const warnings = [
    ...job.warnings,
    "Nothing has changed, so this is the stored verdict. --fresh asks again.",
  ];
  const cached = patched<"review-plan">(job, { warnings, result: { cached: true, stopped: undefined } });
  // A cap may have been raised since.
  return patched<"review-plan">(cached, { result: await nextActionAfter(cached, step.source.repo, loop) });
}

function acceptUnverified(loop: Loop, last: PlanRound): Loop {
  appendToLog(loop, `Plan review ${last.job} is accepted`, [UNVERIFIED_LINE]);
  const accepted = { ...last, allowUnverified: true };
  return changeLoop(loop, ({ reviews }) => ({ reviews: reviews.with(-1, accepted) })) ?? loop;
}

/**
 * Each reviewer of the last round on this plan goes on in its own session. When a panel is asked the same again
 * because one member failed, those who answered are not paid twice.
 */
function resumeSessions(
  loop: Loop,
  workers: ResolvedAgent[],
  { askedBefore }: { askedBefore: boolean },
): { previous?: Job; members: PanelMember[] } {
  const last = jobOf(loop.reviews.findLast(({ plan }) => plan === loop.plan));
  if (!last || last.resumed_by) return { members: workers.map((worker) => ({ worker })) };
  const [only, ...others] = workers as [ResolvedAgent, ...ResolvedAgent[]];
  if (others.length === 0)
    return { previous: canGoOn(last, only) ? last : undefined, members: [{ worker: only }] };

  const earlier = relativesOf(last).filter(({ parent, role }) => parent && role === "review");
  // A member's verdict stands if every round since its own put the same question.
  const { request, tree } = loop.reviews.at(-1) as PlanRound;
  const since = loop.reviews.findLastIndex((round) => round.request !== request || round.state !== "failed");
  const failedRounds = askedBefore
    ? loop.reviews.slice(since + 1).filter((round) => round.tree === tree)
    : [];
  const members = workers.map((worker): PanelMember => {
    const member = earlier.findLast((job) => canGoOn(job, worker));
    const stands = member?.review && !member.error && failedRounds.some(({ job }) => job === member.parent);
    return stands ? { worker, answered: member.id } : { worker, previous: member?.id };
  });
  return { previous: last.agent ? undefined : last, members };
}

function canGoOn({ agent, model, resumed_by, error }: Job, worker: ResolvedAgent): boolean {
  return agent === worker.agent && model === worker.model && !resumed_by && error?.code !== "session_lost";
}
