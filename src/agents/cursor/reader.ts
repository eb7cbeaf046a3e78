import * as z from "zod/mini";
import type { Emit, Reader, Reading } from "../adapter.ts";
import { classify } from "../failures.ts";
import { count, firstText, maybe, on, type ToolNames, toolKind, trackTools } from "../reading.ts";
import type { ToolCall, ToolOutcome } from "../types.ts";

const Init = z.object({
  subtype: z.literal("init"),
  session_id: maybe(z.string()),
  model: maybe(z.string()),
});
const Assistant = z.object({
  message: z.object({ content: z.array(z.object({ text: maybe(z.string()) })) }),
  timestamp_ms: maybe(z.number()),
  model_call_id: maybe(z.string()),
});
const Fields = z.record(z.string(), z.unknown());
const ToolEvent = z.object({
  subtype: z.enum(["started", "completed"]),
  call_id: z.string(),
  tool_call: Fields,
});
const ToolBody = z.object({ name: maybe(z.string()), args: maybe(Fields), result: maybe(Fields) });
const Reconnect = z.object({ subtype: z.literal("reconnecting"), attempt: count });
const Result = z.object({
  subtype: z.string(),
  is_error: maybe(z.boolean()),
  result: maybe(z.string()),
  usage: maybe(
    z.object({
      inputTokens: z.number(),
      outputTokens: z.number(),
      cacheReadTokens: count,
      cacheWriteTokens: count,
    }),
  ),
});

const TOOLS: ToolNames = {
  read: ["read"],
  search: ["glob", "grep", "ls", "semSearch"],
  write: ["edit", "write", "delete"],
  shell: ["shell"],
  mcp: ["mcp"],
  web: ["webFetch", "webSearch"],
};
const TARGETS = ["command", "globPattern", "pattern", "path", "url", "searchTerm", "query", "toolName"];
const REFUSALS = ["rejected", "permissionDenied", "writePermissionDenied"];

export function cursorReader(emit: Emit): Reader {
  const tools = trackTools(emit);
  const reading: Reading = { ending: null, answer: null, usage: null };
  // Partial output sends a message in pieces, and usually repeats it whole afterwards.
  let pieces = "";
  const say = (text: string) => {
    pieces = "";
    if (!text.trim()) return;
    reading.answer = text;
    emit({ type: "message", text });
  };

  return {
    read: on({
      system: [Init, ({ session_id, model }) => emit({ type: "session", session: session_id, model })],
      connection: [
        Reconnect,
        ({ attempt }) => emit({ type: "progress", text: `Reconnecting (attempt ${attempt})` }),
      ],
      assistant: [
        Assistant,
        ({ message, timestamp_ms, model_call_id }) => {
          const text = message.content.map((part) => part.text ?? "").join("");
          if (timestamp_ms && !model_call_id) pieces += text;
          else say(text);
        },
      ],
      tool_call: [
        ToolEvent,
        (event) => {
          say(pieces);
          const { call, outcome } = describe(event);
          tools.start(call);
          if (event.subtype === "completed") tools.finish(call.id, outcome);
        },
      ],
      result: [
        Result,
        ({ subtype, is_error, result, usage }) => {
          say(pieces);
          const succeeded = subtype === "success" && !is_error;
          reading.ending = succeeded ? "success" : classify("cursor", result ?? subtype, "agent_error");
          // `result` glues all the narration together, so it is the answer only when nothing else was said.
          if (succeeded) reading.answer ??= result || null;
          if (!usage) return;
          reading.usage = {
            input_tokens: usage.inputTokens,
            output_tokens: usage.outputTokens,
            cache_read_tokens: usage.cacheReadTokens,
            cache_write_tokens: usage.cacheWriteTokens,
            cost_usd: null,
          };
        },
      ],
    }),
    closed: () => reading.ending !== null,
    finish() {
      tools.abandon();
      return reading;
    },
  };
}

function describe({ call_id, tool_call }: z.infer<typeof ToolEvent>): {
  call: ToolCall;
  outcome: ToolOutcome;
} {
  const key = Object.keys(tool_call).find((name) => name.endsWith("ToolCall")) ?? "function";
  const body = ToolBody.safeParse(tool_call[key]).data;
  const name = body?.name ?? key.replace(/ToolCall$/, "");
  const result = body?.result ?? {};
  const target = [body?.args, ...Object.values(result)]
    .map((fields) => firstText(fields, TARGETS))
    .find(Boolean);
  const server = firstText(body?.args, ["providerIdentifier"]);

  // A skipped question is not a refusal that more access would lift.
  const refused = name !== "askQuestion" && REFUSALS.some((refusal) => refusal in result);
  return {
    call: {
      id: call_id,
      kind: toolKind(TOOLS, name),
      target: server ? `${server}:${target}` : (target ?? name),
    },
    outcome: "success" in result ? "ok" : refused ? "denied" : "error",
  };
}
