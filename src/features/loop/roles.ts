import type { AgentName } from "../../agents/types.ts";
import { expectedVendor } from "../../agents/vendor.ts";
import { requireHost } from "../../config/host.ts";
import { usageError } from "../../errors.ts";
import { currentOrigin, hostModel } from "../../jobs/notify/sessions.ts";
import { parseChoice } from "../../text/choice.ts";
import type { Authors } from "../../verify/review/independence.ts";
import type { AgentChoice, Loop } from "./loop.ts";

const AUTHORS = ["claude", "cursor", "codex"] as const;

/** Who wrote the work: `--host`, else the host around us, else whoever the loop already knows. */
export function chooseHost(flag: string | undefined, known: AgentName | null): AgentName {
  if (flag !== undefined && flag !== "shell") return parseChoice(flag, "--host", AUTHORS);
  const host = known ?? requireHost(flag);
  if (host !== "shell") return host;
  throw usageError(
    "From a plain shell, claudor cannot tell who wrote the work.",
    "Add --host claude, cursor or codex.",
  );
}

/** The model that a Cursor host's hooks have named. */
export function reportedModel(host: string): string | null {
  return host === "cursor" ? hostModel(currentOrigin(host)) : null;
}

type Cast = Pick<Loop, "host" | "host_model" | "reviewers" | "builder" | "inspectors">;

export function builderOf({ builder, host }: Cast): AgentChoice {
  return builder ?? { agent: host as AgentName };
}

/** Any other builder is started by claudor. */
export function hostBuilds(cast: Cast & Partial<Pick<Loop, "builds">>): boolean {
  const { agent, model } = builderOf(cast);
  return !cast.builds?.length && agent === cast.host && !model;
}

export function reviewersOf({ reviewers, host }: Cast): AgentChoice[] {
  return reviewers.length > 0 ? reviewers : [{ agent: opposite(host as AgentName) }];
}

export function inspectorsOf(cast: Cast): AgentChoice[] {
  if (cast.inspectors.length > 0) return cast.inspectors;
  const { agent } = builderOf(cast);
  // A third side's work goes to whoever is not the host, who may add to it.
  return [{ agent: opposite(agent === "claude" || agent === "cursor" ? agent : (cast.host as AgentName)) }];
}

function opposite(agent: AgentName): AgentName {
  return agent === "claude" ? "cursor" : "claude";
}

type HostCast = Pick<Loop, "host" | "host_model"> & Partial<Pick<Loop, "otherHosts">>;

/** The vendor behind the host, then any earlier host's. A Cursor that names no model is taken to run its own. */
export function hostAuthors({ host, host_model, otherHosts = [] }: HostCast): Authors {
  const unnamed = isUnnamedCursor({ host, host_model });
  const vendor = unnamed ? "cursor" : expectedVendor({ agent: host as AgentName, model: host_model });
  return [...new Set([vendor, ...otherHosts])];
}

/** Refuses a reviewer that may well be the host's own model. */
export function refuseUnknownHostModel(cast: HostCast, reviewers: AgentChoice[]): void {
  if (!isUnnamedCursor(cast) || !reviewers.some(({ agent }) => agent === "cursor")) return;
  throw usageError(
    "Cursor can review a Cursor host's work only if that host's model is known.",
    "Add --host-model <id>.",
  );
}

export function hostModelWarnings(cast: HostCast): string[] {
  return isUnnamedCursor(cast)
    ? ["The Cursor host did not name its model (--host-model), and is taken to run Cursor's own."]
    : [];
}

function isUnnamedCursor({ host, host_model }: HostCast): boolean {
  return host === "cursor" && host_model === null;
}
