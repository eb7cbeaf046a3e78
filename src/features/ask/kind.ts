// What is stored with a question to a read-only agent.

import { AgentName } from "../../agents/types.ts";
import { ResolvedAgent } from "../../jobs/job.ts";
import * as s from "../../schema.ts";

/** A read-only agent, and the way to it. */
export const Route = s.object({
  /** The agent as the user named it: `grok` may be reached through another. */
  agent: AgentName,
  worker: ResolvedAgent,
  harness: s.string,
  /** The worker's own, except through Cursor, where it is part of the model id. */
  effort: s.nullable(s.string),
});
export type Route = s.Infer<typeof Route>;
