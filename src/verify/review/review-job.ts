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
import { filterChange, hasText, leftOutNotes } from "../sending/filter.ts";
import { hideSecrets } from "../sending/hide-values.ts";
import { splitIntoParts } from "../sending/parts.ts";
import { reviewerCopy } from "../sending/reviewer-copy.ts";
import { background } from "./background.ts";
import { announceParts, type BudgetRequest } from "./budget.ts";
import { describeChoice } from "./independence.ts";
import type { ReviewOrder, ReviewParams } from "./kind.ts";
import { mergeReviews, withoutApproval } from "./merge-reviews.ts";
import { goalNote, METHOD } from "./prompts.ts";

/** The kinds of job that obtain a review. */
export type ReviewKind = { [K in JobKind]: Kinds[K]["params"] extends ReviewParams ? K : never }[JobKind];

type ReviewRequest = Omit<JobOptions, "worker" | "place"> & Variant<ReviewKind> & BudgetRequest;

const NOTHING_SENT = "Nothing of this change may be sent. Read it yourself.";

/**
 * Starts a review of the request's snapshot, less what may not be sent. The task is the prompt.
 * One reviewer is the job's own agent; several become its children. The work of its kind calls `obtainReview`.
 */
export async function startReview(request: ReviewRequest): Promise<Job> {
  const { members } = request.params;
  const { order, task } = await prepare(request);
  const worker = members.length === 1 ? (members[0]?.worker ?? null) : null;
  const { leftOut, trusted = order.diff?.from } = order;
  const source =
    worker && request.source
      ? await reviewerCopy(request.source, { leftOut, base: trusted })
      : request.source;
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

/** Filters the change, and adds to the prompt what is known about it. A panel does that once for all its members. */
async function prepare({
  source,
  settings,
  params,
  task,
  parent,
}: ReviewRequest): Promise<{ order: ReviewOrder; task: string }> {
  const { order } = params;
  if (order.parts !== undefined) return { order, task };
  const goal = order.goal ?? (parent?.kind === "loop" && readTask(parent));
  const asked = [task, goal && goalNote(goal)];
  const prompt = (...more: string[]): string =>
    [...asked, ...more]
      .filter(Boolean)
      .map((text) => hideSecrets(text as string))
      .join("\n\n");
  if (!source || !order.diff) return { order: { ...order, parts: 1 }, task: prompt() };

  const change = await filterChange(source.repo, order.diff);
  const leftOut = [...(order.leftOut ?? []), ...change.leftOut];
  const [parts, most] = [splitIntoParts(change.patches).length, settings.get("reviewParts")];
  const unsent = leftOut.length > 0 && !hasText(change) && order.besides !== "files";
  const blocked =
    parts > most
      ? `This change needs ${parts} parts, and the cap is ${most}, so no reviewer was asked. Review less at a time, or run: claudor config reviewParts ${parts}`
      : unsent && !order.besides
        ? NOTHING_SENT
        : undefined;
  return {
    order: {
      ...order,
      diff: { from: change.from, to: change.tree },
      leftOut,
      parts,
      blocked,
      unapprovable: unsent,
    },
    task: prompt(METHOD, await background(source, order, change)),
  };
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
  if (opinions.length > 0) run.update({ review: withoutApproval(mergeReviews(opinions), limitation) });
  throw ClaudorError.from({ ...failed.job.error, code: "panel_incomplete", message: limitation });
}
