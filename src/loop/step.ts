// What the loop's steps share, whether a host takes them or the unattended loop does.
import type { Settings } from "../config/settings.ts";
import type { Limits } from "../delegate/options.ts";
import { ClaudorError, EXIT, toFailure } from "../errors.ts";
import type { Job } from "../jobs/job.ts";
import type { Finding } from "../jobs/review.ts";
import type { Run } from "../jobs/run.ts";
import type { JobRequest } from "../jobs/start.ts";
import { oneLine } from "../text/printable.ts";
import type { Source } from "../workspace/snapshot.ts";
import { appendToLog } from "./log.ts";
import type { Loop, Round } from "./loop.ts";
import { runningRound } from "./records.ts";

export interface Step {
  loop: Loop;
  source: Source;
  settings: Settings;
  limits: Limits;
  /** `--host`, for the job's notice. */
  host?: string;
  /** The unattended loop's own job. */
  parent?: Job;
  allowUnverified?: boolean;
  onBudget?(turns: number): void;
}

export function requestFor({
  source,
  settings,
  host,
  parent,
}: Step): Pick<JobRequest, "cwd" | "source" | "settings" | "host" | "parent"> {
  return { cwd: source.repo.cwd, source, settings, host, parent };
}

export function refuseSecondStep(loop: Loop): void {
  const job = runningRound(loop)?.job;
  if (job)
    throw new ClaudorError("still_running", `The loop's job ${job} is still running.`, {
      fix: `claudor wait ${job}`,
    });
}

/** Runs a step's work, and always hands its ending to `record`: a failure must void an earlier approval. */
export async function recording(
  work: () => Promise<void>,
  record: (ending: Pick<Round, "state" | "error">) => Promise<void>,
): Promise<void> {
  try {
    await work();
  } catch (error) {
    await record({ state: "failed", error: toFailure(error) });
    throw error;
  }
  await record({ state: "completed" });
}

/** A verdict that was paid for is not lost to a log that cannot be written. */
export function logFromJob(run: Run, ...entry: Parameters<typeof appendToLog>): void {
  try {
    appendToLog(...entry);
  } catch (error) {
    run.warn(`The log could not be written: ${toFailure(error).message}`);
  }
}

export interface Stop {
  reason: string;
  /** The command that goes on all the same. */
  fix: string;
  findings: Finding[];
}

export function stopError({ reason, fix, findings }: Stop): ClaudorError {
  const open = findings.map(
    ({ id, severity, path, evidence }) => `${id} (${severity}) ${path}: ${oneLine(evidence, 160)}`,
  );
  return new ClaudorError(
    "rounds_used_up",
    `${reason}${open.length > 0 ? ` Still open: ${open.join("; ")}` : ""}`,
    {
      fix: `Ask the user how to go on. To spend more: ${fix}`,
      exit: EXIT.no,
      extra: { findings },
    },
  );
}
