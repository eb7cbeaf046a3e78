// Where a host goes next, judged by its checkout as it is now.

import { type Advice, advice } from "../../advice.ts";
import type { Repo } from "../../git/repo.ts";
import { type CommonResult, hasUnappliedChange, type Job } from "../../jobs/job.ts";
import { checksFailed } from "../../jobs/outcome.ts";
import { displayPath } from "../../workspace/paths.ts";
import { changesSince } from "./check.ts";
import type { Loop } from "./loop.ts";
import { type NextStep, nextStep } from "./next-step.ts";
import { planVersion } from "./plan.ts";
import { lastBuildJob } from "./records.ts";

export async function nextHostStep(repo: Repo, loop: Loop): Promise<NextStep> {
  const changes = await changesSince(repo, loop);
  const planFile = loop.plan && displayPath(loop.root, loop.plan);
  const built = !loop.base || (await changes(loop.base.tree)).some((path) => path !== planFile);
  const plan = loop.plan ? await planVersion(loop.plan) : null;
  const next = await nextStep(loop, { plan, changes, built, build: lastBuildJob(loop) });
  if (next.phase !== "stopped") return next;
  const first = advice`get the user's agreement${next.first ? advice`, and ${next.first}` : ""}`;
  return { ...next, reason: `${next.reason} Ask the user how to go on.`, first };
}

/** The `stopped`, `first` and `next` of a step's result. */
export async function nextActionAfter(job: Job, repo: Repo, loop: Loop): Promise<Partial<CommonResult>> {
  const step = await nextHostStep(repo, loop);
  const next: Advice = step.phase === "done" && loop.inspect ? { op: "check", code: true } : step.next;
  // A build that was held back keeps its reason.
  const held = job.role === "build" && hasUnappliedChange(job) ? job.result.stopped : undefined;
  if (step.phase !== "stopped") return { stopped: held, first: step.first, next };
  return fellShort(job, step)
    ? { stopped: step.reason, first: step.first, next }
    : { stopped: undefined, next: { op: "loop status" } };
}

/** A step that did its part keeps its exit code, although a later one has met its cap. */
function fellShort(job: Job, { allowance }: NextStep): boolean {
  if (checksFailed(job)) return true;
  return job.review ? !!allowance?.allowUnverifiedModel : job.role === "build" && !job.applied;
}
