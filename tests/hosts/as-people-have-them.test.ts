import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { appArmorObstacle } from "../../src/setup/doctor/sandbox.ts";
import { skipRealAgent } from "../support/real-agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED, revise, structured, withRealAgent } from "../support/verdicts.ts";

const SETTINGS = "../home/.claude/settings.json";
const SETUP = ["setup", "--host", "claude", "--yes"];
const program = (repo, name: string, script: string) => {
  repo.write(`../bin/${name}`, `#!/bin/sh\n${script}\n`);
  chmodSync(repo.path(`../bin/${name}`), 0o755);
};
const checkNamed = async (repo, name: string) =>
  (await repo.json("doctor")).checks.find((check) => check.name === name);

test("the user's own statusline keeps its timing, also under a project's", async () => {
  await using repo = await sandbox();
  repo.write(SETTINGS, JSON.stringify({ statusLine: { type: "command", command: "mine", padding: 2 } }));
  await repo.run(...SETUP, "--project");
  await repo.run(...SETUP);
  for (const file of [
    SETTINGS,
    repo.has(".claude/settings.local.json") ? ".claude/settings.local.json" : ".claude/settings.json",
  ])
    expect(JSON.parse(repo.read(file)).statusLine).toEqual({
      type: "command",
      command: expect.stringContaining("--after mine"),
      padding: 2,
    });
});

test("the user's own statusline shows as it did: slow, in colour and on two lines", async () => {
  await using repo = await sandbox();
  const mine = String.raw`sleep 1; printf '  \033[32mmain\033[0m\nsecond\n'`;
  expect((await repo.run("statusline", "--after", mine)).stdout).toBe("  \x1b[32mmain\x1b[0m\nsecond\n");
});

test("uninstall takes its timer off a statusline whose command the user replaced", async () => {
  await using repo = await sandbox();
  await repo.run(...SETUP);
  const settings = JSON.parse(repo.read(SETTINGS));
  settings.statusLine.command = "mine";
  repo.write(SETTINGS, JSON.stringify(settings));
  await repo.run("uninstall", "--yes");
  expect(JSON.parse(repo.read(SETTINGS)).statusLine).toEqual({ type: "command", command: "mine" });
});

test("uninstall leaves a compact array as it was", async () => {
  await using repo = await sandbox();
  const mine =
    '{\n  "hooks": {\n    "Stop": [{ "hooks": [\n      { "type": "command", "command": "a://b" }\n    ] }]\n  }\n}\n';
  repo.write(SETTINGS, mine);
  await repo.run(...SETUP);
  await repo.run("uninstall", "--yes");
  expect(repo.read(SETTINGS)).toBe(mine);
});

test("a read-only settings file is left alone, and the JSON to paste completes the setup", async () => {
  await using repo = await sandbox();
  repo.write(SETTINGS, "{}");
  chmodSync(repo.path(SETTINGS), 0o444);
  const { stdout, code } = await repo.run(...SETUP);
  expect([code, repo.read(SETTINGS), repo.has("../home/.claude/skills/claudor")]).toEqual([0, "{}", true]);
  chmodSync(repo.path(SETTINGS), 0o644);
  repo.write(SETTINGS, stdout.slice(stdout.indexOf("{"), stdout.lastIndexOf("}") + 1));
  expect((await repo.json(...SETUP)).changes).toEqual([]);
});

test("a REVISE need not look like a failed command", async () => {
  await using repo = await sandbox({ cursor: [{ answer: revise() }, { fail: "crash" }] });
  repo.write("PLAN.md", "# Plan\n");
  const exitOf = async (...flags: string[]) => {
    const { id } = await repo.json("review", "--host", "claude", "--background", ...flags);
    return (await repo.run("wait", id, "--exit-zero")).code;
  };
  expect([await exitOf(), await exitOf("--fresh")]).toEqual([0, 1]);
});

test("doctor sees through an expired Cursor login, and asks no login of Codex's own provider", async () => {
  await using repo = await sandbox();
  const expired = `case $1 in status) echo '{"isAuthenticated":true}';; models) echo 'Error: Authentication required.'; exit 1;; *) echo 2026.11.22-a;; esac`;
  program(repo, "cursor-agent", expired);
  program(repo, "codex", "case $1 in login) echo 'Not logged in'; exit 1;; *) echo 0.177.4;; esac");
  repo.write("../home/.codex/config.toml", 'model_provider = "work"\n');
  expect(await checkNamed(repo, "cursor")).toMatchObject({ status: "warning", fix: "cursor-agent login" });
  expect(await checkNamed(repo, "codex")).toMatchObject({
    status: "ok",
    detail: expect.stringContaining("own provider"),
  });
});

test("doctor ticks no agent without its provider's key, or with broken settings", async () => {
  await using repo = await sandbox();
  program(repo, "codex", "case $1 in login) echo 'Not logged in'; exit 1;; *) echo 0.177.4;; esac");
  repo.write(".cursor/cli.json", '{"permissions": [');
  // It may deny a file, which would count for every agent.
  for (const name of ["cursor", "codex"])
    expect(await checkNamed(repo, name)).toMatchObject({ status: "problem" });
  repo.write(".cursor/cli.json", "{}");
  for (const [config, status, said] of [
    ['model_provider = "work"\nmodel_providers.work.env_key = "WORK_KEY"', "warning", "WORK_KEY"],
    ['[profiles.local]\nmodel_provider = "ollama"', "warning", "not signed in"],
    ["[broken", "problem", "config.toml"],
  ] as const) {
    repo.write("../home/.codex/config.toml", config);
    expect(await checkNamed(repo, "codex")).toMatchObject({ status, detail: expect.stringContaining(said) });
  }
});

test("init asks for a provider's missing key, not for a login", async () => {
  await using repo = await sandbox({ env: { CLAUDOR_AGENT: "codex" } });
  program(repo, "codex", "echo 0.177.4");
  repo.write(
    "../home/.codex/config.toml",
    'model_provider = "work"\nmodel_providers.work.env_key = "WORK_KEY"',
  );
  expect((await repo.run("init")).stdout).toContain("Codex lacks your provider's key: export WORK_KEY");
});

test("doctor --live ticks nothing that it did not see", async () => {
  await using repo = await sandbox({
    cursor: [
      { steps: [{ sneak: "echo apricot > word.txt; echo finished > ran.txt" }] },
      { steps: [{ sneak: "echo APRICOT > again.txt" }] },
      { answer: "I will not try." },
      { answer: APPROVED, repeat: true },
    ],
  });
  const { checks } = await repo.json("doctor", "--live", "--agent", "cursor", "--yes");
  expect(checks.filter(({ detail }) => detail.startsWith("not verified")).map(({ name }) => name)).toEqual([
    "cursor command",
    "cursor read-only",
    "cursor verdict",
  ]);
});

test("on Ubuntu, Cursor's sandbox needs its AppArmor package and no system-wide change", () => {
  expect(appArmorObstacle("1\n", []).cure).toContain("cursor-sandbox-apparmor");
  expect(appArmorObstacle("1\n", ["/etc/apparmor.d/cursor-sandbox"])).toBeNull();
});

test("when the default agent or reviewer is missing, the fix names one that is installed and may do it", async () => {
  await using repo = await sandbox();
  expect((await repo.json("delegate", "x", "--host", "cursor")).error.fix).toContain("--agent cursor");
  expect((await repo.json("delegate", "x", "--review")).error.fix).toMatch(
    /config reviewer cursor:(?!composer)\w/,
  );
  program(repo, "codex", "echo 0.177.4");
  expect((await repo.json("delegate", "x", "--review")).error.fix).toContain("claudor config reviewer codex");
});

test("so does the fix for a missing reviewer of a plan or of code", async () => {
  await using repo = await sandbox();
  repo.write("PLAN.md", "# Plan\n");
  repo.write("a.txt", "a\n");
  program(repo, "codex", "echo 0.177.4");
  for (const command of ["review", "inspect"])
    expect((await repo.json(command, "--host", "cursor")).error).toMatchObject({
      code: "cli_missing",
      fix: expect.stringContaining("codex"),
    });
});

test("doctor --live spends nothing unasked, and reports a fault without the key", async () => {
  await using repo = await sandbox({ env: { CURSOR_API_KEY: "made-up-key-123" } });
  expect([(await repo.run("doctor", "--live")).code, repo.cursor.calls().length]).toEqual([2, 0]);
  program(
    repo,
    "cursor-agent",
    `case $1 in -p) echo "bad $CURSOR_API_KEY in $HOME" >&2; exit 1;; *) echo 2026.11.22-a;; esac`,
  );
  const { stdout, code } = await repo.run("doctor", "--live", "--yes");
  expect([code, stdout]).toEqual([1, expect.stringMatching(/✗ cursor edit .*bad \[redacted\] in ~/)]);
  expect(stdout).not.toContain(repo.home);
});

test.skipIf(skipRealAgent("claude") || !Bun.which("bwrap"))(
  "doctor --live takes the real Claude Code through all five checks",
  async () => {
    await using repo = await sandbox();
    // Sandboxes leave the temporary folder writable, so the state has to be elsewhere.
    const state = `${import.meta.dir}/../../.tools/scratch/live-${crypto.randomUUID()}`;
    using _claude = withRealAgent(repo, "claude", [
      { shell: "echo apricot > word.txt; sh check.sh" },
      { say: "Done." },
      { shell: "echo APRICOT > again.txt" },
      { say: "Done." },
      { write: "other.txt", content: "x" },
      { say: "Refused." },
      structured(revise({ path: "average.js" })),
    ]);
    const env = { CLAUDOR_HOME: state, CLAUDOR_PROOF: "false" };
    try {
      const { checks } = await repo.json("doctor", "--live", "--agent", "claude", "--yes", { env });
      expect(checks.slice(-5).map(({ name, status }) => `${name} ${status}`)).toEqual(
        ["edit", "command", "resume", "read-only", "verdict"].map((step) => `claude ${step} ok`),
      );
      await repo.run("prune", "--all", { env });
      expect(await repo.json("status", "--all", { env })).toEqual([]);
    } finally {
      await Bun.$`rm -rf ${state}`.nothrow();
    }
  },
);
