import { claude } from "./claude/definition.ts";
import { codex } from "./codex/definition.ts";
import { cursor } from "./cursor/definition.ts";
import type { Capabilities } from "./definition.ts";
import { grok } from "./grok/definition.ts";
import { xai } from "./xai/definition.ts";

/** Every agent, under the name that users call it by, in the order that lists and defaults follow. */
export const AGENTS = { cursor, claude, codex, grok, xai };

export const AGENT_NAMES = Object.keys(AGENTS) as (keyof typeof AGENTS)[];

/** How a job's agent reads files. */
export function readsBy({ agent }: { agent: keyof typeof AGENTS | null }): Capabilities["reads"] {
  return agent ? AGENTS[agent].capabilities.reads : "nothing";
}
