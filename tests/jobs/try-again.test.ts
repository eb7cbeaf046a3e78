// Whatever a job that was cut short suggests is then run, and must not be refused.
import { expect, test } from "bun:test";
import { approved, approves, BY_CURSOR, GROK, loopRun, PROOF, planned, writesFix } from "../loop/support.ts";
import { connect } from "../mcp/connect.ts";
import { bench, verdict, XAI } from "../pair/bench.ts";
import { openStore } from "../support/inside.ts";
import { eventually, type Sandbox } from "../support/sandbox.ts";

const PANEL = ["--with", GROK, "--with", "cursor:composer-2.5"];

/** Starts a job, and cancels it once an agent is past the `earlier` turns. Returns it, and its children's fixes. */
async function cancelled(repo: Sandbox, args: string[], earlier = []) {
  const gate = repo.gate();
  repo.cursor.script([...earlier, { steps: gate.steps, repeat: true }]);
  const { id } = await repo.json(...args);
  await gate.reached();
  const job = await repo.json("cancel", id);
  using db = openStore(repo);
  const ids = db.query("SELECT id FROM jobs WHERE parent = ? ORDER BY seq").values(id).flat();
  const children = await Promise.all(ids.map((child) => repo.json("result", child)));
  return { ...job, children: children.filter(({ error }) => error) };
}

async function follow(repo: Sandbox, fix: string, script = [approves]) {
  repo.cursor.script(script);
  const { id, error } = JSON.parse((await repo.exec(["sh", "-c", `${fix} --json`])).stdout);
  expect(error).toBeNull();
  expect((await repo.json("wait", id)).state).toBe("done");
}

test("a cancelled race points to its entrants, which can be resumed", async () => {
  await using repo = await planned();
  const race = await cancelled(repo, ["race", "x", ...PANEL]);
  expect(race.error.fix).toContain(`claudor result ${race.id}`);
  const { stdout } = await repo.run("result", race.id);
  expect(stdout).not.toContain("claudor resume");
  expect(race.children).toHaveLength(2);
  for (const { id, error } of race.children) {
    expect(stdout).toContain(id);
    await follow(repo, error.fix);
  }
});

test("a task's inspector points to the task", async () => {
  await using repo = await planned();
  const task = await cancelled(repo, ["delegate", "x", "--reviewer", GROK], [writesFix]);
  expect(task.children.map(({ error }) => error.fix)).toEqual([`claudor resume ${task.id}`]);
  await follow(repo, task.error.fix);
});

test("a failed inspector's advice becomes the task's", async () => {
  await using repo = await planned([writesFix, { fail: "quota" }]);
  const task = await repo.job("x", "--reviewer", GROK);
  expect(task.error.fix).toEndWith(`then: claudor resume ${task.id}`);
  expect(task.error).not.toHaveProperty("advice");
});

test.each(["review", "inspect"])("a panel and its members point to %s", async (step) => {
  await using repo = await planned();
  repo.write("add.js", "changed\n");
  const panel = await cancelled(repo, [step, ...PANEL, "--background"]);
  expect(panel.children.length).toBeGreaterThan(0);
  for (const { error } of [panel, ...panel.children]) expect(error.fix).toBe(`claudor ${step}`);
  await follow(repo, panel.error.fix);
});

test("a build is resumed", async () => {
  await using repo = await approved();
  const build = await cancelled(repo, ["build", ...BY_CURSOR, "--background"]);
  await follow(repo, build.error.fix, [writesFix]);
});

test("an unattended loop and each of its steps point to loop run", async () => {
  await using repo = await planned([], { env: {} });
  const run = loopRun("x");
  const turns = [{ answer: "Plan" }, { ...approves, repeat: false }, writesFix];
  for (const [done, role] of ["ask", "review", "build", "inspect"].entries()) {
    const loop = await cancelled(repo, [...run, "--fresh", "--background"], turns.slice(0, done));
    expect(loop.children.map((child) => child.role)).toEqual([role]);
    for (const { error } of [loop, ...loop.children]) expect(error.fix).toStartWith("claudor loop run,");
  }
});

test("a job's proof is run again on that job, not on the checkout", async () => {
  await using repo = await planned([writesFix]);
  const task = await repo.job("x", "--proof", PROOF);
  const gate = repo.gate();
  const { id } = await repo.json("proof", "--job", task.id, gate.command, "--background");
  await gate.reached();
  const { error } = await repo.json("cancel", id);
  expect(error.fix).toBe(`claudor proof --job ${task.id}`);
  await follow(repo, error.fix);
});

test("a question is asked again, with more time after a timeout", async () => {
  await using repo = await planned();
  repo.cursor.script([{ steps: repo.gate().steps }]);
  const { error } = await repo.json("ask", "why?", "--agent", "cursor", "--timeout", "1s");
  expect(error.fix).toBe("ask again, with a timeout of 1m");
});

test("a pairing goes on with a message", async () => {
  const never = Promise.withResolvers();
  await using repo = await bench({ replies: [{ ...verdict(), gate: never.promise }, verdict()] });
  const { id } = await repo.json("pair", "start", "x", ...XAI, "--yes", "--background");
  await repo.requested(1);
  const { error } = await repo.json("cancel", id);
  never.resolve();
  await follow(repo, error.fix);
});

test("a crashed job's advice is a tool call for MCP, and stays a string in its record", async () => {
  await using repo = await planned();
  const { id } = await repo.pausedJob();
  using db = openStore(repo);
  const record = () => JSON.parse(db.query("SELECT record FROM jobs WHERE id = ?").get(id).record);
  process.kill(record().inner.supervisor.pid, "SIGKILL");
  await eventually(async () => (await repo.json("status", id)).state === "crashed");
  expect(record().error.fix).toBe(`claudor resume ${id}`);

  await using mcp = await connect(repo);
  const [, tool, args] = (await mcp.call("result", { id })).text.match(/Fix: (\w+)\((.*)\)/);
  // As an earlier release stored it.
  db.run("UPDATE jobs SET record = json_remove(record, '$.error.advice') WHERE id = ?", [id]);
  expect((await mcp.call("result", { id })).text).toContain(`Fix: claudor resume ${id}`);

  repo.cursor.script([writesFix]);
  const resumed = await mcp.call(tool, { ...JSON.parse(args), wait: true });
  expect(resumed.text).toEndWith(`Next: diff({"id":"${resumed.id}"})\nThen: apply({"id":"${resumed.id}"})`);
  expect((await mcp.call("result", { id })).text).not.toContain("Fix:");
});
