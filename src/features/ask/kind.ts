// What is stored with a question to a read-only agent, and with each turn of a pairing.

import { AgentName } from "../../agents/types.ts";
import { ResolvedAgent } from "../../jobs/job.ts";
import * as s from "../../schema.ts";
import { LeftOut } from "../../verify/sending/left-out.ts";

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

/** The way to the agent, and what it was not sent. */
export const RouteResult = s.object({
  harness: s.string,
  requested_model: s.nullable(s.string),
  effort: s.nullable(s.string),
  left_out: s.array(LeftOut),
});
export type RouteResult = s.Infer<typeof RouteResult>;

/** Real paths, relative to the top of the repository, which is itself ".". */
export const NamedPaths = s.object({
  files: s.strings,
  include: s.strings,
});
export type NamedPaths = s.Infer<typeof NamedPaths>;

/** What is pinned at the start. */
export const Pinned = s.object({
  ...NamedPaths.fields,
  route: Route,
  task: s.string,
});
export type Pinned = s.Infer<typeof Pinned>;

/** Kept with each turn's job. */
export const TurnParams = s.object({
  pinned: Pinned,
  /** The checkout as it was at this turn, without the changes that wait for the next. */
  seen: s.string,
});
export type TurnParams = s.Infer<typeof TurnParams>;
