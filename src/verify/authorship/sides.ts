// Who inspects an author's work when neither a flag nor a setting says.

import type { AgentName } from "../../agents/types.ts";
import type { Authors } from "../../agents/vendor.ts";

/**
 * Cursor for Claude's work, and Claude for any other. `mayAdd` are those who may yet add to it: where that is Claude,
 * OpenAI's work goes to Cursor too, so that one inspector can take the whole.
 */
export function otherSide(authors: Authors, mayAdd: Authors = []): AgentName {
  const withClaude = authors.includes("openai") && mayAdd.includes("anthropic") && !mayAdd.includes("cursor");
  return authors.includes("anthropic") || withClaude ? "cursor" : "claude";
}
