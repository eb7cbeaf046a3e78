import { readInput } from "../read-input.ts";
import { LIMIT_FLAGS, MODEL_FLAGS } from "../started-job.ts";

export const AUTHOR_FLAGS = {
  host: { value: "host", help: "Who wrote the work: claude, cursor or codex" },
  hostModel: { value: "id", help: "The model that a Cursor host runs" },
  allowUnverifiedModel: { help: "Accept a model that cannot be identified" },
} as const;

export const STEP_FLAGS = { ...MODEL_FLAGS, ...LIMIT_FLAGS, ...AUTHOR_FLAGS } as const;

export const WITH_FLAG = {
  with: { value: "agent[:model]", many: true, help: "A reviewer; several make a panel" },
} as const;

export const REVIEWER_FLAGS = {
  agent: { value: "name", help: "The reviewer (default: the other side)" },
  ...WITH_FLAG,
  allowCursorMcp: { help: "Let a Cursor reviewer use MCP tools" },
} as const;

export const PLAN_FLAG = { plan: { value: "file", help: "The plan (default PLAN.md)" } } as const;
export const LOG_FLAG = { log: { value: "file", help: "The log (default PLAN-REVIEW-LOG.md)" } } as const;
export const PROOF_FLAG = { proof: { value: "command", help: "The command that proves the work" } } as const;
export const FEEDBACK_FLAG = {
  feedback: { value: "file", help: "Your answer to each finding; - is stdin" },
} as const;

export const CAST_FLAGS = {
  builder: { value: "agent[:model]", help: "Who builds (default: the planner)" },
  inspector: { value: "agent[:model]", help: "Who inspects (default: the other side)" },
} as const;

export const CAP_FLAGS = {
  rounds: { value: "n", help: "Most review rounds (default 5)" },
  maxFixRounds: { value: "n", help: "Most fix rounds (default 2)" },
  maxInspectionRounds: { value: "n", help: "Most inspection rounds (default 2)" },
} as const;

export async function readFeedback(path: string | undefined): Promise<string | undefined> {
  return path === undefined ? undefined : await readInput([], path, "The feedback");
}
