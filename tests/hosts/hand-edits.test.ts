import { expect, test } from "bun:test";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { BINARY, type Sandbox, sandbox } from "../support/sandbox.ts";

const [SETTINGS, MCP, HOOKS] = [".claude/settings.json", ".cursor/mcp.json", ".cursor/hooks.json"].map(
  (path) => `../home/${path}`,
);

async function setUp() {
  const repo = await sandbox();
  mkdirSync(join(repo.home, ".claude"));
  await repo.run("setup", "--yes");
  const parsed = (file: string) => Bun.JSONC.parse(repo.read(file));
  const edit = (file: string, change) => {
    const value = parsed(file);
    change(value);
    repo.write(file, JSON.stringify(value, null, 2));
  };
  return Object.assign(repo, { parsed, edit });
}

function moveBinary(repo: Sandbox) {
  const [from, to] = [join(repo.binDir, "claudor"), join(repo.top, "moved/claudor")];
  mkdirSync(join(repo.top, "moved"));
  rmSync(from);
  symlinkSync(BINARY, to);
  return { from, to, env: { PATH: `${join(repo.top, "moved")}:${repo.env.PATH}` } };
}

test("edits to the MCP server outlive setup and uninstall, and are never printed", async () => {
  await using repo = await setUp();
  repo.edit(MCP, ({ mcpServers: { claudor } }) => {
    Object.assign(claudor.env, {
      ANTHROPIC_API_KEY: "typed-one",
      NPM_TOKEN: "typed-two",
      HTTPS_PROXY: undefined,
    });
    claudor.envFile = "/typed/.env";
  });
  const expected = repo.parsed(MCP);
  const env = { AWS_DEFAULT_REGION: "eu-west-1" };
  expect((await repo.run("setup", "--dry-run", "--json", { env })).stdout).not.toContain("typed");
  const { stdout } = await repo.run("setup", "--yes", { env });
  const forwarded = `\${env:AWS_DEFAULT_REGION}`;
  expect(stdout.match(/[-+] mcpServers.*/g)).toEqual([
    `+ mcpServers.claudor.env.AWS_DEFAULT_REGION: ${forwarded}`,
  ]);
  expected.mcpServers.claudor.env.AWS_DEFAULT_REGION = forwarded;
  expect(repo.parsed(MCP)).toEqual(expected);
  expect((await repo.json("setup")).changes).toEqual([]);
  expect((await repo.run("uninstall", "--yes")).stdout).toContain('Kept the MCP server "claudor"');
  expect(repo.parsed(MCP)).toEqual(expected);
});

test("when the binary moves, only its path changes in entries that the user edited", async () => {
  await using repo = await setUp();
  repo.edit(SETTINGS, ({ hooks, statusLine, permissions }) => {
    hooks.Stop[0].hooks[0].timeout = 77;
    hooks.Stop[0].hooks.unshift({ type: "command", command: "say done" });
    hooks.PostToolUse[0].matcher = "Edit";
    Object.assign(statusLine, { padding: 3, refreshInterval: 9 });
    permissions.allow.splice(0, 1, "Bash(ls)");
  });
  repo.write(HOOKS, repo.read(HOOKS).replace('"timeout": 30', '"timeout": 5 /* mine */'));
  const before = [SETTINGS, HOOKS].map((file) => repo.read(file));
  const { from, to, env } = moveBinary(repo);
  await repo.run("setup", "--yes", { env });
  expect([SETTINGS, HOOKS].map((file) => repo.read(file))).toEqual(
    before.map((text) => text.replaceAll(from, to)),
  );

  const { notes } = await repo.json("uninstall", "--yes", { env });
  const saved = notes.map((note) => repo.read(note.match(/saved in (.*)\.$/)[1])).join("");
  for (const edit of ['"timeout": 77', '"matcher": "Edit"', '"padding": 3', "/* mine */"])
    expect(saved).toContain(edit);
  expect(repo.parsed(SETTINGS)).toEqual({
    hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] },
    permissions: { allow: ["Bash(ls)"] },
  });
});

test("a hook that went missing comes back, and uninstall still leaves nothing", async () => {
  await using repo = await setUp();
  repo.edit(SETTINGS, ({ hooks }) => {
    delete hooks.SessionStart;
    hooks.Stop[0].hooks.pop();
  });
  await repo.run("setup", "--yes");
  const { SessionStart, Stop } = repo.parsed(SETTINGS).hooks;
  expect([...SessionStart, ...Stop].map(({ hooks }) => hooks.length)).toEqual([2, 2]);
  expect((await repo.json("uninstall", "--yes")).notes).toEqual([]);
  expect(repo.has(SETTINGS) ? repo.parsed(SETTINGS) : {}).toEqual({});
});

test("uninstall leaves Cursor's version for a hook that the user added", async () => {
  await using repo = await setUp();
  repo.edit(HOOKS, ({ hooks }) => hooks.stop.push({ command: "say done" }));
  await repo.run("uninstall", "--yes");
  expect(repo.parsed(HOOKS)).toEqual({ version: 1, hooks: { stop: [{ command: "say done" }] } });
});

test("the preview does not print the user's own statusline command", async () => {
  await using repo = await sandbox();
  repo.write(SETTINGS, '{"statusLine":{"type":"command","command":"TOKEN=typed mine"}}');
  const first = await repo.run("setup", "--yes");
  const moved = await repo.run("setup", "--yes", { env: moveBinary(repo).env });
  for (const { stdout } of [first, moved]) expect(stdout.match(/--after .*/)[0]).toBe("--after YOUR-COMMAND");
  expect(repo.read(SETTINGS)).toContain("TOKEN=typed mine");
});
