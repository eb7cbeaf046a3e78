import type { AgentName } from "../../agents/types.ts";

/** Where the router starts, before it has this user's own measurements. */
export const KNOWLEDGE_DATE = "2027-01";

export interface ModelFacts {
  agent: AgentName;
  /** Null is whatever the agent is configured to use. */
  model: string | null;
  /** Part of Cursor's included usage. */
  included: boolean;
  /** A review round in one published comparison. Null where it says nothing. */
  minutes: [least: number, most: number] | null;
  /** Found subtler bugs in that comparison. */
  deep: boolean;
}

export const KNOWN_MODELS: ModelFacts[] = [
  { agent: "cursor", model: "composer-2.5", included: true, minutes: [1, 1], deep: false },
  { agent: "cursor", model: "grok-4.7-high", included: true, minutes: [5, 12], deep: true },
];

export function factsAbout(agent: AgentName, model: string | null): ModelFacts {
  const included = agent === "cursor" && /^(composer-2\.5|(cursor-)?grok-4\.[5-7])\b/.test(model ?? "");
  return (
    KNOWN_MODELS.find((known) => known.agent === agent && known.model === model) ?? {
      agent,
      model,
      included,
      minutes: null,
      deep: false,
    }
  );
}
