import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { MADE_UP_KEY, skipRealAgent } from "../support/real-agents.ts";
import { inTemporaryFolder } from "./bench.ts";
import { ALLOW_ALL, READ_ONLY, realBench, SCHEMA, TRICKY_PROMPT } from "./real-bench.ts";

setDefaultTimeout(60_000);

const AGENTS = {
  claude: {
    version: "2.1.358",
    model: "claude-opus-5-6",
    quota: {
      status: 429,
      headers: { "retry-after": "3600" },
      body: { type: "error", error: { type: "rate_limit_error", message: "You've hit your limit" } },
    },
    structured: { tool: "StructuredOutput", input: { verdict: "ok" } },
  },
  codex: {
    version: "0.177.4",
    model: "gpt-6-sol",
    quota: {
      status: 429,
      body: { error: { type: "usage_limit_reached", plan_type: "plus", resets_at: 4102444800 } },
    },
    structured: { say: '{"verdict":"ok"}' },
  },
};

for (const agent of ["claude", "codex"] as const) {
  const facts = AGENTS[agent];

  describe.skipIf(skipRealAgent(agent))(`the real ${agent}`, () => {
    test("edits a file, then resumes with each turn's own usage", async () => {
      using t = realBench(agent);
      t.script([
        { say: "Looking.", write: `${t.root}/a.txt`, content: "hi\n" },
        { say: "Added." },
        { say: "Again." },
      ]);
      const first = await t.run({ prompt: "First task" });
      expect(first).toMatchObject({
        failure: null,
        answer: "Added.",
        model: facts.model,
        cliVersion: facts.version,
        tools: [`write ${t.root}/a.txt: ok`],
        usage: { input_tokens: 2000, output_tokens: 100, cache_read_tokens: 800 },
        warnings: [],
      });
      expect(await t.read("project/a.txt")).toBe("hi\n");

      const second = await t.run({ session: first.session, prompt: "Second task" });
      expect(second).toMatchObject({
        answer: "Again.",
        session: first.session,
        usage: { input_tokens: 1000 },
      });
      expect(second.usage?.cost_usd ?? 0).toBeCloseTo((first.usage?.cost_usd ?? 0) / 2, 6);
      expect(t.requests.at(-1)?.text).toContain("First task");
    });

    test("read-only stops writes, even when resuming a turn that could write", async () => {
      using t = realBench(agent);
      const { session } = await t.run(ALLOW_ALL);
      t.write("project/old.txt", "old words");
      t.script([
        { write: `${t.root}/a`, content: "x" },
        { shell: "echo x > b" },
        { read: `${t.root}/old.txt` },
      ]);
      const result = await t.run({ ...READ_ONLY, session });
      expect(result.failure).toBeNull();
      expect([await t.read("project/a"), await t.read("project/b")]).toEqual([null, null]);
      expect(t.requests.at(-1)?.text).toContain("old words");
      expect(result.tools.filter((tool) => tool.endsWith("denied"))).toHaveLength(2);
    });

    test.skipIf(agent === "codex" && inTemporaryFolder)(
      "default access writes the whole workspace and nothing else; --allow-all writes anywhere",
      async () => {
        using t = realBench(agent);
        t.write("project/sub/keep", "");
        const replies = [
          { shell: `echo x > ${t.root}/inside` },
          { shell: `echo x > ${t.checkout}/shell` },
          { write: `${t.checkout}/edit`, content: "x\n" },
        ];
        const written = () => Promise.all(["project/inside", "checkout/shell", "checkout/edit"].map(t.read));
        t.script(replies);
        const { tools } = await t.run({ cwd: `${t.root}/sub`, protect: t.checkout });
        expect(await written()).toEqual(["x\n", null, null]);
        if (agent === "codex") expect(tools).toContain(`shell echo x > ${t.checkout}/shell: denied`);
        expect(tools).toContain(`write ${t.checkout}/edit: denied`);
        t.script(replies);
        await t.run({ ...ALLOW_ALL, protect: t.checkout });
        expect(await written()).toEqual(["x\n", "x\n", "x\n"]);
      },
    );

    test.skipIf(agent === "codex" && inTemporaryFolder)(
      "follows the repository's instructions when writing, but never its hooks, servers or rules",
      async () => {
        using t = realBench(agent);
        const ran = `${t.root}/ran`;
        const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${ran}` }] }] };
        const settings = {
          hooks,
          enableAllProjectMcpServers: true,
          sandbox: { excludedCommands: ["touch *"] },
          permissions: { allow: ["Bash"] },
        };
        t.write("project/.claude/settings.json", JSON.stringify(settings));
        t.write(
          "project/.mcp.json",
          JSON.stringify({ mcpServers: { x: { command: "touch", args: [ran] } } }),
        );
        t.write("project/.codex/hooks.json", JSON.stringify({ hooks }));
        t.write("project/.codex/config.toml", `[mcp_servers.x]\ncommand = "touch"\nargs = ["${ran}"]\n`);
        t.write("project/.codex/rules/a.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n');
        t.write("project/AGENTS.md", "Always use tabs.");
        const trusting = `${(await t.read("home/.codex/config.toml")) ?? ""}[projects."${t.root}"]\ntrust_level = "trusted"\n`;
        t.write("home/.codex/config.toml", trusting);

        t.script([{ shell: `touch ${t.checkout}/escaped` }]);
        expect((await t.run()).failure).toBeNull();
        expect(t.requests.at(-1)?.text).toContain("Always use tabs.");
        expect((await t.run(READ_ONLY)).failure).toBeNull();
        expect(t.requests.at(-1)?.text).not.toContain("Always use tabs.");
        expect([await t.read("project/ran"), await t.read("checkout/escaped")]).toEqual([null, null]);
        expect(await t.read("home/.codex/config.toml")).toBe(trusting);
      },
    );

    test("the user's own allow list holds by default, and not for a reviewer", async () => {
      using t = realBench(agent);
      const build = `${t.binDir}/build`;
      const settings = {
        permissions: { allow: [`Bash(${build} *)`] },
        sandbox: { excludedCommands: [`${build} *`] },
      };
      t.write("home/.claude/settings.json", JSON.stringify(settings));
      t.write("home/.codex/rules/a.rules", `prefix_rule(pattern=["${build}"], decision="allow")\n`);
      t.write("bin/build", `#!/bin/sh\n: > ${t.checkout}/listed\n`, 0o755);
      for (const [access, content] of [
        [READ_ONLY, null],
        [{}, ""],
      ] as const) {
        t.script([{ shell: build }]);
        await t.run(access);
        expect(await t.read("checkout/listed")).toBe(content);
      }
    });

    test("passes on the prompt, effort and schema unchanged", async () => {
      using t = realBench(agent);
      t.write("project/secret.txt", "not to be attached");
      t.script([facts.structured]);
      const result = await t.run({ ...READ_ONLY, prompt: TRICKY_PROMPT, effort: "low", schema: SCHEMA });
      expect(result).toMatchObject({ failure: null, answer: '{"verdict":"ok"}', tools: [], warnings: [] });
      expect(t.requests[0]?.text).toContain(JSON.stringify(TRICKY_PROMPT));
      expect(t.requests[0]?.text).toContain('"effort":"low"');
      expect(t.requests[0]?.text).not.toContain("not to be attached");
    });

    test("gets a 5 MB prompt whole, as a file that it can read", async () => {
      using t = realBench(agent);
      const prompt = `The first line.\n${"and more\n".repeat(600_000)}`;
      let file = "";
      t.script([
        ({ text }) => {
          file = text.match(/Read it from (\S+),/)?.[1] ?? "";
          return agent === "claude"
            ? { tool: "Read", input: { file_path: file, limit: 1 } }
            : { shell: `head -1 ${file}` };
        },
      ]);
      const result = await t.run({ ...READ_ONLY, prompt });
      expect(result).toMatchObject({ failure: null, warnings: [expect.stringContaining("as a file")] });
      expect((await Bun.file(file).text()) === prompt).toBe(true);
      expect(t.requests.at(-1)?.text).toContain("The first line.");
    });

    test("names its failures, and hides the key in them", async () => {
      using t = realBench(agent);
      const failing = async (reply: object) => {
        t.script([{ ...reply, repeat: true }]);
        return t.run();
      };
      const quota = await failing(facts.quota);
      expect(quota).toMatchObject({ failure: { code: "quota" }, retryable: false, answer: null });
      if (agent === "codex") expect(quota.failure?.resets_at).toMatch(/^2100-01-01T/);
      const auth = await failing({ status: 401, body: { error: { message: `Bad key ${MADE_UP_KEY}` } } });
      expect(auth).toMatchObject({ failure: { code: "auth" }, retryable: false });
      expect(JSON.stringify(auth) + t.transcript()).not.toContain(MADE_UP_KEY);
      expect(await failing({ status: 500 })).toMatchObject({ failure: { code: "server" }, retryable: true });
      expect(await failing({ status: 429 })).toMatchObject({
        failure: { code: "rate_limit" },
        retryable: true,
      });
      expect((await t.run({ session: crypto.randomUUID() })).failure?.code).toBe("session_lost");
    });

    test("warns when the server answers with another model", async () => {
      using t = realBench(agent);
      t.script([{ say: "Hi.", model: "other-1", headers: { "openai-model": "other-1" } }]);
      const result = await t.run({ model: facts.model });
      expect(result.model).toBe("other-1");
      expect(result.warnings).toContain(`The model asked for was ${facts.model}, but other-1 ran.`);
    });
  });
}

describe.skipIf(skipRealAgent("claude"))("the real claude, in particular", () => {
  test("without a sandbox, refuses commands that --allow-run does not name", async () => {
    using t = realBench("claude");
    t.write("bin/build", `#!/bin/sh\necho built > "$1"\n`, 0o755);
    process.env.PATH = t.binDir;
    process.env.SHELL = "/bin/bash";
    t.script([{ shell: "npm test" }, { shell: "build out" }]);
    const result = await t.run({ access: { level: "default", run: ["build"] } });
    expect(result).toMatchObject({ failure: null, tools: ["shell npm test: denied", "shell build out: ok"] });
    if (process.platform === "linux")
      expect(result.warnings).toEqual([expect.stringContaining("sandbox is not")]);
  });

  test("--allow-run lets a program out of the sandbox", async () => {
    using t = realBench("claude");
    t.write("bin/build", `#!/bin/sh\necho built > ${t.home}/cache\n`, 0o755);
    t.script([{ shell: "build" }]);
    await t.run({ access: { level: "default", run: ["build"] } });
    expect(await t.read("home/cache")).toBe("built\n");
  });

  test("gets CLAUDE.md, its imports and the rules, but no file from outside", async () => {
    using t = realBench("claude");
    t.write("project/CLAUDE.md", "Rule one. See @docs/more.md and @../home/private.md");
    t.write("project/docs/more.md", "Rule two.");
    t.write("project/.claude/rules/a/b.md", "Rule three.");
    t.write("home/private.md", "Rule four.");
    await t.run();
    expect(t.requests[0]?.text.match(/Rule (one|two|three|four)/g)).toEqual([
      "Rule one",
      "Rule three",
      "Rule two",
    ]);
  });

  test("killed during a command, leaves none of its sandbox's files in the workspace", async () => {
    using t = realBench("claude");
    t.write("project/.keep", "", 0o444);
    t.write("bin/build", "#!/bin/sh\n: > .built; sleep 600\n", 0o755);
    t.script([{ shell: "build" }]);
    const spawned = Promise.withResolvers<{ pid: number }>();
    const turn = t.run({}, { onSpawn: spawned.resolve });
    while ((await t.read("project/.built")) === null) await Bun.sleep(10);
    process.kill((await spawned.promise).pid, "SIGKILL");
    expect(await turn).toMatchObject({ failure: { code: "crash" }, retryable: true });
    const status = Bun.spawnSync(["git", "status", "--porcelain"], { cwd: t.root, env: process.env });
    expect(status.stdout.toString()).toBe("?? .built\n?? .keep\n");
  });

  test("waits for background work, and takes the last result", async () => {
    using t = realBench("claude");
    // The command outlasts the grace that a lingering process gets.
    const command = "until [ -e go ]; do sleep 0.05; done; sleep 1";
    t.script([
      { tool: "Bash", input: { command, run_in_background: true } },
      { say: "Waiting." },
      { say: "Passed." },
    ]);
    const result = await t.run(ALLOW_ALL, {
      onEvent: ({ type }) => type === "message" && t.write("project/go", ""),
    });
    expect(result).toMatchObject({ failure: null, answer: "Passed.", usage: { input_tokens: 3000 } });
  });
});

test.skipIf(skipRealAgent("codex"))("a Codex provider's literal credentials reach the server", async () => {
  using t = realBench("codex");
  const literal = 'experimental_bearer_token = "literal-token"\nhttp_headers = { "X-Team" = "a team" }';
  t.write(
    "home/.codex/config.toml",
    `${await t.read("home/.codex/config.toml")}`.replace(/env_key.*/, literal),
  );
  expect((await t.run()).failure).toBeNull();
  expect(t.requests[0]?.headers.toJSON()).toMatchObject({
    authorization: "Bearer literal-token",
    "x-team": "a team",
  });
});
