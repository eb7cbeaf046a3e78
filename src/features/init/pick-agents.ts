import { findCli } from "../../agents/find-cli.ts";
import { probeAgent } from "../../agents/probe.ts";
import { AGENT_NAMES } from "../../agents/registry.ts";
import type { AgentName } from "../../agents/types.ts";
import { expectedVendor } from "../../agents/vendor.ts";
import { type Host, isHost } from "../../config/host.ts";
import type { Settings } from "../../config/settings.ts";
import { chooseModel } from "../../jobs/choose-agent.ts";
import { CODING_AGENTS } from "../../operations/shared.ts";
import { cacheFolder } from "../../store/paths.ts";
import { isSecondVendor } from "../../verify/review/independence.ts";

export interface Picks {
  /** Null with none installed, and when both hosts are, so that each goes on handing work to the other. */
  agent: AgentName | null;
  reviewer: string | null;
  installed: AgentName[];
  signedOut: AgentName[];
  /** For those of them that need no login, the variable that their provider's key belongs in. */
  missingKeys: Partial<Record<AgentName, string>>;
}

/** Keeps what is already set. Otherwise an agent that is signed in goes first, then one that is not the host. */
export async function pickAgents(settings: Settings, host: Host | null): Promise<Picks> {
  const probes = await Promise.all(
    CODING_AGENTS.map(async (name) => {
      const chosen = settings.find(`${name}.bin`)?.value;
      const cli = chosen && findCli(name, chosen);
      return { name, ...(await probeAgent(name, { cli, cacheDir: cacheFolder() })) };
    }),
  );
  const installed = probes.filter(({ cli }) => cli).map(({ name }) => name);
  const signedOut = probes.filter(({ cli, signedIn }) => cli && signedIn === false).map(({ name }) => name);
  const rank = (name: AgentName): number =>
    2 * Number(signedOut.some((each) => each === name)) + Number(name === host);
  const ranked = installed.toSorted((one, other) => rank(one) - rank(other));
  const bothHosts = AGENT_NAMES.filter(isHost).every(
    (name) => installed.includes(name) && !signedOut.includes(name),
  );
  const agent = settings.get("agent") ?? (bothHosts ? null : (ranked[0] ?? null));

  const choiceOf = (agent: AgentName, role: "delegate" | "inspect") => ({
    agent,
    ...chooseModel(settings, role, agent),
  });
  const isIndependent = (name: AgentName, of: AgentName): boolean =>
    isSecondVendor(choiceOf(name, "inspect"), [expectedVendor(choiceOf(of, "delegate"))]);
  const reviewer =
    settings.get("reviewer") ?? (agent && ranked.find((name) => isIndependent(name, agent))) ?? null;
  const missingKeys = Object.fromEntries(probes.map(({ name, missingKey }) => [name, missingKey]));
  return { agent, reviewer, installed, signedOut, missingKeys };
}
