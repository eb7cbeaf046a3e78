import { join } from "node:path";
import { writePrivate } from "../store/files.ts";
import type { Emit } from "./adapter.ts";
import { AGENTS } from "./registry.ts";
import type { Turn } from "./types.ts";

export function promptFolder({ stateDir }: Turn): string {
  return join(stateDir, "prompts");
}

/** The prompt itself or, when the agent would refuse a message that long, a pointer to a file that holds it. */
export function promptWithin(characters: number, turn: Turn, emit: Emit): string {
  const { prompt, agent } = turn;
  if (prompt.length <= characters) return prompt;
  const file = join(promptFolder(turn), `${Bun.hash(prompt).toString(36)}.txt`);
  writePrivate(file, prompt);
  emit({
    type: "warning",
    text: `The prompt is too long for one message to ${AGENTS[agent].label}, so it got it as a file, which it may have read only in part.`,
  });
  return `Your task is too long for one message. Read it from ${file}, in parts, and carry it out.`;
}
