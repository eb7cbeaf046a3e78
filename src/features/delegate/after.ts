import { usageError } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { latestOfWork } from "../../jobs/change/prerequisites.ts";
import { findJob } from "../../jobs/find.ts";
import type { Job } from "../../jobs/job.ts";
import { storedJob } from "../../jobs/records.ts";
import { requireSoundFirst } from "../../jobs/run/follow-first.ts";
import type { JobOptions } from "../../jobs/run/start.ts";
import type { ResumeBase } from "./resume-base.ts";

type Order = JobOptions["order"];

/** Asked before the snapshot is taken, so that a change which is applied by now is sure to be in it. */
export async function orderAfter(id: string, cwd: string): Promise<Order> {
  const first = latestOfWork(await findJob(id, cwd));
  if (!first.base || first.repo !== findRoot(cwd).root) {
    throw usageError(
      `Job ${first.id} has no snapshot of this checkout to start from: it ran in ${first.repo}.`,
      "Name a job of this repository.",
    );
  }
  requireSoundFirst(first);
  return { after: first.id, waiting: !first.applied };
}

/** For a resumed job. In the same files it builds on the same job; from a fresh snapshot it needs that result again. */
export async function inheritOrder(
  previous: Job,
  { refreshed, rebased }: Pick<ResumeBase, "refreshed" | "rebased">,
): Promise<Order> {
  const { after } = previous.runtime;
  if (!after || rebased || previous.applied || !storedJob(after)) return undefined;
  return refreshed ? orderAfter(after, previous.repo) : { after };
}
