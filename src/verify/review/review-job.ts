import { ClaudorError } from "../../errors.ts";
import type { Job, JobKind, Kinds, ResolvedAgent, Variant } from "../../jobs/job.ts";
import { getJob, storedJob } from "../../jobs/records.ts";
import type { Review } from "../../jobs/review.ts";
import { childRequest, waitForChildren } from "../../jobs/run/children.ts";
import type { JobContext, JobRunner } from "../../jobs/run/context.ts";
import { readTask } from "../../jobs/run/context.ts";
import type { JobOptions } from "../../jobs/run/start.ts";
import { startJob } from "../../jobs/run/start.ts";
import { plural } from "../../text/count.ts";
import { notePairingTurn } from "../approvals/pairing.ts";
import { leftOutNotes } from "../sending/filter.ts";
import { reviewerCopy } from "../sending/reviewer-copy.ts";
import { announceParts, type BudgetRequest } from "./budget.ts";
import { describeChoice } from "./independence.ts";
import type { ReviewParams } from "./kind.ts";
import { mergeReviews, withoutApproval } from "./merge-reviews.ts";
import { NOTHING_SENT, prepareReview } from "./prepare.ts";

/** The kinds of job that obtain a review. */
export type ReviewKind = { [K in JobKind]: Kinds[K]["params"] extends ReviewParams ? K : never }[JobKind];

type ReviewRequest = Omit<JobOptions, "worker" | "place"> & Variant<ReviewKind> & BudgetRequest;

/**
 * Starts a review of the request's snapshot, less what may not be sent. The task is the prompt.
 * One reviewer is the job's own agent; several become its children. The work of its kind calls `obtainReview`.
 */
export async function startReview(request: ReviewRequest): Promise<Job> {
  const { members } = request.params;
  const { order, task } = await prepareReview(request.params.order, request);
  const worker = members.length === 1 ? (members[0]?.worker ?? null) : null;
  const { leftOut, trusted = order.diff?.from } = order;
  const source =
    worker && request.source
      ? await reviewerCopy(request.source, { leftOut, base: trusted })
      : request.source;
  // A panel has announced the parts of its members.
  const parts = order.blocked || request.params.order.parts ? 1 : (order.parts ?? 1);
  const { budget, warnings } = announceParts(request, { parts, reviewers: members.length });
  const screened = {
    ...request,
    task,
    source,
    warnings: [...(request.warnings ?? []), ...warnings],
    params: { ...request.params, order },
    result: { ...request.result, ...budget },
  } as ReviewRequest;
  // Paths in findings are relative to the top, and a reviewer may read only below where it starts.
  return startJob({
    ...screened,
    worker,
    place: worker ? "workspace" : "none",
    folder: "",
  });
}

/** Throws unless every reviewer gave a valid verdict on every part. */
export async function obtainReview(run: JobContext<ReviewKind>, params: ReviewParams): Promise<Review> {
  const { scope, leftOut = [] } = params.order;
  const review = await ask(run, params);
  return scope ? { ...review, scope: { ...scope, left_out: leftOut.map(({ path }) => path) } } : review;
}

async function ask(run: JobContext<ReviewKind>, { members, order }: ReviewParams): Promise<Review> {
  if (order.blocked) return notAsked(order.blocked, leftOutNotes(order.leftOut ?? []));
  const [member] = members;
  if (!run.job.agent || !member) return await holdPanel(run, { members, order });
  const { reviewChange } = await import("./review-in-parts.ts");
  const review = await reviewChange(run, member, { ...order, ...member.order });
  return order.unapprovable ? withoutApproval(review, NOTHING_SENT) : review;
}

/** An approval would speak for files that nobody read. */
function notAsked(summary: string, notes: string[]): Review {
  return {
    verdict: "BLOCKED",
    summary,
    findings: [],
    coverage: [],
    limitations: notes.length > 0 && summary === NOTHING_SENT ? notes : [summary, ...notes],
    independence: "unverified",
    files_read: null,
  };
}

export const reviewWork: JobRunner<"review"> = async (run, params) => {
  const review = await obtainReview(run, params);
  run.update({ review });
  if (params.order.turn && !run.job.parent) await notePairingTurn(run.job, review, params.order.turn);
};

async function holdPanel(run: JobContext<ReviewKind>, { members, order }: ReviewParams): Promise<Review> {
  const request = {
    ...(await childRequest(run)),
    role: run.job.role,
    task: readTask(run.job),
    title: run.job.title,
  };
  const jobs = await Promise.all(
    members.map((member) => {
      if (member.answered) return getJob(member.answered);
      const previous = storedJob(member.previous ?? "");
      return startReview({
        ...request,
        previous,
        kind: "review",
        params: { members: [member], order },
        result: {},
      });
    }),
  );
  const started = jobs.filter(({ parent }) => parent === run.job.id);
  run.phase(`waiting for ${plural(started.length, "reviewer")}`);
  await waitForChildren(run, started);
  const children = jobs.map(({ id }) => getJob(id));
  const named = children.map((job, at) => ({
    job,
    reviewer: describeChoice(members[at]?.worker as ResolvedAgent),
  }));
  const panel = named.map(({ job, reviewer }) => ({
    id: job.id,
    reviewer,
    observed_model: job.observed_model,
    verdict: job.review?.verdict ?? null,
    error: job.error,
  }));
  run.report({ panel });

  const opinions = named.flatMap(({ job, reviewer }) =>
    job.review ? [{ reviewer, review: job.review }] : [],
  );
  const failed = named.find(({ job }) => job.error);
  if (!failed?.job.error) return mergeReviews(opinions);
  // What the others found was paid for, so it is kept, though never as an approval.
  const limitation = `${failed.reviewer} gave no verdict: ${failed.job.error.message}`;
  if (opinions.length > 0) run.update({ review: withoutApproval(mergeReviews(opinions), limitation) });
  throw ClaudorError.from({ ...failed.job.error, code: "panel_incomplete", message: limitation });
}
