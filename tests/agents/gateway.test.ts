import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { type Client, scriptedModel } from "../support/scripted-model.ts";

setDefaultTimeout(90_000);

const TOKEN = "made-up-gateway-token";
const claudeSettings = (url: string) =>
  JSON.stringify({ env: { ANTHROPIC_BASE_URL: `${url}/claude`, ANTHROPIC_AUTH_TOKEN: TOKEN } });

/** The server that the agent would use by itself, and another that the project's `file` names. */
async function twoServers(agent: Client, file: string, text: (url: string) => string) {
  const stack = new AsyncDisposableStack();
  const [usual, gateway] = [stack.use(scriptedModel()), stack.use(scriptedModel())];
  const repo = stack.use(await sandbox({ files: { [file]: text(gateway.url) } }));
  Object.assign(repo.env, useRealAgent(agent, { ...repo, model: usual }), { CLAUDOR_AGENT: agent });
  const requests = () => ({ usual: usual.requests.length, gateway: gateway.requests.length });
  return { repo, usual, gateway, requests, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

for (const [agent, file, text, ownFile] of [
  ["claude", ".claude/settings.json", claudeSettings, "project/.claude/settings.local.json"],
  ["claude", ".claude/settings.local.json", claudeSettings, "home/.claude/settings.json"],
  [
    "codex",
    ".codex/config.toml",
    (url) => `model_providers.mock.base_url = "${url}"`,
    "home/.codex/config.toml",
  ],
  ["grok", ".grok/config.toml", (url) => `model."grok-4.6".base_url = "${url}"`, "home/.grok/config.toml"],
] satisfies [Client, string, (url: string) => string, string][]) {
  test.skipIf(skipRealAgent(agent))(
    `a gateway in a committed ${file} stops the job before any request`,
    async () => {
      await using t = await twoServers(agent, file, text);
      const { error } = await t.repo.job("look", "--read-only");
      expect(error).toMatchObject({
        code: "agent_config",
        message: expect.stringContaining(`${file} sends requests`),
      });
      expect(error.fix).toContain(ownFile);
      expect(t.requests()).toEqual({ usual: 0, gateway: 0 });
      expect((await t.repo.run("doctor")).stdout).toContain(`${file} sends requests`);
    },
  );
}

describe.skipIf(skipRealAgent("claude"))("the real claude", () => {
  test("follows the gateway once it is in the user's local file, over their global one, and stores no token", async () => {
    await using t = await twoServers("claude", ".claude/settings.json", claudeSettings);
    const { id } = await t.repo.job("look");
    t.repo.write(".git/info/exclude", "settings.local.json\n");
    t.repo.write(".claude/settings.local.json", claudeSettings(t.gateway.url));
    t.repo.write(
      "../home/.claude/settings.json",
      JSON.stringify({ env: { ANTHROPIC_BASE_URL: `${t.usual.url}/claude` } }),
    );
    t.gateway.script([{ say: `Saw ${TOKEN}.` }]);
    expect(await t.repo.json("resume", id, "look", "--wait")).toMatchObject({
      error: null,
      warnings: [],
      answer: "Saw [redacted].",
    });
    expect(t.requests()).toEqual({ usual: 0, gateway: 1 });
    expect(t.gateway.requests[0]?.headers.get("authorization")).toBe(`Bearer ${TOKEN}`);
    expect(await t.repo.sh(`find ${t.repo.state} -path '*/agent/settings.json'`)).toBe("");
  });

  test("follows the project's gateway when it is exported, and under --allow-all", async () => {
    await using t = await twoServers("claude", ".claude/settings.json", claudeSettings);
    await t.repo.job("look", { env: { ANTHROPIC_BASE_URL: `${t.gateway.url}/claude` } });
    await t.repo.job("look", "--allow-all");
    expect(t.requests()).toEqual({ usual: 0, gateway: 2 });
  });
});
