// The reviewer of a pairing, on demand or continuous.
import { AGENT_NAMES } from "../../agents/registry.ts";
import type { Authors } from "../../agents/vendor.ts";
import { expectedVendor } from "../../agents/vendor.ts";
import type { Caller } from "../../config/host.ts";
import { isHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import type { Job, Limits, ResultOf } from "../../jobs/job.ts";
import { parseChoice } from "../../text/choice.ts";
import { jobAuthors } from "../../verify/authorship/code.ts";
import { callerAuthors } from "../../verify/authorship/host.ts";
import { checkReviewer } from "../../verify/review/independence.ts";
import { startReview } from "../../verify/review/review-job.ts";
import type { Attachments } from "../../verify/sending/attachments.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { briefedRequest } from "../ask/briefing.ts";
import type { Route, TurnParams } from "../ask/kind.ts";
import type { RouteFlags } from "../ask/route.ts";
import { chooseRoute } from "../ask/route.ts";

const REVIEWERS = AGENT_NAMES.filter((agent) => !isHost(agent));

export async function chooseReviewer(flags: RouteFlags, settings: Settings): Promise<Route> {
  const named = flags.agent ?? (flags.harness ? "grok" : "codex");
  const route = await chooseRoute(parseChoice(named, "--agent", REVIEWERS), flags, settings);
  checkReviewer(route.worker, callerAuthors(flags), {});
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
  const own = expectedVendor(route.worker);
  const writers = await jobAuthorsOf(turn);
  // A pairing approves nothing for a gate, so its reviewer may read its own vendor's work, but not as a second vendor.
  const authors = [...callerAuthors(turn), ...writers.map((vendor) => (vendor === own ? null : vendor))];
  return startReview({
    cwd,
    host,
    settings,
    title,
    previous,
    limits,
    quiet,
    ...briefed,
    ...(own &&
      writers.includes(own) && {
        warnings: [
          ...briefed.warnings,
          `Part of this change is by the reviewer's own vendor, ${own}, so the review is not independent.`,
        ],
      }),
    kind: "review",
    role: "pair",
    task: turn.prompt,
    source: turn.source,
    params: { ...turn.params, members: [{ worker: route.worker }], order: { authors } },
    result: { ...briefed.result, ...turn.result },
  });
}

async function jobAuthorsOf({
  source,
  attachments,
}: Pick<ReviewerTurn, "source" | "attachments">): Promise<Authors> {
  if (!attachments.since) return [];
  const paths = attachments.changes.map(({ path }) => path);
  return jobAuthors(source, attachments.since, paths);
}
