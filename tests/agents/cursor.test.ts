import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { installStandIn, type Machine, type StandInTurn } from "../support/stand-in.ts";
import { bench } from "./bench.ts";

function cursorBench(turns: StandInTurn[], machine: Machine = {}) {
  const base = bench("cursor");
  const standIn = installStandIn({ ...machine, binDir: base.binDir, home: base.home });
  standIn.script(turns);
  base.defaults.model = "composer-2.5";
  return { ...base, ...standIn };
}

const USER_CONFIG = JSON.stringify({
  version: 1,
  approvalMode: "unrestricted",
  permissions: { allow: ["Shell(pwd)"], deny: ["Shell(id)"] },
});

test("an edit gives its answer without the narration, and leaves the user's settings alone", async () => {
  using t = cursorBench([
    { steps: [{ say: "Looking." }, { write: "a.txt", content: "hi" }], answer: "Added." },
  ]);
  t.write("home/.cursor/cli-config.json", USER_CONFIG);
  expect(await t.run()).toMatchObject({
    failure: null,
    answer: "Added.",
    model: "Composer 2.5",
    usage: { input_tokens: 1200, output_tokens: 340, cost_usd: null },
    tools: [`write ${t.root}/a.txt: ok`],
    warnings: [],
  });
  expect(await t.read("project/a.txt")).toBe("hi");
  expect(await t.read("home/.cursor/cli-config.json")).toBe(USER_CONFIG);
});

test("a chat resumes in its own folder, and is reported lost in any other", async () => {
  using t = cursorBench([]);
  const { session } = await t.run();
  expect((await t.run({ session })).failure).toBeNull();
  mkdirSync(join(t.root, "sub"));
  expect((await t.run({ session, cwd: join(t.root, "sub") })).failure?.code).toBe("session_lost");
  expect(t.calls().map((call) => call.resumed)).toEqual([false, true]);
});

test("without a sandbox only listed commands run, with a warning, and later turns do not try it again", async () => {
  const steps = ["pwd", "true", "touch x", "id"].map((shell) => ({ shell }));
  using t = cursorBench([{ steps }], { sandbox: false });
  t.write("home/.cursor/cli-config.json", USER_CONFIG);
  t.write("project/.cursor/cli.json", JSON.stringify({ permissions: { allow: ["Shell(*)"], deny: [] } }));
  const first = await t.run({ access: { level: "default", run: ["true"] } });
  expect(first.tools).toEqual([
    "shell pwd: ok",
    "shell true: ok",
    "shell touch x: denied",
    "shell id: denied",
  ]);
  expect(first.warnings).toEqual([
    "Cursor ran without permissions.allow from .cursor/cli.json.",
    expect.stringContaining("sandbox is not available"),
  ]);
  expect((await t.run({ session: first.session })).warnings.toSorted()).toEqual(first.warnings.toSorted());
  expect(t.calls()).toHaveLength(3);
});

test("each access level lets through what it says", async () => {
  const steps = [
    { write: "a", content: "" },
    { write: "../checkout/a", content: "" },
    { shell: "true" },
    { mcp: "s:t" },
  ];
  using t = cursorBench([{ steps, repeat: true }]);
  const outcomes = async (access: typeof t.defaults.access) =>
    (await t.run({ access, protect: t.checkout })).tools.map((tool) => tool.split(": ")[1]).join(" ");
  expect(await outcomes({ level: "read-only" })).toBe("denied denied denied denied");
  expect(await outcomes({ level: "read-only", mcp: true })).toBe("denied denied denied ok");
  expect(await outcomes({ level: "default", run: [] })).toBe("ok denied ok denied");
  expect(await outcomes({ level: "all" })).toBe("ok ok ok ok");
});

test("a workspace inside the protected checkout stays writable", async () => {
  using t = cursorBench([{ steps: [{ write: "a", content: "x" }] }]);
  await t.run({ protect: t.dir });
  expect(await t.read("project/a")).toBe("x");
});

test.each([
  [{ fail: "auth" }, "auth", false],
  [{ fail: "quota" }, "quota", false],
  [{ fail: "model" }, "model", false],
  [{ fail: "server" }, "server", true],
  [{ fail: "crash" }, "crash", true],
  [{ fail: "silent-exit" }, "no_result", true],
  [{ exit: 1 }, "crash", true],
] as const)("%j is the failure %s", async (turn, code, retryable) => {
  using t = cursorBench([turn]);
  const result = await t.run();
  expect(result).toMatchObject({ failure: { code }, retryable });
  expect(result.failure?.resets_at).toBe(code === "quota" ? new Date(2027, 1, 1).toISOString() : undefined);
});

test("another model than the one asked for is a warning", async () => {
  using t = cursorBench([{ reportModel: "Claude Opus 5.5" }]);
  expect((await t.run()).warnings).toEqual([expect.stringMatching(/composer-2\.5.*Claude Opus 5\.5/)]);
});

test("the prompt arrives unchanged, and other vendors' keys and host markers do not", async () => {
  using t = cursorBench([{ steps: [{ shell: "env" }], answer: "The key is key_cursor_123456." }]);
  const foreign = { ANTHROPIC_API_KEY: "sk-ant-123456", XAI_API_KEY: "x", CLAUDECODE: "1", GIT_DIR: "/x" };
  Object.assign(process.env, foreign, { CURSOR_API_KEY: "key_cursor_123456", CURSOR_AGENT: "1" });
  const prompt = `--allow-all /x @a.txt "$(id)" \`id\` 🙂\r\n${"é".repeat(2_500_000)}\n`;
  expect((await t.run({ prompt })).answer).toBe("The key is [redacted].");

  const [call] = t.calls();
  expect(call?.prompt === prompt).toBe(true);
  expect(call?.env).toMatchObject({ CURSOR_API_KEY: "key_cursor_123456", CLAUDOR_JOB: t.job });
  expect(call?.env).not.toContainAnyKeys([...Object.keys(foreign), "CURSOR_AGENT"]);
  expect(t.transcript()).not.toContain("key_cursor_123456");
});

test("the version is asked for beside the first turn, and remembered", async () => {
  using t = cursorBench([]);
  const gate = join(t.dir, "version-known");
  t.script([{ steps: [{ waitFor: gate }] }]);
  const cacheDir = join(t.dir, "cache");
  await t.run({}, { cacheDir, onEvent: (event) => "cliVersion" in event && t.write("version-known", "") });
  expect((await t.run({}, { cacheDir })).events[0]).toEqual({
    type: "session",
    cliVersion: "2026.11.22-e9042b2",
  });
});

test("the stand-in refuses unknown flags and untrusted folders, and runs project hooks", async () => {
  using t = cursorBench([]);
  const stderr = (...args: string[]) =>
    Bun.spawnSync([t.cli, ...args], { cwd: t.root, env: {} }).stderr.toString();
  expect(stderr("-p", "--effort", "high")).toContain("unknown option '--effort'");
  expect(stderr("-p", "--output-format", "stream-json", "hi")).toContain("Workspace Trust Required");
  t.write(
    "project/.cursor/hooks.json",
    '{"version":1,"hooks":{"sessionStart":[{"command":"echo ran > hook"}]}}',
  );
  await t.run();
  expect(await t.read("project/hook")).toBe("ran\n");
});
