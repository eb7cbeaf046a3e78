import { advice, option } from "../../advice.ts";
import { UP_TO_XHIGH } from "../../agents/definition.ts";
import { parseAgent } from "../../agents/options.ts";
import { probeAgent } from "../../agents/probe.ts";
import { AGENTS } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { runsAnyVendor, vendorOfModel } from "../../agents/vendor.ts";
import type { Caller } from "../../config/host.ts";
import { detectHost, requireHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { ClaudorError, EXIT, usageError } from "../../errors.ts";
import { type AgentRequest, chooseModel, resolveAgent } from "../../jobs/choose-agent.ts";
import type { Values } from "../../operations/operation.ts";
import type { ROUTE_FLAGS } from "../../operations/pair.ts";
import { cacheFolder } from "../../store/paths.ts";
import { parseChoice } from "../../text/choice.ts";
import type { Route } from "./kind.ts";

const GROK_AGENTS = ["xai", "grok", "cursor"] as const;
const GROK_HARNESSES = GROK_AGENTS.map((agent) => AGENTS[agent].harness);

export type RouteFlags = Values<typeof ROUTE_FLAGS> & Caller;

/** `grok` names a model's maker, and the harness says how to reach it. No route stands in for another. */
export async function chooseRoute(
  named: string,
  flags: RouteFlags,
  settings: Settings,
  suits?: AgentRequest["suits"],
): Promise<Route> {
  const asked = parseAgent(named);
  if (asked !== "grok" && flags.harness !== undefined && flags.harness !== AGENTS[asked].harness) {
    throw usageError(
      `--harness ${flags.harness} is no route to ${asked}.`,
      advice`Leave out ${option("harness")}, or use ${option("agent", "grok")}.`,
    );
  }
  const agent = asked === "grok" ? await grokAgent(flags, settings) : asked;
  const throughCursor = asked === "grok" && runsAnyVendor(agent);
  if (throughCursor) checkGrokThroughCursor(chooseModel(settings, "ask", agent, flags.model).model, flags);
  const worker = resolveAgent(settings, "ask", {
    agent,
    model: flags.model,
    effort: throughCursor ? undefined : flags.effort,
    cli: flags.cli,
    access: { level: "read-only" },
    suits,
  });
  return { agent: asked, worker, harness: AGENTS[agent].harness, effort: flags.effort ?? null };
}

/** Flags that choose an earlier route again, with its model and effort unless they are given anew. */
export function repeatRoute({ agent, harness, worker, effort }: Route, flags: RouteFlags): RouteFlags {
  return {
    ...flags,
    agent,
    harness,
    model: flags.model ?? worker.model ?? undefined,
    effort: flags.effort ?? effort ?? undefined,
  };
}

/** The fields that a job's JSON gains, so that what was asked for stays apart from what ran. */
export function routeDetails({ worker, harness, effort }: Route) {
  return { harness, requested_model: worker.model, effort };
}

async function grokAgent(flags: RouteFlags, settings: Settings): Promise<AgentName> {
  const harness =
    flags.harness === undefined
      ? settings.get("grok.harness")
      : parseChoice(flags.harness, "--harness", GROK_HARNESSES);
  const agent = GROK_AGENTS.find((agent) => AGENTS[agent].harness === harness);
  if (agent) return agent;

  const readiness = await Promise.all(GROK_AGENTS.map((agent) => isReady(agent, flags, settings)));
  const ready = GROK_HARNESSES.filter((_, at) => readiness[at]);
  const [first] = ready;
  throw new ClaudorError(
    "harness_required",
    `Grok needs a route. Ready here: ${ready.join(", ") || "none"}.`,
    {
      fix: first
        ? advice`Add ${option("harness", first)}, or pin it: ${{ op: "config", key: "grok.harness", value: first }}`
        : advice`Set XAI_API_KEY and add ${option("harness", "xai-api")}, or install Grok's CLI and add ${option("harness", "grok-cli")}.`,
      exit: EXIT.usage,
      extra: { ready },
    },
  );
}

async function isReady(agent: AgentName, { host }: Caller, settings: Settings): Promise<boolean> {
  if (runsAnyVendor(agent) && detectHost(host) === agent) return false;
  const cli = settings.find(`${agent}.bin`)?.value;
  return (await probeAgent(agent, { cli, cacheDir: cacheFolder() })).signedIn === true;
}

function checkGrokThroughCursor(model: string | null, { host, effort }: RouteFlags): void {
  if (requireHost(host) === "cursor") {
    throw usageError(
      "Cursor is the host, so it cannot also be the route to Grok.",
      advice`Use ${option("harness", "xai-api")} or ${option("harness", "grok-cli")}.`,
    );
  }
  if (model === null || vendorOfModel(model) !== "xai") {
    throw usageError(
      `--harness cursor-agent needs a Grok model, and ${model} is not one.`,
      advice`Pass ${option("model")} with a Grok id from \`cursor-agent models\`.`,
    );
  }
  if (effort === undefined) return;
  parseChoice(effort, "--effort", UP_TO_XHIGH);
  if (model.split("-").includes(effort)) return;
  throw usageError(
    `Through Cursor the effort is part of the model id, and ${model} does not say ${effort}.`,
    advice`Pass the ${option("model")} that has "-${effort}" in \`cursor-agent models\`.`,
  );
}
