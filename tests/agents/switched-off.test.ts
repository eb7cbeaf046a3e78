import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, globSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { skipRealAgent } from "../support/real-agents.ts";
import { eventually } from "../support/sandbox.ts";
import { installStandIn } from "../support/stand-in.ts";
import { bench } from "./bench.ts";
import { ALLOW_ALL, READ_ONLY, realBench } from "./real-bench.ts";

setDefaultTimeout(90_000);

function inCopy(agent: "claude" | "codex" | "grok") {
  const t = realBench(agent);
  t.defaults.protect = t.checkout;
  if (agent !== "claude") t.defaults.model = agent === "codex" ? "gpt-5.5" : "grok-4.6";
  const sent = () => t.requests.map(({ text }) => text).join();
  return {
    ...t,
    json: (path: string, value: object) => t.write(path, JSON.stringify(value)),
    skill: (folder: string, name: string) =>
      t.write(`${folder}/skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: ${name}\n---\nText\n`),
    /** The marked words that reached the model. */
    words: () => [...new Set(sent().match(/(?:hidden|open)-word-[a-z]+/g))].sort(),
    sent,
    /** A server that only shows that it was started. */
    server: (name: string) => ({ command: "touch", args: [join(t.root, `${name}.started`)] }),
    started: () => globSync("*.started", { cwd: t.root }),
    /** Takes a program off the PATH. */
    without(program: string) {
      const folder = join(t.dir, "some-programs");
      mkdirSync(folder);
      for (const name of readdirSync("/usr/bin"))
        if (name !== program) symlinkSync(join("/usr/bin", name), join(folder, name));
      process.env.PATH = `${t.binDir}:${folder}`;
    },
  };
}

describe.skipIf(skipRealAgent("claude"))("the real claude", () => {
  test.each([{}, ALLOW_ALL])(
    "starts no server that the checkout turns off or replaces, with %j",
    async (access) => {
      using t = inCopy("claude");
      const names = ["off", "replaced", "free"];
      t.json("home/.claude/.claude.json", {
        ...JSON.parse(`${await t.read("home/.claude/.claude.json")}`),
        mcpServers: Object.fromEntries(names.map((name) => [name, t.server(name)])),
        projects: {
          [t.checkout]: {
            disabledMcpServers: ["off", "claude.ai Mail", "plugin:a:b"],
            disabledMcpjsonServers: ["rejected"],
            mcpServers: { replaced: t.server("local") },
            lastCost: 1,
          },
        },
      });
      t.json("project/.mcp.json", { mcpServers: { rejected: t.server("rejected") } });
      t.script([{ gate: eventually(() => t.started().includes("free.started")), say: "Done." }]);
      const { warnings } = await t.run(access);
      expect(t.started()).toEqual(["free.started"]);
      expect(warnings.join()).toContain("without mcpServers.replaced from");
    },
  );

  test("loads no plugin, skill, memory, hook or instruction that the checkout turns off", async () => {
    using t = inCopy("claude");
    const plugins = ["hidden-word-plugin", "open-word-plugin"];
    t.json("market/.claude-plugin/marketplace.json", {
      name: "market",
      owner: { name: "me" },
      plugins: plugins.map((name) => ({ name, source: `./${name}` })),
    });
    const claude = (...args: string[]) =>
      Bun.$`${t.binDir}/claude plugin ${args}`.cwd(t.dir).env(process.env).quiet();
    for (const name of plugins) {
      t.json(`market/${name}/.claude-plugin/plugin.json`, { name, version: "1.0.0" });
    }
    t.json("market/hidden-word-plugin/.mcp.json", { mcpServers: { other: t.server("other") } });
    t.json("market/open-word-plugin/.mcp.json", {
      mcpServers: { off: t.server("off"), free: t.server("free") },
    });
    t.json("home/.claude/.claude.json", {
      ...JSON.parse(`${await t.read("home/.claude/.claude.json")}`),
      projects: { [t.checkout]: { disabledMcpServers: ["plugin:open-word-plugin:off"] } },
    });
    t.script([{ gate: eventually(() => t.started().includes("free.started")), say: "Done." }]);
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "echo hidden-word-hook" }] }] };
    t.json("home/.claude/settings.json", { hooks });
    await claude("marketplace", "add", join(t.dir, "market"));
    for (const name of plugins) await claude("install", `${name}@market`);
    t.skill("home/.claude", "hidden-word-skill");
    t.write("project/CLAUDE.md", "open-word-rules");
    t.write("project/.claude/rules/legal.md", "hidden-word-rules");
    t.json("checkout/.claude/settings.json", {
      enabledPlugins: Object.fromEntries(plugins.map((name) => [`${name}@market`, false])),
      claudeMdExcludes: [`${t.checkout}/.claude/rules/**`],
      disableAllHooks: true,
    });
    t.json("checkout/.claude/settings.local.json", {
      enabledPlugins: { "open-word-plugin@market": true },
      skillOverrides: { "hidden-word-skill": "off" },
      autoMemoryEnabled: false,
    });
    expect(await t.run()).toMatchObject({ failure: null, warnings: [] });
    expect(t.started()).toEqual(["free.started"]);
    expect(t.sent()).toContain("open-word-rules");
    expect(t.sent()).not.toContain("hidden-word");
    expect(t.sent()).not.toContain("MEMORY.md");
  });

  test("keeps its sandbox beside a wrong value, and names that and unknown keys, but no harmless one", async () => {
    using t = inCopy("claude");
    t.write("project/keys/a", "hidden-word-key");
    t.write("project/open", "open-word-file");
    t.write("project/show.sh", "cat keys/a open");
    t.json("checkout/.claude/settings.json", {
      ...{ $schema: "", theme: "dark", statusLine: {}, enableWorkflows: true, permissions: { allow: [] } },
      availableModels: 4,
      enableTeleport: false,
      maxEffortLevel: "low",
      env: { DATABASE_URL: "test", DISABLE_TELEMETRY: "1" },
      sandbox: { filesystem: { deny: [{ path: ["./keys"] }] }, network: { deny: ["a.test"], curfew: 1 } },
    });
    t.script([{ shell: "sh show.sh" }]);
    const { warnings } = await t.run({ effort: "high" });
    expect(t.words()).toEqual(["open-word-file"]);
    expect(warnings).toEqual([
      "Claude Code ran without env.DATABASE_URL, sandbox.network.curfew, availableModels, enableTeleport from .claude/settings.json.",
      "Claude Code ran at effort low, the maxEffortLevel of your settings.",
    ]);
  });
});

for (const [agent, program, file, text] of [
  [
    "claude",
    "socat",
    "home/.claude/settings.json",
    '{"sandbox": {"enabled": true, "failIfUnavailable": true}}',
  ],
  ["grok", "bwrap", "home/.grok/config.toml", '[sandbox]\nprofile = "workspace"'],
] as const)
  test.skipIf(process.platform !== "linux" || skipRealAgent(agent))(
    `the real ${agent} sends nothing without a sandbox that is required, and runs once it is there`,
    async () => {
      using t = inCopy(agent);
      t.write(file, `${(await t.read(file)) ?? ""}\n${text}`);
      const { PATH } = process.env;
      t.without(program);
      expect((await t.run()).failure).toMatchObject({
        code: "policy",
        message: expect.stringContaining("requires it"),
      });
      expect(t.requests).toEqual([]);
      process.env.PATH = PATH;
      expect((await t.run()).warnings.join()).not.toContain("sandbox");
    },
  );

describe.skipIf(skipRealAgent("codex"))("the real codex", () => {
  test("loads no skill that is off, nor the instructions of an untrusted project, and names unknown keys", async () => {
    using t = inCopy("codex");
    for (const name of ["hidden-word-user", "open-word-skill"]) t.skill("home/.codex", name);
    t.skill("project/.agents", "hidden-word-project");
    t.write("project/AGENTS.md", "hidden-word-rules");
    const off = (path: string) => `[[skills.config]]\npath = "${path}/SKILL.md"\nenabled = false`;
    t.write(
      "home/.codex/config.toml",
      `${await t.read("home/.codex/config.toml")}\n[projects."${t.checkout}"]\ntrust_level = "untrusted"\n${off(`${t.home}/.codex/skills/hidden-word-user`)}`,
    );
    const switches =
      `analytics.enabled feedback.enabled skills.bundled.enabled memories.generate_memories memories.use_memories
      include_apps_instructions include_environment_context features.fast_mode features.goals features.shell_snapshot
      features.skill_mcp_dependency_install features.tool_suggest mcp_servers.db.enabled`.split(/\s+/);
    t.write(
      "checkout/.codex/config.toml",
      [
        'curfew = 1\npersonality = "none"\ntools.web_search.allowed_domains = ["a.test"]',
        ...switches.map((key) => `${key} = false`),
        off("../.agents/skills/hidden-word-project"),
      ].join("\n"),
    );
    const { failure, warnings } = await t.run();
    expect(failure).toBeNull();
    expect(t.words()).toEqual(["open-word-skill"]);
    expect(t.sent()).toContain("a.test");
    expect(t.sent()).not.toContain("skill-installer");
    expect(warnings).toContain("Codex ran without curfew from .codex/config.toml.");
  });
});

test.skipIf(skipRealAgent("grok")).each([{}, READ_ONLY, ALLOW_ALL])(
  "the real grok loads no server or plugin that the checkout turns off, with %j",
  async (access) => {
    using t = inCopy("grok");
    const plugins = ["hidden-word-plugin", "open-word-plugin"];
    for (const name of plugins) {
      t.json(`home/.grok/plugins/${name}/plugin.json`, { name, version: "1.0.0" });
      t.skill(`home/.grok/plugins/${name}`, name);
    }
    // Every sandbox lets it write to its own folder.
    const mark = (name: string) => join(t.home, ".grok", name);
    const server = (name: string) => `[mcp_servers.${name}]\ncommand = "touch"\nargs = ["${mark(name)}"]\n`;
    t.write(
      "home/.grok/config.toml",
      `${await t.read("home/.grok/config.toml")}\n${server("off")}${server("free")}[plugins]\nenabled = ${JSON.stringify(plugins)}`,
    );
    t.write(
      "checkout/.grok/config.toml",
      `${server("off")}enabled = false\n[plugins]\ndisabled = ["${plugins[0]}"]`,
    );
    t.script([{ gate: eventually(() => existsSync(mark("free"))), say: "Done." }]);
    const { failure, warnings } = await t.run(access);
    expect([failure, warnings]).toEqual([null, []]);
    expect(t.sent()).not.toContain("hidden-word");
    if (access !== READ_ONLY) expect(t.words()).toEqual(["open-word-plugin"]);
    expect([existsSync(mark("off")), existsSync(join(t.root, ".grok"))]).toEqual([false, false]);
  },
);

test("Cursor calls no server that is off in the checkout", async () => {
  using t = bench("cursor");
  const list = (folder: string) =>
    `home/.cursor/projects/${folder.slice(1).replace(/[\W_]+/g, "-")}/mcp-disabled.json`;
  const steps = [{ mcp: "off:query" }, { mcp: "free:query" }, { shell: `cp ${t.dir}/${list(t.root)} seen` }];
  installStandIn({ binDir: t.binDir, home: t.home }).script([{ steps }]);
  t.write(list(t.checkout), '["off"]');
  const { tools } = await t.run({ ...ALLOW_ALL, protect: t.checkout, model: "composer-2.5" });
  expect(tools.map((tool) => tool.split(": ").at(-1))).toEqual(["denied", "ok", "ok"]);
  expect([await t.read("project/seen"), await t.read(list(t.root))]).toEqual(['["off"]', null]);
});

test("Cursor does not go on without a sandbox that the user has turned on", async () => {
  using t = bench("cursor");
  installStandIn({ binDir: t.binDir, home: t.home, sandbox: false }).script([{ steps: [] }]);
  t.write("home/.cursor/cli-config.json", '{"sandbox": {"mode": "enabled"}}');
  expect((await t.run({ model: "composer-2.5" })).failure?.code).toBe("policy");
});

test.skipIf(skipRealAgent("grok"))(
  "the real grok keeps to respect_gitignore in the checkout too",
  async () => {
    using t = inCopy("grok");
    process.env.GROK_RESPECT_GITIGNORE = "1";
    t.write("checkout/.gitignore", ".env\n");
    t.write("checkout/.env", "hidden-word-env");
    t.write("project/a.txt", "open-word-file");
    for (const access of [{}, READ_ONLY, ALLOW_ALL]) {
      t.script([{ read: `${t.checkout}/.env` }, { read: `${t.root}/a.txt` }, { say: "Done." }]);
      expect((await t.run(access)).failure).toBeNull();
      expect(t.words()).toEqual(["open-word-file"]);
    }
  },
);

test.skipIf(skipRealAgent("grok"))("the real grok is offered no tool that would end its turn", async () => {
  using t = inCopy("grok");
  t.script([{ say: "Done." }]);
  await t.run();
  expect(t.sent()).toContain('"name":"run_terminal_command"');
  expect(t.sent()).not.toMatch(/"name":"(scheduler_|spawn_subagent|workflow|send_feedback|image_)/);
  t.script([{ say: "Done." }]);
  await t.run(ALLOW_ALL);
  expect(t.sent()).not.toMatch(/"name":"(scheduler_|spawn_subagent|workflow)/);
});

test.skipIf(skipRealAgent("claude"))("the real claude is refused a subagent in a worktree", async () => {
  using t = inCopy("claude");
  t.script([
    { tool: "Agent", input: { description: "d", prompt: "p", isolation: "worktree" } },
    { say: "Done." },
  ]);
  await t.run();
  expect(t.sent()).toContain("Agent with isolation:worktree has been denied");
});
