import { expect, test } from "bun:test";
import { approved, BY_CURSOR, writesFix } from "../loop/support.ts";
import { connect } from "../mcp/connect.ts";
import { kill, supervisorOf } from "../support/inside.ts";
import { skipRealAgent } from "../support/real-agents.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { APPROVED, withRealAgent } from "../support/verdicts.ts";

const writes = (content: string, ...more) => ({ steps: [{ write: "a.txt", content }, ...more] });
const corrected = { when: "use tabs", ...writes("tabs\n") };
const prompts = (repo) => repo.cursor.calls().map(({ prompt }) => prompt);
const toldOf = (repo, text = "use tabs") => prompts(repo).map((prompt) => prompt.includes(text));
const isInspection = "Inspect the code change";

test("a running job is corrected in its session, and the inspector and the commit have the correction", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([
    { when: isInspection, answer: APPROVED },
    corrected,
    writes("spaces\n", ...gate.steps),
  ]);
  const { id } = await repo.json(
    "delegate",
    "add a",
    "--model",
    "composer-2.5",
    "--reviewer",
    "cursor:gpt-5.6-sol-high",
  );
  await gate.reached();
  expect((await repo.run("steer", id, "-", { stdin: "use tabs, `not` $SPACES\n" })).stdout).toContain(id);

  const job = await repo.json("wait", id);
  expect(job).toMatchObject({ id, error: null, attempts: 1, review: { verdict: "APPROVED" } });
  expect(job.steers).toMatchObject([{ text: "use tabs, `not` $SPACES", delivered: true }]);
  const [first, second, inspection] = repo.cursor.calls();
  expect(second).toMatchObject({ session: first.session, resumed: true });
  expect(second.prompt).not.toContain("add a");
  expect(inspection.prompt).toContain("add a\n\nLater correction: use tabs, `not` $SPACES");
  await repo.run("apply", id, "--commit");
  expect(repo.read("a.txt")).toBe("tabs\n");
  expect(await repo.git("log", "-1", "--format=%b")).toContain("Later correction: use tabs");
});

test("a job that waits for a place or for another job gets it with its task", async () => {
  await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: "1" } });
  const first = await repo.pausedJob();
  const waiting = [
    await repo.json("delegate", "queued"),
    await repo.json("delegate", "next", "--after", first.id),
  ];
  for (const { id } of waiting)
    expect(await repo.json("steer", id, "use tabs")).toMatchObject({ id, state: "queued" });
  first.open();
  await repo.run("wait", "--all");
  expect(toldOf(repo)).toEqual([false, true, true]);
});

test("a correction during the proof stops it, and only the corrected files are proved and applied", async () => {
  await using repo = await sandbox({ cursor: [corrected, writes("spaces\n")] });
  const gate = repo.gate();
  const proof = `if grep -q spaces a.txt; then ${gate.command}; fi; test -f a.txt`;
  const { id } = await repo.json("delegate", "add a", "--proof", proof, "--apply");
  await gate.reached();
  await repo.run("steer", id, "use tabs");
  const job = await repo.json("wait", id);
  expect(job).toMatchObject({ error: null, applied: true, proof: { passed: true, tree: job.tree } });
  expect(job.fix_rounds).toBeUndefined();
  expect(repo.read("a.txt")).toBe("tabs\n");
  expect(toldOf(repo)).toEqual([false, true]);
});

test("a correction during the inspection stops it, and one that then fails leaves nothing proved", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([
    { when: isInspection, steps: gate.steps, answer: APPROVED },
    { when: "use tabs", fail: "crash" },
    writes("spaces\n"),
  ]);
  const flags = [
    "--proof",
    "test -f a.txt",
    "--reviewer",
    "cursor:gpt-5.6-sol-high",
    "--apply",
    "--retry",
    "0",
  ];
  const { id } = await repo.json("delegate", "add a", ...flags);
  await gate.reached();
  await eventually(async () => (await repo.json("status", id)).proof?.passed);
  expect((await repo.json("steer", id, "use tabs")).proof).toBeNull();
  expect(await repo.json("wait", id)).toMatchObject({
    state: "failed",
    proof: null,
    review: null,
    applied: false,
  });
});

test("a correction while the merged files are proved keeps the old ones from landing", async () => {
  await using repo = await sandbox();
  const [turn, merged] = [repo.gate(), repo.gate()];
  repo.cursor.script([corrected, writes("spaces\n", ...turn.steps)]);
  const proof = `if test -f mine.txt && grep -q spaces a.txt; then ${merged.command}; fi; test -f a.txt`;
  const { id } = await repo.json("delegate", "add a", "--proof", proof, "--apply");
  await turn.reached();
  repo.write("mine.txt", "mine\n");
  turn.open();
  await merged.reached();
  await repo.run("steer", id, "use tabs");
  expect(await repo.json("wait", id)).toMatchObject({ error: null, applied: true });
  expect(repo.read("a.txt")).toBe("tabs\n");
});

test("a retry does not repeat a correction that the session has, and sends one that it lacks", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([writes("spaces\n", ...gate.steps), { fail: "server" }, { fail: "auth" }]);
  const { id } = await repo.json("delegate", "add a", "--retry", "1");
  await gate.reached();
  await repo.run("steer", id, "use tabs");
  expect(await repo.json("wait", id)).toMatchObject({ attempts: 2, steers: [{ delivered: true }] });
  expect(toldOf(repo)).toEqual([false, true, false]);

  const again = repo.gate();
  repo.cursor.script([writes("tabs\n", ...again.steps), { fail: "auth" }]);
  const next = await repo.json("resume", id);
  await again.reached();
  await repo.run("steer", next.id, "no semicolons");
  expect((await repo.run("wait", next.id)).stdout).toContain("not delivered");
  await repo.run("resume", next.id, "--wait");
  expect(toldOf(repo, "no semicolons").at(-1)).toBe(true);
});

test.skipIf(skipRealAgent("codex"))("an agent that takes over gets the correction too", async () => {
  await using repo = await sandbox();
  using codex = withRealAgent(repo, "codex");
  const gate = repo.gate();
  repo.cursor.script([writes("spaces\n", ...gate.steps), { steps: [{ say: "On it." }], fail: "quota" }]);
  const { id } = await repo.json("delegate", "add a", "--fallback", "codex");
  await gate.reached();
  await repo.run("steer", id, "use tabs");
  expect(await repo.json("wait", id)).toMatchObject({
    agent: "codex",
    error: null,
    steers: [{ delivered: true }],
  });
  expect(codex.requests.map(({ text }) => text.split("use tabs").length - 1)).toEqual([1]);
});

test.each(["cancelled", "crashed"])(
  "one that waited in a job that is %s is reported, and resume delivers it",
  async (state) => {
    await using repo = await sandbox({ cursor: [{ ...writes("spaces\n"), fail: "quota" }, corrected] });
    const { id } = await repo.json("delegate", "add a", "--wait-for-quota");
    await eventually(async () => (await repo.json("status", id)).phase?.startsWith("waiting for quota"));
    await repo.run("steer", id, "use tabs");
    await (state === "crashed" ? kill(await supervisorOf(repo, id)) : repo.run("cancel", id));
    const job = await repo.json("wait", id);
    expect(job).toMatchObject({
      state,
      steers: [{ delivered: false }],
      error: { fix: `claudor resume ${id}` },
    });
    expect(job.warnings.join()).toMatch(/not delivered.*use tabs/);
    expect(await repo.json("resume", id, "--wait", "--apply")).toMatchObject({ applied: true });
    expect(toldOf(repo)).toEqual([false, true]);
  },
);

test("one that comes too late is refused, with a command that works", async () => {
  await using repo = await sandbox({ cursor: [writes("spaces\n"), corrected] });
  const { id } = await repo.job("add a");
  const { error } = await repo.json("steer", id, "use tabs, it's $BETTER");
  expect(error.code).toBe("not_delivered");
  await repo.sh(`${error.fix} --wait`);
  expect(prompts(repo)[1]).toContain("use tabs, it's $BETTER");
  expect((await repo.run("steer", id, " ")).code).toBe(2);
  expect((await repo.run("steer", id, "x".repeat(20_001))).code).toBe(2);
});

test("of many that race a job's end, each is delivered once or refused", async () => {
  await using repo = await sandbox();
  const { id, open } = await repo.pausedJob([{ say: "Working." }]);
  open();
  const texts = Array.from({ length: 6 }, (_, at) => `note-${at}`);
  const answers = await Promise.all(texts.map((text) => repo.run("steer", id, text)));
  expect((await repo.json("wait", id)).error).toBeNull();
  const [chat] = new Bun.Glob("**/store.db").scanSync({ cwd: `${repo.state}/threads`, absolute: true });
  const counts = texts.map((text) => repo.read(chat).split(text).length - 1);
  expect(counts).toEqual(answers.map(({ code }) => Number(code === 0)));
});

test("a race passes it to every entrant, unless one has finished without it", async () => {
  await using repo = await sandbox();
  const [slow, quick] = [repo.gate(), repo.gate()];
  repo.cursor.script([
    { model: "auto", ...writes("a\n", ...slow.steps), repeat: true },
    { ...writes("b\n", ...quick.steps), repeat: true },
  ]);
  const entrants = ["--with", "cursor:auto", "--with", "cursor:composer-2.5"];
  const { id, max_turns } = await repo.json("race", "add a", ...entrants, "--retry", "0");
  expect((await repo.json("steer", id, "use tabs")).max_turns).toBe(max_turns + 2);
  await eventually(() => toldOf(repo).filter(Boolean).length === 2);
  quick.open();
  await eventually(async () =>
    (await repo.json("status", id)).entrants?.some(({ state }) => state === "done"),
  );
  expect((await repo.json("steer", id, "no semicolons")).error.code).toBe("not_delivered");
  slow.open();
  await repo.run("wait", id);
  expect(toldOf(repo, "no semicolons")).not.toContain(true);
});

test("a loop's inspector has the correction of its build, and takes none itself", async () => {
  await using repo = await approved();
  const [building, reading] = [repo.gate(), repo.gate()];
  repo.cursor.script([
    { steps: [{ say: "On it." }, ...building.steps] },
    writesFix,
    { steps: reading.steps, answer: APPROVED },
  ]);
  const build = repo.run("build", ...BY_CURSOR);
  await building.reached();
  await repo.run("steer", "use tabs");
  await build;
  const inspect = repo.run("inspect");
  await reading.reached();
  expect(prompts(repo).at(-1)).toContain("Later correction: use tabs");
  expect((await repo.json("steer", "be kind")).error.code).toBe("not_steerable");
  reading.open();
  await inspect;
});

test("the MCP tool steers, and words its fix as a tool call", async () => {
  await using repo = await sandbox();
  await using mcp = await connect(repo);
  const { id } = await repo.pausedJob([{ say: "Working." }]);
  expect((await mcp.call("steer", { id, text: "use tabs" })).isError).toBeFalsy();
  await repo.run("wait", id);
  expect(toldOf(repo)).toEqual([false, true]);
  expect((await mcp.call("steer", { id, text: "more" })).text).toContain(
    `resume({"id":"${id}","text":"more"})`,
  );
});
