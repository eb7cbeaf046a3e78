import type { AgentChoice, AgentName } from "../../agents/types.ts";
import { expectedVendor, type Vendor } from "../../agents/vendor.ts";
import { loadSettings } from "../../config/settings.ts";
import type { Source } from "../../config/source.ts";
import { chooseModel, parseAgentAndModel } from "../../jobs/choose-agent.ts";
import type { Options } from "../../operations/catalog.ts";
import { hostAuthors, refuseUnknownHostModel, reportedModel } from "../../verify/authorship/host.ts";
import { checkLoopModel, checkReviewer } from "../../verify/review/independence.ts";
import { builderOf, chooseHost, hostBuilds, inspectorsOf, reviewersOf } from "./roles.ts";

export interface RoleChoice {
  agent: AgentName;
  model: string | null;
  model_source: Source | "host";
  vendor: Vendor | null;
}

export type Roles = Record<"planner" | "reviewer" | "builder" | "inspector", RoleChoice>;

/** Who would do what, checked as the loop would check it. It starts no agent, and none need be installed. */
export async function showRoles(options: Options<"roles">): Promise<Roles> {
  const settings = await loadSettings(options.cwd);
  const host = chooseHost(options.host, null);
  const named = (text?: string): AgentChoice[] => (text === undefined ? [] : [parseAgentAndModel(text)]);
  const loop = {
    host,
    host_model: options.hostModel ?? reportedModel(host),
    reviewers: named(options.reviewer),
    builder: named(options.builder)[0] ?? null,
    inspectors: named(options.inspector),
  };
  const choose = (role: "review" | "build" | "inspect", [{ agent, model }]: [AgentChoice]): RoleChoice => {
    const choice = { agent, ...chooseModel(settings, role, agent, model) };
    return { ...choice, vendor: expectedVendor(choice) };
  };
  const planner: RoleChoice = {
    agent: host,
    model: loop.host_model,
    model_source: "host",
    vendor: hostAuthors(loop)[0] ?? null,
  };
  const roles = {
    planner,
    reviewer: choose("review", reviewersOf(loop) as [AgentChoice]),
    builder: hostBuilds(loop) ? planner : choose("build", [builderOf(loop)]),
    inspector: choose("inspect", inspectorsOf(loop, settings) as [AgentChoice]),
  };
  const allow = { allowUnverified: options.allowUnverifiedModel };
  refuseUnknownHostModel(loop, reviewersOf(loop));
  checkReviewer(roles.reviewer, [planner.vendor], allow);
  if (!hostBuilds(loop)) checkLoopModel(roles.builder, allow);
  checkReviewer(roles.inspector, [roles.builder.vendor], allow);
  return roles;
}
