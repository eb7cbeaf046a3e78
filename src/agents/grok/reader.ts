import * as z from "zod/mini";
import type { Emit, Reader, Reading } from "../adapter.ts";
import { BACKGROUND_WAIT_MS } from "../background/watch.ts";
import { classify, failure } from "../failures.ts";
import {
  count,
  firstText,
  maybe,
  on,
  questionsIn,
  type ToolNames,
  text,
  toolKind,
  trackTools,
} from "../reading.ts";
import { grokEffort, warnOfEffortSwap } from "../swaps.ts";
import type { Turn } from "../types.ts";
import { haltReason } from "./session.ts";

const ToolStart = z.object({ toolCallId: z.string(), toolName: z.string(), rawInput: maybe(z.unknown()) });
const ToolEnd = z.object({
  toolCallId: z.string(),
  status: z.enum(["completed", "failed"]),
  content: maybe(z.array(z.object({ content: maybe(z.object({ text })) }))),
  rawOutput: maybe(z.object({ exit_code: count, type: text, pid: maybe(z.number()) })),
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
/** The results of a call that goes on in the background. Grok reports no end for those. */
const LEFT_RUNNING = ["BackgroundTaskStarted", "Monitor"];
/** Grok's clock starts a little before ours. */
const CLOCK_SLACK_MS = 250;

export function grokReader(turn: Turn, emit: Emit): Reader {
  const tools = trackTools(emit);
  const reading: Reading = { ending: null, answer: null, usage: null };
  let began = false;
  let lastTarget = "";
  // Text comes in pieces; a tool call or the end completes the message.
  let pieces = "";
  const targets = new Map<string, string>();
  const background: { what: string; pid?: number }[] = [];
  const leftRunning = (): string[] => background.map(({ what }) => what);
  let gaveUp = false;
  let cancelledSession: string | undefined;
  /** When it ended a reply with words, unless a tool call has followed. */
  let spokeAt: number | null = null;
  /** Grok's wait counts from its first answer, however often a task wakes it. */
  let firstAnswerAt: number | null = null;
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
    const waitMs = turn.backgroundWaitMs ?? BACKGROUND_WAIT_MS;
    const waited = Date.now() - (firstAnswerAt ?? spokeAt ?? Date.now());
    gaveUp = waited > Math.max(waitMs, 1000) - CLOCK_SLACK_MS;
    const [model] =
      Object.entries(modelUsage).sort(([, a], [, b]) => b.outputTokens - a.outputTokens)[0] ?? [];
    emit({ type: "session", session: sessionId, model });
    warnOfEffortSwap(turn.effort, model && grokEffort(model, turn.effort), emit);

    if (structuredOutput != null) reading.answer = JSON.stringify(structuredOutput);
    if (stopReason === "end_turn") reading.ending = "success";
    // A call that needs approval ends the whole turn, with exit code 0.
    else if (stopReason === "cancelled") reading.ending = failure("grok", "refused", lastTarget);
    else reading.ending ??= failure("grok", "agent_error", `it stopped early (${stopReason}).`);
    cancelledSession = stopReason === "cancelled" ? sessionId : undefined;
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
          pieces += spokeAt === null ? data : `\n\n${data}`;
          firstAnswerAt ??= spokeAt;
          spokeAt = null;
        },
      ],
      usage: [
        z.object({}),
        () => {
          firstAnswerAt ??= spokeAt;
          spokeAt = pieces ? Date.now() : null;
        },
      ],
      tool_call: [
        ToolStart,
        ({ toolCallId: id, toolName, rawInput }) => {
          completeMessage();
          spokeAt = null;
          if (toolName === "ask_user_question") emit({ type: "question", text: questionsIn(rawInput) });
          lastTarget = firstText(rawInput, TARGETS) ?? toolName;
          targets.set(id, lastTarget);
          tools.start({ id, kind: toolKind(TOOLS, toolName), target: lastTarget });
        },
      ],
      tool_call_update: [
        ToolEnd,
        ({ toolCallId, status, content = [], rawOutput }) => {
          if (LEFT_RUNNING.includes(rawOutput?.type ?? ""))
            background.push({ what: targets.get(toolCallId) ?? "a command", pid: rawOutput?.pid });
          targets.delete(toolCallId);
          if (status === "completed" && !rawOutput?.exit_code) return tools.finish(toolCallId, "ok");
          const says = (words: RegExp) => content.some((part) => words.test(part.content?.text ?? ""));
          tools.finish(toolCallId, says(REFUSAL) ? "denied" : "error", says(/\bdeny rule\b/));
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
    background: () =>
      spokeAt !== null && background.length > 0 && !reading.ending
        ? { commands: leftRunning(), pids: background.flatMap(({ pid }) => pid ?? []) }
        : null,
    unfinished: () => [
      ...(gaveUp ? leftRunning() : []),
      ...(reading.ending === "success" ? tools.running() : []),
    ],
    finish() {
      tools.abandon();
      const halt = cancelledSession && haltReason(cancelledSession);
      if (halt) reading.ending = failure("grok", "halted", halt);
      return reading;
    },
  };
}
