// `claudor.planReview`: another vendor reads Claude Code's plan before the user is asked to accept it.
import type { Authors } from "../../agents/vendor.ts";
import type { Settings } from "../../config/settings.ts";
import { ClaudorError } from "../../errors.ts";
import { isActive, type Job } from "../../jobs/job.ts";
import { storedJob } from "../../jobs/records.ts";
import type { Review } from "../../jobs/review.ts";
import { cancelJob } from "../../jobs/run/cancel.ts";
import { waitForJob } from "../../jobs/run/wait.ts";
import * as s from "../../schema.ts";
import { documents } from "../../store/documents.ts";
import { countLines } from "../../text/count.ts";
import { formatDuration } from "../../text/duration.ts";
import { sha256 } from "../../verify/approvals/record.ts";
import { availableReviewer } from "../../verify/review/available-reviewer.ts";
import { chooseReviewers } from "../../verify/review/choose-reviewers.ts";
import { startReview } from "../../verify/review/review-job.ts";
import { takeSource } from "../../workspace/snapshot.ts";
import { planReviewPrompt } from "../loop/steps/prompts.ts";

/** Within the hour that hooks/hooks.json gives the hook, after which the host would go on without a word. */
const LONGEST_WAIT_MS = 55 * 60_000;
const PLAN_NAME = "plan";
const AUTHORS: Authors = ["anthropic"];

/** By session: the last plan that was sent back, since the user was last shown one. */
const sentBack = documents(
  "plan-mode",
  s.object({ round: s.number, job: s.string, sha256: s.string }),
  "The next plan is reviewed as a new one.",
);

export interface PlanRequest {
  plan: string;
  session: string;
  cwd: string;
  settings: Settings;
  /** Aborts when the host stops waiting. */
  signal: AbortSignal;
}

/** Only "revise" keeps the plan from the user. With the last two, the review is an earlier round's. */
export interface PlanOutcome {
  ending: "revise" | "reviewed" | "unchanged" | "capped";
  job: Job;
  review: Review;
  round: number;
  rounds: number;
}

/** Throws if there is no verdict. */
export async function reviewBeforeDialog(request: PlanRequest): Promise<PlanOutcome> {
  const { session, plan, settings } = request;
  const rounds = settings.get("planReviewRounds");
  const last = sentBack.get(session);
  // However else this ends, the user sees the plan, and the next one starts a new count.
  for (const key of sentBack.keys())
    if (key === session || !storedJob(sentBack.get(key)?.job ?? "")) sentBack.remove(key);
  const earlier = last && storedJob(last.job);
  if (last && earlier?.review) {
    const known = { job: earlier, review: earlier.review, round: last.round, rounds };
    if (last.sha256 === sha256(plan)) return { ...known, ending: "unchanged" };
    if (last.round >= rounds) return { ...known, ending: "capped" };
  }

  const round = (last?.round ?? 0) + 1;
  const job = await reviewed(request, round, earlier?.review);
  if (job.error) throw ClaudorError.from(job.error);
  const review = job.review as Review;
  if (review.verdict !== "REVISE") return { ending: "reviewed", job, review, round, rounds };
  sentBack.set(session, { round, job: job.id, sha256: sha256(plan) });
  return { ending: "revise", job, review, round, rounds };
}

async function reviewed(request: PlanRequest, round: number, earlier?: Review | null): Promise<Job> {
  const { plan, cwd, settings } = request;
  const timeoutMs = Math.min(settings.get("planReviewTimeout"), LONGEST_WAIT_MS);
  // The job's own deadline would not count its time in the queue.
  const signal = AbortSignal.any([request.signal, AbortSignal.timeout(timeoutMs)]);
  const choice = availableReviewer(AUTHORS, settings);
  const workers = chooseReviewers([choice], () => AUTHORS, { role: "review", settings });
  const feedback = earlier ? "Any answer is in the plan." : null;
  const started = await startReview({
    cwd,
    host: "claude",
    source: await takeSource(cwd),
    settings,
    limits: { timeoutMs },
    quiet: true,
    kind: "review",
    role: "review",
    title: `Claude Code's plan, round ${round}`,
    task: planReviewPrompt(PLAN_NAME, plan, { findings: earlier?.findings ?? [], feedback }),
    params: {
      members: workers.map((worker) => ({ worker })),
      order: { authors: AUTHORS, document: { path: PLAN_NAME, lines: countLines(plan) } },
    },
    result: {},
  });
  const job = await waitForJob(started.id, { signal });
  if (!isActive(job) && job.error?.code !== "timeout") return job;
  if (isActive(job)) await cancelJob(job.id);
  throw new ClaudorError("timeout", `${job.agent} gave no verdict within ${formatDuration(timeoutMs)}.`, {
    fix: { op: "config", key: "planReviewTimeout", value: "30m" },
  });
}
