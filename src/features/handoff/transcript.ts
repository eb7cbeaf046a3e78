// Reads either host's transcript, newest first. Neither format is documented, so whatever is unknown is skipped.
import * as z from "zod/mini";
import { firstText, questionsIn } from "../../agents/reading.ts";
import { linesBackward } from "../../text/lines-backward.ts";
import type { Step } from "../delegate/digest.ts";

export interface HostStep extends Step {
  host: "claude" | "cursor";
  /** Empty where the line names none. */
  model: string;
}

// What the fields hold when they are as expected. A schema would take ten times as long as parsing does.
interface Block {
  type?: string;
  text?: unknown;
  id?: string;
  name?: string;
  input?: unknown;
  tool_use_id?: string;
  is_error?: boolean;
  content?: unknown;
}

interface Entry {
  /** Claude Code's lines have a `type`, and Cursor's a `role`. */
  type?: string;
  role?: string;
  message?: { model?: unknown; content?: unknown };
  uuid?: string;
  parentUuid?: unknown;
  /** What came before a compaction. */
  logicalParentUuid?: unknown;
  isSidechain?: boolean;
  isMeta?: boolean;
  isApiErrorMessage?: boolean;
  isCompactSummary?: boolean;
  origin?: { kind?: string };
  attachment?: { type?: string; prompt?: unknown; origin?: Entry["origin"] };
  toolUseResult?: { answers?: object };
}

const LONG_LINE_BYTES = 1024 * 1024;

const textOf = (value: unknown): string => (typeof value === "string" ? value : "");

/** The input that says what a call was about, in the order of trying. */
const TARGETS =
  "command file_path notebook_path pattern glob_pattern path url query subject description skill".split(" ");

/** What was said and done in the conversation as it now stands. What tools printed or wrote is not part of it. */
export function* readTranscript(path: string): Generator<HostStep> {
  const failed = new Set<string | undefined>();
  for (const entry of livingEntries(path)) {
    if (entry.isMeta || entry.isApiErrorMessage) continue;
    const host = entry.type ? "claude" : "cursor";
    for (const step of stepsIn(entry, failed).reverse())
      if (step.text.trim()) yield { ...step, host, model: textOf(entry.message?.model) };
  }
}

/** Each of Claude Code's lines names the one before it, and so passes over a branch that the user rewound. */
function* livingEntries(path: string): Generator<Entry> {
  let wanted: string | undefined;
  let reached: number | undefined;
  for (const [entry, start] of entries(path, undefined, () => wanted)) {
    if (wanted && entry.uuid !== wanted) continue;
    yield entry;
    const parent = textOf(entry.parentUuid ?? entry.logicalParentUuid);
    if (entry.parentUuid === null && !parent) return;
    // A result names its own call, and the calls made beside that one lie in between.
    wanted = blocksOf(entry.message?.content).some(({ tool_use_id }) => tool_use_id) ? undefined : parent;
    reached = start;
  }
  // A line is damaged or missing, which is no reason to lose all that came before it.
  if (wanted) for (const [entry] of entries(path, reached)) yield entry;
}

function* entries(
  path: string,
  before: number | undefined,
  mention?: () => string | undefined,
): Generator<[entry: Entry, start: number]> {
  for (const { bytes, start } of linesBackward(path, before)) {
    if (!bytes.includes(mention?.() || "{")) continue;
    // Left to itself, the engine lets hundreds of megabytes of screenshots pile up.
    if (bytes.length > LONG_LINE_BYTES) Bun.gc(true);
    const entry = parseEntry(bytes.toString());
    if (entry && !entry.isSidechain && (entry.uuid || speakerOf(entry))) yield [entry, start];
  }
}

function parseEntry(line: string): Entry | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function speakerOf({ type, role }: Entry): string | undefined {
  const name = type ?? role;
  return name === "user" || name === "assistant" ? name : undefined;
}

function blocksOf(content: unknown): Block[] {
  if (Array.isArray(content)) return content.filter(Boolean);
  return [{ type: "text", text: content }];
}

/** `failed` holds the calls whose error has been read, since a result is read before its call. */
function stepsIn(entry: Entry, failed: Set<string | undefined>): Step[] {
  const { message, attachment, toolUseResult } = entry;
  const isTyped = ((attachment ?? entry).origin?.kind ?? "human") === "human";
  // What the user typed during a turn.
  if (attachment?.type === "queued_command" && isTyped)
    return blocksOf(attachment.prompt).flatMap(({ text }) => typedIn(textOf(text)));
  const speaker = speakerOf(entry);
  return (speaker ? blocksOf(message?.content) : []).flatMap((block): Step[] => {
    const said = block.type === "text" ? textOf(block.text) : "";
    if (block.type === "tool_use") return [callIn(block, !!block.id && failed.delete(block.id))];
    if (speaker === "assistant") return [{ kind: "message", text: said.replaceAll("[REDACTED]", "") }];
    if (entry.isCompactSummary) return [{ kind: "summary", text: summaryIn(said) }];
    if (block.type !== "tool_result") return isTyped ? typedIn(said) : [];
    if (block.is_error) failed.add(block.tool_use_id);
    const answers = Object.entries(toolUseResult?.answers ?? {}).map((pair) => pair.join(" "));
    const objection = textOf(block.content).match(
      /^The user doesn't want to proceed.*?the user said:(.*)/s,
    )?.[1];
    return [{ kind: "user", text: (block.is_error && objection) || answers.join("\n") }];
  });
}

function callIn({ input, ...call }: Block, failed: boolean): Step {
  const name = textOf(call.name);
  const plan = firstText(input, ["plan"]);
  if (plan && !failed) return { kind: "plan", text: plan };
  const todos = name === "TodoWrite" && Todos.safeParse(input).data?.todos;
  if (todos)
    return { kind: "message", text: todos.map(({ content, status }) => `[${status}] ${content}`).join("\n") };
  if (/^Ask.*Question$/.test(name)) return { kind: "message", text: questionsIn(input) };
  const target = firstText(input, TARGETS);
  return { kind: `tool ${name}${failed ? " (failed)" : ""}`, text: target ?? "…" };
}

const Todos = z.object({ todos: z.array(z.object({ content: z.string(), status: z.string() })) });

/** The user's own words, out of what the host wraps around them or sends in their name. */
function typedIn(whole: string): Step[] {
  const said = withoutReminders(whole);
  const inside = (tag: string): string | undefined =>
    said.startsWith("<") ? said.match(new RegExp(`<${tag}>(.*)</${tag}>`, "s"))?.[1]?.trim() : undefined;
  const [query, shell, name, args] = ["user_query", "bash-input", "command-name", "command-args"].map(inside);
  if (query !== undefined) return [{ kind: "user", text: query }];
  if (shell) return [{ kind: "the user ran", text: shell }];
  if (name) return [{ kind: args ? "user" : "the user ran", text: `${name} ${args ?? ""}` }];
  if (said.startsWith("[Request interrupted")) return [{ kind: "stopped", text: "by the user" }];
  return /^<(local-command|bash|task|ide)[-_]/.test(said) ? [] : [{ kind: "user", text: said }];
}

/** Its end points at the transcript's file, which is not for the other vendor. */
function summaryIn(said: string): string {
  return withoutReminders(said).replace(/^If you need specific details from before compaction.*/ms, "");
}

function withoutReminders(said: string): string {
  return said.replace(/<system-reminder>.*?(<\/system-reminder>|$)/gs, "").trim();
}
