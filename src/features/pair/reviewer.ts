// The reviewer of a pairing, on demand or continuous.
import { type Caller, detectHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import type { Inner, Job } from "../../jobs/job.ts";
import { parseChoice } from "../../text/choice.ts";
import { type Authors, checkReviewer } from "../../verify/review/independence.ts";
import { startReview } from "../../verify/review/review-job.ts";
import type { Attachments } from "../../verify/sending/attachments.ts";
import { reviewerCopy } from "../../verify/sending/reviewer-copy.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { jobPatch } from "../ask/briefing.ts";
import { chooseRoute, type Route, type RouteFlags } from "../ask/route.ts";

export async function chooseReviewer(flags: RouteFlags, settings: Settings): Promise<Route> {
  const named = flags.agent ?? (flags.harness ? "grok" : "codex");
  const route = await chooseRoute(parseChoice(named, "--agent", ["codex", "grok", "xai"]), flags, settings);
  checkReviewer(route.worker, authorsIn(flags), {});
  return route;
}

export interface ReviewerTurn extends Caller {
  route: Route;
  source: Source;
  settings: Settings;
  title: string;
  prompt: string;
  /** What the prompt holds of the project. */
  attachments: Attachments;
  previous?: Job;
  inner: Partial<Inner>;
  /** Kept with the job. */
  params?: object;
}

export async function startReviewerTurn({ route, ...turn }: ReviewerTurn): Promise<Job> {
  return startReview(
    {
      ...turn,
      role: "pair",
      task: turn.prompt,
      source: await reviewerCopy(turn.source),
      patch: jobPatch(route, turn.attachments, turn.inner),
    },
    { seats: [{ worker: route.worker }], order: { authors: authorsIn(turn) } },
    { name: "review", params: turn.params ?? {} },
  );
}

/** Cursor runs any vendor's model, and does not say which. */
function authorsIn({ host }: Caller): Authors {
  return [detectHost(host) === "claude" ? "anthropic" : null];
}
