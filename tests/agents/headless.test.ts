// Habits of an interactive session, in a turn that nobody attends.
import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { eventually, isAlive, sandbox } from "../support/sandbox.ts";
import { type ModelRequest, type Reply, scriptedModel } from "../support/scripted-model.ts";
import { bench } from "./bench.ts";
import { ALLOW_ALL, READ_ONLY, realBench } from "./real-bench.ts";

const toolCall = (tool: string, args: object, result: object) =>
  ["started", "completed"].map((subtype) => ({
    raw: JSON.stringify({
      type: "tool_call",
      subtype,
      call_id: tool + JSON.stringify(args),
      tool_call: { [`${tool}ToolCall`]: { args, ...(subtype === "completed" && { result }) } },
    }),
  }));

describe("Cursor", () => {
  test("a skipped question is in the result, and holds the apply until it is answered", async () => {
    const asks = toolCall("askQuestion", { questions: [{ prompt: "May I delete it?" }] }, { rejected: {} });
    await using repo = await sandbox({ cursor: [{ steps: [...asks, { remove: "README.md" }] }] });
    const job = await repo.job("tidy up", "--apply");
    expect(job).toMatchObject({ state: "done", question: "May I delete it?", applied: false });
    expect(await repo.run("result", job.id)).toMatchObject({
      code: 3,
      stdout: expect.stringMatching(/asked: May I delete it\?[\s\S]*claudor resume \w+ "your answer"/),
    });
    expect(await repo.json("resume", job.id, "yes", "--wait")).toMatchObject({
      question: null,
      applied: true,
    });
  });

  test.each([
    ["skipped", toolCall("askQuestion", { questions: [{ prompt: "May I delete it?" }] }, { rejected: {} })],
    ["closing", [{ say: "<question>May I delete it?</question>" }]],
  ])("a steer does not answer a %s question", async (_, asks) => {
    await using repo = await sandbox();
    const gate = repo.gate();
    repo.cursor.script([
      { when: "also add n", steps: [{ write: "n", content: "n" }] },
      { steps: [{ remove: "README.md" }, ...asks, ...gate.steps] },
    ]);
    const { id } = await repo.json("delegate", "tidy up", "--apply");
    await gate.reached();
    await repo.run("steer", id, "also add n");
    expect(await repo.json("wait", id)).toMatchObject({
      question: "May I delete it?",
      applied: false,
      steers: [{ delivered: true }],
    });
  });

  test("a shell that cannot start, and a sandbox's refusal, are in the result", async () => {
    const steps = [
      ...toolCall("shell", { command: "npm test" }, { spawnError: { error: "spawn /bin/zsh ENOENT" } }),
      ...toolCall("shell", { command: "touch ~/x" }, { failure: { stderr: "Read-only file system" } }),
    ];
    await using repo = await sandbox({ cursor: [{ steps }] });
    expect(await repo.job("x")).toMatchObject({
      warnings: [expect.stringMatching(/npm test.*zsh ENOENT/)],
      denied: ["touch ~/x"],
    });
  });

  test("a command that the agent detaches is named", async () => {
    const commands = [
      "nohup make all > log 2>&1 &",
      "make && make test 2>&1 &> log",
      "serve & curl 'x?a&b'; kill %1",
      "cat > a.c <<'EOF'\nint c = a & b;\nEOF",
      'echo "a & b" # c & d',
      `/bin/bash -c "sed -i 's/"'^def a("")/&'"b/' a.rb"`,
    ];
    const steps = commands.flatMap((command) => toolCall("shell", { command }, { success: {} }));
    await using repo = await sandbox({ cursor: [{ steps }] });
    expect((await repo.job("x")).warnings).toEqual([
      expect.stringMatching(/cut short: nohup make all > log 2>&1 &$/),
    ]);
  });

  test("the wait for a background command is bounded, and shows on the card", async () => {
    await using repo = await sandbox({ env: { CLAUDOR_BACKGROUND_WAIT: "90s" } });
    const gate = repo.gate();
    const serves = toolCall("shell", { command: "npm run dev" }, { success: {}, isBackground: true });
    const timedOut = { raw: JSON.stringify({ type: "system", subtype: "background_shell_timeout" }) };
    repo.cursor.script([{ steps: [...serves, { say: "It is up." }, ...gate.steps, timedOut] }]);
    const { id } = await repo.json("delegate", "x");
    await eventually(async () =>
      (await repo.json("status", id)).phase?.includes("background command: npm run dev"),
    );
    gate.open();
    expect(await repo.json("wait", id)).toMatchObject({
      state: "done",
      warnings: [expect.stringContaining("npm run dev")],
    });
    expect(repo.cursor.calls()[0].argv.join(" ")).toContain("--background-shell-timeout 90");
  });

  test("a version without that hidden flag still runs, and its dev server is stopped for it", async () => {
    using t = bench("cursor");
    const [started, completed] = toolCall(
      "shell",
      { command: "serve" },
      { success: { pid: 0 }, isBackground: true },
    );
    const script = `#!/bin/sh
      case "$*" in *--background-shell-timeout*) echo "error: unknown option '--background-shell-timeout'" >&2; exit 1;; esac
      sleep 600 & echo $! > ${t.dir}/pid
      echo '${started.raw}'
      echo '${completed.raw.replace('"pid":0', `"pid":'$!'`)}'
      echo '{"type":"assistant","message":{"content":[{"text":"It is up."}]}}'
      wait
      echo '{"type":"result","subtype":"success"}'`;
    t.write("bin/cursor-agent", script, 0o755);
    const result = await t.run({ backgroundWaitMs: 200 });
    expect(result).toMatchObject({
      failure: null,
      answer: "It is up.",
      warnings: [expect.stringContaining("serve")],
    });
    expect(isAlive(Number(await t.read("pid")))).toBe(false);
  });
});

describe.skipIf(skipRealAgent("claude"))("the real Claude Code", () => {
  test("ends as done, with a note, when it leaves a dev server running", async () => {
    using t = realBench("claude");
    const input = {
      command: "echo $$ > pid; exec sleep 600",
      description: "dev server",
      run_in_background: true,
    };
    t.script([{ tool: "Bash", input }, { say: "It is up." }]);
    const result = await t.run({ ...ALLOW_ALL, backgroundWaitMs: 1500 });
    expect(result).toMatchObject({ failure: null, answer: "It is up." });
    expect(result.warnings.at(-1)).toContain("dev server");
    expect(result.events).toContainEqual({ type: "phase", text: expect.stringContaining("dev server") });
    expect(isAlive(Number(await t.read("project/pid")))).toBe(false);
  });

  test.each([
    ["You've hit your monthly spend limit", "quota"],
    ["You're out of extra usage", "quota"],
    ["Your seat type doesn't include extra usage", "plan"],
  ])("does not pass %j off as a rate limit to retry", async (message, code) => {
    using t = realBench("claude");
    t.script([
      { status: 429, body: { type: "error", error: { type: "rate_limit_error", message } }, repeat: true },
    ]);
    expect(await t.run(READ_ONLY)).toMatchObject({ failure: { code }, retryable: false });
  });

  test("is offered no wake-up, leaves no bookkeeping, and keeps its answer through the user's Stop hook", async () => {
    using t = realBench("claude");
    const command = `test -e ${t.dir}/asked || { touch ${t.dir}/asked; echo 'Save any lessons.' >&2; exit 2; }`;
    await Bun.write(
      `${process.env.CLAUDE_CONFIG_DIR ?? `${t.home}/.claude`}/settings.json`,
      JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } }),
    );
    t.script([
      { write: `${t.root}/a.txt`, content: "a" },
      { shell: `touch ${t.home}/x` },
      { say: "The cause is X." },
      { say: "Nothing to save." },
    ]);
    const result = await t.run();
    expect(result.answer).toBe("The cause is X.\n\nNothing to save.");
    expect(result.tools.at(-1)).toEndWith(": denied");
    expect(t.transcript().match(/"tools":\[.*?\]/)[0]).not.toMatch(/ScheduleWakeup|Cron/);
    expect(existsSync(`${t.root}/.claude/.cc-writes`)).toBe(false);
  });
});

test.skipIf(skipRealAgent("codex"))(
  "a command that the real Codex cuts short is named, and holds --apply",
  async () => {
    const cmd = "echo half > b.txt; sleep 600; echo whole > b.txt";
    using model = scriptedModel([
      { tool: "exec_command", input: { cmd, yield_time_ms: 250 } },
      { shell: "until test -s b.txt; do sleep 0.1; done" },
    ]);
    await using repo = await sandbox();
    Object.assign(repo.env, useRealAgent("codex", { ...repo, model }));
    expect(await repo.job("x", "--agent", "codex", "--apply")).toMatchObject({
      state: "done",
      applied: false,
      stopped: expect.stringContaining("may be half made"),
      warnings: [expect.stringContaining(`cut short: ${cmd}`)],
    });
  },
);

describe.skipIf(skipRealAgent("codex"))("a question of the real Codex", () => {
  const ASKS = { tool: "request_user_input_async", input: { questions: [{ title: "May I?" }] } };
  const options = ["yes", "no"].map((label) => ({ label, description: label }));

  test.each([
    ASKS,
    { tool: "send_message_to_user_async", input: { message: "May I?" } },
    {
      tool: "request_user_input",
      input: { questions: [{ id: "a", header: "a", question: "May I?", options }] },
    },
  ])("by $tool holds --apply until it is answered", async (asks) => {
    using model = scriptedModel([asks, { shell: "rm README.md" }]);
    await using repo = await sandbox();
    Object.assign(repo.env, useRealAgent("codex", { ...repo, model }));
    const job = await repo.job("x", "--agent", "codex", "--model", "gpt-6.3-astra", "--apply");
    expect(job).toMatchObject({ question: "May I?", applied: false });
    expect(await repo.json("resume", job.id, "yes", "--wait")).toMatchObject({
      question: null,
      applied: true,
    });
  });

  test("outlasts a steer", async () => {
    using model = scriptedModel([ASKS, { shell: "rm README.md" }, { gate: new Promise(() => {}) }]);
    await using repo = await sandbox();
    Object.assign(repo.env, useRealAgent("codex", { ...repo, model }));
    const { id } = await repo.json("delegate", "x", "--agent", "codex", "--apply");
    await eventually(() => model.requests.length === 3);
    await repo.run("steer", id, "go on");
    expect(await repo.json("wait", id)).toMatchObject({ state: "done", question: "May I?", applied: false });
  });

  test("counts when a subagent asks it", async () => {
    using t = realBench("codex");
    const scripts: Record<string, Reply[]> = {};
    const turns = [
      [{ tool: "spawn_agent", input: { task_name: "a", message: "a" } }, { tool: "wait_agent" }],
      [ASKS],
    ];
    const next = ({ headers }: ModelRequest): Reply => {
      const thread = JSON.parse(headers.get("x-codex-turn-metadata") ?? "").thread_id;
      scripts[thread] ??= turns.shift() ?? [];
      return scripts[thread].shift() ?? { say: "Done." };
    };
    t.script(Array(10).fill(next));
    expect((await t.run()).events).toContainEqual({ type: "question", text: "May I?" });
  });
});

for (const [agent, variable] of [
  ["claude", "ANTHROPIC_API_KEY"],
  ["grok", "XAI_API_KEY"],
] as const) {
  test.skipIf(skipRealAgent(agent))(`a refused ${variable} is no reason to log in`, async () => {
    using t = realBench(agent);
    t.script([{ status: 401, body: { error: { message: "Incorrect API key provided" } }, repeat: true }]);
    expect((await t.run(READ_ONLY)).failure).toMatchObject({
      code: "auth",
      fix: expect.stringMatching(`^Export ${variable} `),
    });
  });
}

describe.skipIf(skipRealAgent("grok"))("the real Grok", () => {
  const inBackground = (command: string) => ({
    tool: "run_terminal_command",
    input: { command, description: "d", background: true },
  });

  test.each([
    ["command", inBackground("sleep 600")],
    ["monitor", { tool: "monitor", input: { command: "sleep 600", description: "d" } }],
  ])("ends as done, with a note, when it leaves a %s running", async (_, call) => {
    using t = realBench("grok");
    t.script([call, { say: "It is up." }]);
    const result = await t.run({ ...ALLOW_ALL, model: "grok-4.6", backgroundWaitMs: 1000 });
    expect(result).toMatchObject({
      failure: null,
      answer: expect.stringContaining("It is up."),
      warnings: [expect.stringContaining("sleep 600")],
    });
    expect(result.events).toContainEqual({ type: "phase", text: expect.stringContaining("sleep 600") });
  });

  test("waits for a command that ends in time, and its skipped question is reported", async () => {
    using t = realBench("grok");
    const options = ["yes", "no"].map((label) => ({ label, description: label }));
    t.script([
      { tool: "ask_user_question", input: { questions: [{ question: "May I?", options }] } },
      inBackground("sleep 1; echo whole > b.txt"),
    ]);
    const result = await t.run({ ...ALLOW_ALL, model: "grok-4.6" });
    expect(result).toMatchObject({ failure: null, warnings: [] });
    expect(result.events).toContainEqual({ type: "question", text: "May I?" });
    expect(await t.read("project/b.txt")).toBe("whole\n");
  });
});
