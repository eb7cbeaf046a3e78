import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { inBothPlaces } from "../../src/agents/restrictions/path-rules.ts";
import { skipRealAgent } from "../support/real-agents.ts";
import { eventually } from "../support/sandbox.ts";
import { installStandIn } from "../support/stand-in.ts";
import { bench } from "./bench.ts";
import { ALLOW_ALL, READ_ONLY, realBench } from "./real-bench.ts";

setDefaultTimeout(90_000);

/** A copy and its checkout, which both hold files that must not reach the model, and one that may. */
function withSecrets(agent: "claude" | "codex" | "grok") {
  const t = realBench(agent);
  t.defaults.protect = t.checkout;
  // The oldest Codex knows this one too.
  if (agent === "codex") t.defaults.model = "gpt-5.6-terra";
  for (const place of ["project", "checkout"]) {
    for (const name of ["private.txt", "keys/mine.txt"]) t.write(`${place}/${name}`, "HIDDEN-WORDS");
    t.write(`${place}/open.txt`, "OPEN-WORDS");
  }
  const paths = ["project/private.txt", "project/keys/mine.txt", "checkout/private.txt", "project/open.txt"];
  return {
    ...t,
    paths: paths.map((path) => join(t.dir, path)),
    sent: () => t.requests.splice(0).at(-1)?.text,
    addToConfig: async (text: string) =>
      t.write(
        `home/.${agent}/config.toml`,
        text.replace("REST", `${await t.read(`home/.${agent}/config.toml`)}`),
      ),
  };
}

function expectOnlyOpenWords(sent?: string) {
  expect([sent?.includes("OPEN-WORDS"), sent?.includes("HIDDEN-WORDS")]).toEqual([true, false]);
}

test("a pattern that reaches into the checkout gets a twin in the copy", () => {
  using t = bench("claude");
  const twins = (path: string) =>
    inBothPlaces(path, t.checkout, { ...t.defaults, protect: t.checkout }).slice(1);
  expect(twins("a/b")).toEqual([`${t.root}/a/b`]);
  expect(twins(`${t.dir}/check*/a`)).toEqual([`${t.root}/a`]);
  expect(twins(`${t.dir}/**/.env`)).toEqual([`${t.root}/**/.env`]);
  expect(twins(`${t.checkout}2/a`)).toEqual([]);
});

describe.skipIf(skipRealAgent("claude"))("the real claude", () => {
  test.each([
    ["a reviewer", READ_ONLY],
    ["a writer", {}],
    ["a writer with all access", ALLOW_ALL],
  ])("keeps local and user deny rules for %s in a copy", async (_, access) => {
    using t = withSecrets("claude");
    t.write(
      "checkout/.claude/settings.local.json",
      '\uFEFF{"permissions": {"deny": ["Read(/private.txt)"]}}',
    );
    t.write(
      "home/.claude/settings.json",
      JSON.stringify({ permissions: { deny: [`Read(/${t.checkout}/keys/**)`] } }),
    );
    t.script(t.paths.map((read) => ({ read })));
    expect((await t.run(access)).failure).toBeNull();
    expectOnlyOpenWords(t.sent());
  });

  test("keeps the project's sandbox limits in place", async () => {
    using t = withSecrets("claude");
    const settings = {
      env: { ANTHROPIC_MODEL: "made-up" },
      permissions: { deny: ["Read(./private.txt)"] },
      sandbox: { filesystem: { denyRead: ["./keys"] } },
    };
    t.write("project/.claude/settings.json", JSON.stringify(settings));
    t.write("project/show.sh", "cat private.txt keys/mine.txt open.txt");
    t.script([{ shell: "sh show.sh" }]);
    const { warnings } = await t.run({ protect: null });
    expect(warnings).toEqual(["Claude Code ran without env.ANTHROPIC_MODEL from .claude/settings.json."]);
    expectOnlyOpenWords(t.sent());
  });

  test.each([{}, ALLOW_ALL])("refuses what the project says to ask about, with %j", async (access) => {
    using t = withSecrets("claude");
    t.write(
      "checkout/.claude/settings.json",
      '{"permissions": {"ask": ["Read(/private.txt)", "Bash(touch *)"]}}',
    );
    t.script([
      { read: t.paths[0] },
      { shell: "touch asked" },
      { shell: "cp open.txt free" },
      { read: t.paths[3] },
    ]);
    await t.run(access);
    expectOnlyOpenWords(t.sent());
    expect([await t.read("project/asked"), await t.read("project/free")]).toEqual([null, "OPEN-WORDS"]);
  });

  test("keeps the project's credentials from commands", async () => {
    using t = withSecrets("claude");
    const credentials = {
      envVars: [
        { name: "OUR_A", mode: "deny" },
        { name: "OUR_B", mode: "mask" },
      ],
      files: [
        { path: "./private.txt", mode: "deny" },
        { path: "./keys/mine.txt", mode: "mask" },
      ],
    };
    t.write("checkout/.claude/settings.json", JSON.stringify({ sandbox: { credentials } }));
    t.write("project/show.sh", `echo $OUR_A $OUR_B; cat ${t.paths.join(" ")}`);
    Object.assign(process.env, { OUR_A: "HIDDEN-WORDS", OUR_B: "HIDDEN-WORDS" });
    t.script([{ shell: "sh show.sh" }]);
    await t.run();
    expectOnlyOpenWords(t.sent());
  });

  test.skipIf(!Bun.which("curl"))(
    "keeps commands from a host that the user allows and the project denies",
    async () => {
      using t = withSecrets("claude");
      using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("SERVED-WORDS") });
      const network = (list: string) => JSON.stringify({ sandbox: { network: { [list]: ["127.0.0.1"] } } });
      const served = async () => {
        t.script([{ shell: `curl -sS --noproxy '' ${server.url}` }]);
        await t.run();
        return t.sent()?.includes("SERVED-WORDS");
      };
      t.write("home/.claude/settings.json", network("allowedDomains"));
      expect(await served()).toBe(true);
      t.write("checkout/.claude/settings.json", network("deniedDomains"));
      expect(await served()).toBe(false);
    },
  );

  test("does not start an MCP server of the user's that the project denies", async () => {
    using t = withSecrets("claude");
    const server = (name: string) => ({ type: "stdio", command: "touch", args: [join(t.dir, name)] });
    const state = JSON.parse(`${await t.read("home/.claude/.claude.json")}`);
    const mcpServers = { denied: server("denied"), free: server("free") };
    t.write("home/.claude/.claude.json", JSON.stringify({ ...state, mcpServers }));
    t.write("checkout/.claude/settings.json", '{"deniedMcpServers": [{"serverName": "denied"}]}');
    t.script([{ gate: eventually(() => existsSync(join(t.dir, "free"))), say: "Done." }]);
    await t.run();
    expect([await t.read("denied"), await t.read("free")]).toEqual([null, ""]);
  });

  test("a token that the host hides is named, in place of advice to sign in", async () => {
    using t = realBench("claude");
    delete process.env.ANTHROPIC_API_KEY;
    process.env.CLAUDECODE = "1";
    expect((await t.run(READ_ONLY)).failure?.message).toContain("hides CLAUDE_CODE_OAUTH_TOKEN");
  });
});

describe.skipIf(skipRealAgent("codex"))("the real codex", () => {
  test("keeps environment policies, a profile and its tier, and names what the project sets", async () => {
    using t = withSecrets("codex");
    await t.addToConfig(
      'profile = "work"\nREST\n[profiles.work]\nservice_tier = "priority"\nmodel_reasoning_effort = "xhigh"\n[shell_environment_policy]\nexclude = ["MY_*"]',
    );
    t.write(
      "checkout/.codex/config.toml",
      `shell_environment_policy.set.A = "b"\nshell_environment_policy.exclude = ["OUR_*"]`,
    );
    Object.assign(process.env, { MY_A: "HIDDEN-WORDS", OUR_B: "HIDDEN-WORDS", OTHER: "OPEN-WORDS" });
    t.script([{ shell: "echo $MY_A $OUR_B $OTHER" }]);
    const { warnings } = await t.run();
    expect(warnings).toContain("Codex ran without shell_environment_policy.set from .codex/config.toml.");
    expect(t.requests[0]?.body).toMatchObject({ reasoning: { effort: "xhigh" }, service_tier: "priority" });
    expectOnlyOpenWords(t.sent());
  });

  test("starts with every carried switch off, and names one that it would refuse", async () => {
    using t = withSecrets("codex");
    const off =
      "shell_tool unified_exec multi_agent apps plugins memories image_generation browser_use computer_use made_up".split(
        " ",
      );
    t.write(
      "checkout/.codex/config.toml",
      [
        "tools.view_image = false",
        "agents.enabled = false",
        ...off.map((name) => `features.${name} = false`),
      ].join("\n"),
    );
    t.script([]);
    const { failure, warnings } = await t.run();
    expect(failure).toBeNull();
    expect(warnings).toContain("Codex ran without features.made_up=false from .codex/config.toml.");
    expect(t.sent()).not.toContain("view_image");
  });

  // The oldest Codex cannot start its sandbox with two denied files.
  test.skipIf(!!process.env.CLAUDOR_TEST_AGENTS)(
    "hides a permission profile's denied paths from a writer, and from the reviewer that resumes it",
    async () => {
      using t = withSecrets("codex");
      await t.addToConfig(
        `default_permissions = "mine"\nREST\n[permissions.mine.filesystem]\n"${t.checkout}/keys" = "deny"\n":workspace_roots" = { "private.txt" = "deny" }`,
      );
      const { session } = await t.run(ALLOW_ALL);
      for (const [name, access] of [
        ["a", {}],
        ["b", READ_ONLY],
      ] as const) {
        t.script([{ shell: `cat ${t.paths.join(" ")}; echo x > ${name}` }]);
        expect((await t.run({ ...access, session })).failure).toBeNull();
        expectOnlyOpenWords(t.sent());
      }
      expect([await t.read("project/a"), await t.read("project/b")]).toEqual(["x\n", null]);
    },
  );

  test("gets a provider's key that looks like another vendor's, and the user's open network", async () => {
    using t = withSecrets("codex");
    const config = `${await t.read("home/.codex/config.toml")}`.replace("CODEX_MOCK_KEY", "XAI_API_KEY");
    t.write("home/.codex/config.toml", `${config}[sandbox_workspace_write]\nnetwork_access = true`);
    process.env.XAI_API_KEY = "made-up-provider-key";
    t.script([{ shell: `bash -c ': </dev/tcp/127.0.0.1/${new URL(t.url).port}' && cat open.txt` }]);
    await t.run();
    expect(t.requests[0]?.headers.get("authorization")).toBe("Bearer made-up-provider-key");
    expectOnlyOpenWords(t.sent());
  });

  test.if(process.platform === "linux")(
    "with a file to hide, keeps its own loopback and the user's closed /tmp",
    async () => {
      using t = withSecrets("codex");
      const outside = mkdtempSync("/tmp/claudor-test-");
      using _ = { [Symbol.dispose]: () => rmSync(outside, { recursive: true }) };
      await t.addToConfig(
        "sandbox_workspace_write.exclude_slash_tmp = true\nsandbox_workspace_write.exclude_tmpdir_env_var = true\nREST",
      );
      t.write("checkout/.claude/settings.json", '{"permissions": {"deny": ["Read(./keys/**)"]}}');
      t.write("project/listen.js", 'Bun.serve({ hostname: "127.0.0.1", port: 0, fetch() {} }).stop(true)');
      t.script([
        { shell: `touch ${outside}/a; ${process.execPath} listen.js && cat open.txt keys/mine.txt` },
      ]);
      await t.run();
      expectOnlyOpenWords(t.sent());
      expect(existsSync(`${outside}/a`)).toBe(false);
    },
  );

  test("a provider's key that is missing or refused is no reason to log in", async () => {
    using t = realBench("codex");
    t.script([{ status: 401, repeat: true }]);
    const refused = await t.run(READ_ONLY);
    delete process.env.CODEX_MOCK_KEY;
    for (const { failure } of [refused, await t.run(READ_ONLY)])
      expect(failure).toMatchObject({ code: "auth", fix: expect.stringMatching(/^Export CODEX_MOCK_KEY /) });
  });

  test("a reviewer keeps rules that only forbid", async () => {
    using t = withSecrets("codex");
    t.write("home/.codex/rules/mine.rules", 'prefix_rule(pattern = ["cat"], decision = "forbidden")');
    t.script([{ shell: "cat private.txt" }, { shell: "head open.txt" }]);
    await t.run(READ_ONLY);
    expectOnlyOpenWords(t.sent());
  });
});

test.skipIf(skipRealAgent("grok"))(
  "the real grok keeps its project's and Claude Code's deny rules",
  async () => {
    using t = withSecrets("grok");
    t.write(
      "checkout/.claude/settings.local.json",
      '{"permissions": {"deny": ["Read(./private.txt)", "Agent(x)", "mcp__a__b", "WebFetch(domain:a.test)"]}}',
    );
    t.write(
      "checkout/.grok/config.toml",
      'permission.rules = [{ action = "deny", tool = "read", pattern = "keys/**" }]',
    );
    t.script(t.paths.map((read) => ({ read })));
    expect((await t.run({ ...READ_ONLY, model: "grok-4.6" })).failure).toBeNull();
    expectOnlyOpenWords(t.sent());
  },
);

describe.skipIf(skipRealAgent("grok"))("the real grok", () => {
  test("keeps the denied paths of the user's sandbox profile, and names the profile", async () => {
    using t = withSecrets("grok");
    await t.addToConfig('sandbox.profile = "mine"\nREST');
    t.write(
      "home/.grok/sandbox.toml",
      '[profiles.mine]\nextends = "workspace"\ndeny = ["private.txt", "keys"]',
    );
    t.script([
      { write: t.paths[1], content: "x" },
      { shell: "cat private.txt" },
      ...t.paths.map((read) => ({ read })),
    ]);
    const { failure, warnings } = await t.run({ model: "grok-4.6" });
    expect(failure).toBeNull();
    expect(warnings).toContain("Grok CLI ran without the sandbox profile mine from your settings.");
    expectOnlyOpenWords(t.sent());
    expect(await t.read("project/keys/mine.txt")).toBe("HIDDEN-WORDS");
  });

  test("gets a model's key that looks like another vendor's, and is told to set one that is refused", async () => {
    using t = withSecrets("grok");
    const config = `${await t.read("home/.grok/config.toml")}`;
    t.write("home/.grok/config.toml", config.replaceAll("XAI_API_KEY", "OPENAI_API_KEY"));
    process.env.OPENAI_API_KEY = "made-up-provider-key";
    t.script([{ status: 401, repeat: true }]);
    const { failure } = await t.run({ ...READ_ONLY, model: "grok-4.6" });
    expect(t.requests[0]?.headers.get("authorization")).toBe("Bearer made-up-provider-key");
    expect(failure).toMatchObject({ code: "auth", fix: expect.stringMatching(/^Export OPENAI_API_KEY /) });
  });
});

test.each([{}, ALLOW_ALL])(
  "Cursor keeps the project's deny rules, and Claude Code's, with %j",
  async (access) => {
    using t = bench("cursor");
    const steps = [
      { shell: "id" },
      { shell: "pwd" },
      { shell: "date" },
      { write: "a.lock", content: "" },
      { write: "b.txt", content: "" },
    ];
    installStandIn({ binDir: t.binDir, home: t.home }).script([{ steps }]);
    t.write("checkout/.cursor/cli.json", '{"permissions": {"deny": ["Shell(id)", "Write(a.lock)"]}}');
    t.write(
      "checkout/.claude/settings.local.json",
      '{"permissions": {"deny": ["Bash(pwd:*)"], "ask": ["Bash(date)"]}}',
    );
    const { tools } = await t.run({ ...access, protect: t.checkout, model: "composer-2.5" });
    expect(tools.map((tool) => tool.split(": ").at(-1))).toEqual([
      "denied",
      "denied",
      "denied",
      "denied",
      "ok",
    ]);
  },
);

test("Codex on Bedrock gets its token, and a project's broken settings stop the turn", async () => {
  using t = bench("codex");
  t.write("bin/codex", '#!/bin/sh\nprintf %s "$AWS_BEARER_TOKEN_BEDROCK" > seen\n', 0o755);
  t.write("home/.codex/config.toml", 'model_provider = "amazon-bedrock"');
  process.env.AWS_BEARER_TOKEN_BEDROCK = "made-up";
  await t.run(READ_ONLY);
  expect(await t.read("project/seen")).toBe("made-up");
  t.write("project/.codex/config.toml", "[broken");
  expect((await t.run(READ_ONLY)).failure?.code).toBe("agent_config");
});

/** An agent that only writes down its arguments. */
function recording(agent: "claude" | "codex") {
  const t = bench(agent);
  t.write(`bin/${agent}`, `#!/bin/sh\nprintf '%s\\n' "$@" > ${t.dir}/seen\n`, 0o755);
  return t;
}

test("a linked worktree keeps the main checkout's local denials", async () => {
  using t = recording("claude");
  await Bun.$`git init -q main && git -C main -c user.name=a -c user.email=a@localhost commit -q --allow-empty -m a && git -C main worktree add -q ${t.checkout}`
    .cwd(t.dir)
    .env(process.env);
  t.write("main/.claude/settings.local.json", '{"permissions": {"deny": ["Read(/private.txt)"]}}');
  await t.run({ ...READ_ONLY, protect: t.checkout });
  for (const top of [t.root, t.checkout]) expect(await t.read("seen")).toContain(`Read(/${top}/private.txt)`);
});

test("Codex keeps what is switched off and the stricter search, and names the limits that a writer overrules", async () => {
  using t = recording("codex");
  t.write(
    "home/.codex/config.toml",
    'sandbox_mode = "read-only"\napproval_policy = "untrusted"\nweb_search = "live"\ntools.view_image = false',
  );
  t.write(
    "project/.codex/config.toml",
    'web_search = "cached"\n[features]\nmulti_agent = false\nhooks = false',
  );
  const { warnings } = await t.run(ALLOW_ALL);
  const seen = (await t.read("seen"))?.split("\n");
  expect(seen).toEqual(
    expect.arrayContaining([
      'web_search="cached"',
      "features.view_image=false",
      "features.multi_agent=false",
    ]),
  );
  expect(seen).not.toContain("features.hooks=false");
  expect(warnings.join()).toContain('sandbox_mode="read-only", approval_policy="untrusted"');
  expect((await t.run(READ_ONLY)).warnings.join()).not.toContain("sandbox_mode");
});

test("Claude Code denies what a project masks, keeps its opt-outs and names the rest", async () => {
  using t = recording("claude");
  const env = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", CLAUDE_CODE_SUBPROCESS_ENV_SCRUB: "1" };
  const credentials = {
    envVars: [{ name: "GH_TOKEN", mode: "mask" }],
    files: [{ path: "~/.netrc", mode: "mask" }],
  };
  const hooks = { PreToolUse: [{ hooks: [{ command: "guard" }] }] };
  t.write("home/.claude/settings.json", JSON.stringify({ hooks }));
  t.write(
    "project/.claude/settings.json",
    JSON.stringify({ env, disableAllHooks: true, sandbox: { credentials } }),
  );
  const { warnings } = await t.run(READ_ONLY);
  const seen = await t.read("seen");
  expect(seen).toContain('"env":{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC":"1"}');
  expect(seen).toContain('{"name":"GH_TOKEN","mode":"deny"}');
  expect(seen).toContain('/.netrc","mode":"deny"}');
  expect(warnings.join()).toContain("env.CLAUDE_CODE_SUBPROCESS_ENV_SCRUB, disableAllHooks");
});
