// A job as `--json` gives it. Scripts read these fields: add, but never rename or remove.
import {
  type CommonResult,
  elapsedMs,
  type Job,
  type JobKind,
  type Kinds,
  type Progress,
  type PublicFields,
  type ResultOf,
  type Variant,
} from "../../jobs/job.ts";
import { changedTests } from "../../jobs/outcome.ts";
import { printable } from "../../text/printable.ts";

/** Holds every field of `T`, so that a new one does not compile until it is shown. Undefined ones are not printed. */
type Showing<T> = Record<keyof T, unknown> & Record<string, unknown>;

export function publicJob(job: Job): Showing<PublicFields & Progress & Omit<CommonResult, "adopted">> {
  const { result } = job;
  const since = job.sinceApplied;
  const without = job.runtime.landed?.without;
  return {
    id: job.id,
    role: job.role,
    state: job.state,
    title: job.title,
    created_at: job.created_at,
    started_at: job.started_at,
    ended_at: job.ended_at,
    phase: job.phase,
    agent: job.agent,
    model: job.model,
    model_source: job.model_source,
    effort: job.effort,
    access: job.access,
    observed_model: job.observed_model,
    cli_version: job.cli_version,
    session_id: job.session_id,
    attempts: job.attempts,
    taken_over_from: job.taken_over_from,
    handed_over_by: job.spec.handedOverBy?.host,
    quota: job.quota,
    answer: job.answer && printable(job.answer),
    question: job.question,
    tool_calls: job.tool_calls,
    activity: job.activity,
    denied: job.denied,
    warnings: job.warnings,
    usage: job.usage,
    proof: job.proof,
    review: job.review,
    error: job.error,
    repo: job.repo,
    workspace: job.workspace,
    in_place: job.in_place,
    branch: job.spec.snapshot?.branch ?? null,
    base: job.base,
    tree: job.tree,
    files: job.files,
    ignored_files: job.ignored_files,
    conflicts: job.conflicts,
    applied: job.applied,
    discarded: job.discarded,
    thread: job.thread,
    resumed_from: job.resumed_from,
    resumed_by: job.resumed_by,
    parent: job.parent,
    after: job.runtime.after,
    steers: job.runtime.steers,
    host: job.spec.origin.host,
    elapsed_ms: elapsedMs(job),
    tests_changed: changedTests(job),
    max_turns: result.max_turns,
    max_proof_runs: result.max_proof_runs,
    usage_incomplete: result.usage_incomplete,
    later_edits: result.saved?.findLast(({ what }) => what === "edits")?.path ?? result.later_edits,
    saved: result.saved,
    landing: result.landing,
    since_applied: since && { state: since.state, files: since.files },
    missing_beneath: without?.length ? without : undefined,
    pending: job.runtime.landed?.part?.pending,
    commit: result.commit,
    caveats: result.caveats,
    ...fieldsOfKind(job, job),
    stopped: result.stopped,
    first: result.first,
    follow_up: result.follow_up,
    next: result.next,
  };
}

const FIELDS_OF_KIND: {
  [K in JobKind]: (result: ResultOf<K>, job: PublicFields) => Showing<Kinds[K]["result"]>;
} = {
  delegate: ({ fix_rounds, inspector }) => ({ fix_rounds, inspector }),
  build: ({ fix_rounds, inspector }) => ({ fix_rounds, inspector }),
  race: ({ entrants, adopted, reason }) => ({ entrants, winner: adopted, reason }),
  ask: routeFields,
  review: (result, job) => ({ ...routeFields(result, job), panel: result.panel }),
  "review-plan": ({ plan, round, panel, cached }) => ({ plan, round, panel, cached }),
  inspect: ({ round, inspected_from, panel }) => ({ round, inspected_from, panel }),
  "inspect-range": ({ range, panel }) => ({ range, panel }),
  proof: () => ({}),
  "prove-job": ({ proof_of }) => ({ proof_of }),
  "prove-tree": () => ({}),
  trial: ({ trial }) => ({ trial }),
  plan: () => ({}),
  loop: ({ goal_sha256, plan, log, adopted }) => ({ goal_sha256, plan, log, winner: adopted }),
};

function fieldsOfKind<K extends JobKind>({ kind, result }: Variant<K>, job: PublicFields): object {
  return FIELDS_OF_KIND[kind](result, job);
}

/** Through Cursor the effort is part of the model's id, and only the route knows it. */
function routeFields(
  { harness, requested_model, effort, left_out }: ResultOf<"ask">,
  job: PublicFields,
): Showing<Kinds["ask"]["result"]> {
  return { harness, requested_model, effort: effort ?? job.effort, left_out };
}
