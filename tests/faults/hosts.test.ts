// The same faults, seen through hooks and the MCP server.
import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { connect } from "../mcp/connect.ts";
import { beforeGit, kill, supervisorGone, supervisorOf } from "../support/inside.ts";
import { isAlive, type Sandbox, sandbox } from "../support/sandbox.ts";

const env = { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "session-1" };
const WORK = { write: "a", content: "work\n" };

function hook(repo: Sandbox) {
  const payload = {
    hook_event_name: "UserPromptSubmit",
    session_id: "session-1",
    cwd: repo.root,
    prompt: "hi",
  };
  return repo.run("hook", { stdin: JSON.stringify(payload) });
}
const eightHooks = (repo: Sandbox) => Promise.all(Array.from({ length: 8 }, () => hook(repo)));

test("8 hooks at once announce a job once", async () => {
  await using repo = await sandbox({ env });
  const { id } = await repo.json("delegate", "do it");
  await supervisorGone(repo, id);
  const replies = await eightHooks(repo);
  expect(replies.filter(({ stdout }) => stdout.includes(id))).toHaveLength(1);
  expect(replies.map(({ code, stderr }) => [code, stderr])).toEqual(Array(8).fill([0, ""]));
});

test("8 hooks at once find a killed supervisor, stop its agent and announce the crash once", async () => {
  await using repo = await sandbox({ env });
  const { id, agent } = await repo.pausedJob([WORK]);
  await kill(await supervisorOf(repo, id));
  const told = (await eightHooks(repo)).filter(({ stdout }) => stdout.includes(id));
  expect(told.map(({ stdout }) => stdout)).toEqual([expect.stringContaining("crashed")]);
  expect(isAlive(agent)).toBe(false);
});

test("a damaged store does not disturb the host, and the MCP server names it", async () => {
  await using repo = await sandbox({ env });
  await supervisorGone(repo, (await repo.job("do it")).id);
  writeFileSync(`${repo.state}/claudor.db`, "not a database ".repeat(999));
  writeFileSync(`${repo.state}/claudor.db-wal`, "");
  expect(await hook(repo)).toEqual({ code: 0, stdout: "", stderr: "" });
  await using mcp = await connect(repo);
  expect(await mcp.call("status")).toMatchObject({
    isError: true,
    text: expect.stringContaining("store_corrupt"),
  });
});

test("any text reaches the agent unchanged through MCP, 5 MB of it too", async () => {
  await using repo = await sandbox({ name: `my "prój'\nect` });
  await using mcp = await connect(repo);
  for (const task of [
    "--allow-all",
    "-",
    "/clear @README.md $(touch ran) `id` \"é\" '🙂'\r\n\\n",
    "é🙂 a line\n".repeat(400_000),
  ]) {
    const { id, text } = await mcp.call("delegate", { task, wait: true });
    expect(text).toContain("No files were changed.");
    expect(repo.cursor.calls().at(-1).prompt.endsWith(`\n\n${task}`)).toBe(true);
    await mcp.call("resume", { id, text: task, wait: true });
    expect(repo.cursor.calls().at(-1).prompt === task).toBe(true);
    expect(repo.cursor.calls().at(-1).argv).not.toContain("--force");
  }
});

test("an MCP call that waits reports a killed supervisor, and the work can be applied", async () => {
  await using repo = await sandbox();
  await using mcp = await connect(repo);
  const { id } = await repo.pausedJob([WORK]);
  const waiting = mcp.call("wait", { id });
  await kill(await supervisorOf(repo, id));
  expect((await waiting).text).toContain("crashed");
  await mcp.call("apply", { id });
  expect(repo.read("a")).toBe("work\n");
});

test("one MCP server starts and applies many jobs at once, each exactly once", async () => {
  await using repo = await sandbox({ cursor: [{ steps: [{ shell: "touch $CLAUDOR_JOB" }], repeat: true }] });
  await using mcp = await connect(repo);
  const jobs = await Promise.all(Array.from({ length: 6 }, () => mcp.call("delegate", { task: "do it" })));
  const ids = jobs.map(({ id }) => id);
  await repo.run("wait", ...ids);
  const applies = await Promise.all([...ids, ...ids].map((id) => mcp.call("apply", { id })));
  expect(applies.filter(({ isError }) => isError).map(({ text }) => text.split(":")[0])).toEqual(
    Array(6).fill("already_applied"),
  );
  expect(Object.keys(repo.listing()).sort()).toEqual(["README.md", ...ids].sort());
});

test("an MCP call rolls back an apply that was killed", async () => {
  await using repo = await sandbox();
  await using mcp = await connect(repo);
  const { id } = await repo.jobRunning("touch a");
  beforeGit(repo, "checkout-index", "kill -9 $PPID; exit 1");
  await repo.run("apply", id);
  expect((await mcp.call("status")).text).toContain("was rolled back");
  expect(repo.listing()).toEqual({ "README.md": "# Project\n" });
});
