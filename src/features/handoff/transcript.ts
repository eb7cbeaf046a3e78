// Reads either host's transcript, newest first. Neither format is documented, so whatever is unknown is skipped.
import * as z from "zod/mini";
import { firstText, maybe, questionsIn, text } from "../../agents/reading.ts";
import { linesBackward } from "../../text/lines-backward.ts";
import type { Step } from "../delegate/digest.ts";

export interface HostStep extends Step {
  host: "claude" | "cursor";
  model?: string;
}

const flag = maybe(z.boolean());
const anything = maybe(z.unknown());
const Block = z.object({
  type: text,
  text,
  id: text,
  name: text,
  input: anything,
  tool_use_id: text,
  is_error: flag,
  content: text,
});
const Content = maybe(z.union([z.string(), z.array(z.catch(Block, {}))]));
const Sender = maybe(z.object({ kind: text }));
const Entry = z.object({
  /** Claude Code's lines have a `type`, and Cursor's a `role`. */
  type: text,
  role: text,
  message: maybe(z.object({ model: text, content: Content })),
  uuid: text,
  parentUuid: maybe(z.nullable(z.string())),
  /** What came before a compaction. */
  logicalParentUuid: text,
  isSidechain: flag,
  isMeta: flag,
  isApiErrorMessage: flag,
  isCompactSummary: flag,
  origin: Sender,
  attachment: maybe(z.object({ type: text, prompt: Content, origin: Sender })),
  toolUseResult: maybe(z.object({ answers: maybe(z.record(z.string(), z.string())) })),
});
type Entry = z.infer<typeof Entry>;
type Block = z.infer<typeof Block>;

const TARGETS = ["command", "file_path", "notebook_path", "path", "pattern", "glob_pattern", "url", "query"];

/** What was said and done in the conversation as it now stands. What tools printed or wrote is not part of it. */
export function* readTranscript(path: string): Generator<HostStep> {
  const failed = new Set<string | undefined>();
  for (const entry of livingEntries(path)) {
    if (entry.isMeta || entry.isApiErrorMessage) continue;
    const host = entry.type ? "claude" : "cursor";
    for (const step of stepsIn(entry, failed).reverse())
      if (step.text.trim()) yield { ...step, host, model: entry.message?.model };
  }
}

/** Each of Claude Code's lines names the one before it, and so passes over a branch that the user rewound. */
function* livingEntries(path: string): Generator<Entry> {
  let wanted: string | undefined;
  let reached: number | undefined;
  for (const [entry, start] of entries(path, undefined, () => wanted)) {
    if (wanted && entry.uuid !== wanted) continue;
    yield entry;
    const parent = entry.parentUuid ?? entry.logicalParentUuid;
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
    if (!bytes.includes(mention?.() ?? "{")) continue;
    const entry = parseEntry(bytes.toString());
    if (entry && !entry.isSidechain && (entry.uuid || speakerOf(entry))) yield [entry, start];
  }
}

function parseEntry(line: string): Entry | undefined {
  try {
    return Entry.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

function speakerOf({ type, role }: Entry): string | undefined {
  return [type ?? role].find((name) => name === "user" || name === "assistant");
}

function blocksOf(content: z.infer<typeof Content> = []): Block[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

/** `failed` holds the calls whose error has been read, since a result is read before its call. */
function stepsIn(entry: Entry, failed: Set<string | undefined>): Step[] {
  const { message, attachment, toolUseResult } = entry;
  const isTyped = ((attachment ?? entry).origin?.kind ?? "human") === "human";
  // What the user typed during a turn.
  if (attachment?.type === "queued_command" && isTyped)
    return blocksOf(attachment.prompt).flatMap(({ text = "" }) => typedIn(text));
  const speaker = speakerOf(entry);
  return (speaker ? blocksOf(message?.content) : []).flatMap((block): Step[] => {
    const said = (block.type === "text" && block.text) || "";
    if (block.type === "tool_use") return [callIn(block, !!block.id && failed.delete(block.id))];
    if (speaker === "assistant") return [{ kind: "message", text: said.replaceAll("[REDACTED]", "") }];
    if (entry.isCompactSummary) return [{ kind: "summary", text: summaryIn(said) }];
    if (block.type !== "tool_result") return isTyped ? typedIn(said) : [];
    if (block.is_error) failed.add(block.tool_use_id);
    const answers = Object.entries(toolUseResult?.answers ?? {}).map((pair) => pair.join(" "));
    const objection = block.content?.match(/^The user doesn't want to proceed.*?the user said:(.*)/s)?.[1];
    return [{ kind: "user", text: (block.is_error && objection) || answers.join("\n") }];
  });
}

function callIn({ name = "tool", input }: Block, failed: boolean): Step {
  const plan = firstText(input, ["plan"]);
  if (plan && !failed) return { kind: "plan", text: plan };
  const todos = Todos.safeParse(input).data?.todos.map(({ content, status }) => `[${status}] ${content}`);
  if (todos) return { kind: "message", text: todos.join("\n") };
  if (/^Ask.*Question$/.test(name)) return { kind: "message", text: questionsIn(input) };
  const target = firstText(input, [...TARGETS, "subject", "description", "skill"]);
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
