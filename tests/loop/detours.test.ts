// Off the straight path, each command that the loop names must work, and must not pay for anything twice.
import { expect, test } from "bun:test";
import { renameSync } from "node:fs";
import { APPROVED, revise, verdict } from "../support/verdicts.ts";
import {
  approved,
  approves,
  BY_CURSOR,
  codeCheck,
  FIXED,
  LOG,
  PLAN,
  PROOF,
  planned,
  writesFix,
} from "./support.ts";

const status = (repo) => repo.json("loop", "status");
const lastCall = (repo) => repo.cursor.calls().at(-1);

test("a proof that fails after the build goes to the builder", async () => {
  await using repo = await approved([writesFix, { steps: [{ write: "more.js", content: "x" }] }]);
  await repo.run("build", ...BY_CURSOR);
  expect((await repo.json("proof", "cat more.js")).next).toBe("claudor build");
  expect(await repo.json("build")).toMatchObject({ applied: true, next: "claudor inspect" });
  expect(lastCall(repo).prompt).toContain("No such file");
});

test("a failed build that resume finishes is not built again", async () => {
  await using repo = await approved([{ ...writesFix, fail: "crash" }]);
  const failed = await repo.json("build", ...BY_CURSOR);
  expect(await status(repo)).toMatchObject({ phase: "build", next: "claudor build" });
  const { steps, reached, open } = repo.gate();
  repo.cursor.script([{ steps }]);
  const { id } = await repo.json("resume", failed.id);
  await reached();
  expect((await status(repo)).next).toBe(`claudor wait ${id}`);
  open();
  await repo.run("wait", id);
  expect((await status(repo)).next).toBe("claudor inspect");
  expect((await repo.json("build")).error.message).toContain("is built");
});

test("a build that is undone can be applied again, and one that is discarded starts over", async () => {
  await using repo = await approved([writesFix, writesFix]);
  const { id } = await repo.json("build", ...BY_CURSOR);
  await repo.run("undo", id);
  expect((await status(repo)).next).toBe(`claudor apply ${id}`);
  await repo.run("discard", id);
  expect((await status(repo)).next).toBe("claudor build");
  expect((await repo.json("build")).applied).toBe(true);
  expect(lastCall(repo)).toMatchObject({ resumed: false, prompt: expect.stringContaining(PLAN) });
});

test("a build that conflicts is carried onto the checkout by the next one", async () => {
  await using repo = await approved();
  const gate = repo.gate();
  const both = `mine\n${FIXED}`;
  repo.cursor.script([
    { steps: [...writesFix.steps, ...gate.steps] },
    { steps: [{ write: "add.js", content: both }] },
  ]);
  const { id } = await repo.json("build", ...BY_CURSOR, "--background");
  await gate.reached();
  repo.write("add.js", "mine\n");
  gate.open();
  expect((await repo.json("wait", id)).conflicts).toEqual(["add.js"]);
  expect(await status(repo)).toMatchObject({ phase: "fix", next: "claudor build" });
  expect((await repo.json("build")).applied).toBe(true);
  expect(repo.read("add.js")).toBe(both);
});

test("a builder that has lost its session keeps its unapplied work", async () => {
  await using repo = await approved([
    { steps: [{ write: "half.js", content: "x" }], fail: "crash" },
    writesFix,
  ]);
  await repo.run("build", ...BY_CURSOR);
  await repo.sh(
    `find ${repo.state}/threads ${repo.home}/.cursor -name chats -prune -exec rm -r {} + || true`,
  );
  expect((await repo.json("build")).error.code).toBe("session_lost");
  repo.cursor.script([writesFix]);
  expect((await repo.json("build")).files).toMatchObject([{ path: "add.js" }, { path: "half.js" }]);
  expect(lastCall(repo)).toMatchObject({ resumed: false, prompt: expect.stringContaining(PLAN) });
});

test("a plan amended after building shows its own findings, and is then built", async () => {
  await using repo = await approved([writesFix, approves]);
  await repo.run("build", ...BY_CURSOR);
  await repo.run("inspect");
  repo.cursor.script([{ answer: revise() }, approves]);
  repo.write("PLAN.md", `${PLAN}Also subtract.\n`);
  await repo.run("review");
  expect(await status(repo)).toMatchObject({ phase: "revise", findings: [{ id: "F1" }] });
  const again = await repo.json("review", "--feedback", "-", { stdin: "F10: done" });
  expect(again).toMatchObject({ next: "claudor build", warnings: [expect.stringContaining("for F1.")] });
});

test("BLOCKED stops with its reason, and the command that it names asks again", async () => {
  await using repo = await planned([
    { answer: verdict("BLOCKED", { limitations: ["No schema."] }) },
    approves,
  ]);
  const job = await repo.json("review");
  expect(job.stopped).toBe("The reviewer is blocked: No schema. Ask the user how to go on.");
  expect((await status(repo)).next).toBe("claudor review --fresh");
  expect((await repo.run("review", "--fresh")).code).toBe(0);
});

test("an unverified approval exits 3, and accepting it asks nobody again", async () => {
  await using repo = await planned([{ reportModel: "Mystery 1", answer: APPROVED }]);
  expect((await repo.run("review")).code).toBe(3);
  expect((await status(repo)).next).toBe("claudor review --allow-unverified-model");
  expect((await repo.run("review", "--allow-unverified-model")).code).toBe(0);
  expect(await repo.json("check")).toMatchObject({ approved: true, independence: "unverified" });
  expect(repo.cursor.calls()).toHaveLength(1);
  expect(repo.read(LOG)).toContain("--allow-unverified-model");
});

test("a proof counts although the setup command changes files", async () => {
  await using repo = await approved([approves], "--proof", PROOF);
  await repo.run("config", "setup", "echo $$ > generated.js");
  repo.write("add.js", FIXED);
  await repo.run("inspect");
  expect(await codeCheck(repo)).toBe("approved");
});

test("the agreed proof runs where it was agreed", async () => {
  await using repo = await planned([approves]);
  repo.write("sub/ok", "");
  expect((await repo.run("proof", "test -e ok")).code).toBe(3);
  expect((await repo.run("proof", { cwd: "sub" })).code).toBe(3);
  await repo.run("review", { cwd: "sub" });
  await repo.run("loop", "start", "--proof", PROOF);
  repo.write("add.js", FIXED);
  expect((await repo.run("proof", { cwd: "sub" })).code).toBe(0);
});

test("a proof that is configured later is required too", async () => {
  await using repo = await planned([approves]);
  await repo.run("inspect");
  await repo.run("config", "proof", PROOF);
  expect(await codeCheck(repo)).toBe("proof_missing");
  await repo.run("proof");
  expect(await codeCheck(repo)).toBe("proof_failed");
});

test("without a plan, findings on earlier work do not use up the rounds of later work", async () => {
  await using repo = await planned([{ answer: revise(), repeat: true }]);
  for (let round = 0; round < 3; round++) await repo.run("inspect");
  expect(repo.cursor.calls()).toHaveLength(2);
  await repo.commit();
  repo.write("other.js", "x");
  expect((await repo.json("inspect")).round).toBe(1);
});

test("the loop moves with its repository", async () => {
  await using repo = await approved([approves]);
  renameSync(repo.root, `${repo.top}/moved`);
  const moved = { cwd: "../moved" };
  expect((await repo.json("check", moved)).approved).toBe(true);
  repo.write("../moved/add.js", FIXED);
  await repo.run("inspect", moved);
  expect(await codeCheck(repo, moved)).toBe("approved");
  expect([repo.has("."), repo.read(`../moved/${LOG}`)]).toEqual([
    false,
    expect.stringContaining("Inspection"),
  ]);
});

test("another repository at the same path has no loop and no approval", async () => {
  await using repo = await approved([approves]);
  await repo.sh("rm -rf .git add.js; git init -q");
  expect((await repo.json("check")).code).toBe("not_reviewed");
  expect((await status(repo)).phase).toBe("none");
  expect((await repo.run("review")).code).toBe(0);
});

test("the loop outlives its jobs and git gc", async () => {
  await using repo = await approved([writesFix, { answer: revise({ path: "add.js" }) }], "--proof", PROOF);
  await repo.run("build", ...BY_CURSOR);
  await repo.run("inspect");
  await repo.run("prune", "--all");
  await repo.git("gc", "-q", "--prune=now");
  expect(await repo.json("status")).toEqual([]);
  expect((await status(repo)).next).toBe("claudor build");
  repo.cursor.script([{ steps: [{ write: "more.js", content: "x" }] }, approves]);
  await repo.run("build");
  expect(lastCall(repo).prompt).toMatch(/Make add\(\) add[\s\S]*It loses data/);
  await repo.run("inspect");
  expect(await codeCheck(repo)).toBe("approved");
});

test("a step that is cancelled names its own command, since resume would refuse", async () => {
  await using repo = await planned();
  const gate = repo.gate();
  repo.cursor.script([{ steps: gate.steps }]);
  const { id } = await repo.json("review", "--background");
  await gate.reached();
  expect((await repo.json("cancel", id)).error.fix).toBe("claudor review");
});

test("at both caps, each command that status names goes on, and only the builder is credited with proofs", async () => {
  const turns = [
    writesFix,
    { answer: revise({ path: "add.js" }) },
    { steps: [{ write: "b.js", content: "x" }] },
  ];
  await using repo = await approved([...turns, approves], "--proof", PROOF);
  await repo.run("build", ...BY_CURSOR, "--max-fix-rounds", "0");
  await repo.run("inspect", "--max-inspection-rounds", "1");
  const { next } = await status(repo);
  await repo.sh(`${next}; claudor check --code`);
  const proofs = (await repo.json("usage")).map(({ model, proofs }) => [model, proofs]);
  expect(Object.fromEntries(proofs)).toEqual({ "composer-2.5": 2, "grok-4.7-high": 0 });
});
