import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { eventually, isAlive } from "../support/sandbox.ts";
import { APPROVED, revise } from "../support/verdicts.ts";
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

test("build needs a current approval, or a logged --unreviewed-spec", async () => {
  await using repo = await approved([writesFix]);
  repo.write("PLAN.md", `${PLAN}More.\n`);
  expect(await repo.run("build", ...BY_CURSOR)).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("changed after"),
  });
  expect(repo.cursor.calls()).toHaveLength(1);
  expect((await repo.json("build", ...BY_CURSOR, "--unreviewed-spec")).applied).toBe(true);
  expect(repo.read(LOG)).toContain("--unreviewed-spec");
});

test("build applies its own change only, and reports what was refused", async () => {
  await using repo = await approved([{ steps: [...writesFix.steps, { shell: "npm test" }] }]);
  repo.cursor.set({ sandbox: false });
  repo.write("mine.txt", "draft");
  const job = await repo.json("build", ...BY_CURSOR, "--proof", PROOF);
  expect(job).toMatchObject({
    role: "build",
    applied: true,
    files: [{ path: "add.js" }],
    denied: ["npm test"],
    proof: { passed: true },
  });
  expect(repo.cursor.calls().at(-1).prompt).toContain(PLAN);
  expect([repo.read("add.js"), repo.read("mine.txt")]).toEqual([FIXED, "draft"]);
  expect(repo.read(LOG)).toContain("Refused: npm test");
  expect(await repo.json("loop", "status")).toMatchObject({ phase: "inspect", next: "claudor inspect" });
});

test("a build that never passes uses its fix rounds, lands nothing, and can be given one more", async () => {
  const tries = ["x", "y", "z"].map((content) => ({ steps: [{ write: "try.js", content }] }));
  await using repo = await approved([...tries, writesFix]);
  expect((await repo.run("build", ...BY_CURSOR, "--proof", PROOF)).code).toBe(3);
  expect(repo.cursor.calls()).toHaveLength(4);
  expect(repo.has("try.js")).toBe(false);
  expect((await repo.json("build")).error.code).toBe("rounds_used_up");
  expect(await repo.json("loop", "status")).toMatchObject({
    phase: "stopped",
    next: "claudor build --max-fix-rounds 3",
  });
  expect((await repo.json("build", "--max-fix-rounds", "3")).applied).toBe(true);
  expect(repo.cursor.calls()[4]).toMatchObject({
    resumed: true,
    prompt: expect.stringContaining("failed with exit code 1"),
  });
  expect(repo.has("try.js")).toBe(true);
});

test("inspect sees committed, staged, unstaged, untracked and deleted changes, with no plan and no log", async () => {
  const files = Object.fromEntries(["a", "b", "c", "d"].map((name) => [name, `old ${name}\n`]));
  await using repo = await planned([approves], { files });
  await repo.sh(
    "rm PLAN.md; git switch -qc work; echo committed > a; git commit -qam a; echo staged > b; git add b; echo unstaged > c; echo untracked > e; rm d",
  );
  expect((await repo.run("inspect", "the edges")).code).toBe(0);
  for (const part of ["+committed", "+staged", "+unstaged", "+untracked", "-old d", "the edges"])
    expect(repo.cursor.calls()[0].prompt).toContain(part);
  expect(repo.has(LOG)).toBe(false);
  expect(await codeCheck(repo)).toBe("approved");

  await repo.run("inspect", "--base", "HEAD");
  expect(repo.cursor.calls()[1]).toMatchObject({
    resumed: false,
    prompt: expect.not.stringContaining("+committed"),
  });
  expect((await repo.run("inspect", "--base", "nowhere")).code).toBe(2);
  expect((await repo.run("inspect")).code).toBe(0);
});

test("any later edit voids the inspection, but writing the log does not", async () => {
  await using repo = await approved([approves]);
  await repo.commit("with the log tracked");
  repo.write("add.js", FIXED);
  expect(await codeCheck(repo)).toBe("not_reviewed");
  await repo.run("inspect");
  await repo.run("proof", PROOF);
  expect(await codeCheck(repo)).toBe("approved");
  repo.write("new.js", "x");
  expect(await repo.json("check", "--code")).toMatchObject({
    code: "approval_stale",
    message: expect.stringContaining("new.js"),
  });
});

test("amending the plan, or another --base, cannot hide code from the inspection", async () => {
  await using repo = await approved([approves]);
  repo.write("hidden.js", "backdoor\n");
  await repo.commit();
  repo.write("PLAN.md", `${PLAN}Amended.\n`);
  await repo.run("review");
  await repo.run("loop", "start");
  repo.write("add.js", FIXED);

  await repo.run("inspect", "--base", "HEAD");
  expect(await codeCheck(repo)).toBe("wrong_base");
  await repo.git("gc", "-q", "--prune=now");
  await repo.run("inspect");
  expect(repo.cursor.calls().at(-1).prompt).toContain("+backdoor");
  expect(await codeCheck(repo)).toBe("approved");
});

test("only the agreed proof counts, and only its latest run on this code", async () => {
  await using repo = await approved([approves]);
  repo.write("add.js", FIXED);
  await repo.run("inspect");
  const agreed = `echo checked; touch generated; ${PROOF} && test ! -e ${repo.top}/broken`;
  await repo.run("loop", "start", "--proof", agreed);
  expect(await codeCheck(repo)).toBe("proof_missing");
  expect((await repo.json("proof", "true")).warnings[0]).toContain("does not count");
  expect(await repo.json("loop", "status")).toMatchObject({ phase: "proof", next: "claudor proof" });

  const { proof } = await repo.json("proof");
  expect(proof).toMatchObject({
    command: agreed,
    passed: true,
    exit_code: 0,
    output: "checked\n",
    tree: expect.stringMatching(/^\w{40}$/),
  });
  expect([await codeCheck(repo), repo.has("generated")]).toEqual(["approved", false]);
  repo.write("../broken", "");
  expect((await repo.run("proof")).code).toBe(3);
  expect(await codeCheck(repo)).toBe("proof_failed");
});

test("the proof runs beside the inspection; if it fails, that is cancelled and does not count", async () => {
  await using repo = await approved();
  const [reviewer, proof] = [repo.gate(), repo.gate()];
  repo.cursor.script([{ steps: reviewer.steps, answer: APPROVED }]);
  repo.write("add.js", "wrong");
  const { id } = await repo.json("inspect", "--background", "--proof", `${proof.command}; ${PROOF}`, {
    env: { CLAUDOR_MAX_JOBS: "1" },
  });
  await Promise.all([reviewer.reached(), proof.reached()]);
  proof.open();

  const { code, stdout } = await repo.run("wait", id, "--json");
  expect([code, JSON.parse(stdout)]).toMatchObject([3, { review: null, proof: { passed: false } }]);
  expect(isAlive(repo.cursor.calls()[1].pid)).toBe(false);
  expect(await repo.json("loop", "status")).toMatchObject({
    phase: "fix",
    rounds: { inspection: { used: 0 } },
  });
});

test("an approval that arrives before the proof fails is dropped", async () => {
  await using repo = await approved([approves]);
  const proof = repo.gate();
  repo.write("add.js", "wrong");
  const { id } = await repo.json("inspect", "--background", "--proof", `${proof.command}; false`);
  await eventually(async () => (await repo.json("status", id)).answer);
  proof.open();
  expect((await repo.json("wait", id)).review).toBeNull();
  expect(await codeCheck(repo)).toBe("review_failed");
});

test("inspection stops at its cap", async () => {
  await using repo = await approved([{ answer: revise({ path: "add.js" }), repeat: true }]);
  for (const content of ["one", "two", "three"]) {
    repo.write("add.js", content);
    expect((await repo.run("inspect")).code).toBe(3);
  }
  expect(repo.cursor.calls()).toHaveLength(3);
  expect(await repo.json("loop", "status")).toMatchObject({
    phase: "stopped",
    findings: [{ path: "add.js" }],
  });
});

test("turning inspection off is logged, and approves no code", async () => {
  await using repo = await approved([], "--proof", PROOF);
  await repo.run("loop", "start", "--no-inspect");
  repo.write("add.js", FIXED);
  await repo.run("proof");
  expect(repo.read(LOG)).toContain("inspection is turned off");
  expect((await repo.json("loop", "status")).phase).toBe("done");
  expect(await codeCheck(repo)).toBe("not_reviewed");
});

test("Cursor cannot approve a plain delegation of its own, even with no loop", async () => {
  await using repo = await planned([writesFix, approves]);
  await repo.commit();
  await repo.job("fix it", "--apply");
  expect((await repo.json("inspect", "--agent", "cursor")).error.code).toBe("not_independent");
  expect((await repo.json("inspect")).error.message).toContain("Claude Code is not installed");
  expect((await repo.json("inspect", "--with", "cursor:grok-4.7-high")).review.independence).toBe(
    "independent",
  );
});

test("check --staged is a pre-commit gate, also for commit -a and beside a submodule", async () => {
  await using repo = await planned([approves]);
  await repo.sh("git init -q ../lib; echo inner > ../lib/f; git -C ../lib add f; git -C ../lib commit -qm f");
  await repo.sh("git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib");
  await repo.run("review");
  repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexec claudor check --code --staged\n");
  chmodSync(repo.path(".git/hooks/pre-commit"), 0o755);
  repo.write("add.js", FIXED);
  await repo.run("inspect");
  expect(await codeCheck(repo, "--staged")).toBe("approval_stale");

  await repo.sh("echo other > add.js; git add add.js");
  repo.write("add.js", FIXED);
  expect([await codeCheck(repo), await codeCheck(repo, "--staged")]).toEqual(["approved", "approval_stale"]);
  expect((await repo.exec(["git", "commit", "-qm", "unseen"])).code).toBe(1);
  expect((await repo.exec(["git", "commit", "-qam", "seen"])).code).toBe(0);

  await repo.run("inspect", "--base", "HEAD~1");
  expect(repo.cursor.calls().at(-1).prompt).not.toContain("+inner");
});

test("all that a host reads for one loop, the skill and every result, fits in 7 KB", async () => {
  const turns = [{ answer: revise() }, { answer: APPROVED }, writesFix, approves];
  await using repo = await planned(turns);
  let read = await Bun.file(`${import.meta.dir}/../../skills/claudor-loop/SKILL.md`).text();
  const steps = [
    ["loop", "start", ...BY_CURSOR, "--proof", PROOF],
    ["review"],
    ["review", "--feedback", "-", { stdin: "F1: no" }],
    ["build"],
    ["inspect"],
    ["check", "--code"],
    ["loop", "end"],
  ];
  for (const step of steps) {
    const { stdout, stderr } = await repo.run(...step);
    read += stdout + stderr;
  }
  expect(read).toContain("The proof passed: it fails without the change");
  expect(Buffer.byteLength(read)).toBeLessThan(7000);
});

test("an inspection that is refused opens no loop", async () => {
  await using repo = await planned();
  await repo.commit();
  expect((await repo.json("inspect")).error.code).toBe("no_change");
  expect((await repo.json("loop", "status")).phase).toBe("none");
});
