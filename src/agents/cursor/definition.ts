import { join } from "node:path";
import { inHome } from "../../store/files.ts";
import {
  type AgentDefinition,
  CLAUDE_SETTINGS,
  paidBy,
  SIGNED_OUT,
  UNKNOWN,
  UP_TO_XHIGH,
} from "../definition.ts";

export const cursor: AgentDefinition = {
  label: "Cursor",
  vendor: null,
  harness: "cursor-agent",
  defaultModel: "composer-2.5",
  efforts: { advice: effortAdvice },
  capabilities: { writes: true, reads: "tool", readOnlyMcp: true },
  variables: {
    own: /^CURSOR_/,
    key: "CURSOR_API_KEY",
    usual: ["CURSOR_CONFIG_DIR"],
    sessionMarkers:
      /^CURSOR_(AGENT|CONVERSATION_ID|TRACE_ID|PROJECT_DIR|PLUGIN_ROOT|TRANSCRIPT_PATH|VERSION|SANDBOX)$/,
  },
  program: {
    command: "cursor-agent",
    // Grok's CLI also installs an `agent`; only Cursor's prints a bare dated build.
    alias: { command: "agent", version: /^\d{4}\.\d\d\.\d\d-[\w-]+$/ },
    projectConfig: [".cursor/hooks.json", ".cursor/mcp.json", ".cursor/sandbox.json", ...CLAUDE_SETTINGS],
    settingsFolders: () => [inHome(".cursor"), cursorConfigDir()],
    sandbox: {
      readsAll: true,
      needs: "landlock",
    },
    async probe(ask, hasKey) {
      const [status, list] = await Promise.all([ask("status", "--format", "json"), ask("models")]);
      const ids = list.text.match(/^\S+(?= - )/gm);
      const login = status.text.match(/"isAuthenticated":\s*(true|false)/)?.[1];
      // `status` shows only that there is a token. Listing the models uses it.
      if (!list.ok && /Authentication required|API key is invalid/i.test(list.text)) return SIGNED_OUT;
      if (!hasKey && login !== "true") return login ? SIGNED_OUT : UNKNOWN;
      return { ...paidBy(hasKey ? "api_key" : "subscription"), models: list.ok ? ids : null };
    },
  },
  routing: {
    known: [
      { model: "composer-2.5", minutes: [1, 1], deep: false },
      { model: "grok-4.7-high", minutes: [5, 12], deep: true },
    ],
    included: /^(composer-2\.5|(cursor-)?grok-4\.[5-7])\b/,
  },
  install: "curl https://cursor.com/install -fsS | bash",
  signIn: "cursor-agent login",
  listModels: "cursor-agent models",
  load: async () => (await import("./adapter.ts")).adapter,
};

/** Where the user's own Cursor CLI keeps `cli-config.json`. */
export function cursorConfigDir(): string {
  const { CURSOR_CONFIG_DIR, XDG_CONFIG_HOME } = process.env;
  return CURSOR_CONFIG_DIR || (XDG_CONFIG_HOME ? join(XDG_CONFIG_HOME, "cursor") : inHome(".cursor"));
}

function effortAdvice(model: string, effort: string): string {
  const [, family = "", fast = ""] = model.match(/^(.*?)(?:-(?:low|medium|x?high|max))?(-fast)?$/) ?? [];
  const level = [...UP_TO_XHIGH, "max"].includes(effort) ? effort : "high";
  return /^(composer|auto)/.test(family)
    ? `${family} has no effort levels: drop --effort, or use a model that has, such as --model grok-4.7-${level}`
    : `Drop --effort and use --model ${family}-${level}${fast}`;
}
