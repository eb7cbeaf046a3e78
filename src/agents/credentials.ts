import { childEnv } from "../process/child-env.ts";
import { readIfPresent } from "../store/files.ts";
import { redactorOf } from "../text/secrets.ts";
import { AGENTS } from "./registry.ts";
import type { AgentName } from "./types.ts";

const VARIABLES = Object.values(AGENTS).map(({ variables }) => variables);
const KEYS = VARIABLES.flatMap(({ key, otherKeys = [] }) => [key, ...otherKeys]);

/** The user's environment, less the host's markers and every other vendor's variables. */
export function agentEnv(agent: AgentName, added: Record<string, string> = {}): Record<string, string> {
  const belongs = (name: string) =>
    !isSessionMarker(name) && (AGENTS[agent].variables.own.test(name) || !isVendors(name));
  return variablesThat(belongs, added);
}

/** Those of these variables that are set. */
export function variablesNamed(names: string[]): Record<string, string> {
  return variablesThat((name) => names.includes(name));
}

/** A blank key is no key, though an agent would prefer it to the user's login. */
function variablesThat(
  belongs: (name: string) => boolean,
  added: Record<string, string> = {},
): Record<string, string> {
  return Object.fromEntries(
    Object.entries({ ...childEnv(), ...added }).filter(
      ([name, value]) => belongs(name) && (value.trim() || !KEYS.includes(name)),
    ),
  );
}

/** What agents need to reach their servers and find their settings, besides each one's `variables.usual`. */
const SHARED_VARIABLES = [
  ...["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
  ...["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "XDG_CONFIG_HOME"],
  // A login that is kept in the Linux keyring is reached through these.
  ...["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"],
  "DO_NOT_TRACK",
];

/** Besides the vendors' own: the clouds', the switches that have no vendor's prefix, and claudor's settings. */
const FAMILIES =
  /^(AWS|AZURE|VERTEX_REGION|GOOGLE_CLOUD|DISABLE|ENABLE|OTEL|MCP|MAX_(MCP|THINKING)|BASH_(MAX|DEFAULT)|CLAUDOR)_/;

/** In those families, but set by a sandbox or by claudor itself. */
const NOT_THE_USERS =
  /_TMPDIR$|^DISABLE_V8_|^CLAUDOR_(CHECKOUT|COMMAND|COPY|DEBUG|HOME|HOOK_FOR|JOB|LAUNCHER|PWD|PROVIDER_\w+)$/;

export const USUAL_VARIABLES = [
  ...new Set([...SHARED_VARIABLES, ...VARIABLES.flatMap(({ key, usual = [] }) => [key, ...usual])]),
];

/** The names that a host must pass to claudor's server: the usual ones, and any other that this user's agents read. */
export function forwardedVariables(already: string[]): string[] {
  const set = Object.keys(childEnv()).filter(
    (name) => (isVendors(name) || FAMILIES.test(name)) && !isSessionMarker(name) && !NOT_THE_USERS.test(name),
  );
  const named = VARIABLES.flatMap(({ namedIn }) => [
    ...((namedIn && readIfPresent(namedIn())) || "").matchAll(/\benv_key\s*=\s*["'](\w+)/g),
  ]).map(([, name = ""]) => name);
  return [...new Set([...USUAL_VARIABLES, ...[...already, ...set, ...named].sort()])];
}

/** Cursor passes a forwarded variable that is not set as its own placeholder, or empty. */
export function dropUnsetVariables(): void {
  for (const [name, value] of Object.entries(process.env)) {
    if (value === `\${env:${name}}` || (value === "" && USUAL_VARIABLES.includes(name)))
      delete process.env[name];
  }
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
