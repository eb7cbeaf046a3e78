import * as z from "zod/mini";
import type { Failure } from "../../errors.ts";
import type { Emit, Reader, Reading } from "../adapter.ts";
import { classify, type FailureCode, failure, isOutOfUsage } from "../failures.ts";
import {
  count,
  firstText,
  isoTime,
  maybe,
  on,
  questionsIn,
  SANDBOX_DENIAL,
  type ToolNames,
  text,
  toolKind,
  trackTools,
} from "../reading.ts";
import type { Turn, Usage } from "../types.ts";
import { addUsage } from "../usage.ts";
import { cutShort, Ending, haltReason } from "./ending.ts";

const System = z.object({
  subtype: z.string(),
  session_id: text,
  model: text,
  claude_code_version: text,
  tool_use_id: text,
  message: text,
  error: text,
  attempt: count,
  tasks: maybe(z.array(z.object({ description: text }))),
});
const Assistant = z.object({
  message: z.object({
    model: text,
    content: z.array(z.object({ type: z.string(), text, id: text, name: text, input: maybe(z.unknown()) })),
  }),
  parent_tool_use_id: text,
  error: text,
});
const ToolResults = z.object({
  message: z.object({
    content: z.array(z.object({ tool_use_id: text, is_error: maybe(z.boolean()), content: text, text })),
  }),
  tool_result_meta: maybe(z.array(z.object({ id: text, non_execution_kind: text }))),
});
const RateLimit = z.object({
  rate_limit_info: z.object({
    status: z.string(),
    resetsAt: maybe(z.number()),
    unifiedWindows: maybe(
      z.record(z.string(), maybe(z.object({ utilization: z.number(), resetsAt: maybe(z.number()) }))),
    ),
  }),
});
const ModelUsage = z.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  costUSD: maybe(z.number()),
});
const Result = z.extend(Ending, {
  subtype: z.string(),
  is_error: z.boolean(),
  errors: maybe(z.array(z.string())),
  structured_output: maybe(z.unknown()),
  // Unlike `total_cost_usd` this does not add up across resumes, and unlike `usage` it counts subagents.
  model_usage_since_last_result: maybe(z.record(z.string(), ModelUsage)),
  modelUsage: maybe(z.record(z.string(), ModelUsage)),
});

const TOOLS: ToolNames = {
  read: ["Read"],
  search: ["Glob", "Grep"],
  write: ["Write", "Edit", "MultiEdit", "NotebookEdit"],
  shell: ["Bash", "Monitor"],
  web: ["WebFetch", "WebSearch"],
};
const WINDOW_NAMES: Record<string, string> = { five_hour: "5h", seven_day: "7d" };
const TARGETS = ["command", "file_path", "notebook_path", "pattern", "url", "query"];
const REFUSAL =
  /^(<tool_use_error>)?(Error: No such tool available|File is in a directory that is denied|Permission )/;
const BY_RULE = /^Permission to use \w+ with command .* has been denied\./s;
const API_ERRORS = new Map<string | undefined, FailureCode>([
  ["authentication_failed", "auth"],
  ["billing_error", "plan"],
  ["model_not_found", "model"],
  ["rate_limit", "rate_limit"],
  ["server_error", "server"],
]);
/** A refreshed token mends a 401 at once; left alone, Claude Code retries a bad key for three minutes. */
const AUTH_ATTEMPTS = 3;

export function claudeReader(turn: Turn, emit: Emit): Reader {
  const tools = trackTools(emit);
  const reading: Reading = { ending: null, answer: null, usage: null };
  const isSandboxed = turn.access.level === "default";
  let model: string | undefined;
  let apiError: string | undefined;
  let limit: z.infer<typeof RateLimit>["rate_limit_info"] | undefined;
  let backgroundTasks: string[] = [];
  let said = "";
  /** What it had answered when the user's Stop hook made it go on. */
  let beforeHook = "";
  let closed = false;
  let session = "";
  /** No later round, for a message or a background task, makes up for the one that a hook halted. */
  let halted: Failure | undefined;
  let isReasonSaved = false;

  function onSystem(event: z.infer<typeof System>): void {
    if (event.subtype === "init") {
      // A finished background task starts another round, whose result replaces the first.
      reading.ending = null;
      closed = false;
      model = event.model;
      session = event.session_id ?? session;
      emit({ type: "session", session: event.session_id, model, cliVersion: event.claude_code_version });
    }
    if (event.subtype === "background_tasks_changed")
      backgroundTasks = (event.tasks ?? []).map(({ description }) => description ?? "a command");
    if (event.subtype === "permission_denied")
      tools.finish(event.tool_use_id ?? "", "denied", BY_RULE.test(event.message ?? ""));
    if (event.subtype !== "api_retry") return;
    emit({
      type: "progress",
      text: `Retrying after ${event.error ?? "an error"} (attempt ${event.attempt})`,
    });
    if (event.error === "authentication_failed" && event.attempt >= AUTH_ATTEMPTS) {
      reading.ending = failure("claude", "auth", "the server keeps refusing its credentials.");
      closed = true;
    }
  }

  function onAssistant({ message, parent_tool_use_id: subagent, error }: z.infer<typeof Assistant>): void {
    if (!subagent) apiError = error;
    // Claude Code words its own errors as a message from this model.
    if (message.model === "<synthetic>") return;
    if (!subagent && message.model && message.model !== model) {
      model = message.model;
      emit({ type: "session", model });
    }
    for (const { type, text, id, name, input } of message.content) {
      if (type === "text" && text && !subagent) {
        said = text;
        emit({ type: "message", text });
      }
      if (name === "AskUserQuestion") emit({ type: "question", text: questionsIn(input) });
      if (type !== "tool_use" || !id || !name || name === "StructuredOutput") continue;
      if (name.startsWith("mcp__")) tools.start({ id, kind: "mcp", target: name });
      else tools.start({ id, kind: toolKind(TOOLS, name), target: firstText(input, TARGETS) ?? name });
    }
  }

  function onToolResults({ message, tool_result_meta }: z.infer<typeof ToolResults>): void {
    for (const { tool_use_id: id = "", is_error, content = "", text } of message.content) {
      if (text?.startsWith("Stop hook ")) beforeHook ||= said;
      const why = tool_result_meta?.find((meta) => meta.id === id)?.non_execution_kind;
      const refused =
        why?.startsWith("permission") ||
        REFUSAL.test(content) ||
        (isSandboxed && SANDBOX_DENIAL.test(content));
      tools.finish(id, !is_error ? "ok" : refused ? "denied" : "error", refused && BY_RULE.test(content));
    }
  }

  function onResult(event: z.infer<typeof Result>): void {
    const succeeded = event.subtype === "success" && !event.is_error;
    const words = [...new Set([beforeHook, event.result])].filter(Boolean).join("\n\n");
    const answer = event.structured_output == null ? words : JSON.stringify(event.structured_output);
    const fault = succeeded
      ? cutShort(event)
      : explain(event.errors?.join(" ") || event.result || event.subtype);
    if (fault?.code === "halted") halted ??= fault;
    isReasonSaved ||= event.terminal_reason === "hook_stopped";
    reading.ending = halted ?? fault ?? "success";
    reading.answer = (reading.ending === "success" && answer) || null;
    closed = backgroundTasks.length === 0 || !!halted;

    const { model_usage_since_last_result: recent, modelUsage: total } = event;
    if (recent) reading.usage = Object.values(recent).map(toUsage).reduce(addUsage, reading.usage);
    else if (total && !turn.session) reading.usage = Object.values(total).map(toUsage).reduce(addUsage, null);
  }

  function explain(words: string): Failure {
    if (limit?.status === "rejected" && apiError === "rate_limit") {
      const resets_at = isoTime(limit.resetsAt);
      return { ...failure("claude", "quota", words), ...(resets_at && { resets_at }) };
    }
    const named = classify("claude", words, "agent_error");
    const code = API_ERRORS.get(apiError);
    // A subscription's usage limit arrives as a rate limit, and only its words tell it apart.
    return code && !isOutOfUsage(named.code) ? failure("claude", code, words) : named;
  }

  return {
    read: on({
      system: [System, onSystem],
      assistant: [Assistant, onAssistant],
      user: [ToolResults, onToolResults],
      result: [Result, onResult],
      command_lifecycle: [
        z.object({ command_uuid: z.string(), state: z.literal("started") }),
        ({ command_uuid: id }) => {
          // A message that came during the last reply starts another round.
          [reading.ending, closed] = [null, false];
          emit({ type: "received", id });
        },
      ],
      rate_limit_event: [
        RateLimit,
        ({ rate_limit_info }) => {
          limit = rate_limit_info;
          const windows = Object.entries(limit.unifiedWindows ?? {}).flatMap(([name, window]) =>
            window
              ? {
                  name: WINDOW_NAMES[name] ?? name,
                  used_percent: Math.round(window.utilization * 100),
                  resets_at: isoTime(window.resetsAt),
                }
              : [],
          );
          if (windows.length > 0) emit({ type: "quota", windows });
        },
      ],
    }),
    closed: () => closed,
    answered: () => reading.ending !== null,
    background: () =>
      reading.ending && !closed
        ? { commands: backgroundTasks.length > 0 ? backgroundTasks : ["a command"] }
        : null,
    unfinished: () => (reading.ending === "success" ? backgroundTasks : []),
    finish() {
      tools.abandon();
      if (isReasonSaved) reading.ending = failure("claude", "halted", haltReason(session));
      return reading;
    },
  };
}

function toUsage(model: z.infer<typeof ModelUsage>): Usage {
  return {
    input_tokens: model.inputTokens,
    output_tokens: model.outputTokens,
    cache_read_tokens: model.cacheReadInputTokens,
    cache_write_tokens: model.cacheCreationInputTokens,
    cost_usd: model.costUSD ?? null,
  };
}
