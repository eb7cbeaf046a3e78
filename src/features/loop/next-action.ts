// Where a host goes next, judged by its checkout as it is now.

import { type Advice, advice } from "../../advice.ts";
import { loadSettings } from "../../config/settings.ts";
import type { Repo } from "../../git/repo.ts";
import { type CommonResult, hasUnappliedChange, type Job } from "../../jobs/job.ts";
import { checksFailed } from "../../jobs/outcome.ts";
import { type CodeScope, changesSince } from "../../verify/scope.ts";
import { checkoutScope } from "./code-scope.ts";
import type { Loop } from "./loop.ts";
import { type NextStep, nextStep } from "./next-step.ts";
import { planVersion } from "./plan.ts";
import { lastBuildJob } from "./records.ts";

export async function nextHostStep(loop: Loop, scope: CodeScope): Promise<NextStep> {
  const plan = loop.plan ? await planVersion(loop.plan) : null;
  // Code that was there before the plan's approval becomes the plan's once it is inspected against it.
  const inspected = loop.inspections.at(-1);
  const isInspected = !!inspected?.at && !!loop.base && inspected.at > loop.base.at;
  const built = !loop.base || isInspected || (await changesSince(scope, loop.base.tree)).length > 0;
  const next = await nextStep(loop, { plan, scope, built, build: lastBuildJob(loop) });
  if (next.phase !== "stopped") return next;
  const first = advice`get the user's agreement${next.first ? advice`, and ${next.first}` : ""}`;
  return { ...next, reason: `${next.reason} Ask the user how to go on.`, first };
}

/** The `stopped`, `first` and `next` of a step's result. */
export async function nextActionAfter(job: Job, repo: Repo, loop: Loop): Promise<Partial<CommonResult>> {
  const { scope } = await checkoutScope(repo, loop, await loadSettings(repo.cwd));
  const step = await nextHostStep(loop, scope);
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
  return job.review ? !!allowance?.allowUnverifiedModel : job.kind === "build" && !job.applied;
}
