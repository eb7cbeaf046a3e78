// What the loop's steps share, whether a host takes them or the unattended loop does.
import type { Settings } from "../../../config/settings.ts";
import { ClaudorError } from "../../../errors.ts";
import type { Job } from "../../../jobs/job.ts";
import type { JobOptions } from "../../../jobs/run/start.ts";
import type { Limits } from "../../../jobs/runtime.ts";
import type { CodeScope } from "../../../verify/scope.ts";
import type { Source } from "../../../workspace/snapshot.ts";
import type { Budget } from "../../delegate/options.ts";
import { checkProof, type ProofState } from "../check-code.ts";
import type { Loop } from "../loop.ts";
import { runningRound } from "../records.ts";

export interface Step {
  loop: Loop;
  source: Source;
  scope: CodeScope;
  settings: Settings;
  limits: Limits;
  /** `--host`, for the job's notice. */
  host?: string;
  /** The unattended loop's own job. */
  parent?: Job;
  allowUnverified?: boolean;
  onBudget?(budget: Budget): void;
}

/** What is known of a step before the files are read. */
export type StepTerms = Omit<Step, "source" | "scope">;

export function requestFor({
  source,
  settings,
  host,
  parent,
  limits,
}: Omit<Step, "scope">): Pick<JobOptions, "cwd" | "source" | "settings" | "host" | "parent" | "limits"> {
  return { cwd: source.repo.cwd, source, settings, host, parent, limits };
}

export function refuseSecondStep(loop: Loop): void {
  const job = runningRound(loop)?.job;
  if (job)
    throw new ClaudorError("still_running", `The loop's job ${job} is still running.`, {
      fix: { op: "wait", job },
    });
}

/** How the agreed proof stands on the step's code. */
export function proofOf(step: Step): Promise<ProofState> {
  return checkProof(step.loop, step.scope);
}
