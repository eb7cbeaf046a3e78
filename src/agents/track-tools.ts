import type { Emit } from "./adapter.ts";
import type { ToolCall, ToolKind, ToolOutcome } from "./types.ts";

export interface ToolTracker {
  /** Does nothing for a call that is already open, so a completion can stand in for a lost start. */
  start(call: ToolCall): void;
  finish(id: string, outcome: ToolOutcome): void;
  /** Ends the calls that the stream never completed. */
  abandon(): void;
}

/** Makes both halves of every tool call arrive, in order, with the target that the first half named. */
export function trackTools(emit: Emit): ToolTracker {
  const open = new Map<string, ToolCall>();
  const finish = (id: string, outcome: ToolOutcome) => {
    const call = open.get(id);
    open.delete(id);
    if (call) emit({ type: "tool_finished", call, outcome });
  };
  return {
    start(call) {
      if (open.has(call.id)) return;
      open.set(call.id, call);
      emit({ type: "tool_started", call });
    },
    finish,
    abandon() {
      for (const id of open.keys()) finish(id, "error");
    },
  };
}

/** A vendor's tool names, by what they do. */
export type ToolNames = Partial<Record<ToolKind, string[]>>;

export function toolKind(names: ToolNames, name: string): ToolKind {
  return (Object.keys(names) as ToolKind[]).find((kind) => names[kind]?.includes(name)) ?? "other";
}

/** The first of `fields` that holds some text. */
export function firstText(input: unknown, fields: string[]): string | undefined {
  const values = fields.map((field) => (input as Record<string, unknown> | null | undefined)?.[field]);
  return values.find((value): value is string => typeof value === "string" && value !== "");
}
