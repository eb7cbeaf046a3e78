import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import plugin from "../../.cursor-plugin/plugin.json";
import { dropUnsetVariables, USUAL_VARIABLES } from "../../src/agents/credentials.ts";
import { versionIn } from "../../src/agents/versions.ts";
import { bench } from "../agents/bench.ts";
import { connect } from "../mcp/connect.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const placeholder = (name: string) => `\${env:${name}}`;

function program(repo: Sandbox, name: string, script: string): string {
  mkdirSync(join(repo.top, "other"), { recursive: true });
  const path = join(repo.top, "other", name);
  writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return path;
}

test("Cursor's MCP entry forwards variables by name, and a poorer shell does not outdate it", async () => {
  await using repo = await sandbox();
  mkdirSync(join(repo.home, ".codex"));
  writeFileSync(join(repo.home, ".codex/config.toml"), '[model_providers.x]\nenv_key = "WORK_KEY"');
  await repo.run("setup", "--host", "cursor", "--yes", { env: { AWS_ROLE_ARN: "made-up" } });
  await repo.run("setup", "--host", "cursor", "--yes");
  const { env } = JSON.parse(readFileSync(join(repo.home, ".cursor/mcp.json"), "utf8")).mcpServers.claudor;
  const names = `HTTPS_PROXY ANTHROPIC_API_KEY NODE_EXTRA_CA_CERTS SSL_CERT_FILE CLAUDE_CONFIG_DIR CODEX_HOME
    CLAUDE_CODE_USE_BEDROCK AWS_PROFILE CLAUDE_CODE_USE_VERTEX ANTHROPIC_VERTEX_PROJECT_ID WORK_KEY AWS_ROLE_ARN`;
  for (const name of names.split(/\s+/)) expect(env[name]).toBe(placeholder(name));
  expect<object>(plugin.mcpServers.claudor.env).toEqual(
    Object.fromEntries(USUAL_VARIABLES.map((name) => [name, placeholder(name)])),
  );
});

test("the switches that protect a key go with it, and a host's session does not", async () => {
  await using repo = await sandbox();
  const set = [
    "CLAUDE_CODE_DISABLE_NEW",
    "DISABLE_NEW",
    "CODEX_NEW",
    "GROK_NEW",
    "CURSOR_NEW",
    "CLAUDOR_XAI_BASE_URL",
  ];
  const markers = [
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_CHILD_SESSION",
    "CODEX_THREAD_ID",
    "GROK_SESSION_ID",
  ];
  const env = Object.fromEntries([...set, ...markers].map((name) => [name, "1"]));
  await repo.run("setup", "--host", "cursor", "--yes", { env });
  const entry = JSON.parse(repo.read(join(repo.home, ".cursor/mcp.json"))).mcpServers.claudor;
  expect(entry.env).toContainKeys(set);
  expect(entry.env).not.toContainAnyKeys(markers);
  for (const each of [entry, plugin.mcpServers.claudor])
    expect(each.env).toContainKeys([
      "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB",
      "DO_NOT_TRACK",
      "GROK_TELEMETRY_ENABLED",
    ]);

  mkdirSync(join(repo.home, ".cursor/plugins/local/claudor"), { recursive: true });
  const { stdout } = await repo.run("doctor", { env: { CLAUDE_CODE_DISABLE_NEW: "1" } });
  expect(stdout).toContain("does not get CLAUDE_CODE_DISABLE_NEW");
});

test("a forwarded variable that was not set is dropped", () => {
  using _ = bench("cursor");
  Object.assign(process.env, { WORK_KEY: placeholder("WORK_KEY"), CODEX_HOME: "", NO_PROXY: "a.test" });
  dropUnsetVariables();
  const { WORK_KEY, CODEX_HOME, NO_PROXY } = process.env;
  expect([WORK_KEY, CODEX_HOME, NO_PROXY]).toEqual([undefined, undefined, "a.test"]);
});

test("the MCP server gives an agent what Cursor filled in, and no placeholder", async () => {
  await using repo = await sandbox();
  const env = { NO_PROXY: "a.test", HTTPS_PROXY: placeholder("HTTPS_PROXY") };
  await using server = await connect(repo, { env });
  await server.call("delegate", { task: "x", wait: true });
  const { NO_PROXY, HTTPS_PROXY } = repo.cursor.calls()[0].env;
  expect([NO_PROXY, HTTPS_PROXY]).toEqual(["a.test", undefined]);
});

test("a job cannot start another, even without its variable", async () => {
  await using repo = await sandbox();
  const seen = join(repo.top, "seen");
  const cli = program(
    repo,
    "agent",
    `[ "$1" = --version ] || { cat >/dev/null; cd ${repo.path(".")}; env -u CLAUDOR_JOB claudor delegate x --json >${seen}; }`,
  );
  await repo.run("delegate", "x", "--cli", cli, "--retry", "0", "--wait");
  expect(JSON.parse(readFileSync(seen, "utf8")).error.code).toBe("nested_job");
});

test("an old agent is refused before it runs, and delegate itself asks a good one for its version only once", async () => {
  await using repo = await sandbox();
  const [calls, version] = [join(repo.top, "calls"), join(repo.top, "version")];
  const env = {
    CLAUDOR_CLAUDE_BIN: program(
      repo,
      "claude",
      `echo "$1" >>${calls}; [ "$1" = --version ] && cat ${version}`,
    ),
  };
  const delegate = () => repo.json("delegate", "x", "--agent", "claude", "--retry", "0", "--wait", { env });
  writeFileSync(version, "2.1.200 (Claude Code)");
  expect((await delegate()).error).toMatchObject({ code: "cli_version", fix: "claude update" });
  expect(readFileSync(calls, "utf8")).toBe("--version\n");
  expect((await repo.json("doctor", { env })).checks).toContainEqual(
    expect.objectContaining({ name: "claude", status: "problem", fix: "claude update" }),
  );

  writeFileSync(version, "2.1.358 (Claude Code)");
  writeFileSync(calls, "");
  await delegate();
  await delegate();
  expect(readFileSync(calls, "utf8")).toBe("--version\n--version\n-p\n--version\n-p\n");
});

test("a shim that now runs an old version, or an old one in this project, spends nothing", async () => {
  await using repo = await sandbox();
  const [calls, version] = [join(repo.top, "calls"), join(repo.top, "version")];
  const script = `[ "$1" = -p ] && echo turn >>${calls}; cat .pinned 2>/dev/null || cat ${version}`;
  const env = { CLAUDOR_CLAUDE_BIN: program(repo, "claude", script) };
  const delegate = () => repo.json("delegate", "x", "--agent", "claude", "--wait", { env });
  const doctor = async () =>
    (await repo.json("doctor", { env })).checks.find(({ name }) => name === "claude");
  writeFileSync(calls, "");
  for (const look of [doctor, delegate]) {
    writeFileSync(version, "2.1.358");
    await doctor();
    writeFileSync(version, "2.0.14");
    expect(JSON.stringify(await look())).toContain("is too old");
  }
  writeFileSync(version, "2.1.358");
  repo.write(".pinned", "2.0.14");
  expect((await delegate()).error.code).toBe("cli_version");
  expect(readFileSync(calls, "utf8")).toBe("");
});

test("a shim that now runs an old git spends nothing", async () => {
  await using repo = await sandbox();
  const old = join(repo.top, "old");
  program(repo, "git", `[ "$1" = --version ] && cat ${old} 2>/dev/null || exec ${Bun.which("git")} "$@"`);
  const env = { PATH: `${join(repo.top, "other")}:${repo.env.PATH}` };
  for (const args of [["doctor"], ["delegate", "x", "--wait"]]) {
    rmSync(old, { force: true });
    await repo.run("doctor", { env });
    writeFileSync(old, "git version 2.34.1");
    expect((await repo.run(...args, "--json", { env })).stdout).toContain("is too old");
  }
  expect(repo.cursor.calls()).toEqual([]);
});

test.each([
  ["codex", "codex-cli 0.144.0", "npm install -g @openai/codex@latest"],
  ["grok", "grok 1.0.5", "npm install -g @xai-official/grok@latest"],
])("an old %s is refused too, also as the reviewer of another agent's job", async (agent, version, fix) => {
  await using repo = await sandbox();
  const env = { [`CLAUDOR_${agent.toUpperCase()}_BIN`]: program(repo, agent, `echo "${version}"`) };
  for (const flags of [
    ["--agent", agent],
    ["--model", "claude-opus-5", "--review", "--reviewer", agent],
  ])
    expect((await repo.json("delegate", "x", ...flags, { env })).error).toMatchObject({
      code: "cli_version",
      fix,
    });
  expect(repo.cursor.calls()).toEqual([]);
});

test("an old git is refused before the agent runs", async () => {
  await using repo = await sandbox();
  program(repo, "git", `[ "$1" = --version ] && echo "git version 2.34.1" || exec ${Bun.which("git")} "$@"`);
  const env = { PATH: `${join(repo.top, "other")}:${repo.env.PATH}` };
  expect((await repo.json("delegate", "x", { env })).error).toMatchObject({
    code: "git_version",
    fix: expect.stringContaining("install git"),
  });
  expect((await repo.json("doctor", { env })).checks).toContainEqual(
    expect.objectContaining({ name: "git", status: "problem" }),
  );
  expect(repo.cursor.calls()).toEqual([]);
});

test.each([
  ["codex-cli 0.50.0", "0.50.0"],
  ["2.1.200 (Claude Code)", "2.1.200"],
  ["grok 1.0.41 (4220f3b224a6)", "1.0.41"],
  ["2026.11.22-e9042b2", "2026.11.22-e9042b2"],
  ["git version 2.39.5 (Apple Git-154)", "2.39.5"],
])("a wrapper's banner is not taken for the version in %s", (line, version) => {
  expect(versionIn(`Now using node v22.1.0 (npm v10.7.0)\n${line}\nmise 2026.1.2 is out\n`)).toBe(version);
});
