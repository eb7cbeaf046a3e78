import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import { inHome, readIfPresent } from "../../store/files.ts";
import {
  type AgentDefinition,
  CLAUDE_SETTINGS,
  paidBy,
  SIGNED_OUT,
  UNKNOWN,
  UP_TO_XHIGH,
} from "../definition.ts";

export const CONFIG_FILE = ".grok/config.toml";
export const PROFILE_FILE = ".grok/sandbox.toml";
export const PROFILE_HEADING = "# Put here by claudor for the start of one turn.";

export const grok: AgentDefinition = {
  label: "Grok CLI",
  vendor: "xai",
  harness: "grok-cli",
  defaultModel: null,
  efforts: UP_TO_XHIGH,
  capabilities: { writes: true, reads: "tool", readOnlyMcp: false },
  variables: {
    own: /^(XAI|GROK)_/,
    key: "XAI_API_KEY",
    usual: [
      ...["GROK_HOME", "GROK_CONFIG_PATH", "GROK_MODELS_BASE_URL", "GROK_CLI_CHAT_PROXY_BASE_URL"],
      ...["GROK_TELEMETRY_ENABLED", "GROK_TELEMETRY_TRACE_UPLOAD", "GROK_TELEMETRY_MIXPANEL_ENABLED"],
      ...["GROK_FEEDBACK_ENABLED", "GROK_MEMORY", "GROK_WEB_FETCH", "GROK_RESPECT_GITIGNORE"],
    ],
    sessionMarkers: /^GROK_(AGENT|SESSION_ID)$/,
    namedIn: () => inGrokHome("config.toml"),
  },
  program: {
    command: "grok",
    oldest: { version: "1.0.41", upgrade: "npm install -g @xai-official/grok@latest" },
    projectConfig: [CONFIG_FILE, ".grok/hooks", PROFILE_FILE, ".mcp.json", ...CLAUDE_SETTINGS],
    settingsFolders: () => [inHome(".grok"), process.env.GROK_HOME],
    sandbox: {
      needs: { programs: ["bwrap"] },
      placeholders: ({ cwd }) => [PROFILE_FILE, CONFIG_FILE].map((name) => join(cwd, name)).filter(isOurs),
      trial: ["--no-auto-update", "--sandbox", "read-only", "inspect"],
    },
    async settingsFault(ask) {
      const { text } = await ask("--no-auto-update", "inspect");
      const [, reason, key] = text.match(/the config does not load: (.+)(?:\n(in `.+))?/) ?? [];
      return key ? `${reason} ${key}` : reason;
    },
    async probe(ask, hasKey) {
      if (hasKey) return paidBy("api_key");
      const { ok, text } = await ask("models");
      if (/not authenticated/i.test(text)) return SIGNED_OUT;
      if (/using (its own API key|\w+_API_KEY)/.test(text)) return paidBy("api_key");
      return ok ? paidBy("subscription") : UNKNOWN;
    },
  },
  routing: null,
  install: "npm install -g @xai-official/grok",
  signIn: "grok login",
  listModels: "grok models",
  load: async () => (await import("./adapter.ts")).adapter,
};

/** Whether we put this settings file into a copy. */
export function isOurs(file: string): boolean {
  const entry = (path: string) => lstatSync(path, { throwIfNoEntry: false });
  const isPlain = entry(dirname(file))?.isDirectory() && entry(file)?.isFile();
  return !!isPlain && !!readIfPresent(file)?.startsWith(PROFILE_HEADING);
}

export function inGrokHome(name: string): string {
  return join(process.env.GROK_HOME || inHome(".grok"), name);
}
