import { existsSync, globSync, lstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import { inHome, readCache } from "../../store/files.ts";
import { type AgentDefinition, EXPIRED, paidBy, SIGNED_OUT, UNKNOWN, UP_TO_XHIGH } from "../definition.ts";
import type { Turn } from "../types.ts";

export const claude: AgentDefinition = {
  label: "Claude Code",
  vendor: "anthropic",
  harness: "claude-code",
  defaultModel: null,
  efforts: [...UP_TO_XHIGH, "max"],
  capabilities: { writes: true, reads: "tool", readOnlyMcp: false, reportsQuota: true },
  variables: {
    own: /^(ANTHROPIC_|CLAUDE_|AWS_BEARER_TOKEN_BEDROCK$)/,
    key: "ANTHROPIC_API_KEY",
    otherKeys: ["AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    usual: [
      ...["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_MODEL"],
      ...["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"],
      ...[
        "CLAUDE_CODE_USE_BEDROCK",
        "ANTHROPIC_BEDROCK_BASE_URL",
        "AWS_BEARER_TOKEN_BEDROCK",
        "AWS_PROFILE",
        "AWS_REGION",
      ],
      ...["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CA_BUNDLE"],
      ...[
        "CLAUDE_CODE_USE_VERTEX",
        "ANTHROPIC_VERTEX_BASE_URL",
        "ANTHROPIC_VERTEX_PROJECT_ID",
        "CLOUD_ML_REGION",
      ],
      ...["GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT"],
      ...["CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_RESOURCE"],
      ...["CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "CLAUDE_CODE_SCRIPT_CAPS", "CLAUDE_CODE_SHELL_PREFIX"],
      ...[
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "DISABLE_AUTOUPDATER",
        "ENABLE_CLAUDEAI_MCP_SERVERS",
      ],
      ...[
        "NONESSENTIAL_TRAFFIC",
        "AUTO_MEMORY",
        "CLAUDE_MDS",
        "WEB_FETCH",
        "ARTIFACT",
        "EXPERIMENTAL_BETAS",
      ].map((what) => `CLAUDE_CODE_DISABLE_${what}`),
    ],
    sessionMarkers:
      /^(CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE|PLUGIN_\w+)|CLAUDE_CODE_((SESSION|MESSAGING|CHILD|PERSONS|STARTER)_\w+|ENTRYPOINT|EXECPATH|(SSE|HOST_\w+)_PORT))$/,
  },
  program: {
    command: "claude",
    oldest: { version: "2.1.259", upgrade: "claude update" },
    hiddenLogin() {
      // The Claude Code that started this shell is signed in, and this is the one way that does not get here.
      const { CLAUDECODE, CLAUDE_CODE_OAUTH_TOKEN, ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN } = process.env;
      if (!CLAUDECODE || CLAUDE_CODE_OAUTH_TOKEN || ANTHROPIC_API_KEY || ANTHROPIC_AUTH_TOKEN) return null;
      return {
        message:
          "Claude Code hides CLAUDE_CODE_OAUTH_TOKEN from the commands that it runs, and has no stored login.",
        fix: "Run claudor from a terminal that has the variable, or store a login with /login in Claude Code",
      };
    },
    projectConfig: [],
    settingsFolders: () => [inHome(".claude"), process.env.CLAUDE_CONFIG_DIR],
    sandbox: { needs: { programs: ["bwrap", "socat"] }, placeholders },
    async probe(ask, hasKey) {
      const { text } = await ask("auth", "status");
      if (!/"loggedIn":\s*true/.test(text)) return text.includes('"loggedIn"') ? SIGNED_OUT : UNKNOWN;
      if (/"apiProvider":\s*"(?!firstParty)/.test(text)) return paidBy("provider");
      // Without a terminal, Claude Code prefers a key to a login.
      const usesKey = hasKey || /"apiKeySource"|"authMethod":\s*"api_key/.test(text);
      if (usesKey || hasBearerKey()) return paidBy("api_key");
      return /"authMethod":\s*"claude\.ai"/.test(text) && loginExpired() ? EXPIRED : paidBy("subscription");
    },
  },
  routing: { known: [] },
  install: "npm install -g @anthropic-ai/claude-code",
  signIn: "claude auth login",
  listModels: "Use opus, sonnet, haiku, or an id that /model lists in Claude Code",
  load: async () => (await import("./adapter.ts")).adapter,
};

/** A gateway's key, which `auth status` words like a subscription's token. */
function hasBearerKey(): boolean {
  const inSettings = readCache(join(claudeHome(), "settings.json"), (text) =>
    JSON.parse(text).env.ANTHROPIC_AUTH_TOKEN.trim(),
  );
  return !!(inSettings || process.env.ANTHROPIC_AUTH_TOKEN?.trim());
}

/** `auth status` shows only that there is a token. On macOS the keychain has it, and a file may be stale. */
function loginExpired(): boolean {
  if (process.platform === "darwin") return false;
  const file = join(claudeHome(), ".credentials.json");
  return !!readCache(file, (text) => {
    const { refreshToken, expiresAt } = JSON.parse(text).claudeAiOauth;
    return !refreshToken && !!expiresAt && expiresAt < Date.now();
  });
}

export function claudeHome(): string {
  return process.env.CLAUDE_CONFIG_DIR || inHome(".claude");
}

export const MANAGED_SETTINGS =
  "/{etc/claude-code,Library/Application Support/ClaudeCode}/managed-settings{.json,.d/*.json}";

/** Where an administrator's settings may be. */
export function managedFiles(): string[] {
  return [join(claudeHome(), "remote-settings.json"), ...globSync(MANAGED_SETTINGS)];
}

/** With CLAUDE_CODE_SUBPROCESS_ENV_SCRUB, it makes an ordinary empty file for each of these as it starts. */
export const SCRUB_FILES =
  `.env .env.local .env.development .env.development.local .env.production .env.production.local .env.test
  .env.test.local .gitmodules .npmrc .yarnrc .yarnrc.yml bunfig.toml package.json package-lock.json pnpm-lock.yaml
  yarn.lock`.split(/\s+/);
/** The time of last change that marks such a file. Any write takes the mark off, and no crash does. */
export const SCRUB_MARK = new Date("2000-01-02T03:04:06Z");

/** The empty files that its sandbox leaves: read-only ones, and marked ones. */
export function placeholders({ root, cwd }: Pick<Turn, "root" | "cwd">): string[] {
  const found = [...new Set([root, cwd])].flatMap((folder) => [
    ...globSync([".*", ".claude/*"], { cwd: folder })
      .map((name) => join(folder, name))
      .filter((path) => ((emptyFile(path)?.mode ?? 0o222) & 0o222) === 0),
    ...SCRUB_FILES.map((name) => join(folder, name)).filter((path) => emptyFile(path) && isMarked(path)),
  ]);
  return [...new Set(found)];
}

export function isMarked(path: string): boolean {
  return existsSync(path) && lstatSync(path).mtimeMs === SCRUB_MARK.getTime();
}

export function emptyFile(path: string): Stats | undefined {
  const file = lstatSync(path, { throwIfNoEntry: false });
  return file?.isFile() && file.size === 0 ? file : undefined;
}
