// Transcripts in the shapes that the hosts write.
import { join } from "node:path";
import type { Sandbox } from "../support/sandbox.ts";

export const user = (content, more = {}) => ({ type: "user", message: { role: "user", content }, ...more });
export const assistant = (block, more = {}) => ({
  type: "assistant",
  message: { role: "assistant", model: "claude-sonnet-5-6", content: [block] },
  ...more,
});
export const says = (text: string, more = {}) => assistant({ type: "text", text }, more);
export const calls = (name: string, input: object, id = "call", more = {}) =>
  assistant({ type: "tool_use", id, name, input }, more);
export const result = (id: string, content: string, is_error = false, more = {}) =>
  user([{ type: "tool_result", tool_use_id: id, content, is_error }], more);

/** Each entry follows the one before it unless it names its `parentUuid`. A string is written as it is. */
export function claudeTranscript(repo: Sandbox, entries: (object | string)[], name = "session"): string {
  let parentUuid = null;
  const lines = entries.map((entry) => {
    if (typeof entry === "string") return entry;
    const line = { parentUuid, uuid: crypto.randomUUID(), ...entry };
    parentUuid = line.uuid;
    return JSON.stringify(line);
  });
  const path = join(repo.home, `${name}.jsonl`);
  repo.write(path, `${lines.join("\n")}\n`);
  return path;
}

export function cursorTranscript(repo: Sandbox, path: string, request: string): string {
  const text = (text: string) => ({ type: "text", text });
  const read = { type: "tool_use", name: "Read", input: { path: "README.md" } };
  const lines = [
    {
      role: "user",
      message: { content: [text(`<timestamp>Monday</timestamp>\n<user_query>\n${request}\n</user_query>`)] },
    },
    { role: "assistant", message: { content: [text("I will look first.\n\n[REDACTED]"), read] } },
    { type: "turn_ended", status: "error" },
  ];
  repo.write(path, lines.map((line) => JSON.stringify(line)).join("\n"));
  return path;
}
