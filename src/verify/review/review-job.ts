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
import type { Source } from "../../workspace/snapshot.ts";
import { filterChange, leftOutNotes } from "../sending/filter.ts";
import { reviewerCopy } from "../sending/reviewer-copy.ts";
import { describeChoice } from "./independence.ts";
import type { ReviewOrder, ReviewParams } from "./kind.ts";
import { mergeReviews } from "./merge-reviews.ts";

/** The kinds of job that obtain a review. */
export type ReviewKind = { [K in JobKind]: Kinds[K]["params"] extends ReviewParams ? K : never }[JobKind];

type ReviewRequest = Omit<JobOptions, "worker" | "place"> & Variant<ReviewKind>;

/**
 * Starts a review of the request's snapshot, less what may not be sent. The task is the prompt.
 * One reviewer is the job's own agent; several become its children. The work of its kind calls `obtainReview`.
 */
export async function startReview(request: ReviewRequest): Promise<Job> {
  const [only, ...others] = request.params.members;
  const worker = others.length === 0 ? (only?.worker ?? null) : null;
  const order = await filtered(request.source, request.params.order);
  const source =
    worker && request.source ? await reviewerCopy(request.source, order.leftOut) : request.source;
  const screened = { ...request, source, params: { ...request.params, order } } as ReviewRequest;
  // Paths in findings are relative to the top, and a reviewer may read only below where it starts.
  return startJob({ ...screened, worker, place: worker ? "workspace" : "none", folder: "" });
}

/** A panel's members get an order that is filtered already. */
async function filtered(source: Source | null, order: ReviewOrder): Promise<ReviewOrder> {
  if (!source || !order.diff || order.leftOut) return order;
  const { tree, leftOut } = await filterChange(source.repo, order.diff);
  return { ...order, diff: { from: order.diff.from, to: tree }, leftOut };
}

/** Throws unless every reviewer gave a valid verdict. */
export async function obtainReview(run: JobContext<ReviewKind>, params: ReviewParams): Promise<Review> {
  const review = await askReviewers(run, params);
  const { scope, leftOut = [] } = params.order;
  return scope ? { ...review, scope: { ...scope, left_out: leftOut.map(({ path }) => path) } } : review;
}

async function askReviewers(run: JobContext<ReviewKind>, { members, order }: ReviewParams): Promise<Review> {
  const notes = leftOutNotes(order.leftOut ?? []);
  if (notes.length > 0 && order.diff?.from === order.diff?.to) return nothingSent(notes);
  if (!run.job.agent) return await holdPanel(run, { members, order });
  const { reviewTurn } = await import("./review-turn.ts");
  return await reviewTurn(run, readTask(run.job), { ...order, ...members[0]?.order });
}

/** An approval of an empty diff would speak for files that nobody read. */
function nothingSent(limitations: string[]): Review {
  const summary = "Nothing of this change may be sent, so no reviewer was asked. Read it yourself.";
  return {
    verdict: "BLOCKED",
    summary,
    findings: [],
    coverage: [],
    limitations,
    independence: "unverified",
    files_read: null,
  };
}

export const reviewWork: JobRunner<"review"> = async (run, params) => {
  run.update({ review: await obtainReview(run, params) });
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
  const partial = mergeReviews(opinions);
  const verdict = partial.verdict === "REVISE" ? "REVISE" : "BLOCKED";
  if (opinions.length > 0)
    run.update({ review: { ...partial, verdict, limitations: [limitation, ...partial.limitations] } });
  throw ClaudorError.from({ ...failed.job.error, code: "panel_incomplete", message: limitation });
}
