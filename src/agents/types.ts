import type { Failure } from "../errors.ts";
import type { ProcessIdentity } from "../process/identity.ts";
import * as s from "../schema.ts";
import { AGENT_NAMES } from "./registry.ts";

export const AgentName = s.oneOf(...AGENT_NAMES);
export type AgentName = s.Infer<typeof AgentName>;

export const Access = s.tagged(
  "level",
  s.object({
    level: s.oneOf("read-only"),
    /** Let MCP tools through, for an agent that can. */
    mcp: s.optional(s.boolean),
  }),
  s.object({
    level: s.oneOf("default"),
    /** Programs that may run besides the sandboxed ones. */
    run: s.strings,
  }),
  s.object({ level: s.oneOf("all") }),
);
export type Access = s.Infer<typeof Access>;

export const Usage = s.object({
  /** Without cache hits, whatever the vendor counts. */
  input_tokens: s.number,
  output_tokens: s.number,
  cache_read_tokens: s.number,
  cache_write_tokens: s.number,
  /** Null when the agent did not say. */
  cost_usd: s.nullable(s.number),
});
export type Usage = s.Infer<typeof Usage>;

/** How much of a subscription was used at one time. */
export const Quota = s.object({
  at: s.time,
  windows: s.array(s.object({ name: s.string, used_percent: s.number, resets_at: s.nullable(s.time) })),
});
export type Quota = s.Infer<typeof Quota>;

/** One prompt to one agent. */
export interface Turn {
  agent: AgentName;
  /** The executable; null for an API. */
  cli: string | null;
  /** Null leaves the choice to the agent's own configuration. */
  model: string | null;
  effort: string | null;
  access: Access;
  prompt: string;
  /** Asks for a `received` event, from an agent that gives them. */
  promptId?: string;
  /** The session to continue. */
  session: string | null;
  /** A JSON Schema (draft-07) for the answer, for agents that can enforce one. */
  schema?: object;
  /** Where the agent starts: `root` or a folder below it. */
  cwd: string;
  /** The top of what the agent works on. */
  root: string;
  /** The user's checkout, when `root` is a copy of it and writes to it should be refused. */
  protect: string | null;
  /** The denied files that were taken out of the copy. */
  keptOut?: string[];
  /** The denied patterns whose files its commands need, such as dependencies. */
  spared?: string[];
  /** The HEAD files to hide from its commands, so that they cannot ask the checkout's git for a denied file. */
  gitHeads?: string[];
  /** The commands that were forbidden to the agents who had the task before, as patterns for `Bash(…)`. */
  forbidden?: string[];
  /** Set on top of the user's, so that the agent's commands use the copy. */
  variables?: Record<string, string>;
  /** How long a finished agent may wait for a command that it left running. */
  backgroundWaitMs?: number;
  /** A private folder that lasts as long as the conversation. */
  stateDir: string;
}

/** Something to tell an agent while it works. `id` is a UUID. */
export interface Message {
  id: string;
  text: string;
}

export type Whereabouts = Pick<Turn, "protect" | "root" | "cwd">;

export type ToolKind = "read" | "search" | "write" | "shell" | "mcp" | "web" | "other";

export interface ToolCall {
  id: string;
  kind: ToolKind;
  /** The path, command, pattern or tool name. */
  target: string;
}

export type ToolOutcome = "ok" | "error" | "denied";

/** What a turn reports while it runs. Both halves of a tool call always arrive, in order, with its target. */
export type TurnEvent =
  | { type: "session"; session?: string; model?: string; cliVersion?: string }
  | { type: "message"; text: string }
  | { type: "tool_started"; call: ToolCall }
  | {
      type: "tool_finished";
      call: ToolCall;
      outcome: ToolOutcome /** Refused by a deny rule, which no grant outranks. */;
      byRule?: boolean;
    }
  /** The message with this id has joined the conversation. */
  | { type: "received"; id: string }
  /** Passing news, such as a reconnect. */
  | { type: "progress"; text: string }
  /** What the turn is waiting for, when the agent is not at work. */
  | { type: "phase"; text: string | null }
  | { type: "quota"; windows: Quota["windows"] }
  /** A question for the user, which nobody was there to answer. */
  | { type: "question"; text: string }
  /** A server or watcher was stopped with these files open for writing. */
  | { type: "stopped_writing"; command: string; files: string[] }
  /** Something that differs from what was asked for, which the result must say. */
  | { type: "warning"; text: string };

export interface TurnResult {
  /** Null only when the agent's closing event reported success. */
  failure: Failure | null;
  /** Whether another attempt might get past the failure. */
  retryable: boolean;
  /** Whether it was stopped for a message that it could not take as it ran. */
  interrupted: boolean;
  /** The final message alone, or the structured answer as JSON text. */
  answer: string | null;
  /** For this turn only. */
  usage: Usage | null;
}

export interface TurnOptions {
  /** Marks every process of the turn, as `CLAUDOR_JOB`. */
  job: string;
  /** Aborting stops the agent and its descendants before the turn resolves. */
  signal: AbortSignal;
  /** The file that the agent's raw output is appended to. */
  transcript: string;
  /** Where to remember the versions of programs whose events do not give one. */
  cacheDir?: string;
  /** Hands over messages until it is disposed. An agent that cannot take one as it runs is interrupted. */
  inbox?(deliver: (message: Message) => void): Disposable;
  onSpawn(leader: ProcessIdentity): void;
  onEvent(event: TurnEvent): void;
}

/** An agent for a role, with only what the user said about it. */
export const AgentChoice = s.object({
  agent: AgentName,
  model: s.optional(s.string),
  effort: s.optional(s.string),
});
export type AgentChoice = s.Infer<typeof AgentChoice>;
