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
    expect(model.requests).toEqual([]);
  },
);
