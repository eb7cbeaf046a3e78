// A change is reviewed in as many parts as its diff needs. The job's own agent takes the first, and children the rest.
import { ClaudorError, toFailure } from "../../errors.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import type { Job } from "../../jobs/job.ts";
import type { Review } from "../../jobs/review.ts";
import { childRequest, waitForChildren } from "../../jobs/run/children.ts";
import { type JobContext, readTask } from "../../jobs/run/context.ts";
import { startJob } from "../../jobs/run/start.ts";
import { filterChange, hiddenIn, hiddenNotes } from "../sending/filter.ts";
import { type Part, splitIntoParts } from "../sending/parts.ts";
import type { PanelMember, ReviewOrder } from "./kind.ts";
import { mergeParts, withoutApproval } from "./merge-reviews.ts";
import { paragraphs, partNote, quoted } from "./prompts.ts";
import { reviewTurn } from "./review-turn.ts";

type Outcome = Pick<Job, "review" | "error">;

/** Approves only if every part was delivered and approved. */
export async function reviewChange(
  run: JobContext,
  { worker }: PanelMember,
  order: ReviewOrder,
): Promise<Review> {
  const task = readTask(run.job);
  if (!order.diff) return await reviewTurn(run, task, order);
  const change = await filterChange(await repoOf(run.job), order.diff);
  const parts = splitIntoParts(change.patches);
  const hidden = hiddenNotes(hiddenIn(change));
  const asked = parts.map((part, at) => ({
    prompt: paragraphs(
      task,
      parts.length > 1 && partNote(at + 1, parts.length),
      quoted("diff", part.text),
      ...hidden,
    ),
    order: { ...order, diff: undefined, scope: undefined, earlier: earlierFor(part, parts, order) },
  }));
  const [own = { prompt: task, order }, ...others] = asked;
  const noted = (review: Review): Review => ({ ...review, limitations: [...review.limitations, ...hidden] });
  if (others.length === 0) return noted(await reviewTurn(run, own.prompt, own.order));

  const request = {
    ...(await childRequest(run)),
    worker,
    kind: "review",
    place: "workspace",
    result: {},
  } as const;
  const role = run.job.role === "pair" ? "pair" : "inspect";
  const reviewOthers = async (): Promise<Outcome[]> => {
    const ended: Job[] = [];
    const atOnce = Math.max(1, request.settings.get("maxJobs") - 1);
    while (ended.length < others.length && !ended.some(({ error }) => error) && !run.signal.aborted) {
      const wave = others.slice(ended.length, ended.length + atOnce).map(({ prompt, order }, at) => {
        const title = `Part ${ended.length + at + 2} of ${parts.length}: ${run.job.title}`;
        return startJob({ ...request, role, title, task: prompt, params: { members: [{ worker }], order } });
      });
      ended.push(...(await waitForChildren(run, await Promise.all(wave))));
    }
    return ended;
  };
  const rest = reviewOthers().catch((error): Outcome[] => [{ review: null, error: toFailure(error) }]);
  const first = await reviewTurn(run, own.prompt, own.order).then(
    (review): Outcome => ({ review, error: null }),
    (error): Outcome => ({ review: null, error: toFailure(error) }),
  );
  run.phase("waiting for the other parts");
  // Each child has a deadline of its own.
  const outcomes = [first, ...(await run.offTheClock(() => rest))];
  run.signal.throwIfAborted();
  run.phase(null);

  const reviews = outcomes.flatMap(({ review, error }) => (review && !error ? [review] : []));
  if (reviews.length === parts.length) return noted(mergeParts(reviews));
  const failure =
    outcomes.find(({ error }) => error)?.error ?? toFailure(new Error("A part ended without a verdict."));
  const message = `Only ${reviews.length} of the change's ${parts.length} parts got a verdict. ${failure.message}`;
  // What the others found was paid for, so it is kept.
  if (reviews.length > 0) run.update({ review: withoutApproval(noted(mergeParts(reviews)), message) });
  throw ClaudorError.from({ ...failure, message });
}

/** A finding goes to the parts that show its file, or else to the first. */
function earlierFor(part: Part, parts: Part[], { earlier }: ReviewOrder): ReviewOrder["earlier"] {
  const isHere = ({ path }: { path: string }): boolean =>
    part.paths.includes(path) || (part === parts[0] && !parts.some(({ paths }) => paths.includes(path)));
  return earlier && { ...earlier, findings: earlier.findings.filter(isHere) };
}
