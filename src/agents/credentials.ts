import { childEnv } from "../process/child-env.ts";
import { redactorOf } from "../text/secrets.ts";
import { AGENTS } from "./registry.ts";
import type { AgentName } from "./types.ts";

const VARIABLES = Object.values(AGENTS).map(({ variables }) => variables);

/** The user's environment, less the host's markers and every other vendor's variables. */
export function agentEnv(agent: AgentName, added: Record<string, string> = {}): Record<string, string> {
  const belongs = (name: string) =>
    !isSessionMarker(name) && (AGENTS[agent].variables.own.test(name) || !isVendors(name));
  return Object.fromEntries(Object.entries({ ...childEnv(), ...added }).filter(([name]) => belongs(name)));
}

/** A function that hides the API keys of this environment wherever they appear in a text. */
export function redactor(added: Record<string, string> = {}): (text: string) => string {
  return redactorOf(agentKeys(added));
}

export function agentKeys(added: Record<string, string> = {}): string[] {
  return (
    Object.entries({ ...childEnv(), ...added })
      .filter(
        ([name]) => /API_?KEY$/.test(name) || (isVendors(name) && /KEY$|TOKEN$|SECRET|BEARER/.test(name)),
      )
      .map(([, value]) => value.trim())
      // A shorter value is a placeholder, and hiding it would mangle ordinary words.
      .filter((value) => value.length >= 8)
  );
}

function isVendors(name: string): boolean {
  return VARIABLES.some(({ own }) => own.test(name));
}

/** These describe the session that started claudor, so they would be wrong even for the same vendor's agent. */
function isSessionMarker(name: string): boolean {
  return VARIABLES.some(({ sessionMarkers }) => sessionMarkers?.test(name));
}
