import { expect, test } from "bun:test";
import { chmodSync, cpSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { BINARY, eventually, type Sandbox, sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const ROOT = join(import.meta.dir, "../..");
const manifest = (path: string) => JSON.parse(readFileSync(join(ROOT, path), "utf8"));

/** A copy of the plugin on PATH, as Claude Code puts it there, whose Bun "compiles" by copying the test binary. */
function pluginCopy(repo: Sandbox) {
  const root = join(repo.top, "my plugin");
  for (const path of ["bin", ".claude-plugin", "package.json", "scripts"])
    cpSync(join(ROOT, path), join(root, path), { recursive: true });
  const builds = join(repo.top, "builds");
  repo.write(
    join(repo.binDir, "bun"),
    `#!/bin/sh\ncase $1 in --version) echo ${Bun.version};; scripts/compile.ts) cat >> ${builds}; echo built | tee -a ${builds}; mkdir -p "$(dirname "$3")"; ln -s ${BINARY} "$3";; esac\n`,
  );
  chmodSync(join(repo.binDir, "bun"), 0o755);
  const env = { PATH: `${root}/bin:${repo.env.PATH}` };
  return {
    launcher: join(root, "bin/claudor"),
    run: (args: string[], stdin = "") => repo.exec([join(root, "bin/claudor"), ...args], { env, stdin }),
    builds: () => (existsSync(builds) ? repo.read(builds) : ""),
  };
}

test("the launcher runs the installed binary", async () => {
  await using repo = await sandbox();
  const plugin = pluginCopy(repo);
  expect(await plugin.run(["--version"])).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
  expect(plugin.builds()).toBe("");
});

test("with no binary, hooks are silent until the first explicit use builds one", async () => {
  await using repo = await sandbox();
  const plugin = pluginCopy(repo);
  rmSync(join(repo.binDir, "claudor"));
  // A link to the launcher is not an installed claudor.
  symlinkSync(plugin.launcher, join(repo.binDir, "claudor"));
  const start = JSON.stringify({ hook_event_name: "SessionStart", session_id: "s", cwd: repo.root });
  for (const args of [["hook"], ["hook", "--wait"]])
    expect(await plugin.run(args, start)).toEqual({ code: 0, stdout: "", stderr: "" });
  expect(await plugin.run(["mcp"])).toMatchObject({ code: 1, stdout: "" });
  expect(plugin.builds()).toBe("");

  const { stdout } = await plugin.run(["delegate", "-"], "the task");
  expect(stdout).toMatch(/^\w{6}\n$/);
  await eventually(async () => (await plugin.run(["hook"], start)).stdout.includes("Task: the task"));
  await plugin.run(["status"]);
  expect(plugin.builds()).toBe("built\n");
});

test("the Cursor plugin names its own hooks, and leaves out what is Claude's", () => {
  const cursor = manifest(".cursor-plugin/plugin.json");
  const hooks = manifest(cursor.hooks);
  expect([hooks.version, Object.keys(hooks.hooks)]).toEqual([
    1,
    ["sessionStart", "postToolUse", "stop", "sessionEnd"],
  ]);
  expect(JSON.stringify([cursor, hooks])).not.toMatch(/CLAUDE_(PLUGIN|PROJECT)|--wait|rescue/);
  // Cursor would discover this folder by itself.
  expect(existsSync(join(ROOT, "agents"))).toBe(false);
  expect([cursor.version, manifest(".claude-plugin/plugin.json").version]).toEqual([version, version]);
});

test.skipIf(skipRealAgent("claude"))(
  "Claude Code validates the plugin, installs it and loads every part",
  async () => {
    await using repo = await sandbox();
    using model = scriptedModel([
      { tool: "mcp__plugin_claudor_claudor__delegate", input: { project: repo.root, task: "t" } },
    ]);
    const env = useRealAgent("claude", { ...repo, model });
    const claude = (...args: string[]) => repo.exec([join(repo.binDir, "claude"), ...args], { env });
    const plugin = join(repo.top, "plugin");
    for (const path of ["bin", ".claude-plugin", "hooks", "skills", "subagents"])
      cpSync(join(ROOT, path), join(plugin, path), { recursive: true });
    for (const path of [ROOT, join(ROOT, ".claude-plugin/plugin.json")])
      expect(await claude("plugin", "validate", "--strict", path)).toMatchObject({ code: 0 });
    await claude("plugin", "marketplace", "add", plugin);
    expect(await claude("plugin", "install", "claudor@claudor")).toMatchObject({ code: 0 });

    const { stdout } = await claude(
      "-p",
      "go",
      "--output-format",
      "stream-json",
      "--verbose",
      "--permission-mode",
      "manual",
      "--allowedTools",
      "mcp__plugin_claudor_claudor__delegate",
    );
    const init = Bun.JSONL.parse(stdout).find(({ subtype }) => subtype === "init");
    expect(init.skills).toContain("claudor:claudor");
    expect(init.agents).toContain("claudor:cursor-rescue");
    expect(await repo.json("status")).toMatchObject([{ host: "claude", agent: "cursor" }]);
    expect((await repo.run("doctor", { env })).stdout).toMatch(/last ran: .*Stop/);
  },
);
