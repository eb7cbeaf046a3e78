import { expect } from "bun:test";
import { join } from "node:path";
import { shellQuote } from "../../src/text/shell-quote.ts";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { eventually, type Sandbox } from "../support/sandbox.ts";
import type { ScriptedModel } from "../support/scripted-model.ts";

if (!Bun.which("tmux")) console.warn("Skipping: interactive Claude Code needs tmux");
export const skip = skipRealAgent("claude") || !Bun.which("tmux");

const noSandbox = process.platform === "linux" && !(Bun.which("bwrap") && Bun.which("socat"));
if (noSandbox) console.warn("Skipping: Claude Code's sandbox needs bwrap and socat");
export const skipSandboxed = skip || noSandbox;

/** The real Claude Code in a terminal, after `claudor setup`. `allowed` stands in for the user's approvals. */
export async function claudeCode(repo: Sandbox, model: ScriptedModel, ...allowed: string[]) {
  const env: Record<string, string> = {
    ...useRealAgent("claude", { ...repo, model, trust: [repo.root] }),
    LANG: "C.UTF-8",
  };
  // Only a subscription has usage limits.
  if (repo.env.CLAUDE_CODE_OAUTH_TOKEN) delete env.ANTHROPIC_API_KEY;
  expect((await repo.run("setup", "--host", "claude", "--yes", { env })).code).toBe(0);
  const tmux = async (...args: string[]) =>
    (await repo.exec([Bun.which("tmux"), "-u", "-S", join(repo.top, "tmux"), ...args], { env })).stdout;
  const command = ["claude", "--permission-mode", "manual", "--allowedTools", ...allowed]
    .map(shellQuote)
    .join(" ");
  await tmux("new-session", "-d", "-x", "160", "-y", "60", "/bin/sh", "-c", `exec ${command}`);
  const screen = () => tmux("capture-pane", "-p");
  const shows = (text: string) =>
    eventually(async () => (await screen()).includes(text)).catch(async () => {
      throw new Error(`Claude Code never showed "${text}":\n${await screen()}`);
    });
  await shows("❯");
  return {
    shows,
    screen,
    press: (key: string) => tmux("send-keys", key),
    async type(text: string) {
      await tmux("send-keys", "-l", text);
      await shows(text.replace(/^!/, "! ").slice(-20));
      await tmux("send-keys", "Enter");
    },
    [Symbol.asyncDispose]: async () => void (await tmux("kill-server")),
  };
}
