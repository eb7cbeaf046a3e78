import { decode } from "../../git/bytes.ts";
import type { Repo } from "../../git/repo.ts";
import { describeGap, gapsIn, lostAmong } from "../../jobs/applied/still-applied.ts";
import { maybeUnresolved, unappliedChange } from "../../jobs/change/apply.ts";
import { readReadiness } from "../../jobs/change/job-workspace.ts";
import { inCheckoutBefore, requireFirstLanded, unlandedBefore } from "../../jobs/change/prerequisites.ts";
import { hasUnappliedChange, type Job, patched, writes } from "../../jobs/job.ts";
import { threadOf } from "../../jobs/records.ts";
import type { CarriedChange } from "../../jobs/run/start.ts";
import { listSome } from "../../text/count.ts";
import type { Snapshot } from "../../workspace/change-types.ts";
import { changedEntries } from "../../workspace/changes.ts";
import { describeInWay, ignoredInWay, inWayError } from "../../workspace/landing/ignored-in-way.ts";
import { planLanding } from "../../workspace/landing/plan-landing.ts";
import { parentsOf } from "../../workspace/paths.ts";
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

interface ResumeRequest {
  rebase?: boolean;
  writing: boolean;
  named?: Job;
  /** The agent gets nothing else to do. */
  onlyRebase?: boolean;
}

export async function findResumeBase(
  previous: Job,
  repo: Repo,
  { rebase, writing, named = previous, onlyRebase }: ResumeRequest,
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
  if (previous.in_place) return { snapshot: await snapshotCheckout(repo), refreshed: false };
  // Applying a race applied its winner's change.
  const lander = named.runtime.landed && named.result.adopted === previous.id ? named : previous;
  const gaps = await gapsIn(lander, { cwd: repo.cwd });
  // What may be the user's rewrite stays, unless they ask for the change again.
  const out = rebase ? gaps.map(({ job }) => job) : lostAmong(gaps);
  const lost = out.map((id) => (id === lander.id ? previous.id : id));
  const latest = lost.includes(previous.id)
    ? patched(previous, { applied: false, discarded: false })
    : previous;
  // After a follow-up was discarded, the thread goes on from the change before it.
  const holder = latest.discarded ? threadOf(latest).findLast(hasUnappliedChange) : latest;
  const known = gaps.map(describeGap);
  if (!holder || !hasUnappliedChange(holder))
    return { snapshot: await snapshotCheckout(repo), refreshed: true, warnings: known };
  // A rebase would leave out the change that it builds on, which is right only once that is given up.
  const isThere = await inCheckoutBefore(holder, repo.cwd);
  if (!unlandedBefore(holder, isThere).some(({ discarded }) => discarded))
    requireFirstLanded(holder, isThere);
  const { from, to } = unappliedChange(holder, lost);
  const { replaces } = holder.runtime;
  const paths = (await changedEntries(repo, from, to)).map(({ path }) => decode(path));
  const hidden = await ignoredInWay(repo, paths, replaces);
  const real = await planLanding(repo, from, to, { whole: true, replaces });
  const inWay = await ignoredInWay(repo, real.conflicts, replaces);
  const blocked = new Set(inWay.flatMap((path) => [...parentsOf(path), path]));
  // The agent cannot resolve what its copy does not have.
  const conflicts = real.conflicts.filter((path) => !blocked.has(path));
  if (inWay.length > 0 && conflicts.length === 0 && onlyRebase)
    throw inWayError(holder.id, inWay, real.conflicts);
  const { before, after } =
    hidden.length > 0 ? await planLanding(repo, from, to, { whole: true, replaces, hidden }) : real;
  const resolving = conflicts.length > 0 ? `, for the agent to resolve ${listSome(conflicts)}` : "";
  const warnings = [...known, `The change was moved onto your checkout as it is now${resolving}.`];
  if (inWay.length > 0) warnings.push(`As it was, the change ${describeInWay(inWay)}`);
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
