import { childEnv } from "../process/child-env.ts";
import { redactorOf } from "../text/secrets.ts";
import type { AgentName } from "./types.ts";

const XAI = /^(XAI|GROK)_/;
const VENDOR_VARIABLES: Record<AgentName, RegExp> = {
  cursor: /^CURSOR_/,
  claude: /^(ANTHROPIC_|CLAUDE_|AWS_BEARER_TOKEN_BEDROCK$)/,
  codex: /^(OPENAI|AZURE_OPENAI|CODEX)_/,
  grok: XAI,
  xai: XAI,
};

// These describe the session that started claudor, so they would be wrong even for the same vendor's agent.
const HOST_MARKERS =
  /^(CLAUDECODE|CLAUDE_(PID|PROJECT_DIR|ENV_FILE|PLUGIN_\w+)|CLAUDE_CODE_(SESSION_\w+|MESSAGING_\w+|ENTRYPOINT|SSE_PORT)|CURSOR_(AGENT|CONVERSATION_ID|PROJECT_DIR|VERSION|SANDBOX)|CODEX_THREAD_ID)$/;

/** The user's environment, less the host's markers and every other vendor's variables. */
export function agentEnv(agent: AgentName, added: Record<string, string> = {}): Record<string, string> {
  const belongs = (name: string) =>
    !HOST_MARKERS.test(name) && (VENDOR_VARIABLES[agent].test(name) || !isVendors(name));
  return Object.fromEntries(Object.entries({ ...childEnv(), ...added }).filter(([name]) => belongs(name)));
}

/** A function that hides the API keys of this environment wherever they appear in a text. */
export function redactor(added: Record<string, string> = {}): (text: string) => string {
  const secrets = Object.entries({ ...childEnv(), ...added })
    .filter(([name]) => /API_?KEY$/.test(name) || (isVendors(name) && /KEY$|TOKEN$|SECRET|BEARER/.test(name)))
    .map(([, value]) => value.trim())
    // A shorter value is a placeholder, and hiding it would mangle ordinary words.
    .filter((value) => value.length >= 8);
  return redactorOf(secrets);
}

function isVendors(name: string): boolean {
  return Object.values(VENDOR_VARIABLES).some((pattern) => pattern.test(name));
}
