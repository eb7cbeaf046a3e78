import { inHome } from "../../store/files.ts";
import { type AgentDefinition, paidBy, SIGNED_OUT, UNKNOWN, UP_TO_XHIGH } from "../definition.ts";
import { placeholders } from "./placeholders.ts";

export const claude: AgentDefinition = {
  label: "Claude Code",
  vendor: "anthropic",
  harness: "claude-code",
  defaultModel: null,
  efforts: [...UP_TO_XHIGH, "max"],
  capabilities: { writes: true, reads: "tool", readOnlyMcp: false },
  variables: {
    own: /^(ANTHROPIC_|CLAUDE_|AWS_BEARER_TOKEN_BEDROCK$)/,
    key: "ANTHROPIC_API_KEY",
    sessionMarkers:
      /^(CLAUDECODE|CLAUDE_(PID|PROJECT_DIR|ENV_FILE|PLUGIN_\w+)|CLAUDE_CODE_(SESSION_\w+|MESSAGING_\w+|ENTRYPOINT|SSE_PORT))$/,
  },
  program: {
    command: "claude",
    projectConfig: [],
    settingsFolders: () => [inHome(".claude"), process.env.CLAUDE_CONFIG_DIR],
    sandbox: { needs: { programs: ["bwrap", "socat"] }, placeholders },
    async probe(ask, hasKey) {
      const { text } = await ask("auth", "status");
      if (!/"loggedIn":\s*true/.test(text)) return text.includes('"loggedIn"') ? SIGNED_OUT : UNKNOWN;
      if (/"apiProvider":\s*"(?!firstParty)/.test(text)) return paidBy("provider");
      // Without a terminal, Claude Code prefers a key to a login.
      const usesKey = hasKey || /"apiKeySource"|"authMethod":\s*"api_key/.test(text);
      return paidBy(usesKey ? "api_key" : "subscription");
    },
  },
  routing: { known: [] },
  install: "npm install -g @anthropic-ai/claude-code",
  signIn: "claude auth login",
  listModels: "Use opus, sonnet, haiku, or an id that /model lists in Claude Code",
  load: async () => (await import("./adapter.ts")).adapter,
};
