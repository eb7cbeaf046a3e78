// The author of whatever no job wrote: the host that claudor is called from.
import { advice, option } from "../../advice.ts";

import type { AgentName } from "../../agents/types.ts";
import type { Authors } from "../../agents/vendor.ts";
import { expectedVendor } from "../../agents/vendor.ts";
import { type Caller, detectHost } from "../../config/host.ts";
import { usageError } from "../../errors.ts";
import { currentOrigin, hostModel } from "../../jobs/notify/sessions.ts";

export interface HostAuthor {
  /** Null for a plain shell. */
  host: AgentName | null;
  host_model: string | null;
  /** The vendors of hosts that had a hand in the work earlier. */
  otherHosts?: Authors;
}

/** The model that a Cursor host's hooks have named. */
export function reportedModel(host: string): string | null {
  return host === "cursor" ? hostModel(currentOrigin(host)) : null;
}

/** The vendor behind the host, then any earlier host's. A Cursor that names no model is taken to run its own. */
export function hostAuthors({ host, host_model, otherHosts = [] }: HostAuthor): Authors {
  const unnamed = isUnnamedCursor({ host, host_model });
  const vendor = unnamed ? "cursor" : host && expectedVendor({ agent: host, model: host_model });
  return [...new Set([vendor, ...otherHosts])];
}

/** For work outside a loop, where nobody is asked to name the host. A plain shell's stays unknown. */
export function callingHost(caller: Caller): HostAuthor {
  const around = detectHost(caller.host);
  const host = around === "shell" ? null : around;
  return { host, host_model: host && reportedModel(host) };
}

/** Refuses a reviewer that may well be the host's own model. */
export function refuseUnknownHostModel(author: HostAuthor, reviewers: { agent: AgentName }[]): void {
  if (!isUnnamedCursor(author) || !reviewers.some(({ agent }) => agent === author.host)) return;
  throw usageError(
    "Cursor can review a Cursor host's work only if that host's model is known.",
    advice`Add ${option("hostModel", "<id>")}.`,
  );
}

export function hostModelWarnings(author: HostAuthor): string[] {
  return isUnnamedCursor(author)
    ? ["The Cursor host did not name its model (--host-model), and is taken to run Cursor's own."]
    : [];
}

function isUnnamedCursor({ host, host_model }: HostAuthor): boolean {
  return host === "cursor" && host_model === null;
}
