import { join } from "node:path";
import { inHome, readCache } from "../../store/files.ts";
import {
  type Account,
  type AgentDefinition,
  EXPIRED,
  paidBy,
  SIGNED_OUT,
  UNKNOWN,
  UP_TO_XHIGH,
} from "../definition.ts";

export const codex: AgentDefinition = {
  label: "Codex",
  vendor: "openai",
  harness: "codex-cli",
  defaultModel: null,
  efforts: [...UP_TO_XHIGH, "max", "ultra"],
  capabilities: {
    writes: true,
    reads: "shell",
    readOnlyMcp: false,
    reportsQuota: true,
    sumsUsage: true,
    noAllowRun: "it already runs any program inside its sandbox, and has no flag to let one out",
  },
  variables: {
    own: /^(OPENAI|AZURE_OPENAI|CODEX)_/,
    key: "CODEX_API_KEY",
    usual: [
      "CODEX_HOME",
      "CODEX_CA_CERTIFICATE",
      "OPENAI_API_KEY",
      "OPENAI_BASE_URL",
      "AZURE_OPENAI_API_KEY",
    ],
    namedIn: () => join(codexHome(), "config.toml"),
    sessionMarkers: /^CODEX_((THREAD|SESSION|TOOL_CALL)_ID|VERSION|CI)$/,
  },
  program: {
    command: "codex",
    oldest: { version: "0.148.0", upgrade: "npm install -g @openai/codex@latest" },
    projectConfig: [],
    settingsFolders: () => [inHome(".codex"), codexHome()],
    sandbox: { needs: null, trial: ["sandbox", "--", "true"] },
    async settingsFault(ask) {
      return (await ask("login", "status")).text.match(/^Error loading configuration: (.+)/m)?.[1];
    },
    async probe(ask, hasKey) {
      const provider = await providerAccount();
      if (provider) return provider;
      if (hasKey) return paidBy("api_key");
      const { ok, text } = await ask("login", "status");
      if (ok && /API key/i.test(text)) return paidBy("api_key");
      if (ok) return /ChatGPT/.test(text) && loginExpired() ? EXPIRED : paidBy("subscription");
      return /Not logged in/.test(text) ? SIGNED_OUT : UNKNOWN;
    },
  },
  routing: { known: [] },
  install: "npm install -g @openai/codex",
  signIn: "codex login",
  listModels: "codex debug models",
  load: async () => (await import("./adapter.ts")).adapter,
};

export function codexHome(): string {
  return process.env.CODEX_HOME || inHome(".codex");
}

/** `login status` shows only that there is a token. */
function loginExpired(): boolean {
  return !!readCache(join(codexHome(), "auth.json"), (text) => {
    const { access_token, refresh_token } = JSON.parse(text).tokens;
    const { exp } = JSON.parse(Buffer.from(access_token.split(".")[1], "base64url").toString());
    return !refresh_token && exp * 1000 < Date.now();
  });
}

/** Codex needs no login for a provider of the user's own, only its key. Null when the login decides. */
async function providerAccount(): Promise<Account | null> {
  const { chosenProvider, userConfig } = await import("./config.ts");
  try {
    const { name, settings: provider } = chosenProvider(userConfig());
    if (name === "openai") return null;
    const key = provider?.env_key;
    if (key && !process.env[key]?.trim()) return { ...SIGNED_OUT, missingKey: key };
    return !key && provider?.requires_openai_auth === true ? null : paidBy("provider");
  } catch {
    // Doctor and the turn itself name a broken file.
    return UNKNOWN;
  }
}
