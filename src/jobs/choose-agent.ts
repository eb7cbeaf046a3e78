import { findCli } from "../agents/find-cli.ts";
import { checkOptions, parseAgent } from "../agents/options.ts";
import { AGENTS } from "../agents/registry.ts";
import type { Access, AgentName } from "../agents/types.ts";
import type { Settings } from "../config/settings.ts";
import type { ResolvedAgent, Role } from "./job.ts";

export interface AgentRequest {
  agent: AgentName;
  model?: string;
  effort?: string;
  cli?: string;
  access: Access;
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
  return { ...choice, cli: findCli(agent, flags.cli ?? settings.find(`${agent}.bin`)?.value) };
}

/** Reads `cursor` or `cursor:composer-2.5`. */
export function parseAgentAndModel(text: string): { agent: AgentName; model?: string } {
  const [agent = "", ...model] = text.split(":");
  return { agent: parseAgent(agent), model: model.length > 0 ? model.join(":") : undefined };
}
