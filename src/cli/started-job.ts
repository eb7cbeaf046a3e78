// What the commands that start a job have in common.

import { isatty } from "node:tty";
import { EXIT, type ExitCode } from "../errors.ts";
import type { Budget } from "../features/delegate/options.ts";
import type { Job } from "../jobs/job.ts";
import { willBeAnnounced } from "../jobs/notify/sessions.ts";
import { exitCodeOf } from "../jobs/outcome.ts";
import { publicJob } from "../render/job-json.ts";
import { budgetText, startedText } from "../render/started.ts";
import { printable } from "../text/printable.ts";
import { HOST_FLAG } from "./command.ts";
import { onTerminal, tell, terminalWidth } from "./output.ts";

export const MODEL_FLAGS = {
  model: { value: "id", help: "The model, as the agent names it" },
  effort: { value: "level", help: "Reasoning effort, where the agent has it" },
  cli: { value: "path", help: "The agent's executable" },
} as const;

export const LIMIT_FLAGS = {
  retry: { value: "n", help: "Retries after a crash or passing fault" },
  timeout: { value: "time", help: "Deadline, such as 20m (default 2h)" },
  ...HOST_FLAG,
} as const;

export const WRITE_FLAGS = {
  allowRun: { value: "program", many: "words", help: "Also let it run these programs" },
  allowAll: { help: "Let it do anything, unsandboxed" },
} as const;

export const CHECK_FLAGS = {
  proof: { value: "command", help: "Check the change, with up to 2 fix rounds" },
  review: { help: "Have another vendor inspect the change" },
  reviewer: { value: "agent[:model]", help: "Who inspects it" },
  allowUnverifiedModel: { help: "Accept Cursor's auto as the reviewer" },
  apply: { help: "Apply the change if every check passes" },
} as const;

export const TASK_FLAGS = {
  ...MODEL_FLAGS,
  readOnly: { help: "Let it only read and search" },
  ...WRITE_FLAGS,
  ...CHECK_FLAGS,
  ...LIMIT_FLAGS,
  wait: { help: "Wait, and print the result" },
} as const;

export const BACKGROUND_FLAG = { background: { help: "Print the job's id and return" } } as const;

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
    return (await import("../render/job.ts")).resultText(job, { width: terminalWidth(), session: false });
  },
  json: ({ job, notice }: Started): unknown => ({ ...publicJob(job), notice }),
  exit: ({ job, waited }: Started): ExitCode => (waited ? exitCodeOf(job) : EXIT.ok),
};
