import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { FIXED, PROOF, planned } from "../loop/support.ts";
import { APPROVED, revise } from "../support/verdicts.ts";
import { connect } from "./connect.ts";

test("every step of the loop works through MCP, with the proof from the user's settings", async () => {
  await using repo = await planned([
    { answer: revise() },
    { when: "F1: no", answer: APPROVED },
    { steps: [{ write: "add.js", content: FIXED }] },
    { answer: APPROVED },
  ]);
  await repo.run("config", "proof", PROOF);
  await using mcp = await connect(repo);
  const step = async (step, more = {}) => (await mcp.call("loop", { step, ...more })).text;

  expect(await step("start", { builder: "cursor", rounds: 3 })).toContain("review 0/3");
  expect(await step("review")).toContain("REVISE");
  expect(await step("check")).toContain("Not approved");
  expect(await step("review", { feedback: "F1: no" })).toContain("APPROVED");
  expect(await step("build", { inspector: "cursor:grok-4.7-high" })).toMatch(/Proof passed[\s\S]*, applied/);
  expect(await step("proof")).toContain("Proof passed");
  expect(await step("inspect")).toContain("APPROVED");
  expect(await step("check_code")).toContain("approved by another vendor");
  expect(await step("status")).toContain("Phase: done");
  expect(await step("end")).toContain("Phase: ended");
});

test.each([
  { step: "proof", proof: "touch ran" },
  { step: "check", rounds: 2 },
  { step: "review", plan: "../home/.gitconfig" },
  { step: "review", plan: "link.md" },
  { step: "review", plan: ".env" },
  { step: "review", plan: "notes.md" },
  { step: "review", plan: ".git/config" },
  { step: "review", log: "../new/log.md" },
])("the loop tool refuses %j", async (input) => {
  await using repo = await planned();
  symlinkSync(`${repo.home}/.gitconfig`, repo.path("link.md"));
  repo.write(".env", "A=hush\n");
  symlinkSync(".env", repo.path("notes.md"));
  await using mcp = await connect(repo);
  expect(await mcp.call("loop", input)).toMatchObject({
    isError: true,
    text: expect.stringMatching(/^usage: /),
  });
  expect(await repo.json("status")).toEqual([]);
});

test("a plan that no argument names must not lead outside the project, unless the user chose it", async () => {
  await using repo = await planned([{ answer: APPROVED }]);
  await repo.sh("mv PLAN.md ../outside.md; ln -s ../outside.md PLAN.md");
  await using mcp = await connect(repo);
  for (const step of ["review", "build"])
    expect((await mcp.call("loop", { step })).text).toContain("leads outside the project");
  expect(await repo.json("status")).toEqual([]);
  await repo.run("loop", "start", "--host", "claude", "--plan", "../outside.md");
  expect((await mcp.call("loop", { step: "review" })).text).toContain("APPROVED");
});

test("race and route work through MCP", async () => {
  await using repo = await planned([
    { model: "grok-4.7-high", steps: [{ write: "add.js", content: FIXED }] },
  ]);
  await repo.run("config", "proof", PROOF);
  await using mcp = await connect(repo);
  const { id, text } = await mcp.call("race", {
    task: "fix",
    with: ["cursor", "cursor:grok-4.7-high"],
    proof: true,
  });
  expect(text).toContain("up to 6 agent turns");
  expect((await mcp.call("wait", { id })).text).toContain("it alone passed the proof");
  expect((await mcp.call("route", { situation: "stuck" })).text).toContain(
    "investigate: cursor:grok-4.7-high",
  );
});
