import type { Repo } from "../../git/repo.ts";
import { maybeUnresolved, unappliedChange } from "../../jobs/change/apply.ts";
import { readReadiness } from "../../jobs/change/job-workspace.ts";
import { requireFirstLanded, unlandedBefore } from "../../jobs/change/prerequisites.ts";
import { hasUnappliedChange, type Job, writes } from "../../jobs/job.ts";
import { threadOf } from "../../jobs/records.ts";
import type { CarriedChange } from "../../jobs/run/start.ts";
import { listSome } from "../../text/count.ts";
import type { Snapshot } from "../../workspace/change-types.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { snapshotCheckout } from "../../workspace/snapshot.ts";
import type { DelegateParams } from "./kind.ts";

/** Where a resumed job's files come from. */
export interface ResumeBase extends Pick<DelegateParams, "unresolved" | "refreshed"> {
  snapshot: Snapshot;
  carried?: CarriedChange;
  warnings?: string[];
  /** The job whose change was carried onto a new snapshot. */
  rebased?: Job;
}

/** The checkout has moved on from the job's copy, in a way that matters to its change. */
export function needsRebase({ conflicts, result, runtime }: Job): boolean {
  return conflicts.length > 0 || result.landing?.held === "proof" || !!runtime.landed?.part;
}

export async function findResumeBase(
  previous: Job,
  repo: Repo,
  { rebase, writing }: { rebase?: boolean; writing: boolean },
): Promise<ResumeBase> {
  const { base, tree, files, lines, ignored_files, spec, runtime } = previous;
  const stillMarked = maybeUnresolved(previous);
  const opened = runtime.opened && { ...runtime.opened, seen: undefined };

  // `run` and `open` bring back the copy of a change that is done with.
  const isReleased = previous.applied || previous.discarded;
  if (readReadiness(previous) && spec.snapshot && !rebase && !isReleased && !needsRebase(previous)) {
    // A copy made for reading lacks the dependencies.
    const resetToTree = runtime.resetToTree ?? (writing && !writes(previous) ? tree : null);
    const carried = { base, tree, files, lines, ignored_files, resetToTree, opened };
    return { snapshot: spec.snapshot, carried, unresolved: stillMarked };
  }
  // After a follow-up was discarded, the thread goes on from the change before it.
  const holder = previous.discarded ? threadOf(previous).findLast(hasUnappliedChange) : previous;
  if (previous.in_place || !holder || !hasUnappliedChange(holder)) {
    return { snapshot: await snapshotCheckout(repo), refreshed: !previous.in_place };
  }
  // A rebase would leave out the change that it builds on, which is right only once that is given up.
  if (!unlandedBefore(holder).some(({ discarded }) => discarded)) requireFirstLanded(holder);
  const { from, to } = unappliedChange(holder);
  const { before, after, conflicts } = await planLanding(repo, from, to, { whole: true });
  const resolving = conflicts.length > 0 ? `, for the agent to resolve ${listSome(conflicts)}` : "";
  const warnings = [`The change was moved onto your checkout as it is now${resolving}.`];
  return {
    snapshot: before,
    carried: {
      tree: after,
      files: holder.files,
      lines: holder.lines,
      ignored_files,
      resetToTree: after,
      opened,
    },
    warnings,
    unresolved: [...new Set([...conflicts, ...stillMarked])],
    refreshed: true,
    rebased: holder,
  };
}
