import { expect, test } from "bun:test";
import { APPROVED, revise } from "../support/verdicts.ts";
import { FIXED, LOG, planned } from "./support.ts";

const MODELS = ["composer-2.5", "grok-4.7-high", "gpt-5.6-sol-high"];
const PANEL = MODELS.flatMap((model) => ["--with", `cursor:${model}`]);

test("three reviewers work at once, their findings merge, and each resumes its own session", async () => {
  await using repo = await planned();
  const gates = MODELS.map(() => repo.gate());
  const answers = [revise(), revise({ line: 2, evidence: "Data goes missing." }), APPROVED];
  repo.cursor.script([
    ...MODELS.map((model, at) => ({ model, steps: gates[at].steps, answer: answers[at] })),
    { answer: APPROVED, repeat: true },
  ]);
  const started = await repo.run("review", ...PANEL, "--background");
  expect(started.stderr).toContain("up to 6 agent turns");
  await Promise.all(gates.map((gate) => gate.reached()));
  for (const gate of gates) gate.open();

  const job = await repo.json("wait", started.stdout.trim());
  expect(job.review).toMatchObject({
    verdict: "REVISE",
    findings: [{ raised_by: ["cursor:composer-2.5", "cursor:grok-4.7-high"] }],
  });
  expect(job.usage.input_tokens).toBe(3600);
  expect(await repo.json("status")).toHaveLength(1);
  expect(repo.read(LOG)).toContain("observed Grok 4.7");

  repo.write("PLAN.md", "better");
  expect((await repo.run("review")).code).toBe(0);
  const sessions = (calls) =>
    calls.map(({ argv, session }) => `${argv[argv.indexOf("--model") + 1]} ${session}`).sort();
  expect(sessions(repo.cursor.calls().slice(3))).toEqual(sessions(repo.cursor.calls().slice(0, 3)));
  expect((await repo.run("check")).code).toBe(0);
});

test("a reviewer that fails is never a yes", async () => {
  await using repo = await planned([
    { model: MODELS[1], fail: "quota" },
    { answer: APPROVED, repeat: true },
  ]);
  repo.write("add.js", FIXED);
  const job = await repo.json("inspect", ...PANEL);
  expect(job).toMatchObject({
    state: "failed",
    error: { code: "panel_incomplete" },
    review: { verdict: "BLOCKED" },
  });
  expect(job.panel.map(({ verdict }) => verdict)).toEqual(["APPROVED", null, "APPROVED"]);
  expect((await repo.run("check", "--code")).code).toBe(3);
});

test("after one reviewer fails, the same review asks only that one", async () => {
  const fails = { model: MODELS[1], fail: "quota" } as const;
  await using repo = await planned([fails, fails, { answer: APPROVED, repeat: true }]);
  expect([(await repo.run("review", ...PANEL)).code, (await repo.run("review")).code]).toEqual([1, 1]);
  const job = await repo.json("review");
  expect(job).toMatchObject({ review: { verdict: "APPROVED" }, usage: { input_tokens: 1200 } });
  expect(repo.cursor.calls()).toHaveLength(5);

  repo.cursor.script([fails, { answer: APPROVED, repeat: true }]);
  await repo.run("review", "--fresh");
  repo.write("PLAN.md", "another plan");
  await repo.run("review");
  expect(repo.cursor.calls()).toHaveLength(11);
});
