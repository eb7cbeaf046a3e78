// The reviewer of a pairing, on demand or continuous.

import { AGENT_NAMES } from "../../agents/registry.ts";
import { expectedVendor } from "../../agents/vendor.ts";
import type { Caller } from "../../config/host.ts";
import { isHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { decode } from "../../git/bytes.ts";
import type { Job, ResultOf } from "../../jobs/job.ts";
import type { Finding } from "../../jobs/review.ts";
import type { Limits } from "../../jobs/runtime.ts";
import { parseChoice } from "../../text/choice.ts";
import { findOpenFindings } from "../../verify/approvals/open-findings.ts";
import type { Given } from "../../verify/approvals/record.ts";
import { knownAuthors } from "../../verify/authorship/code.ts";
import { callingHost, hostAuthors, hostModelWarnings } from "../../verify/authorship/host.ts";
import { checkReviewer } from "../../verify/review/independence.ts";
import type { ReviewOrder } from "../../verify/review/kind.ts";
import { startReview } from "../../verify/review/review-job.ts";
import { scopeFrom } from "../../verify/scope.ts";
import type { Attachments } from "../../verify/sending/attachments.ts";
import { type FilteredChange, hiddenIn, pathsOf } from "../../verify/sending/filter.ts";
import type { Source } from "../../workspace/snapshot.ts";
import { briefedRequest, opensFiles } from "../ask/briefing.ts";
import type { Route, TurnParams } from "../ask/kind.ts";
import type { RouteFlags } from "../ask/route.ts";
import { chooseRoute } from "../ask/route.ts";
import { treeOfCommit } from "../repo-facts.ts";

const REVIEWERS = AGENT_NAMES.filter((agent) => !isHost(agent));

export async function chooseReviewer(flags: RouteFlags, settings: Settings): Promise<Route> {
  const named = flags.agent ?? (flags.harness ? "grok" : "codex");
  const route = await chooseRoute(
    parseChoice(named, "--agent", REVIEWERS),
    flags,
    settings,
    (other) => !isHost(other),
  );
  checkReviewer(route.worker, hostAuthors(callingHost(flags)), {});
  return route;
}

export interface ReviewerTurn extends Caller {
  route: Route;
  source: Source;
  settings: Settings;
  title: string;
  prompt: string;
  /** The whole files that the prompt holds. */
  attachments: Attachments;
  change: FilteredChange;
  order?: Pick<ReviewOrder, "besides" | "earlier">;
  /** For turns that share no session: what they are part of, and whether this one has all its open findings. */
  series?: { pairing: string; settles: boolean };
  /** Its own findings that the prompt asks about. */
  rechecks?: Finding[];
  previous?: Job;
  /** HEAD when the change began, if it may have moved since. */
  headBefore?: string | null;
  limits: Partial<Limits>;
  quiet?: boolean;
  result?: ResultOf<"review">;
  /** Kept with the job. */
  params?: TurnParams;
}

export async function startReviewerTurn({ route, ...turn }: ReviewerTurn): Promise<Job> {
  const { cwd, host, settings, title, previous, limits, quiet } = turn;
  const { attachments, change, source } = turn;
  const leftOut = [...attachments.leftOut, ...change.leftOut].sort((a, b) => a.path.localeCompare(b.path));
  const briefed = briefedRequest(route, { leftOut, hidden: [...attachments.hidden, ...hiddenIn(change)] });
  const { earlier, given } = await stillOpen({ route, ...turn });
  const order = {
    ...turn.order,
    earlier,
    ...(await forGate(turn, given)),
    diff: { from: change.from, to: change.tree },
    // The review finds a change's binary files for itself.
    leftOut: [...attachments.leftOut, ...change.leftOut.filter(({ reason }) => reason !== "binary")],
    // The last turn's files already hold the builder's edits to the instructions.
    trusted: await treeOfCommit(source.repo, source.snapshot.head),
  };
  const own = expectedVendor(route.worker);
  const { jobs, others } = await knownAuthors(
    source,
    { tree: change.from, head: turn.headBefore ?? source.snapshot.head },
    change.patches.map(({ file }) => file.path),
  );
  const writers = [...jobs, ...others.filter(Boolean)];
  // A pairing's reviewer may read its own vendor's work, but not as a second vendor.
  const authors = [
    ...hostAuthors(callingHost(turn)),
    ...writers.map((vendor) => (vendor === own ? null : vendor)),
  ];
  return startReview({
    cwd,
    host,
    settings,
    title,
    previous,
    limits,
    quiet,
    ...briefed,
    warnings: [
      ...briefed.warnings,
      ...hostModelWarnings(callingHost(turn)),
      ...(own && writers.includes(own)
        ? [`Part of this change is by the reviewer's own vendor, ${own}, so the review is not independent.`]
        : []),
    ],
    kind: "review",
    role: "pair",
    task: turn.prompt,
    source,
    params: { ...turn.params, members: [{ worker: route.worker }], order: { ...order, authors } },
    result: { ...briefed.result, ...turn.result },
  });
}

/** Adds what other commands have left open, where this reviewer can judge it. */
async function stillOpen(turn: ReviewerTurn): Promise<Pick<ReviewOrder, "earlier"> & { given: Given }> {
  const { route, source, change, attachments, series, rechecks = [] } = turn;
  const { findings: own = [], answers = null } = turn.order?.earlier ?? {};
  const shown = new Set([
    ...change.patches.flatMap(({ file }) => pathsOf(file)),
    ...attachments.files.map(({ path }) => path),
  ]);
  const { others, given } = await findOpenFindings(source.repo, {
    ...source.snapshot,
    base: change.from,
    known: [...own, ...rechecks],
    except: series?.pairing,
    // A continuous pairing reviews edits, not the project.
    sees: (path) => shown.has(path) || (opensFiles(route) && !series),
  });
  return { earlier: { findings: [...own, ...others], answers }, given };
}

/** A turn speaks for the checkout's files only if no changed file was passed over. */
async function forGate(
  { source, change, previous, series }: Omit<ReviewerTurn, "route">,
  given: Given,
): Promise<Pick<ReviewOrder, "scope" | "turn">> {
  const { from, patches, leftOut } = change;
  const {
    base,
    files,
    tree: to,
  } = await scopeFrom(source, { tree: from, at: new Date().toISOString() }, "the last turn");
  const named = new Set([
    ...patches.flatMap(({ file }) => pathsOf(file)),
    ...leftOut.map(({ path }) => path),
  ]);
  const covered = files.filter(({ path }) => named.has(decode(path))).length;
  return {
    scope: { base: base.commit, base_name: base.commit ? "HEAD" : base.name, files: covered },
    turn: {
      from: covered === files.length ? from : null,
      to,
      head: source.snapshot.head,
      given,
      settles: !!previous,
      ...series,
    },
  };
}
