import { usageError } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { describeGap, gapsIn, lostAmong } from "../../jobs/applied/still-applied.ts";
import { latestOfWork } from "../../jobs/change/prerequisites.ts";
import { findJob } from "../../jobs/find.ts";
import { type Job, patched } from "../../jobs/job.ts";
import { storedJob } from "../../jobs/records.ts";
import { requireSoundFirst } from "../../jobs/run/follow-first.ts";
import type { JobOptions } from "../../jobs/run/start.ts";
import type { ResumeBase } from "./resume-base.ts";

type Order = JobOptions["order"];

/** Asked before the snapshot is taken, so that a change which is applied by now is sure to be in it. */
export async function orderAfter(id: string, cwd: string): Promise<{ order: Order; warnings: string[] }> {
  const first = latestOfWork(await findJob(id, cwd));
  if (!first.base || first.repo !== findRoot(cwd).root) {
    throw usageError(
      `Job ${first.id} has no snapshot of this checkout to start from: it ran in ${first.repo}.`,
      "Name a job of this repository.",
    );
  }
  const gaps = first.applied ? await gapsIn(first, { cwd }) : [];
  const applied = first.applied && !lostAmong(gaps).includes(first.id);
  requireSoundFirst(patched(first, { applied }));
  const start = applied
    ? "This job starts from your files as they are."
    : "This job starts with that change.";
  const warnings = gaps.slice(0, 1).map((gap) => `${describeGap(gap)} ${start}`);
  return { order: { after: first.id, waiting: !applied }, warnings };
}

/** For a resumed job. In the same files it builds on the same job; from a fresh snapshot it needs that result again. */
export async function inheritOrder(
  previous: Job,
  { refreshed, rebased }: Pick<ResumeBase, "refreshed" | "rebased">,
): Promise<Order> {
  const { after, afterTree } = previous.runtime;
  if (!after || rebased || previous.applied || !storedJob(after)) return undefined;
  return refreshed ? (await orderAfter(after, previous.repo)).order : { after, afterTree };
}
