import type { AgentName } from "../agents/types.ts";
import { requireHost } from "../config/host.ts";
import { usageError } from "../errors.ts";
import type { Authors } from "../review/independence.ts";
import { expectedVendor, vendorOfModel } from "../review/vendor.ts";
import { parseChoice } from "../text/choice.ts";
import type { Casting, Loop } from "./loop.ts";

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

type Cast = Pick<Loop, "host" | "host_model" | "reviewers" | "builder" | "inspectors">;

export function builderOf({ builder, host }: Cast): Casting {
  return builder ?? { agent: host as AgentName };
}

export function reviewersOf({ reviewers, host }: Cast): Casting[] {
  return reviewers.length > 0 ? reviewers : [{ agent: opposite(host as AgentName) }];
}

export function inspectorsOf(cast: Cast): Casting[] {
  if (cast.inspectors.length > 0) return cast.inspectors;
  const { agent } = builderOf(cast);
  // A third side's work goes to whoever is not the host, who may add to it.
  return [{ agent: opposite(agent === "claude" || agent === "cursor" ? agent : (cast.host as AgentName)) }];
}

export function opposite(agent: AgentName): AgentName {
  return agent === "claude" ? "cursor" : "claude";
}

/** The vendor behind the host. A Cursor that has not named its model is taken to run Cursor's own. */
export function hostAuthors({ host, host_model }: Pick<Cast, "host" | "host_model">): Authors {
  if (host === "cursor") return [host_model === null ? "cursor" : vendorOfModel(host_model)];
  return [expectedVendor({ agent: host as AgentName, model: host_model })];
}

/** Refuses a reviewer that may well be the host's own model. Returns what the verdict must say about the host. */
export function checkHostModel({ host, host_model }: Cast, reviewers: Casting[]): string[] {
  if (host !== "cursor" || host_model !== null) return [];
  if (reviewers.some(({ agent }) => agent === "cursor")) {
    throw usageError(
      "Cursor can review a Cursor host's work only if that host's model is known.",
      "Add --host-model <id>.",
    );
  }
  return ["The Cursor host did not name its model (--host-model), and is taken to run Cursor's own."];
}
