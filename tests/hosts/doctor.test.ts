import { expect, test } from "bun:test";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { probeAgent } from "../../src/agents/probe.ts";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { type RunOptions, type Sandbox, sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";

async function checks(repo: Sandbox, options: RunOptions = {}) {
  const report = await repo.json("doctor", options);
  for (const { status, fix } of report.checks)
    if (["warning", "problem"].includes(status)) expect(fix).toBeString();
  return Object.fromEntries(report.checks.toReversed().map((check) => [check.name, check]));
}

test("doctor reports git, the store, and each agent's path, version, login and billing", async () => {
  await using repo = await sandbox();
  const found = await checks(repo);
  expect(found).toMatchObject({
    git: { status: "ok" },
    store: { status: "ok" },
    xai: { status: "info" },
    "cursor setup": { fix: "claudor setup --host cursor" },
  });
  expect(found.cursor.detail).toBe(
    `${repo.cursor.cli} (2026.11.22-e9042b2), signed in, your subscription is billed`,
  );
  expect(found["cursor sandbox"]).toBeDefined();
  expect((await checks(repo, { env: { CURSOR_API_KEY: "made-up-key" } })).cursor.detail).toContain(
    "an API key is billed",
  );
  repo.cursor.set({ signedIn: false });
  expect((await repo.run("doctor")).stdout).toMatch(/not signed in\n +Fix: cursor-agent login/);
  expect(repo.cursor.calls()).toEqual([]);
});

test("doctor notices missing files, and says when each hook last ran", async () => {
  await using repo = await sandbox();
  await repo.run("setup", "--yes");
  expect(await checks(repo)).toMatchObject({
    "cursor setup": { status: "ok" },
    "cursor hooks": { detail: "none has run yet" },
  });
  await repo.run("hook", { stdin: JSON.stringify({ hook_event_name: "stop", conversation_id: "c" }) });
  rmSync(join(repo.home, ".cursor/mcp.json"));
  expect(await checks(repo)).toMatchObject({
    "cursor setup": { status: "problem", detail: expect.stringContaining("mcp.json") },
    "cursor hooks": { detail: expect.stringMatching(/stop \d+s ago/) },
  });
  expect((await repo.run("doctor")).code).toBe(1);
  await repo.run("setup", "--yes");
  expect((await repo.run("doctor")).code).toBe(0);
});

test("there is no tick for removed hooks, a program that cannot start, or another claudor", async () => {
  await using repo = await sandbox();
  await repo.run("setup", "--yes");
  await repo.run("hook", { stdin: JSON.stringify({ hook_event_name: "stop", conversation_id: "c" }) });
  await repo.run("uninstall", "--yes");
  const first = join(repo.top, "first");
  for (const [name, script] of [
    ["codex", "echo 'No version is set'; exit 126"],
    ["claudor", "echo 0.0.1"],
  ]) {
    repo.write(join(first, name), `#!/bin/sh\n${script}\n`);
    chmodSync(join(first, name), 0o755);
  }
  const env = { PATH: `${first}:${repo.env.PATH}`, CODEX_API_KEY: "made-up" };
  expect(await checks(repo, { env })).toMatchObject({
    "cursor hooks": { status: "info" },
    codex: { status: "problem", detail: expect.stringContaining("No version is set") },
    claudor: { status: "warning" },
  });
});

test("each broken part is reported beside the others", async () => {
  await using repo = await sandbox();
  repo.write(join(repo.state, "claudor.db"), "not a database, and long enough to be read as one".repeat(9));
  const env = { PATH: repo.binDir, CLAUDOR_CODEX_BIN: "/nowhere/codex" };
  expect(await checks(repo, { env })).toMatchObject({
    git: { status: "problem" },
    store: { status: "problem" },
    cursor: { status: "ok" },
  });
  expect(
    await checks(repo, { env: { ...env, PATH: repo.env.PATH, CLAUDOR_MAX_JOBS: "many" } }),
  ).toMatchObject({ codex: { status: "problem" }, settings: { status: "problem" } });
});

test.skipIf(process.platform !== "linux")(
  "on Linux, a sandbox without its programs says what to install or set",
  async () => {
    await using repo = await sandbox();
    symlinkSync(Bun.which("git"), join(repo.binDir, "git"));
    repo.write(join(repo.binDir, "claude"), "#!/bin/sh\necho 2.1.358\n");
    chmodSync(join(repo.binDir, "claude"), 0o755);
    const found = await checks(repo, { env: { PATH: repo.binDir } });
    expect(found["claude sandbox"].fix).toMatch(/Install bubblewrap socat.*claudor config allowRun/);
    expect(found.claude.detail).toContain("login unknown");
  },
);

test.each(["codex", "grok"])("doctor starts %s's own sandbox, and says when it fails", async (agent) => {
  await using repo = await sandbox();
  const programs = { bwrap: "exit 0", [agent]: 'case "$*" in *sandbox*) exit 1;; esac; echo 1.0.41' };
  for (const [name, script] of Object.entries(programs)) {
    repo.write(join(repo.binDir, name), `#!/bin/sh\n${script}\n`);
    chmodSync(join(repo.binDir, name), 0o755);
  }
  expect((await checks(repo))[`${agent} sandbox`]).toMatchObject({
    status: "warning",
    fix: expect.stringContaining(`See why with \`${agent} `),
  });
});

test("a probe is cached unless it is asked to be fresh", async () => {
  await using repo = await sandbox();
  const cli = join(repo.top, "cursor");
  const account = (models: string) => {
    repo.write(
      cli,
      `#!/bin/sh\ncase $1 in status) echo '{"isAuthenticated":true}';; models) printf 'Available models\\n\\n${models} - Label\\n';; esac\n`,
    );
    chmodSync(cli, 0o755);
  };
  const options = { cli, cacheDir: join(repo.top, "cache") };
  account("first");
  expect(await probeAgent("cursor", options)).toMatchObject({ cli, signedIn: true, models: ["first"] });
  account("second");
  expect((await probeAgent("cursor", options)).models).toEqual(["first"]);
  expect((await probeAgent("cursor", { ...options, fresh: true })).models).toEqual(["second"]);
});

test.skipIf(["claude", "codex", "grok"].some(skipRealAgent))(
  "doctor reads the real agents, and calls no model",
  async () => {
    await using repo = await sandbox();
    using model = scriptedModel();
    const env = Object.assign(
      {},
      ...["claude", "codex", "grok"].map((name) => useRealAgent(name, { ...repo, model })),
    );
    const keyed = await checks(repo, { env });
    for (const name of ["claude", "grok"])
      expect(keyed[name].detail).toMatch(/\(\d+\.\d+\.\d+\), signed in, an API key is billed/);
    expect(keyed.codex.detail).toContain("your own provider");
    rmSync(join(repo.home, ".codex/config.toml"));
    const bare = await checks(repo, {
      env: { ...env, ANTHROPIC_API_KEY: undefined, XAI_API_KEY: undefined },
    });
    for (const name of ["claude", "codex", "grok"]) expect(bare[name].detail).toContain("not signed in");
    for (const blank of ["", " "]) {
      const keys = { ANTHROPIC_API_KEY: blank, CODEX_API_KEY: blank, XAI_API_KEY: blank };
      const found = await checks(repo, { env: { ...env, ...keys, CURSOR_API_KEY: blank } });
      for (const name of ["claude", "codex", "grok"]) expect(found[name].detail).toContain("not signed in");
      expect(found.cursor.detail).toContain("subscription");
      expect(found.xai.detail).toBe("no API key");
    }

    repo.write(
      join(repo.home, ".grok/config.toml"),
      'features.remote_fetch = false\n[model."grok-4.6"]\nenv_key = "MINE"',
    );
    const others = {
      ANTHROPIC_API_KEY: "",
      XAI_API_KEY: "",
      ANTHROPIC_AUTH_TOKEN: "made-up",
      MINE: "made-up",
    };
    const gateways = await checks(repo, { env: { ...env, ...others } });
    for (const name of ["claude", "grok"]) expect(gateways[name].detail).toContain("an API key is billed");

    repo.write(
      join(repo.home, ".codex/config.toml"),
      'model_provider = "x"\n[model_providers.x]\nname = "x"\nwire_api = "chat"',
    );
    repo.write(join(repo.home, ".grok/config.toml"), "ui = 4\nfeatures.remote_fetch = false");
    const refusing = await checks(repo, { env });
    expect(refusing.codex.detail).toMatch(/refuses its settings: .*wire_api/);
    expect(refusing.grok.detail).toMatch(/refuses its settings: .*`ui`/);
    expect(refusing).not.toContainKey("codex sandbox");
    expect(model.requests).toEqual([]);
  },
);

test.each([
  [".claude/settings.json", '{\n"a": 1,\n}', "trailing comma on line 2"],
  [".claude/settings.json", '{\n"a": [1,\n]}', "trailing comma on line 2"],
  [".claude.json", "// mine\n{}", "comment on line 1"],
  [".cursor/cli-config.json", "{ /* mine */ }", "comment on line 1"],
])("setup and doctor name what makes the host reject %s (%#)", async (path, text, cause) => {
  await using repo = await sandbox();
  const [file, host] = [join(repo.home, path), path.slice(1, 7)];
  await repo.run("setup", "--host", host, "--yes");
  repo.write(file, text);
  expect((await repo.json("setup", "--yes")).error.message).toContain(`${file}, because of the ${cause}`);
  expect((await checks(repo))[`${host} setup`]).toMatchObject({
    status: "problem",
    fix: expect.stringContaining(cause),
  });
  expect([(await repo.run("uninstall", "--yes")).code, repo.read(file)]).toEqual([0, text]);
});

test("a byte order mark is no fault, and a project's switch for hooks or the server is", async () => {
  await using repo = await sandbox();
  repo.write(join(repo.home, ".claude/settings.json"), '\uFEFF{"url": "a://b,}"}');
  await repo.run("setup", "--yes");
  const found = async () => (await checks(repo))["claude setup"];
  expect((await found()).status).toBe("ok");
  repo.write(".claude/settings.json", '{"disableAllHooks":true}');
  const fix = `Remove disableAllHooks from ${repo.path(".claude/settings.json")}`;
  expect(await found()).toMatchObject({ status: "warning", fix });
  expect((await repo.run("setup")).stdout).toContain(fix);
  repo.write(".claude/settings.local.json", '{"disableAllHooks":false}');
  expect((await found()).status).toBe("ok");
  const file = join(repo.home, ".claude.json");
  const projects = { [repo.root]: { disabledMcpServers: ["claudor"] } };
  repo.write(file, JSON.stringify({ ...JSON.parse(repo.read(file)), projects }));
  expect((await found()).fix).toContain("/mcp");
});

test.skipIf(skipRealAgent("claude"))(
  "doctor tells a setting that voids Claude Code's file from one that it skips",
  async () => {
    await using repo = await sandbox();
    using model = scriptedModel();
    const env = useRealAgent("claude", { ...repo, model });
    const file = join(repo.home, ".claude/settings.json");
    repo.write(file, '{"permissions":{"allow":["bash(("]}}');
    await repo.run("setup", "--yes", { env });
    expect((await checks(repo, { env }))["claude setup"].status).toBe("ok");
    repo.write(file, repo.read(file).replace("{", '{"cleanupPeriodDays":"30",'));
    expect((await checks(repo, { env }))["claude setup"]).toMatchObject({
      status: "problem",
      detail: expect.stringContaining("cleanupPeriodDays: Expected number"),
    });
    repo.write(file, repo.read(file).replace('"30"', "0"));
    expect((await checks(repo, { env }))["claude setup"].detail).toContain("must be greater than 0");

    repo.write(file, repo.read(file).replace('"cleanupPeriodDays":0,', ""));
    repo.write(".claude/settings.local.json", '{"cleanupPeriodDays":0}');
    await repo.run("setup", "--project", "--yes", { env });
    expect((await checks(repo, { env }))["claude setup"].detail).toMatch(/rejects all of .*local\.json/);
  },
);

test.skipIf(process.platform !== "linux" || ["claude", "codex"].some(skipRealAgent))(
  "an expired token is a login only while it can be renewed",
  async () => {
    await using repo = await sandbox();
    using model = scriptedModel();
    const env = Object.assign(
      {},
      ...["claude", "codex"].map((name) => useRealAgent(name, { ...repo, model })),
      { ANTHROPIC_API_KEY: undefined },
    );
    rmSync(join(repo.home, ".codex/config.toml"));
    const token = `e30.${Buffer.from('{"exp":1000}').toString("base64url")}.x`;
    for (const [refresh, said] of [
      ["", "its login has expired"],
      ["made-up", "signed in, your subscription"],
    ]) {
      const claudeAiOauth = {
        accessToken: "made-up",
        refreshToken: refresh,
        expiresAt: 1000,
        scopes: ["user:inference"],
      };
      const tokens = { id_token: token, access_token: token, refresh_token: refresh };
      repo.write(join(repo.home, ".claude/.credentials.json"), JSON.stringify({ claudeAiOauth }));
      repo.write(join(repo.home, ".codex/auth.json"), JSON.stringify({ tokens }));
      const { claude, codex } = await checks(repo, { env });
      for (const { detail } of [claude, codex]) expect(detail).toContain(said);
    }
  },
);

test("a job that failed to sign in takes the tick away, until one succeeds", async () => {
  await using repo = await sandbox({ cursor: [{ fail: "auth" }, {}] });
  await repo.run("delegate", "x", "--wait");
  expect((await checks(repo)).cursor).toMatchObject({
    status: "warning",
    fix: expect.stringContaining("cursor-agent login"),
  });
  await repo.run("delegate", "x", "--wait");
  expect((await checks(repo)).cursor.status).toBe("ok");
});
