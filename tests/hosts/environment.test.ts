import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import plugin from "../../.cursor-plugin/plugin.json";
import { dropUnsetVariables, USUAL_VARIABLES } from "../../src/agents/credentials.ts";
import { bench } from "../agents/bench.ts";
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
  for (const name of ["HTTPS_PROXY", "ANTHROPIC_API_KEY", "CODEX_HOME", "WORK_KEY", "AWS_ROLE_ARN"])
    expect(env[name]).toBe(placeholder(name));
  expect<object>(plugin.mcpServers.claudor.env).toEqual(
    Object.fromEntries(USUAL_VARIABLES.map((name) => [name, placeholder(name)])),
  );
});

test("a forwarded variable that was not set is dropped", () => {
  using _ = bench("cursor");
  Object.assign(process.env, { WORK_KEY: placeholder("WORK_KEY"), CODEX_HOME: "", NO_PROXY: "a.test" });
  dropUnsetVariables();
  const { WORK_KEY, CODEX_HOME, NO_PROXY } = process.env;
  expect([WORK_KEY, CODEX_HOME, NO_PROXY]).toEqual([undefined, undefined, "a.test"]);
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

test("an old agent is refused before it runs, and a good one is asked for its version once", async () => {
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
  expect(readFileSync(calls, "utf8")).toBe("--version\n-p\n-p\n");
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
  expect((await repo.json("delegate", "x", { env })).error.code).toBe("git_version");
  expect((await repo.json("doctor", { env })).checks).toContainEqual(
    expect.objectContaining({ name: "git", status: "problem" }),
  );
  expect(repo.cursor.calls()).toEqual([]);
});
