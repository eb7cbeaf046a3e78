import * as z from "zod/mini";
import type { Emit, Reader, Reading } from "../adapter.ts";
import { classify, failure } from "../failures.ts";
import { count, firstText, maybe, on, type ToolNames, text, toolKind, trackTools } from "../reading.ts";
import { grokEffort, warnOfEffortSwap } from "../swaps.ts";
import type { Turn } from "../types.ts";

const ToolStart = z.object({ toolCallId: z.string(), toolName: z.string(), rawInput: maybe(z.unknown()) });
const ToolEnd = z.object({
  toolCallId: z.string(),
  status: z.enum(["completed", "failed"]),
  content: maybe(z.array(z.object({ content: maybe(z.object({ text })) }))),
  rawOutput: maybe(z.object({ exit_code: count })),
});
const End = z.object({
  stopReason: z.string(),
  sessionId: text,
  usage: maybe(
    z.object({
      input_tokens: count,
      output_tokens: count,
      cache_read_input_tokens: count,
      cache_creation_input_tokens: count,
    }),
  ),
  total_cost_usd: maybe(z.number()),
  modelUsage: maybe(z.record(z.string(), z.object({ outputTokens: count }))),
  structuredOutput: maybe(z.unknown()),
});

const TOOLS: ToolNames = {
  read: ["read_file"],
  search: ["grep", "list_dir"],
  write: ["write", "search_replace"],
  shell: ["run_terminal_command", "monitor"],
  mcp: ["use_tool"],
  web: ["web_search", "web_fetch"],
};
const TARGETS = [
  "command",
  "file_path",
  "target_file",
  "pattern",
  "target_directory",
  "tool_name",
  "url",
  "query",
];
const REFUSAL =
  /cancelled the execution|denied|not permitted|Read-only file system|Tool not found|unknown tool/i;

export function grokReader(turn: Turn, emit: Emit): Reader {
  const tools = trackTools(emit);
  const reading: Reading = { ending: null, answer: null, usage: null };
  let began = false;
  let lastTarget = "";
  // Text comes in pieces; a tool call or the end completes the message.
  let pieces = "";
  const completeMessage = () => {
    reading.answer = pieces.trim() ? pieces : null;
    pieces = "";
    if (reading.answer) emit({ type: "message", text: reading.answer });
  };

  function onEnd({
    stopReason,
    sessionId,
    usage,
    total_cost_usd,
    modelUsage = {},
    structuredOutput,
  }: z.infer<typeof End>) {
    completeMessage();
    const [model] =
      Object.entries(modelUsage).sort(([, a], [, b]) => b.outputTokens - a.outputTokens)[0] ?? [];
    emit({ type: "session", session: sessionId, model });
    warnOfEffortSwap(turn.effort, model && grokEffort(model, turn.effort), emit);

    if (structuredOutput != null) reading.answer = JSON.stringify(structuredOutput);
    if (stopReason === "end_turn") reading.ending = "success";
    // A call that needs approval ends the whole turn, with exit code 0.
    else if (stopReason === "cancelled") reading.ending = failure("grok", "refused", lastTarget);
    else reading.ending ??= failure("grok", "agent_error", `it stopped early (${stopReason}).`);
    if (!usage) return;
    reading.usage = {
      input_tokens: usage.input_tokens,
      output_tokens: usage.output_tokens,
      cache_read_tokens: usage.cache_read_input_tokens,
      cache_write_tokens: usage.cache_creation_input_tokens,
      cost_usd: total_cost_usd ?? null,
    };
  }

  return {
    read: on({
      available_commands: [
        z.object({}),
        () => {
          if (!began && turn.session) emit({ type: "session", session: turn.session });
          began = true;
        },
      ],
      text: [
        z.object({ data: z.string() }),
        ({ data }) => {
          pieces += data;
        },
      ],
      tool_call: [
        ToolStart,
        ({ toolCallId: id, toolName, rawInput }) => {
          completeMessage();
          lastTarget = firstText(rawInput, TARGETS) ?? toolName;
          tools.start({ id, kind: toolKind(TOOLS, toolName), target: lastTarget });
        },
      ],
      tool_call_update: [
        ToolEnd,
        ({ toolCallId, status, content = [], rawOutput }) => {
          if (status === "completed" && !rawOutput?.exit_code) return tools.finish(toolCallId, "ok");
          const refused = content.some((part) => REFUSAL.test(part.content?.text ?? ""));
          tools.finish(toolCallId, refused ? "denied" : "error");
        },
      ],
      error: [
        z.object({ message: z.string() }),
        ({ message }) => {
          reading.ending = classify("grok", message, "agent_error");
        },
      ],
      end: [End, onEnd],
    }),
    closed: () => reading.ending !== null,
    finish() {
      tools.abandon();
      return reading;
    },
  };
}
