import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { isLocked } from "../../src/store/lock.ts";
import { connect } from "../mcp/connect.ts";
import { kill, openStore } from "../support/inside.ts";
import { eventually, type RunOptions, type Sandbox, sandbox } from "../support/sandbox.ts";
import { claudeSession, cursorSession } from "./sessions.ts";

const edit = { steps: [{ write: "new.txt", content: "hi\n" }], repeat: true };
const SILENT = { code: 0, stdout: "", stderr: "" };

const start = async (repo: Sandbox, ...args: (string | RunOptions)[]): Promise<string> =>
  (await repo.json("delegate", "--agent", "cursor", ...args)).id;

/** `status` leaves the result unread. */
async function ended(repo: Sandbox, id: string): Promise<string> {
  await eventually(async () => (await repo.json("status", id)).ended_at);
  return id;
}
const finish = async (repo: Sandbox, ...args: (string | RunOptions)[]) =>
  ended(repo, await start(repo, ...args));

/** A job that runs until its gate opens. */
async function held(repo: Sandbox, options: RunOptions = {}) {
  const gate = repo.gate();
  repo.cursor.script([{ steps: gate.steps }]);
  const id = await start(repo, "task", options);
  await gate.reached();
  return { id, ...gate };
}

async function killSupervisor(repo: Sandbox, id: string) {
  using database = openStore(repo);
  const { record } = database.query("SELECT record FROM jobs WHERE id = ?").get(id);
  await kill(JSON.parse(record).inner.supervisor.pid);
  await eventually(() => !isLocked(join(repo.state, "jobs", id, "lock")));
}

describe("a notice", () => {
  test("gives state, files, proof, usage and the next command, once, to its own session", async () => {
    await using repo = await sandbox({ cursor: [edit] });
    await using mine = claudeSession(repo);
    await using other = claudeSession(repo);
    const id = await finish(repo, "add a file", "--proof", "true", { env: mine.env });
    expect([await other.hook("UserPromptSubmit"), await cursorSession(repo).hook("stop")]).toEqual(["", {}]);

    const heard = (
      await Promise.all(
        ["Stop", "UserPromptSubmit", "PostToolUse", "SessionStart"].map((event) => mine.hook(event)),
      )
    ).filter(Boolean);
    expect(heard).toHaveLength(1);
    for (const part of [
      `${id} ✓ done`,
      "add a file",
      "Ready to apply: not exercised.",
      "1 file (+1 -0), not applied: new.txt",
      "Proof passed",
      "1200 tokens in",
      `claudor diff ${id}`,
    ])
      expect(heard[0]).toContain(part);
  });

  test("follows its session across /clear, a resume and a change of folder", async () => {
    await using repo = await sandbox();
    await using first = claudeSession(repo);
    await using other = claudeSession(repo);
    const cleared = await finish(repo, "task", { env: first.env });
    first.clear();
    expect(await other.hook("Stop")).toBe("");
    expect(await first.hook("PostToolUse", { cwd: repo.home })).toContain(cleared);

    const job = await held(repo, { env: first.env });
    await first.exit();
    await using resumed = claudeSession(repo, first.env.CLAUDE_CODE_SESSION_ID);
    await resumed.hook("SessionStart");
    job.open();
    await ended(repo, job.id);
    expect(await other.hook("Stop")).toBe("");
    expect(await resumed.hook("Stop")).toContain(job.id);
  });

  test("from a shell, or a session that is gone, goes to the next session in that repository", async () => {
    await using repo = await sandbox();
    await using gone = claudeSession(repo);
    await using next = claudeSession(repo);
    const closed = cursorSession(repo);
    const ids = await Promise.all([{}, gone.env, closed.env].map((env) => finish(repo, "task", { env })));
    await gone.exit();
    await closed.hook("sessionEnd");
    expect(await next.hook("SessionStart", { cwd: repo.home })).toBe("");
    const script = next.input("SessionStart");
    expect(
      await repo.run("hook", { ...script, env: { ...script.env, CLAUDE_CODE_SESSION_ATTENDED: "0" } }),
    ).toEqual(SILENT);
    const heard = await next.hook("SessionStart");
    for (const part of [...ids, "tell the user before you act"]) expect(heard).toContain(part);
  });

  test("waits hours for a quiet Cursor conversation, but not days", async () => {
    await using repo = await sandbox();
    await using claude = claudeSession(repo);
    const id = await finish(repo, "task", { env: cursorSession(repo).env });
    using database = openStore(repo);
    const age = (hours: number) =>
      database.run("PRAGMA busy_timeout = 30000") &&
      database.run("UPDATE jobs SET ended_at = ?", [Date.now() - hours * 3_600_000]);
    age(9);
    expect(await claude.hook("UserPromptSubmit")).toBe("");
    age(30);
    expect(await claude.hook("UserPromptSubmit")).toContain(id);
  });

  test("is not swallowed by a subagent, or by a hook inside a job", async () => {
    await using repo = await sandbox();
    await using claude = claudeSession(repo);
    const id = await finish(repo, "task", { env: claude.env });
    expect([await claude.hook("SubagentStop"), await claude.hook("PostToolUse", { agent_id: "a1" })]).toEqual(
      ["", ""],
    );
    expect(await repo.run("hook", "--wait", claude.input("PostToolUse", { agent_id: "a1" }))).toEqual(SILENT);
    expect(
      await repo.run("hook", { ...claude.input("Stop"), env: { ...claude.env, CLAUDOR_JOB: "k3f9qa" } }),
    ).toEqual(SILENT);
    expect(await claude.hook("Stop")).toContain(id);
  });

  test("is not sent for a result that was read, or for a part of a job", async () => {
    await using repo = await sandbox({ cursor: [edit] });
    await using claude = claudeSession(repo);
    const id = await finish(repo, "task", "--review", "--reviewer", "cursor:gpt-5-mini", { env: claude.env });
    expect(repo.cursor.calls().length).toBeGreaterThan(1);
    await repo.run("result", id);
    expect(await claude.hook("Stop")).toBe("");
  });

  test("tells of a failure, and of a supervisor that died", async () => {
    await using repo = await sandbox({ cursor: [{ fail: "auth" }] });
    await using claude = claudeSession(repo);
    await finish(repo, "task", { env: claude.env });
    expect(await claude.hook("Stop")).toMatch(/✗ failed[\s\S]*cursor-agent login/);
    const { id } = await held(repo, { env: claude.env });
    await killSupervisor(repo, id);
    expect(await claude.hook("Stop")).toContain(`${id} ✗ crashed`);
  });

  test("for many jobs names them all, and stays short", async () => {
    await using repo = await sandbox();
    await using claude = claudeSession(repo);
    const ids = await Promise.all(Array.from({ length: 11 }, () => finish(repo, "long task ".repeat(50))));
    const heard = await claude.hook("UserPromptSubmit");
    for (const id of ids) expect(heard).toContain(id);
    expect(heard).toContain("3 earlier jobs");
    expect([heard.length < 10_000, await claude.hook("Stop")]).toEqual([true, ""]);
  });

  test("reaches Cursor as a follow-up or as context, only where Cursor would deliver it", async () => {
    await using repo = await sandbox();
    const cursor = cursorSession(repo);
    const first = await finish(repo, "task", { env: cursor.env });
    for (const [event, more] of [
      ["stop", { status: "aborted" }],
      ["stop", { loop_count: 5 }],
      ["subagentStop", {}],
      ["beforeSubmitPrompt", {}],
    ])
      expect(await cursor.hook(event, more)).toEqual({});
    expect(await repo.run("hook", "--wait", cursor.input("stop"))).toEqual(SILENT);
    expect(await cursorSession(repo).hook("stop")).toEqual({});
    expect(await cursor.hook("stop", { status: "completed", loop_count: 0 })).toEqual({
      followup_message: expect.stringContaining(first),
    });
    const second = await finish(repo, "task", { env: cursor.env });
    const withMark = cursor.input("postToolUse");
    expect(
      JSON.parse((await repo.run("hook", { ...withMark, stdin: `\uFEFF${withMark.stdin}` })).stdout),
    ).toEqual({ additional_context: expect.stringContaining(second) });
  });

  test("for a job from Cursor's MCP server goes to the conversation that called the tool", async () => {
    await using repo = await sandbox();
    await using claude = claudeSession(repo);
    await using mcp = await connect(repo, { args: ["--host", "cursor"] });
    const [caller, other] = [cursorSession(repo), cursorSession(repo)];
    const gate = repo.gate();
    repo.cursor.script([{ steps: gate.steps }]);
    const { id, text } = await mcp.call("delegate", { task: "task", agent: "cursor" });
    await caller.hook("postToolUse", { tool_output: JSON.stringify({ content: [{ text }] }) });
    gate.open();
    await ended(repo, id);
    expect(await other.hook("stop")).toEqual({});
    expect((await caller.hook("stop")).followup_message).toContain(id);

    const unclaimed = await ended(repo, (await mcp.call("delegate", { task: "task", agent: "cursor" })).id);
    expect(await claude.hook("Stop")).toBe("");
    expect((await other.hook("stop")).followup_message).toContain(unclaimed);
  });

  test("is promised only to a session whose hooks have run", async () => {
    await using repo = await sandbox();
    await using claude = claudeSession(repo);
    const delegate = (...args: string[]) => repo.run("delegate", "task", ...args, { env: claude.env });
    const promised = async () => JSON.parse((await delegate("--json")).stdout).notice;
    await repo.run("setup", "--host", "claude", "--yes");
    expect([await promised(), (await delegate()).stderr]).toEqual([
      false,
      expect.stringMatching(/No notice will arrive.*claudor wait/),
    ]);
    await claude.hook("SessionStart");
    expect([await promised(), (await delegate()).stderr]).toEqual([
      true,
      expect.stringContaining("A notice will arrive"),
    ]);
    await repo.run("uninstall", "--yes");
    expect(await promised()).toBe(false);
  });
});

describe("the waiter", () => {
  const waiting = (repo: Sandbox, id: string) =>
    eventually(() => isLocked(join(repo.state, "jobs", id, "waiter")));

  test("wakes the session when its job ends, and a second one leaves at once", async () => {
    await using repo = await sandbox();
    await using claude = claudeSession(repo);
    const job = await held(repo, { env: claude.env });
    const waiter = repo.run("hook", "--wait", claude.input("Stop"));
    await waiting(repo, job.id);
    expect(await repo.run("hook", "--wait", claude.input("Stop"))).toEqual(SILENT);
    job.open();
    expect(await waiter).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(`${job.id} ✓ done`),
    });
    expect(await claude.hook("UserPromptSubmit")).toBe("");
  });

  test("leaves at once with nothing of its own to wait for, or under -p", async () => {
    await using repo = await sandbox();
    await using claude = claudeSession(repo);
    await held(repo);
    expect(await repo.run("hook", "--wait", claude.input("Stop"))).toEqual(SILENT);
    await held(repo, { env: claude.env });
    claude.env.CLAUDE_CODE_SESSION_ATTENDED = "0";
    expect(await repo.run("hook", "--wait", claude.input("Stop"))).toEqual(SILENT);
  });

  test("that outlives its host leaves the notice to the next session", async () => {
    await using repo = await sandbox();
    await using killed = claudeSession(repo);
    await using next = claudeSession(repo);
    const job = await held(repo, { env: killed.env });
    const waiter = repo.run("hook", "--wait", killed.input("Stop"));
    await waiting(repo, job.id);
    await killed.exit();
    job.open();
    expect(await waiter).toEqual(SILENT);
    await ended(repo, job.id);
    expect(await next.hook("SessionStart")).toContain(job.id);
  });
});

describe("a hook", () => {
  test("records the model that its session runs", async () => {
    await using repo = await sandbox();
    const [first, second] = [cursorSession(repo), cursorSession(repo)];
    const modelOf = async (env: Record<string, string>) =>
      (await repo.json("roles", "--host", "cursor", "--allow-unverified-model", { env })).planner.model;
    await first.hook("sessionStart", { model: "gpt-5-mini" });
    await first.hook("stop");
    expect([await modelOf(first.env), await modelOf(second.env), await modelOf({})]).toEqual([
      "gpt-5-mini",
      null,
      "gpt-5-mini",
    ]);
    await second.hook("stop", { model: "composer-2.5" });
    expect([await modelOf(second.env), await modelOf({})]).toEqual(["composer-2.5", null]);
  });

  test("with a broken payload or store exits 0 in silence, and doctor has the cause", async () => {
    await using repo = await sandbox();
    await using claude = claudeSession(repo);
    for (const stdin of ["", "null", "[]", "{", '{"hook_event_name":7}'])
      for (const args of [["hook"], ["hook", "--wait"], ["hook", "--bogus"], ["statusline"]])
        expect(await repo.run(...args, { stdin })).toEqual(SILENT);
    expect((await repo.run("doctor")).stdout).toMatch(/hook +failed .* names no event/);

    const env = { ...claude.env, CLAUDOR_HOME: join(repo.top, "broken") };
    repo.write(join(env.CLAUDOR_HOME, "claudor.db"), "garbage ".repeat(100));
    for (const name of ["statusline", "hook"])
      expect(await repo.run(name, { ...claude.input("Stop"), env })).toEqual(SILENT);
    expect((await repo.run("doctor", { env })).stdout).toMatch(/hook +failed .* is damaged/);
    expect(
      await repo.run("hook", {
        ...claude.input("Stop"),
        env: { CLAUDOR_HOME: repo.path("README.md/state") },
      }),
    ).toEqual(SILENT);
  });

  test("with no news writes nothing to the store", async () => {
    await using repo = await sandbox();
    await using claude = claudeSession(repo);
    await claude.hook("SessionStart", { model: "claude-opus-5-5" });
    await claude.hook("Stop");
    using database = openStore(repo);
    // Each record that a hook writes holds the time.
    const recorded = () => database.query("SELECT * FROM documents ORDER BY kind, key").all();
    const before = recorded();
    await claude.hook("Stop");
    await repo.run("statusline", claude.input("Stop"));
    expect(recorded()).toEqual(before);
    await claude.hook("Stop", { model: "another" });
    expect(recorded()).not.toEqual(before);
  });
});

describe("the statusline", () => {
  test("shows the payload's repository, and nothing when idle", async () => {
    await using repo = await sandbox({ cursor: [{ fail: "auth" }, edit], env: { CLAUDOR_MAX_JOBS: "2" } });
    const line = async (folder = repo.root) =>
      (
        await repo.run("statusline", {
          cwd: repo.top,
          stdin: JSON.stringify({ workspace: { current_dir: folder } }),
        })
      ).stdout;
    expect([await line(), existsSync(repo.state)]).toEqual(["", false]);
    const [failed, done] = [await finish(repo, "fails"), await finish(repo, "edits")];
    const [first, second] = [await held(repo), await held(repo)];
    const queued = await start(repo, "queued");
    expect(await line()).toMatch(
      /^! 1 needs you · ✓ 1 ready to apply · ◐ 2 cursor running · \d+s · ○ 1 queued\n$/,
    );
    expect(await line(repo.home)).toBe("");

    for (const id of [queued, first.id]) await repo.run("cancel", id);
    await repo.run("result", failed);
    await repo.run("apply", done);
    await killSupervisor(repo, second.id);
    expect(await line()).toBe("! 1 needs you\n");
    await repo.run("result", second.id);
    expect(await line()).toBe("");
  });
});

test("the desktop is notified with the task as data, unless that is turned off", async () => {
  await using repo = await sandbox({ env: { CLAUDOR_NOTIFY_DESKTOP: "" } });
  const log = join(repo.top, "notified");
  for (const program of ["notify-send", "osascript"]) {
    repo.write(
      join(repo.binDir, program),
      `#!/bin/sh\nprintf '%s\\n' "$@" > ${log}.$$; cat ${log}.$$ >> ${log}\n`,
    );
    chmodSync(join(repo.binDir, program), 0o755);
  }
  await repo.job("not this one", { env: { CLAUDOR_NOTIFY_DESKTOP: "0" } });
  const task = '-u "; do shell script "$(touch x)" `y`';
  const { id } = await repo.job("-", { stdin: task });
  const words = (await eventually(() => existsSync(log) && repo.read(log))).trimEnd().split("\n");
  expect(words.slice(-2)).toEqual([`claudor: cursor job ${id} finished: no change`, task]);
  expect(words.join()).not.toContain("not this one");
});

test("a notice, like the result, does not warn of a case that was added to a test", async () => {
  await using repo = await sandbox({
    files: { "lib.sh": "n=1\n", "tests/t.sh": "set -e; . ./lib.sh\ntest $n\n" },
    cursor: [{ steps: [{ shell: "echo m=2 >> lib.sh; echo 'test $m' >> tests/t.sh" }] }],
  });
  await using mine = claudeSession(repo);
  await finish(repo, "add m", "--proof", "sh tests/t.sh", { env: mine.env });
  const heard = await mine.hook("UserPromptSubmit");
  expect([heard.includes("proved"), heard.includes("existing tests")]).toEqual([true, false]);
});
