/**
 * The real Claude Code, Codex and Grok CLIs, and the xAI route, on a scripted model:
 *
 *   test.skipIf(skipRealAgent("claude"))("…", async () => {
 *     using model = scriptedModel([{ shell: "echo hi > a.txt" }, { say: "Done." }]);
 *     const env = { HOME: home, PATH: `${binDir}:/usr/bin:/bin`, ...useRealAgent("claude", { home, binDir, model }) };
 *
 * Start from an empty environment. For interactive Claude Code, pass `trust: [project]` and start it with
 * `--permission-mode manual`. The sandboxes leave /tmp writable, so keep what they must protect elsewhere.
 */
import { globSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import type { Client, ScriptedModel } from "./scripted-model.ts";

// scripts/test-oldest.sh names another folder.
const PACKAGES = process.env.CLAUDOR_TEST_AGENTS ?? join(import.meta.dir, "../real-agents/node_modules");
const PLATFORM = `${process.platform}-${process.arch}`;
const BINARIES = {
  claude: `@anthropic-ai/claude-code-${PLATFORM}/claude`,
  codex: `@openai/codex-${PLATFORM}/vendor/*/bin/codex`,
  grok: `@xai-official/grok-${PLATFORM}/bin/grok`,
};
export const MADE_UP_KEY = "made-up-key-for-tests-0123456789";

function binary(name: keyof typeof BINARIES): string | undefined {
  const [path] = globSync(BINARIES[name], { cwd: PACKAGES });
  return path && join(PACKAGES, path);
}

/** Why this agent cannot be run here, or null when it can. */
export function realAgentProblem(name: Client): string | null {
  if (name === "xai") return null;
  if (!binary(name)) return `the real ${name} is not installed (scripts/install-test-tools.sh)`;
  const addresses = Object.values(networkInterfaces()).flat();
  const isolated = addresses.length > 0 && addresses.every((address) => address?.internal);
  if (process.platform === "linux" && !isolated) {
    return `the real ${name} only runs in a loopback-only network namespace (scripts/test.sh)`;
  }
  return null;
}

const announced = new Set<string>();

/** For `skipIf`. Prints the reason, once. */
export function skipRealAgent(name: Client): boolean {
  const problem = realAgentProblem(name);
  if (problem && !announced.has(problem)) console.warn(`Skipping: ${problem}`);
  if (problem) announced.add(problem);
  return problem !== null;
}

export interface RealAgentOptions {
  home: string;
  binDir: string;
  model: ScriptedModel;
  /** Folders that interactive Claude Code should open without asking. */
  trust?: string[];
}

/** Links the CLI into `binDir`, configures it in `home`, and returns the variables to add. */
export function useRealAgent(name: Client, options: RealAgentOptions): Record<string, string> {
  const { home, binDir, model, trust = [] } = options;
  const problem = realAgentProblem(name);
  if (problem) throw new Error(`Refusing to go on: ${problem}`);
  const base = `${model.url}/${name}`;
  if (name === "xai") return { XAI_API_KEY: MADE_UP_KEY, CLAUDOR_XAI_BASE_URL: `${base}/v1` };

  mkdirSync(binDir, { recursive: true });
  rmSync(join(binDir, name), { force: true });
  symlinkSync(binary(name) as string, join(binDir, name));
  const write = (path: string, ...lines: string[]) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), `${lines.join("\n")}\n`);
  };

  if (name === "claude") {
    const state = {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [MADE_UP_KEY.slice(-20)], rejected: [] },
      projects: Object.fromEntries(trust.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
    };
    write(".claude/.claude.json", JSON.stringify(state));
    return {
      CLAUDE_CONFIG_DIR: join(home, ".claude"),
      ANTHROPIC_API_KEY: MADE_UP_KEY,
      ANTHROPIC_BASE_URL: base,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "0",
    };
  }
  if (name === "codex") {
    write(
      ".codex/config.toml",
      'model = "gpt-6-sol"',
      'model_provider = "mock"',
      "analytics.enabled = false",
      "[model_providers.mock]",
      'name = "mock"',
      `base_url = "${base}/v1"`,
      'env_key = "CODEX_MOCK_KEY"',
      "request_max_retries = 0",
      "stream_max_retries = 0",
    );
    return { CODEX_MOCK_KEY: MADE_UP_KEY };
  }
  write(
    ".grok/config.toml",
    // Offline, the fetch of its model catalog costs five seconds.
    "features.remote_fetch = false",
    ...["grok-4.6", "grok-4.5"].flatMap((id) => [
      `[model."${id}"]`,
      `base_url = "${base}/v1"`,
      'api_backend = "responses"',
      'env_key = "XAI_API_KEY"',
    ]),
  );
  return { XAI_API_KEY: MADE_UP_KEY };
}
