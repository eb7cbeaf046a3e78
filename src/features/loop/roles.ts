import type { AgentChoice, AgentName } from "../../agents/types.ts";
import { expectedVendor } from "../../agents/vendor.ts";
import { isHost, requireHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { usageError } from "../../errors.ts";
import { chooseModel } from "../../jobs/choose-agent.ts";
import { parseChoice } from "../../text/choice.ts";
import { hostAuthors } from "../../verify/authorship/host.ts";
import { standingInspector } from "../../verify/review/choose-reviewers.ts";
import type { Loop } from "./loop.ts";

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

type LoopRoles = Pick<Loop, "host" | "host_model" | "reviewers" | "builder" | "inspectors">;

export function builderOf({ builder, host }: LoopRoles): AgentChoice {
  return builder ?? { agent: host as AgentName };
}

/** Any other builder is started by claudor. */
export function hostBuilds(loop: LoopRoles & Partial<Pick<Loop, "builds">>): boolean {
  const { agent, model } = builderOf(loop);
  return !loop.builds?.length && agent === loop.host && !model;
}

export function reviewersOf({ reviewers, host }: LoopRoles): AgentChoice[] {
  return reviewers.length > 0 ? reviewers : [{ agent: opposite(host as AgentName) }];
}

export function inspectorsOf(loop: LoopRoles, settings: Settings): AgentChoice[] {
  if (loop.inspectors.length > 0) return loop.inspectors;
  const { agent, model } = builderOf(loop);
  const built = hostBuilds(loop)
    ? []
    : [expectedVendor({ agent, ...chooseModel(settings, "build", agent, model) })];
  const standing = standingInspector([...hostAuthors(loop), ...built], settings);
  return [standing ?? builderOpposite(loop)];
}

/** A third side's work goes to whoever is not the host, who may add to it. */
export function builderOpposite(loop: LoopRoles): AgentChoice {
  const { agent } = builderOf(loop);
  return { agent: opposite(agent && isHost(agent) ? agent : (loop.host as AgentName)) };
}

function opposite(agent: AgentName): AgentName {
  return agent === "claude" ? "cursor" : "claude";
}
