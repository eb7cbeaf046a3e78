// The reviewer of a pairing, on demand or continuous.

import { type Caller, detectHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import type { Job, Limits, ResultOf } from "../../jobs/job.ts";
import { parseChoice } from "../../text/choice.ts";
import { type Authors, checkReviewer } from "../../verify/review/independence.ts";
import { startReview } from "../../verify/review/review-job.ts";
import type { Attachments } from "../../verify/sending/attachments.ts";
import { reviewerCopy } from "../../verify/sending/reviewer-copy.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { briefedRequest } from "../ask/briefing.ts";
import { chooseRoute, type Route, type RouteFlags } from "../ask/route.ts";
import type { TurnParams } from "./pairings.ts";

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
  limits: Partial<Limits>;
  quiet?: boolean;
  result?: ResultOf<"review">;
  /** Kept with the job. */
  params?: TurnParams;
}

export async function startReviewerTurn({ route, ...turn }: ReviewerTurn): Promise<Job> {
  const { cwd, host, settings, title, previous, limits, quiet } = turn;
  const briefed = briefedRequest(route, turn.attachments);
  return startReview({
    cwd,
    host,
    settings,
    title,
    previous,
    limits,
    quiet,
    ...briefed,
    kind: "review",
    role: "pair",
    task: turn.prompt,
    source: await reviewerCopy(turn.source),
    params: { ...turn.params, seats: [{ worker: route.worker }], order: { authors: authorsIn(turn) } },
    result: { ...briefed.result, ...turn.result },
  });
}

/** Cursor runs any vendor's model, and does not say which. */
function authorsIn({ host }: Caller): Authors {
  return [detectHost(host) === "claude" ? "anthropic" : null];
}
