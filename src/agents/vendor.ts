import * as s from "../schema.ts";
import { AGENTS } from "./registry.ts";
import type { AgentName } from "./types.ts";

// Matched against ids and display names alike. Anthropic comes first, so that a mixed name errs toward it.
const VENDORS = {
  anthropic: /claude|anthropic|\b(opus|sonnet|haiku|fable)(\b|\d|plan)/i,
  openai: /gpt|codex|openai|^o\d\b/i,
  xai: /grok/i,
  cursor: /composer/i,
  google: /gemini|gemma/i,
  moonshot: /kimi/i,
  deepseek: /deepseek/i,
  zhipu: /\bglm\b/i,
  alibaba: /qwen/i,
  mistral: /mistral|codestral|devstral/i,
};

export const Vendor = s.oneOf(...(Object.keys(VENDORS) as (keyof typeof VENDORS)[]));
export type Vendor = s.Infer<typeof Vendor>;

/** The vendors whose models wrote the work under review. Null stands for one that is not known. */
export const Authors = s.array(s.nullable(Vendor));
export type Authors = s.Infer<typeof Authors>;

/** Who made a model. Null for `auto` and for any name that we do not know. */
export function vendorOfModel(model: string | null): Vendor | null {
  return Vendor.values.find((vendor) => model && VENDORS[vendor].test(model)) ?? null;
}

/** The vendor to expect before launch. Unless the model's name says otherwise, an agent runs one of its maker's. */
export function expectedVendor({ agent, model }: { agent: AgentName; model: string | null }): Vendor | null {
  return vendorOfModel(model) ?? AGENTS[agent].vendor;
}

/** Whether the agent's name says nothing of whose model it runs. */
export function runsAnyVendor(agent: AgentName): boolean {
  return AGENTS[agent].vendor === null;
}
