import { join } from "node:path";
import { ClaudorError } from "../errors.ts";
import { agentEnv } from "./credentials.ts";
import { inHome, readIfPresent, writePrivate } from "./files.ts";
import { cliVersion, findCli } from "./find-cli.ts";
import type { AgentName } from "./types.ts";

interface Account {
  /** Null when the agent would not say. A key counts, though only a model call could show that it is valid. */
  signedIn: boolean | null;
  /** What pays for a turn. `provider` is a cloud or gateway in the agent's own configuration. */
  billing: "api_key" | "subscription" | "provider" | null;
  /** Cursor's model ids for this account. */
  models: string[] | null;
}

export interface Probe extends Account {
  /** Null when it is not installed, and for an API. */
  cli: string | null;
  version: string | null;
}

export interface ProbeOptions {
  /** The program, if not the one on PATH. */
  cli?: string | null;
  cacheDir: string;
  /** Ask again, even within the hour. */
  fresh?: boolean;
}

type Ask = (...args: string[]) => Promise<{ text: string; ok: boolean }>;

const CACHE_MS = 3_600_000;
const ANSWER_MS = 20_000;
const KEYS: Record<AgentName, string> = {
  cursor: "CURSOR_API_KEY",
  claude: "ANTHROPIC_API_KEY",
  codex: "CODEX_API_KEY",
  grok: "XAI_API_KEY",
  xai: "XAI_API_KEY",
};
const SIGNED_OUT: Account = { signedIn: false, billing: null, models: null };
const UNKNOWN: Account = { ...SIGNED_OUT, signedIn: null };
const paidBy = (billing: Account["billing"]): Account => ({ signedIn: true, billing, models: null });

/** Whether an agent is installed and signed in. It calls no model. */
export async function probeAgent(agent: AgentName, options: ProbeOptions): Promise<Probe> {
  const env = agentEnv(agent);
  const hasKey = !!env[KEYS[agent]];
  if (agent === "xai") return { cli: null, version: null, ...(hasKey ? paidBy("api_key") : SIGNED_OUT) };
  const cli = installed(agent, options.cli);
  if (!cli) return { cli, version: null, ...SIGNED_OUT };

  const cache = join(options.cacheDir, `probe-${agent}-${Bun.hash(`${cli}:${hasKey}`).toString(36)}`);
  const cached = options.fresh ? null : readIfPresent(cache);
  const known = cached ? (JSON.parse(cached) as { at: number; probe: Probe }) : null;
  // Someone who was told to sign in may just have done so.
  if (known?.probe.signedIn && Date.now() - known.at < CACHE_MS) return known.probe;

  const [version, account] = await Promise.all([
    cliVersion(cli, { cacheDir: options.cacheDir, env }),
    ACCOUNTS[agent](asker(cli, env), hasKey),
  ]);
  const probe = { cli, version, ...account };
  writePrivate(cache, JSON.stringify({ at: Date.now(), probe }));
  return probe;
}

function installed(agent: AgentName, cli?: string | null): string | null {
  try {
    return findCli(agent, cli ?? undefined);
  } catch (error) {
    if (error instanceof ClaudorError && error.code === "cli_missing") return null;
    throw error;
  }
}

function asker(cli: string, env: Record<string, string>): Ask {
  return async (...args) => {
    // Outside the project, so that nothing in it is loaded.
    const child = Bun.spawn([cli, ...args], {
      cwd: "/",
      env,
      stderr: "pipe",
      timeout: ANSWER_MS,
      killSignal: "SIGKILL",
    });
    const printed = Promise.all([child.stdout.text(), child.stderr.text()]);
    const ok = (await child.exited) === 0;
    return { ok, text: child.signalCode ? "" : Bun.stripANSI((await printed).join("\n")) };
  };
}

const ACCOUNTS: Record<Exclude<AgentName, "xai">, (ask: Ask, hasKey: boolean) => Promise<Account>> = {
  async cursor(ask, hasKey) {
    const [status, list] = await Promise.all([ask("status", "--format", "json"), ask("models")]);
    const ids = [...list.text.matchAll(/^(\S+) - /gm)].map(([, id]) => id as string);
    const login = status.text.match(/"isAuthenticated":\s*(true|false)/)?.[1];
    if (!hasKey && login !== "true") return login ? SIGNED_OUT : UNKNOWN;
    return { ...paidBy(hasKey ? "api_key" : "subscription"), models: list.ok && ids.length > 0 ? ids : null };
  },
  async claude(ask, hasKey) {
    const { text } = await ask("auth", "status");
    if (!/"loggedIn":\s*true/.test(text)) return text.includes('"loggedIn"') ? SIGNED_OUT : UNKNOWN;
    if (/"apiProvider":\s*"(?!firstParty)/.test(text)) return paidBy("provider");
    // Without a terminal, Claude Code prefers a key to a login.
    return paidBy(
      hasKey || /"apiKeySource"|"authMethod":\s*"api_key/.test(text) ? "api_key" : "subscription",
    );
  },
  async codex(ask, hasKey) {
    if (hasKey) return paidBy("api_key");
    const { ok, text } = await ask("login", "status");
    if (ok) return paidBy(/API key/i.test(text) ? "api_key" : "subscription");
    return /Not logged in/.test(text) && !usesOwnProvider() ? SIGNED_OUT : UNKNOWN;
  },
  async grok(ask, hasKey) {
    if (hasKey) return paidBy("api_key");
    const { ok, text } = await ask("models");
    if (/not authenticated/i.test(text)) return SIGNED_OUT;
    return ok ? paidBy("subscription") : UNKNOWN;
  },
};

/** Codex needs no login for a provider of the user's own. */
function usesOwnProvider(): boolean {
  const config = readIfPresent(join(process.env.CODEX_HOME || inHome(".codex"), "config.toml"));
  return /^\s*model_provider\s*=\s*["'](?!openai["'])/m.test(config ?? "");
}
