import { expect, test } from "bun:test";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { addEntries, findEntry, removeEntries } from "../../src/setup/settings-edits.ts";
import { BINARY, eventually, type Sandbox, sandbox } from "../support/sandbox.ts";

const ROOT = join(import.meta.dir, "../..");

/** A sandbox with both hosts, and helpers for the files in its home. */
async function withHosts() {
  const repo = await sandbox();
  const at = (path: string) => join(repo.home, path);
  mkdirSync(at(".claude"));
  return Object.assign(repo, {
    at,
    parsed: (path: string) => Bun.JSONC.parse(repo.read(at(path)).replace(/^\uFEFF/, "")),
    binary: join(repo.binDir, "claudor"),
  });
}

function hostFiles(repo: Sandbox) {
  return Object.entries(repo.listing(repo.home)).filter(([path]) => !path.startsWith(".local/"));
}

test("setup installs every part in both hosts, by the binary's name on PATH", async () => {
  await using repo = await withHosts();
  const { stdout, code } = await repo.run("setup", "--yes");
  expect([code, stdout]).toEqual([0, expect.stringContaining(`+ hooks.Stop: ${repo.binary} hook`)]);
  for (const host of [".claude", ".cursor"])
    expect(repo.listing(repo.at(`${host}/skills`))).toEqual(repo.listing(join(ROOT, "skills")));
  expect(repo.has(repo.at(".cursor/agents"))).toBe(false);
  expect(repo.read(repo.at(".claude/agents/cursor-rescue.md"))).toContain("name: cursor-rescue");

  const claude = repo.parsed(".claude/settings.json");
  expect(claude.hooks.Stop[0].hooks).toMatchObject([
    { command: `${repo.binary} hook` },
    { command: `${repo.binary} hook --wait`, asyncRewake: true },
  ]);
  expect(claude.statusLine).toEqual({
    type: "command",
    command: `${repo.binary} statusline`,
    refreshInterval: 1,
  });
  expect(claude.permissions.allow).toEqual([
    ...[
      "status",
      "wait",
      "result",
      "diff",
      "logs",
      "check",
      "roles",
      "usage",
      "loop status",
      "pair status",
    ].map((name) => `Bash(claudor ${name} *)`),
    ...["doctor", "config", "setup --dry-run", "init", "handoff"].map((name) => `Bash(claudor ${name})`),
    ...["status", "wait", "result", "diff", "logs"].map((name) => `mcp__claudor__${name}`),
    "Read(//**/skills/claudor/references/*.md)",
  ]);
  // The same text in both hosts is what makes Cursor run it once.
  expect(repo.parsed(".cursor/hooks.json")).toMatchObject({
    version: 1,
    hooks: { stop: [{ command: `${repo.binary} hook` }] },
  });
  const cursor = repo.parsed(".cursor/cli-config.json");
  expect(cursor).toMatchObject({
    version: 1,
    permissions: { deny: [] },
    statusLine: { command: `${repo.binary} statusline` },
  });
  const approves = (words: string) =>
    cursor.permissions.allow.some((rule) => new Bun.Glob(rule).match(`Shell(claudor:${words})`));
  expect(["status", "status k3f9", "logs k3f9 --follow"].map(approves)).toEqual([true, true, true]);
  expect(
    [
      "statusline --after id",
      "delegate it",
      "route",
      "doctor --live",
      "config proof x",
      "init",
      "handoff",
    ].filter(approves),
  ).toEqual([]);
  expect(cursor.permissions.allow.filter((rule) => !rule.startsWith("Shell"))).toEqual(
    ["status", "wait", "result", "diff", "logs"].map((name) => `Mcp(claudor:${name})`),
  );
  for (const [file, host] of [
    [".claude.json", "claude"],
    [".cursor/mcp.json", "cursor"],
  ])
    expect(repo.parsed(file).mcpServers.claudor).toEqual({
      command: repo.binary,
      args: ["mcp", "--host", host],
      ...(host === "cursor" && { env: expect.any(Object) }),
    });
});

test("a second setup changes nothing, and uninstall leaves the home as it was", async () => {
  await using repo = await withHosts();
  const before = hostFiles(repo);
  await repo.run("setup", "--yes");
  const installed = hostFiles(repo);
  expect(await repo.run("setup")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Already set up"),
  });
  expect(hostFiles(repo)).toEqual(installed);
  expect((await repo.run("uninstall", "--yes")).code).toBe(0);
  expect(hostFiles(repo)).toEqual(before);
  expect([".claude", ".claude/skills", ".cursor"].map((path) => existsSync(repo.at(path)))).toEqual([
    true,
    false,
    false,
  ]);
  expect(await repo.run("uninstall")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("nothing to remove"),
  });
});

test("nothing is written by a dry run, without consent, or after a no", async () => {
  await using repo = await withHosts();
  const before = repo.listing(repo.home);
  expect(await repo.run("setup", "--dry-run", "--yes")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`create ${repo.at(".claude.json")}`),
  });
  expect(await repo.run("setup")).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  const answer = async (text: string) => {
    let shown = "";
    const child = Bun.spawn([BINARY, "setup"], {
      env: repo.env,
      cwd: repo.root,
      terminal: { data: (_, bytes) => (shown += Buffer.from(bytes)) },
    });
    await eventually(() => shown.includes("Make these changes?"));
    expect(shown).toContain("settings.json");
    child.terminal.write(`${text}\n`);
    return child.exited;
  };
  expect(await answer("n")).toBe(1);
  expect(repo.listing(repo.home)).toEqual(before);
  expect(await answer("y")).toBe(0);
  expect(repo.has(repo.at(".claude/settings.json"))).toBe(true);
});

const SAVED = {
  "comments and a trailing comma":
    '{\n    // mine\n    "model": "opus", // keep\n    "permissions": { "allow": ["Bash(ls)", "Bash(claudor diff *)"] },\n}\n',
  "a BOM, CRLF and tabs":
    '\uFEFF{\r\n\t"version": 1,\r\n\t"model": "opus",\r\n\t"hooks": {\r\n\t\t"stop": [\r\n\t\t\t{ "hooks": [] } /* x */\r\n\t\t]\r\n\t}\r\n}',
  "one line": '{"model":"opus","hooks":{},"permissions":{"allow":[]},"statusLine":null}',
  "nothing in it": "",
  "only a comment": "// later",
  "an empty object": "{}\n",
};

test.each(Object.entries(SAVED))("settings with %s keep their text, mode and link", async (_, text) => {
  await using repo = await withHosts();
  const [link, real] = [repo.at(".cursor/hooks.json"), repo.at("dotfiles/hooks.json")];
  mkdirSync(repo.at(".cursor"), { recursive: true });
  repo.write(real, text);
  chmodSync(real, 0o664);
  symlinkSync("../dotfiles/hooks.json", link);
  expect((await repo.run("setup", "--host", "cursor", "--yes")).code).toBe(0);
  const edited = readFileSync(real, "utf8");
  expect(repo.parsed(".cursor/hooks.json").hooks.stop.at(-1).command).toBe(`${repo.binary} hook`);
  for (const kept of text.match(/\/\/ \w+|\/\* x \*\/|"model": ?"opus"/g) ?? [])
    expect(edited).toContain(kept);
  expect(/(?<!\r)\n/.test(edited) && text.includes("\r")).toBe(false);
  await repo.run("uninstall", "--yes");
  expect([readFileSync(real, "utf8"), statSync(real).mode & 0o777, lstatSync(link).isSymbolicLink()]).toEqual(
    [text, 0o664, true],
  );
});

test("adding entries to any settings and removing them gives the same text", () => {
  const key = fc.constantFrom("a", "b", "c");
  const leaf = fc.oneof(fc.string(), fc.array(fc.string(), { maxLength: 2 }));
  const settings = fc.dictionary(key, fc.dictionary(key, leaf));
  fc.assert(
    fc.property(
      settings,
      fc.constantFrom(0, 2, "\t"),
      fc.boolean(),
      fc.boolean(),
      key,
      (value, indent, comments, commas, name) => {
        let text = JSON.stringify(value, null, indent);
        if (commas) text = text.replace(/(?<=["\]}])\n/g, ",\n");
        if (comments) text = text.replaceAll("\n", " // note, ]\n");
        const entries = [
          { how: "item", path: [name, "list"], value: "one" },
          { how: "item", path: [name, "list"], value: { two: [2] } },
          { how: "replace", path: [name, "a"], value: { command: "x" } },
        ];
        const added = addEntries("file", text, entries);
        expect(Bun.JSONC.parse(added.text)[name].list).toEqual(["one", { two: [2] }]);
        expect(entries.every((entry) => findEntry(added.text, entry))).toBe(true);
        expect(removeEntries(added.text, added.record)).toBe(text);
      },
    ),
    { numRuns: 1000 },
  );
});

test("uninstall keeps what the user added or edited after setup", async () => {
  await using repo = await withHosts();
  await repo.run("setup", "--host", "claude", "--yes");
  const settings = repo.parsed(".claude/settings.json");
  const mine = { hooks: [{ type: "command", command: "say done" }] };
  settings.hooks.Stop.push(mine);
  settings.statusLine.padding = 1;
  repo.write(repo.at(".claude/settings.json"), JSON.stringify({ ...settings, model: "opus" }, null, 2));
  repo.write(repo.at(".claude/skills/claudor/SKILL.md"), "my version");
  expect((await repo.json("setup", "--host", "claude")).changes).toEqual([]);
  expect((await repo.run("uninstall", "--yes")).stdout).toContain("which you edited");
  expect(repo.parsed(".claude/settings.json")).toEqual({ hooks: { Stop: [mine] }, model: "opus" });
  expect(repo.listing(repo.at(".claude/skills"))).toEqual({ "claudor/SKILL.md": "my version" });
});

test.each([
  ['{\n"a": 1\n"b": 2}', "comma expected on line 3"],
  ["[]", "not a JSON object"],
  ['{"hooks": []}', "hooks is not an object"],
  ['{"hooks": {}, "hooks": {}}', '"hooks" twice'],
  [Buffer.from("\uFEFF{}", "utf16le"), "not UTF-8"],
])("a file that cannot be used stops setup before any change (%#)", async (text, said) => {
  await using repo = await withHosts();
  repo.write(repo.at(".cursor/hooks.json"), text);
  const before = repo.listing(repo.home);
  const { error } = await repo.json("setup", "--yes");
  expect(error.message).toContain(said);
  expect(error.message).toContain(repo.at(".cursor/hooks.json"));
  expect(repo.listing(repo.home)).toEqual(before);
});

test("a skill or server that setup did not write is left alone", async () => {
  await using repo = await withHosts();
  repo.write(repo.at(".claude/skills/claudor/SKILL.md"), "mine");
  repo.write(repo.at(".claude.json"), '{"mcpServers":{"claudor":{"command":"other"}}}');
  const before = hostFiles(repo);
  const { notes } = await repo.json("setup", "--host", "claude", "--yes");
  expect(notes).toEqual([expect.stringContaining("did not write"), expect.stringContaining("did not add")]);
  expect(hostFiles(repo)).toEqual(expect.arrayContaining(before));
  await repo.run("uninstall", "--yes");
  expect(hostFiles(repo)).toEqual(before);
});

test("an existing statusline is kept, with ours added, and comes back on uninstall", async () => {
  await using repo = await withHosts();
  const text = JSON.stringify({
    statusLine: { type: "command", command: `printf 'it'\\''s %s' "$(wc -c | tr -d ' ')"` },
  });
  repo.write(repo.at(".claude/settings.json"), text);
  await repo.run("setup", "--yes");
  await repo.run("setup", "--yes");
  const stdin = JSON.stringify({ cwd: repo.root });
  const shown = () => repo.sh(repo.parsed(".claude/settings.json").statusLine.command, { stdin });
  expect(await shown()).toBe(`it's ${stdin.length}`);
  await repo.run("delegate", "task");
  await eventually(async () => (await shown()) === `it's ${stdin.length} · • 1 unread`);
  await repo.run("uninstall", "--yes");
  expect(repo.read(repo.at(".claude/settings.json"))).toBe(text);
});

test("setup follows a binary that moved, even to a path with a space and a quote", async () => {
  await using repo = await withHosts();
  await repo.run("setup", "--yes");
  const folder = join(repo.top, "it's $new");
  mkdirSync(folder);
  rmSync(repo.binary);
  symlinkSync(BINARY, join(folder, "claudor"));
  await repo.run("setup", "--yes", { env: { PATH: `${folder}:${repo.env.PATH}` } });
  const { hooks } = repo.parsed(".claude/settings.json");
  expect(hooks.Stop).toHaveLength(1);
  expect(await repo.sh(`${hooks.Stop[0].hooks[0].command} --help`)).toContain("claudor hook");
  expect(JSON.stringify(hostFiles(repo))).not.toContain(repo.binary);
});

test("CLAUDE_CONFIG_DIR and CLAUDOR_HOME are honoured", async () => {
  await using repo = await sandbox();
  const env = { CLAUDE_CONFIG_DIR: join(repo.top, "work"), CLAUDOR_HOME: join(repo.top, "state") };
  const before = repo.listing(repo.home);
  await repo.run("setup", "--host", "claude", "--yes", { env });
  expect(repo.listing(repo.home)).toEqual(before);
  const files = repo.listing(env.CLAUDE_CONFIG_DIR);
  expect(Object.keys(files)).toContain("settings.json");
  expect(JSON.parse(files[".claude.json"]).mcpServers.claudor.env).toEqual({
    CLAUDOR_HOME: env.CLAUDOR_HOME,
  });
});

test("--project sets up one repository, from any folder in it", async () => {
  await using repo = await withHosts();
  repo.write("src/a.ts", "");
  const [home, project] = [hostFiles(repo), repo.listing()];
  await repo.run("setup", "--project", "--yes", { cwd: "src" });
  expect(hostFiles(repo)).toEqual(home);
  expect(Object.keys(repo.listing())).toEqual(
    expect.arrayContaining([
      ".mcp.json",
      ".claude/settings.local.json",
      ".cursor/mcp.json",
      ".cursor/hooks.json",
    ]),
  );
  await repo.run("uninstall", "--project", "--yes");
  expect(repo.listing()).toEqual(project);
});

test("with the plugin enabled, setup adds only what a plugin cannot", async () => {
  await using repo = await withHosts();
  repo.write(repo.at(".claude/settings.json"), '{"enabledPlugins":{"claudor@claudor":true}}');
  const { changes } = await repo.json("setup", "--yes");
  expect(changes.map(({ path }) => path)).toEqual([
    repo.at(".claude/settings.json"),
    repo.at(".cursor/cli-config.json"),
  ]);
  expect(Object.keys(repo.parsed(".claude/settings.json"))).toEqual([
    "enabledPlugins",
    "statusLine",
    "permissions",
  ]);
});

test("a binary that is not on PATH is named by its own path, with a note", async () => {
  await using repo = await withHosts();
  rmSync(repo.binary);
  expect((await repo.run("setup", "--yes")).stdout).toContain("to PATH");
  expect(repo.parsed(".claude.json").mcpServers.claudor.command).toBe(realpathSync(BINARY));
});

test.each([[["uninstall"]], [["setup", "uninstall"]]])(
  "a hook that the user put in claudor's group is all that is left after %j",
  async (commands) => {
    await using repo = await withHosts();
    await repo.run("setup", "--yes");
    const settings = repo.parsed(".claude/settings.json");
    const mine = { type: "command", command: "say done" };
    settings.hooks.Stop[0].hooks.push(mine);
    settings.hooks.SessionStart[0].hooks.pop();
    repo.write(repo.at(".claude/settings.json"), JSON.stringify(settings, null, 2));
    for (const command of commands) await repo.run(command, "--yes");
    expect(repo.parsed(".claude/settings.json")).toEqual({ hooks: { Stop: [{ hooks: [mine] }] } });
  },
);

test("--project in the home folder is refused, and leaves the user's setup alone", async () => {
  await using repo = await withHosts();
  await repo.run("setup", "--yes");
  const before = repo.listing(repo.home);
  for (const command of ["setup", "uninstall"]) {
    const { error } = await repo.json(command, "--project", "--yes", { cwd: repo.home });
    expect(error.fix).toContain("Leave out --project");
  }
  expect(repo.listing(repo.home)).toEqual(before);
});

test("uninstall keeps a link that the user put in the place of the skills folder", async () => {
  await using repo = await withHosts();
  await repo.run("setup", "--yes");
  await repo.sh("mv .claude/skills dotfiles; ln -s ../dotfiles .claude/skills", { cwd: repo.home });
  expect((await repo.run("uninstall", "--yes")).code).toBe(0);
  expect(repo.listing(repo.at(".claude"))).toEqual({ skills: "→ ../dotfiles" });
  expect(repo.listing(repo.at("dotfiles"))).toEqual({});
});
