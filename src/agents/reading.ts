import * as z from "zod/mini";
import type { Emit } from "./adapter.ts";
import type { ToolCall, ToolKind, ToolOutcome } from "./types.ts";

/** A field that vendors may drop or change without making the rest of the event unreadable. */
export function maybe<Schema extends z.ZodMiniType>(schema: Schema) {
  return z.catch(z.optional(schema), undefined);
}

export const text = maybe(z.string());

/** A number that is zero when absent. */
export const count = z.catch(z.number(), 0);

type Handlers<Events> = {
  [Type in keyof Events]: [z.ZodMiniType<Events[Type]>, (event: Events[Type]) => void];
};

/** Routes events by their `type`. One that is unknown, or does not fit its schema, is skipped. */
export function on<Events>(handlers: Handlers<Events>): (event: { type?: unknown }) => void {
  return (event) => {
    if (typeof event.type !== "string" || !Object.hasOwn(handlers, event.type)) return;
    const [schema, handle] = handlers[event.type as keyof Events];
    const parsed = schema.safeParse(event);
    if (parsed.success) handle(parsed.data);
  };
}

export interface ToolTracker {
  /** Does nothing for a call that is already open, so a completion can stand in for a lost start. */
  start(call: ToolCall): void;
  finish(id: string, outcome: ToolOutcome, byRule?: boolean): void;
  /** The commands that have started and not ended. */
  running(): string[];
  /** Ends the calls that the stream never completed. */
  abandon(): void;
}

/** Makes both halves of every tool call arrive, in order, with the target that the first half named. */
export function trackTools(emit: Emit): ToolTracker {
  const open = new Map<string, ToolCall>();
  const finish = (id: string, outcome: ToolOutcome, byRule = false) => {
    const call = open.get(id);
    open.delete(id);
    if (call) emit({ type: "tool_finished", call, outcome, ...(byRule && { byRule }) });
  };
  return {
    start(call) {
      if (open.has(call.id)) return;
      open.set(call.id, call);
      emit({ type: "tool_started", call });
    },
    finish,
    running: () => [...open.values()].filter(({ kind }) => kind === "shell").map(({ target }) => target),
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

export const SANDBOX_DENIAL = /Read-only file system|Operation not permitted/;

const Questions = z.object({
  title: text,
  questions: maybe(z.array(z.object({ prompt: text, question: text, title: text }))),
});

/** The input of a tool that asks the user, in words. */
export function questionsIn(input: unknown): string {
  const { title, questions = [] } = Questions.safeParse(input).data ?? {};
  const asked = questions.map((each) => each.prompt ?? each.question ?? each.title).filter(Boolean);
  return asked.join("\n") || title || "The agent asked a question; its log has it.";
}

/** Vendors give times as seconds since 1970. */
export function isoTime(seconds: number | undefined): string | null {
  return seconds && seconds < 1e11 ? new Date(seconds * 1000).toISOString() : null;
}
