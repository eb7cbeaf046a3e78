import * as z from "zod/mini";
import { oneLine } from "../../text/printable.ts";
import type { Emit, Reader, Reading } from "../adapter.ts";
import { classify } from "../failures.ts";
import {
  count,
  firstText,
  maybe,
  on,
  questionsIn,
  SANDBOX_DENIAL,
  type ToolNames,
  toolKind,
  trackTools,
} from "../reading.ts";
import type { ToolCall, ToolOutcome, Turn } from "../types.ts";

const System = z.object({
  subtype: z.enum(["init", "background_shell_timeout", "task_notification"]),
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
const ShellResult = z.object({
  success: maybe(z.object({ pid: maybe(z.number()) })),
  failure: maybe(z.object({ stderr: maybe(z.string()) })),
  spawnError: maybe(z.object({ error: maybe(z.string()) })),
  isBackground: maybe(z.boolean()),
});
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

export function cursorReader(turn: Turn, emit: Emit): Reader {
  const tools = trackTools(emit);
  const reading: Reading = { ending: null, answer: null, usage: null };
  // Partial output sends a message in pieces, and usually repeats it whole afterwards.
  let pieces = "";
  const background = new Map<number, string>();
  const leftRunning = (): string[] => (background.size > 0 ? [...background.values()] : ["a command"]);
  let gaveUpOn: string[] = [];
  /** Whether its last act was a message, which may be its answer. */
  let hasSpoken = false;
  const say = (text: string) => {
    pieces = "";
    if (!text.trim()) return;
    reading.answer = text;
    hasSpoken = true;
    emit({ type: "message", text });
  };

  return {
    read: on({
      system: [
        System,
        ({ subtype, session_id, model }) => {
          if (subtype === "init") return emit({ type: "session", session: session_id, model });
          hasSpoken = false;
          if (subtype === "background_shell_timeout") gaveUpOn = leftRunning();
        },
      ],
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
          hasSpoken = false;
          const { call, outcome, name, args, result } = describe(event);
          if (name === "askQuestion" && args && !("success" in result))
            emit({ type: "question", text: questionsIn(args) });
          tools.start(call);
          if (event.subtype !== "completed") return;
          const { success, failure, spawnError, isBackground } = ShellResult.parse(result);
          if (isBackground) background.set(success?.pid ?? -1 - background.size, call.target);
          if (spawnError)
            emit({
              type: "warning",
              text: `A shell could not start, so \`${oneLine(call.target)}\` did not run: ${oneLine(spawnError.error ?? "")}`,
            });
          const blocked = turn.access.level === "default" && SANDBOX_DENIAL.test(failure?.stderr ?? "");
          tools.finish(call.id, blocked ? "denied" : outcome, "permissionDenied" in result);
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
    unfinished: () => gaveUpOn,
    background: () =>
      hasSpoken && background.size > 0 && !reading.ending
        ? { commands: leftRunning(), pids: [...background.keys()] }
        : null,
    finish() {
      tools.abandon();
      return reading;
    },
  };
}

function describe({ call_id, tool_call }: z.infer<typeof ToolEvent>): {
  call: ToolCall;
  outcome: ToolOutcome;
  name: string;
  args?: object;
  result: object;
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
    name,
    args: body?.args,
    result,
    call: {
      id: call_id,
      kind: toolKind(TOOLS, name),
      target: server ? `${server}:${target}` : (target ?? name),
    },
    outcome: "success" in result ? "ok" : refused ? "denied" : "error",
  };
}
