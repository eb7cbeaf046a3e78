import { join } from "node:path";
import * as z from "zod/mini";
import { readIfPresent, writePrivate } from "../../store/files.ts";
import type { Emit, Reader, Reading } from "../adapter.ts";
import { classify, failure } from "../failures.ts";
import { count, maybe, on, SANDBOX_DENIAL, text, trackTools } from "../reading.ts";
import { warnOfEffortSwap } from "../swaps.ts";
import type { ToolCall, ToolOutcome, Turn, Usage } from "../types.ts";
import { skippedQuestions } from "./questions.ts";
import { refusedCalls } from "./refusals.ts";
import { findRollout, readRollout } from "./rollout.ts";

const ThreadId = z.string().check(z.regex(/^[\w-]+$/));
const Thread = z.object({ thread_id: ThreadId });
const Item = z.object({
  id: z.string(),
  type: z.string(),
  status: text,
  text,
  message: text,
  command: text,
  aggregated_output: text,
  query: text,
  server: text,
  tool: text,
  receiver_thread_ids: maybe(z.array(ThreadId)),
  changes: maybe(z.array(z.object({ path: z.string() }))),
});
const Totals = z.object({
  input_tokens: count,
  cached_input_tokens: count,
  cache_write_input_tokens: count,
  output_tokens: count,
});
const Message = z.object({ message: z.string() });
type Item = z.infer<typeof Item>;
type Totals = z.infer<typeof Totals>;

const NO_NETWORK =
  /Could not resolve host|Temporary failure in name resolution|EAI_AGAIN|Network is unreachable|ENETUNREACH/i;

export function codexReader(turn: Turn, emit: Emit): Reader {
  const tools = trackTools(emit);
  const reading: Reading = { ending: null, answer: null, usage: null };
  let thread: string | undefined;
  let rollout: string | undefined;
  let reroutedTo: string | undefined;
  let sawItem = false;
  const denied = new Set<string>();
  const subagents = new Set<string>();
  const totalsFile = () => join(turn.stateDir, `codex-usage-${thread}.json`);

  function observeModel(): void {
    rollout ??= thread && findRollout(thread);
    const { model, effort, cliVersion, windows } = rollout ? readRollout(rollout) : {};
    if (reroutedTo || model || cliVersion) emit({ type: "session", model: reroutedTo ?? model, cliVersion });
    if (windows?.length) emit({ type: "quota", windows });
    warnOfEffortSwap(turn.effort, effort, emit);
  }

  function onItem(item: Item, completed: boolean): void {
    // By the model's first word the rollout names it, so a live card need not wait for the end.
    if (!sawItem && item.type !== "error") observeModel();
    sawItem ||= item.type !== "error";
    for (const id of item.receiver_thread_ids ?? []) subagents.add(id);
    for (const call of toolCalls(item)) {
      tools.start(call);
      if (!completed) continue;
      const ended = outcome(item, turn);
      tools.finish(call.id, ended);
      if (ended === "denied") denied.add(call.target);
    }
    // Words before a tool call are no answer. Codex also completes a turn that a hook ends there.
    if (!completed && toolCalls(item).length > 0) reading.answer = null;
    if (!completed) return;
    if (item.type === "agent_message") {
      reading.answer = item.text?.trim() ? item.text : null;
      if (reading.answer) emit({ type: "message", text: reading.answer });
    }
    if (item.type === "error" && item.message) {
      const target = item.message.match(/^model rerouted: \S+ -> (\S+)/)?.[1];
      reroutedTo = target ?? reroutedTo;
      emit({ type: target ? "warning" : "progress", text: item.message });
    }
  }

  /** Codex reports the whole thread's totals. For a thread begun elsewhere, this turn's share is unknown. */
  function usageSinceLastTurn(totals: Totals): Usage | null {
    const saved = readIfPresent(totalsFile());
    writePrivate(totalsFile(), JSON.stringify(totals));
    if (saved === null) return null;
    const before = Totals.parse(JSON.parse(saved));
    const added = (key: keyof Totals) => totals[key] - before[key];
    if (added("input_tokens") < 0) return null;
    return {
      input_tokens: added("input_tokens") - added("cached_input_tokens"),
      output_tokens: added("output_tokens"),
      cache_read_tokens: added("cached_input_tokens"),
      cache_write_tokens: added("cache_write_input_tokens"),
      cost_usd: null,
    };
  }

  return {
    read: on({
      "thread.started": [
        Thread,
        ({ thread_id }) => {
          thread = thread_id;
          if (!turn.session) writePrivate(totalsFile(), "{}");
          emit({ type: "session", session: thread });
        },
      ],
      "item.started": [z.object({ item: Item }), ({ item }) => onItem(item, false)],
      "item.completed": [z.object({ item: Item }), ({ item }) => onItem(item, true)],
      error: [Message, ({ message }) => emit({ type: "progress", text: message })],
      "turn.completed": [
        z.object({ usage: maybe(Totals) }),
        ({ usage }) => {
          // It keeps a hook's reason to itself.
          const why = sawItem
            ? "its last message is empty."
            : "it said nothing. A hook may have blocked the prompt.";
          reading.ending = reading.answer ? "success" : failure("codex", "no_result", why);
          reading.usage = usage ? usageSinceLastTurn(usage) : null;
        },
      ],
      "turn.failed": [
        z.object({ error: Message }),
        ({ error }) => {
          reading.ending = classify("codex", error.message, "agent_error");
        },
      ],
    }),
    closed: () => reading.ending !== null,
    // It has no way to wait: its commands die with the turn.
    unfinished: () => (reading.ending === "success" ? tools.running() : []),
    finish() {
      tools.abandon();
      observeModel();
      // Until the model has acted, the rollout's latest turn may be the one before this.
      if (!rollout || !(sawItem || reading.ending)) return reading;
      for (const file of [rollout, ...[...subagents].flatMap((id) => findRollout(id) ?? [])]) {
        for (const question of skippedQuestions(file)) emit({ type: "question", text: question });
      }
      for (const call of refusedCalls(rollout).filter(({ target }) => !denied.has(target))) {
        tools.start(call);
        tools.finish(call.id, "denied");
      }
      return reading;
    },
  };
}

function toolCalls({ id, type, command = "", changes = [], server, tool, query }: Item): ToolCall[] {
  if (type === "file_change")
    return changes.map(({ path }) => ({ id: `${id}:${path}`, kind: "write", target: path }));
  if (type === "mcp_tool_call") return [{ id, kind: "mcp", target: `${server}:${tool}` }];
  if (type === "web_search") return [{ id, kind: "web", target: query ?? type }];
  if (type !== "command_execution") return [];
  const [, quoted, bare] = command.match(/^\S*sh -l?c (?:'([^']*)'|([^\s'"]+))$/) ?? [];
  return [{ id, kind: "shell", target: quoted ?? bare ?? command }];
}

function outcome({ status = "completed", aggregated_output = "" }: Item, { access }: Turn): ToolOutcome {
  if (status === "completed") return "ok";
  const sandboxed =
    SANDBOX_DENIAL.test(aggregated_output) || (access.level !== "all" && NO_NETWORK.test(aggregated_output));
  return status === "declined" || sandboxed ? "denied" : "error";
}
