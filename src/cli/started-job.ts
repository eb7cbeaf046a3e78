// What the commands that start a job have in common.

import { isatty } from "node:tty";
import { EXIT, type ExitCode } from "../errors.ts";
import type { Budget } from "../features/delegate/options.ts";
import type { Job } from "../jobs/job.ts";
import { willBeAnnounced } from "../jobs/notify/sessions.ts";
import { exitCodeOf } from "../jobs/outcome.ts";
import { publicJob } from "../render/job/json.ts";
import { budgetText, startedText } from "../render/job/started.ts";
import { printable } from "../text/printable.ts";
import { onTerminal, tell, terminalWidth } from "./output.ts";

export function onBudget(budget: Budget): void {
  tell(budgetText(budget));
}

export interface Started {
  job: Job;
  waited: boolean;
  /** Whether the session that asked will be told when the job ends. */
  notice?: boolean;
}

export async function waitIf(wait: boolean | undefined, job: Job): Promise<Started> {
  if (wait) return { job: await (await import("./follow.ts")).followOwn(job), waited: true };
  for (const warning of job.warnings) tell(printable(warning));
  const notice = willBeAnnounced(job);
  tell(startedText(job, notice));
  return { job, waited: false, notice };
}

/** The id alone, so that a script can capture it, or the result after a wait. A terminal has just been told the id. */
export const startedJobOutput = {
  verbatim: true as const,
  async text({ job, waited }: Started): Promise<string | null> {
    if (!waited) return onTerminal() && isatty(2) ? null : job.id;
    return (await import("../render/job/result.ts")).resultText(job, {
      width: terminalWidth(),
      session: false,
    });
  },
  json: ({ job, notice }: Started): unknown => ({ ...publicJob(job), notice }),
  exit: ({ job, waited }: Started): ExitCode => (waited ? exitCodeOf(job) : EXIT.ok),
};
