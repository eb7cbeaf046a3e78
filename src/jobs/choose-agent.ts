import { type Advice, advice, option } from "../advice.ts";
import { findCli, installedCli } from "../agents/find-cli.ts";
import { checkOptions, parseAgent } from "../agents/options.ts";
import { AGENT_NAMES, AGENTS } from "../agents/registry.ts";
import type { Access, AgentChoice, AgentName } from "../agents/types.ts";
import { refuseOldAgent } from "../agents/versions.ts";
import type { Settings } from "../config/settings.ts";
import { ClaudorError, toFailure } from "../errors.ts";
import { cacheFolder } from "../store/paths.ts";
import type { ResolvedAgent, Role } from "./job.ts";

export interface AgentRequest {
  agent: AgentName;
  model?: string;
  effort?: string;
  cli?: string;
  access: Access;
  /** Whether another agent could take its place, should it not be installed. */
  suits?(other: AgentName, model?: string): boolean;
}

export function chooseModel(
  settings: Settings,
  role: Role,
  agent: AgentName,
  flag?: string,
): Pick<ResolvedAgent, "model" | "model_source"> {
  if (flag !== undefined) return { model: flag, model_source: "argument" };
  const found = settings.find(`${agent}.${role}.model`, `${agent}.model`);
  return { model: found?.value ?? AGENTS[agent].defaultModel, model_source: found?.source ?? "default" };
}

export function resolveAgent(
  settings: Settings,
  role: Role,
  { agent, access, ...flags }: AgentRequest,
): ResolvedAgent {
  const choice = {
    agent,
    access,
    effort: flags.effort ?? null,
    ...chooseModel(settings, role, agent, flags.model),
  };
  checkOptions(choice);
  const chosen = flags.cli ?? settings.find(`${agent}.bin`)?.value;
  try {
    const cli = findCli(agent, chosen);
    refuseOldAgent(agent, cli, cacheFolder());
    return { ...choice, cli };
  } catch (error) {
    const isUsable = ({ agent, model }: AgentChoice): boolean =>
      (flags.suits?.(agent, model) ?? true) && !!installedCli(agent, settings.find(`${agent}.bin`)?.value);
    const other = !chosen && toFailure(error).code === "cli_missing" && standIns(role).find(isUsable);
    if (!other) throw error;
    const { code, message } = toFailure(error);
    throw new ClaudorError(code, message, {
      fix: advice`${AGENTS[agent].install} (or use ${AGENTS[other.agent].label}: ${wayToName(role, other)})`,
    });
  }
}

/** With only Cursor installed, another vendor's model in it can still inspect. */
function standIns(role: Role): AgentChoice[] {
  const models = AGENT_NAMES.flatMap((agent) =>
    (AGENTS[agent].routing?.known ?? []).map(({ model }) => ({ agent, model })),
  );
  return [...AGENT_NAMES.map((agent) => ({ agent })), ...(role === "inspect" ? models : [])];
}

function wayToName(role: Role, { agent, model }: AgentChoice): Advice {
  if (role === "inspect")
    return { op: "config", key: "reviewer", value: model ? `${agent}:${model}` : agent };
  return option(role === "build" ? "builder" : "agent", agent);
}

/** Reads `cursor` or `cursor:composer-2.5`. */
export function parseAgentAndModel(text: string): { agent: AgentName; model?: string } {
  const [agent = "", ...model] = text.split(":");
  return { agent: parseAgent(agent), model: model.length > 0 ? model.join(":") : undefined };
}

/** The same access for another agent, less what that one cannot have. It is never wider. */
export function accessFor(agent: AgentName, access: Access): Access {
  const { noAllowRun, readOnlyMcp } = AGENTS[agent].capabilities;
  if (access.level === "default" && noAllowRun) return { level: "default", run: [] };
  return access.level === "read-only" && !readOnlyMcp ? { level: "read-only" } : access;
}
