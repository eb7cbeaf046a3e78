import type { Repo } from "../../git/repo.ts";
import { unappliedChange } from "../../jobs/change/apply.ts";
import { readReadiness } from "../../jobs/change/job-workspace.ts";
import { hasUnappliedChange, type Job, type JobPatch, writes } from "../../jobs/job.ts";
import { listSome } from "../../text/count.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { type Snapshot, snapshotCheckout } from "../../workspace/snapshot.ts";
import type { DelegateParams } from "./work.ts";

/** Where a resumed job's files come from. */
export interface ResumeBase extends Pick<DelegateParams, "unresolved" | "refreshed"> {
  snapshot: Snapshot;
  patch: JobPatch;
  /** Whether the thread's change was carried onto a new snapshot. */
  rebased?: boolean;
}

export async function findResumeBase(
  previous: Job,
  repo: Repo,
  { rebase, writing }: { rebase?: boolean; writing: boolean },
): Promise<ResumeBase> {
  const { base, tree, files, ignored_files, inner } = previous;
  const stillMarked = previous.error ? ((inner.work.params as DelegateParams).unresolved ?? []) : [];

  if (readReadiness(previous) && inner.snapshot && !rebase && previous.conflicts.length === 0) {
    // A copy made for reading lacks the dependencies.
    const fill = inner.fill ?? (writing && !writes(previous) ? tree : null);
    const patch = { base, tree, files, ignored_files, inner: { fill, lines: inner.lines } };
    return { snapshot: inner.snapshot, patch, unresolved: stillMarked };
  }
  if (previous.in_place || !hasUnappliedChange(previous)) {
    return { snapshot: await snapshotCheckout(repo), patch: {}, refreshed: !previous.in_place };
  }
  const { from, to } = unappliedChange(previous);
  const { before, after, conflicts } = await planLanding(repo, from, to);
  const resolving = conflicts.length > 0 ? `, for the agent to resolve ${listSome(conflicts)}` : "";
  const warnings = [`The change was moved onto your checkout as it is now${resolving}.`];
  return {
    snapshot: before,
    patch: { tree: after, files, ignored_files, warnings, inner: { fill: after, lines: inner.lines } },
    unresolved: [...new Set([...conflicts, ...stillMarked])],
    refreshed: true,
    rebased: true,
  };
}
