// Claude Code reports `success` for a turn that a hook or a limit cut short, so its reasons decide.
import { globSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Failure } from "../../errors.ts";
import { readIfPresent } from "../../store/files.ts";
import { failure } from "../failures.ts";
import { maybe, text } from "../reading.ts";
import { claudeHome } from "./definition.ts";

export const Ending = z.object({
  result: text,
  terminal_reason: text,
  stop_reason: text,
  num_turns: maybe(z.number()),
  prompt_ending: maybe(z.object({ kind: text })),
});

/**
 * A Stop hook runs only once the agent has finished. The other reasons are hook_stopped, tool_deferred,
 * tool_deferred_unavailable, aborted_streaming, aborted_tools, background_requested, conversation_ended, max_turns,
 * budget_exhausted, blocking_limit, rapid_refill_breaker, prompt_too_long, image_error, model_error, api_error,
 * malformed_tool_use_exhausted, structured_output_retry_exhausted and turn_setup_failed.
 */
const FINISHED = ["completed", "stop_hook_prevented"];
/** A structured answer is a tool call. The others are max_tokens, refusal, pause_turn and the like. */
const WHOLE_REPLY = ["end_turn", "stop_sequence", "tool_use"];

/** Why a turn that reports success did not get to its end, or null if it did. */
export function cutShort(ending: z.infer<typeof Ending>): Failure | null {
  const { result = "", terminal_reason: reason, stop_reason: stop, num_turns, prompt_ending } = ending;
  const early = (why: string): Failure =>
    failure("claude", "agent_error", `it stopped early (${why}). ${result}`);
  if (reason === "hook_stopped") return failure("claude", "halted", "");
  if (reason === "tool_deferred") return failure("claude", "halted", "it deferred a tool call.");
  if (reason === undefined && (prompt_ending || num_turns === 0)) {
    const byHook = /by.hook/.test(`${prompt_ending?.kind} ${result}`);
    if (byHook) return failure("claude", "halted", result.replace(/\s*Original prompt: .*/s, ""));
    return early(prompt_ending?.kind ?? "the model was never asked");
  }
  if (reason !== undefined && !FINISHED.includes(reason)) return early(reason);
  return stop === undefined || WHOLE_REPLY.includes(stop) ? null : early(stop);
}

const Halt = z.object({
  attachment: z.object({ type: z.literal("hook_stopped_continuation"), hookName: text, message: z.string() }),
});

/** The words of the hook that last halted a session. The stream lacks them, and the session is whole only at exit. */
export function haltReason(session: string): string {
  const files = /^[\w-]+$/.test(session)
    ? globSync(`projects/*/${session}.jsonl`, { cwd: claudeHome() })
    : [];
  const last = files
    .flatMap((file) => (readIfPresent(join(claudeHome(), file)) ?? "").split("\n"))
    .filter((line) => line.includes('"hook_stopped_continuation"'))
    .flatMap((line) => Halt.safeParse(Bun.JSONL.parseChunk(`${line}\n`).values[0]).data?.attachment ?? [])
    .at(-1);
  return last ? `${last.message} (${last.hookName ?? "unnamed"})` : "";
}
