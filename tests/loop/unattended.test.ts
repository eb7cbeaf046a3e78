import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { pinOwners } from "../support/inside.ts";
import { APPROVED, revise, verdict } from "../support/verdicts.ts";
import { FIXED, loopRun, planned, writesFix } from "./support.ts";

const RUN = loopRun("make add() add");
const PLANNING = [
  { when: "Write an implementation plan", answer: "Plan one" },
  { when: "Plan one", model: "grok-4.7-high", answer: revise() },
  { when: "revised plan", answer: "<plan>\nPlan two\n</plan>\nF1: accepted" },
  { when: "F1: accepted", answer: APPROVED },
];
const BUILDING = [
  { when: "Carry out", steps: [{ write: "add.js", content: FIXED }] },
  { when: "Inspect the code", answer: revise({ path: "add.js", evidence: "Nothing tests it." }) },
  { when: "Nothing tests it.", steps: [{ write: "add.test.js", content: "test\n" }] },
  { when: "Inspect the code", answer: APPROVED },
];

test("the whole loop ends with an unapplied change and the log", async () => {
  await using repo = await planned([...PLANNING, ...BUILDING], { env: {} });
  const before = repo.listing();
  const { code, stdout, stderr } = await repo.run(...RUN, "--json");
  const job = JSON.parse(stdout);
  expect(job).toMatchObject({
    state: "done",
    applied: false,
    proof: { passed: true },
    review: { verdict: "APPROVED" },
    usage: { input_tokens: 9600 },
  });
  expect([code, stderr]).toEqual([0, expect.stringContaining("up to 22 agent turns")]);
  expect(repo.listing()).toEqual(before);
  const reviews = repo.cursor.calls().filter(({ prompt }) => prompt.includes("independent reviewer"));
  expect(reviews.map(({ prompt }) => prompt.includes("<goal>\nmake add() add"))).toEqual(Array(4).fill(true));
  expect(readFileSync(job.plan, "utf8")).toBe("Plan two\n");
  expect(readFileSync(job.log, "utf8")).toMatch(
    /REVISE[\s\S]*F1: accepted[\s\S]*Inspection, round 2: APPROVED[\s\S]*Loop ended/,
  );

  await repo.run("apply", job.id);
  expect([repo.read("add.js"), repo.read("add.test.js")]).toEqual([FIXED, "test\n"]);
  expect((await repo.json("prune", "--all")).pruned).toHaveLength(9);
  expect(pinOwners(repo)).toEqual([]);
});

test.each([1, 2, 3, 4, 5, 6, 7])(
  "killed in step %i, it goes on without paying again for finished steps",
  async (killedAt) => {
    await using repo = await planned([], { env: {} });
    const gate = repo.gate();
    const turns = [...PLANNING, ...BUILDING];
    repo.cursor.script([...turns.slice(0, killedAt), { steps: gate.steps }]);
    const { id } = await repo.json(...RUN, "--background");
    await gate.reached();
    expect((await repo.json(...RUN, "--background")).id).toBe(id);
    const supervisor = (await repo.sh("ps -A -o pid=,args="))
      .split("\n")
      .find((line) => line.endsWith(`supervise ${id}`));
    process.kill(Number.parseInt(supervisor, 10), "SIGKILL");
    expect((await repo.json("wait", id)).state).toBe("crashed");

    repo.write("add.js", "the user went on\n");
    repo.cursor.script(turns.slice(killedAt));
    const job = await repo.json(...RUN);
    expect(job).toMatchObject({
      state: "done",
      resumed_from: id,
      review: { verdict: "APPROVED" },
      files: [{ path: "add.js" }, { path: "add.test.js" }],
    });
    expect(repo.cursor.calls()).toHaveLength(turns.length + 1);
    expect((await repo.run("diff", job.id)).stdout).toContain("-export const add = (a, b) => a - b;");
    await repo.run("discard", job.id);
    await repo.run("prune", "--all");
    expect(await repo.json("status")).toEqual([]);
  },
);

test("it stops at a cap with what is open, and goes on when the cap is raised", async () => {
  await using repo = await planned([...PLANNING, ...BUILDING], { env: {} });
  const stopped = await repo.run(...RUN, "--rounds", "1");
  expect(stopped).toMatchObject({ code: 3, stdout: expect.stringMatching(/--rounds 2[\s\S]*It loses data/) });
  expect(repo.cursor.calls()).toHaveLength(2);

  const again = await repo.json(...RUN, "--rounds", "2", "--max-inspection-rounds", "1");
  expect(again).toMatchObject({
    stopped: expect.stringContaining("inspection"),
    review: { verdict: "REVISE" },
    files: [{ path: "add.js" }],
  });
  expect(repo.cursor.calls()).toHaveLength(6);
});

test("it stops when the proof never passes, or the builder changes nothing", async () => {
  const planning = [{ answer: "Plan" }, { answer: APPROVED }];
  await using repo = await planned([...planning, { steps: [{ write: "add.js", content: "wrong" }] }], {
    env: {},
  });
  expect(await repo.json(...RUN)).toMatchObject({
    stopped: expect.stringContaining("fix rounds"),
    proof: { passed: false },
  });
  expect(repo.cursor.calls()).toHaveLength(5);
  repo.cursor.script(planning);
  expect((await repo.json(...RUN, "--fresh")).stopped).toContain("no change");
});

test("every role is checked before the first turn is paid for", async () => {
  await using repo = await planned([], { env: {} });
  expect((await repo.json(...RUN.slice(0, -2))).error.message).toContain("needs a proof");
  expect((await repo.json(...RUN, "--builder", "cursor:grok-4.7-high")).error.code).toBe("not_independent");
  expect(await repo.json("status")).toEqual([]);
});

const STRAIGHT = [{ answer: "Plan" }, { answer: APPROVED }, writesFix, { answer: APPROVED }];

test("a run that has finished is not paid for again, and a new proof is run before it is fixed", async () => {
  await using repo = await planned(STRAIGHT, { env: {} });
  await repo.run("config", "setup", "echo $$ > generated.js");
  await repo.run(...RUN);
  const again = await repo.json(...RUN.with(-1, "grep + add.js"));
  expect(again).toMatchObject({
    proof: { command: "grep + add.js", passed: true },
    files: [{ path: "add.js" }],
  });
  expect(repo.cursor.calls()).toHaveLength(4);

  repo.cursor.script([
    { when: "No such file", steps: [{ write: "more.js", content: "x" }] },
    { answer: APPROVED },
  ]);
  expect((await repo.run(...RUN.with(-1, "cat more.js"))).code).toBe(0);
  expect(repo.cursor.calls()).toHaveLength(6);
});

test.each([1, 3])(
  "blocked in step %i, it stops, and tries that step again when it is run again",
  async (at) => {
    const blocked = { answer: verdict("BLOCKED", { limitations: ["No schema"] }) };
    await using repo = await planned(STRAIGHT.toSpliced(at, 0, blocked), { env: {} });
    expect((await repo.json(...RUN)).stopped).toBe(
      "The reviewer is blocked: No schema. Run it again to retry.",
    );
    expect((await repo.run(...RUN)).code).toBe(0);
    expect(repo.cursor.calls()).toHaveLength(5);
  },
);

test("an unverified reviewer stops it until that is accepted", async () => {
  await using repo = await planned(STRAIGHT.with(1, { reportModel: "Mystery 1", answer: APPROVED }), {
    env: {},
  });
  expect((await repo.json(...RUN)).stopped).toContain("again with --allow-unverified-model");
  expect((await repo.run(...RUN, "--allow-unverified-model")).code).toBe(0);
  expect(repo.cursor.calls()).toHaveLength(4);
});

test("agents that never make progress are stopped within the announced turns", async () => {
  const turns = [...STRAIGHT.slice(0, 3), { when: "Inspect the code", answer: revise(), repeat: true }];
  await using repo = await planned(turns, { env: {} });
  const job = await repo.json(...RUN, "--rounds", "1", "--max-inspection-rounds", "4");
  expect(job).toMatchObject({ stopped: expect.stringContaining("--max-fix-rounds 3"), max_turns: 14 });
  expect(repo.cursor.calls()).toHaveLength(8);
});

test("the run says what its build takes away, and lists its ignored files", async () => {
  const steps = [...writesFix.steps, { write: "notes", content: "old\n" }, { write: "out/r", content: "r" }];
  const files = { "add.js": "wrong\n", notes: "old\n", ".gitignore": "out/\n" };
  await using repo = await planned(STRAIGHT.with(2, { steps }), { env: {}, files });
  repo.write("notes", "mine\n");
  expect(await repo.json(...RUN)).toMatchObject({
    warnings: ["The change takes away your uncommitted work in notes."],
    ignored_files: ["out/"],
  });
});

test("after a resume, the run goes on from that work and has it checked", async () => {
  await using repo = await planned(STRAIGHT, { env: {} });
  const first = await repo.json(...RUN);
  const gate = repo.gate();
  repo.cursor.script([{ steps: [...gate.steps, { write: "more", content: "x" }] }, { answer: APPROVED }]);
  const resumed = await repo.json("resume", first.id, "add more");
  await gate.reached();
  expect(await repo.run(...RUN)).toMatchObject({ stderr: expect.stringContaining(`wait ${resumed.id}`) });
  gate.open();
  const { tree } = await repo.json("wait", resumed.id);

  const again = await repo.json(...RUN);
  expect(again).toMatchObject({
    resumed_from: first.id,
    tree,
    proof: { passed: true, tree },
    review: { verdict: "APPROVED" },
  });
  expect(repo.cursor.calls().at(-1).prompt).toContain("more");
  await repo.run("apply", again.id);
  expect(repo.read("more")).toBe("x");
  await repo.run("prune", "--all");
  expect(await repo.json("status")).toEqual([]);
});

test("once a resume of the run is applied, the same goal starts over", async () => {
  await using repo = await planned([...STRAIGHT, { steps: [{ write: "more", content: "x" }] }], { env: {} });
  const first = await repo.json(...RUN);
  await repo.run("apply", (await repo.json("resume", first.id, "add more", "--wait")).id);
  repo.cursor.script([{ fail: "quota" }]);
  expect(await repo.json(...RUN)).toMatchObject({ resumed_from: null, error: { code: "quota" } });
});

test("a planner's session takes no questions", async () => {
  await using repo = await planned(STRAIGHT, { env: {} });
  const { log } = await repo.json(...RUN);
  const [, planner] = readFileSync(log, "utf8").match(/Planner:.*job (\w+)/);
  expect(await repo.json("ask", "why?", "--session", planner)).toMatchObject({
    error: { code: "not_resumable" },
  });
});

test("a correction reaches the loop's builder, and then its inspector", async () => {
  await using repo = await planned([], { env: {} });
  const gate = repo.gate();
  repo.cursor.script([
    { when: "Write an implementation plan", answer: "Plan one" },
    { when: "Plan one", model: "grok-4.7-high", answer: APPROVED },
    { when: "Inspect the code", answer: APPROVED },
    { when: "Carry out", steps: [{ say: "On it." }, ...gate.steps] },
    { when: "use tabs", ...writesFix },
  ]);
  const running = repo.json(...RUN);
  await gate.reached();
  const [{ id }] = await repo.json("status");
  expect((await repo.run("steer", id, "use tabs")).code).toBe(0);
  expect(await running).toMatchObject({ id, error: null, review: { verdict: "APPROVED" } });
  expect(repo.cursor.calls().at(-1).prompt).toMatch(/^(?=.*Inspect the code).*Later correction: use tabs/s);
  await repo.run("apply", id);
  expect(repo.read("add.js")).toBe(FIXED);
});
