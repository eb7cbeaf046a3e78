// The flags that operations of more than one group take.
import { AGENT_NAMES, AGENTS } from "../agents/registry.ts";
import type { Flag, Flags, Operation } from "./operation.ts";

export const AGENT_AND_MODEL = { value: "agent[:model]", offer: AGENT_NAMES } as const;

/** The rest can only answer a question. */
export const CODING_AGENTS = AGENT_NAMES.filter((name) => AGENTS[name].capabilities.writes);

/** Every command takes these. */
export const COMMON_FLAGS = {
  json: { help: "Print one JSON value" },
  host: {
    value: "host",
    help: "Who is asking: claude, cursor or shell",
    offer: ["claude", "cursor", "shell"],
  },
  help: { help: "Show this help" },
} as const satisfies Flags;

/** The flags that the help, the completions and the reference show. */
export function listedFlags({ flags }: Operation): [key: string, flag: Flag][] {
  return Object.entries({ ...flags, json: COMMON_FLAGS.json });
}

export const HOST_FLAG = { host: COMMON_FLAGS.host };

export const FILE_FLAG = {
  file: { value: "path", help: "Read the text from a file", offer: "files" },
} as const satisfies Flags;

export const BACKGROUND_FLAG = {
  background: { help: "Print the job's id and return" },
} as const satisfies Flags;

export const FORMAT_FLAG = {
  format: { value: "name", help: "Print a review for CI: github or sarif", choices: ["github", "sarif"] },
} as const satisfies Flags;

export const MODEL_FLAGS = {
  model: { value: "id", help: "The model, as the agent names it", mcp: true },
  effort: { value: "level", help: "Reasoning effort, where the agent has it", mcp: true },
  cli: { value: "path", help: "The agent's executable", offer: "files" },
} as const satisfies Flags;

export const LIMIT_FLAGS = {
  retry: { value: "n", help: "Retries after a crash or passing fault", number: true, mcp: true },
  timeout: { value: "time", help: "Deadline, such as 20m (default 2h)", mcp: true },
  ...HOST_FLAG,
} as const satisfies Flags;

export const WRITE_FLAGS = {
  allowRun: { value: "program", many: "words", help: "Also let it run these programs" },
  allowAll: { help: "Let it do anything, unsandboxed" },
} as const satisfies Flags;

/** As in "speed, cost or depth". */
export function orList(words: readonly string[]): string {
  return `${words.slice(0, -1).join(", ")} or ${words.at(-1)}`;
}

/** For work that may go on when a quota or a plan refuses. A question or a pairing has one agent that was agreed to. */
export const QUOTA_FLAGS = {
  fallback: { ...AGENT_AND_MODEL, many: true, help: "Who takes over when the quota runs out", mcp: true },
  waitForQuota: { help: "Sleep until the quota is back, then go on", mcp: true },
} as const satisfies Flags;
