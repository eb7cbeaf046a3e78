import { expect, test } from "bun:test";
import { bench, IN_CURSOR, verdict as pairVerdict, XAI } from "../pair/bench.ts";
import { APPROVED, revise, verdict } from "../support/verdicts.ts";
import {
  approved,
  approves,
  BY_CURSOR,
  codeCheck,
  FIXED,
  GROK,
  hosted,
  LOG,
  lastPrompt,
  PROOF,
  planned,
  VIA_CURSOR,
  writes,
  writesFix,
} from "./support.ts";

const [yes, no] = [{ answer: APPROVED }, { answer: revise({ path: "new" }) }];

test("reviewed jobs count for the gate while they leave no gap, also once they are pruned", async () => {
  await using repo = await hosted([writes("a"), yes, writes("b"), yes, writes("c"), yes]);
  const reviewed = () => repo.job("do it", "--reviewer", GROK, "--apply");
  expect((await reviewed()).review.scope).toMatchObject({ files: 1, base_name: "the job began" });
  await reviewed();
  await repo.sh("claudor prune --all && git gc -q --prune=now");
  expect(await repo.json("check", "--code")).toMatchObject({ approved: true, scope: { files: 2 } });
  repo.write("unread", "x");
  await reviewed();
  expect(await codeCheck(repo)).toBe("wrong_base");
});

test("a job's approval needs the agreed proof on the present files", async () => {
  await using repo = await hosted([writes("a"), yes]);
  await repo.job("do it", "--reviewer", GROK, "--proof", "test -e a", "--apply");
  expect((await repo.json("check", "--code")).message).toContain("The proof passed");
  await repo.git("config", "claudor.proof", "test -s a");
  expect(await codeCheck(repo)).toBe("proof_missing");
  await repo.run("proof");
  expect(await codeCheck(repo)).toBe("approved");
});

test("a later REVISE on the same files overrules an approval, and its findings outlive the loop", async () => {
  await using repo = await hosted([writes("new"), yes, no, yes]);
  await repo.job("do it", "--reviewer", GROK, "--apply");
  await repo.run("inspect", "--with", GROK);
  await repo.run("loop", "end");
  expect(await codeCheck(repo)).toBe("not_approved");
  await repo.run("inspect", "--with", GROK);
  expect(lastPrompt(repo)).toContain("It loses data.");
  expect(await codeCheck(repo)).toBe("approved");
});

test("the pre-commit hook passes after `loop end`, for the approved files only", async () => {
  await using repo = await approved([approves], "--proof", PROOF);
  await repo.sh(
    "printf '#!/bin/sh\\nclaudor check --code --staged' > .git/hooks/pre-commit; chmod +x .git/hooks/*",
  );
  repo.write("add.js", FIXED);
  await repo.run("inspect");
  await repo.run("loop", "end");
  expect((await repo.json("check", "--code")).message).toContain("The proof passed");
  await repo.git("commit", "-qam", "approved");
  await repo.git("add", LOG, "PLAN.md");
  expect(await codeCheck(repo, "--staged")).toBe("approved");
  repo.write("PLAN.md", "No longer that plan.\n");
  expect(await codeCheck(repo)).toBe("approval_stale");
  repo.write("add.js", "unread");
  expect((await repo.exec(["git", "commit", "-qam", "unread"])).code).toBe(1);
});

test("`loop end` does not waive a proof that was agreed after the inspection", async () => {
  await using repo = await approved([approves]);
  repo.write("new", "x");
  expect((await repo.json("inspect")).warnings.join()).toContain("nothing was proved");
  expect((await repo.json("check", "--code")).message).toContain("nothing was proved");
  await repo.run("loop", "start", "--proof", PROOF);
  await repo.run("loop", "end");
  expect(await repo.json("check", "--code")).toMatchObject({
    code: "proof_missing",
    fix: expect.stringContaining("a + b"),
  });
});

test("an approval names its plan, so a second plan is not done", async () => {
  await using repo = await approved([approves]);
  repo.write("new", "x");
  await repo.run("inspect");
  repo.write("PLAN.md", "# Another feature\n");
  await repo.run("review");
  expect((await repo.json("loop", "status")).phase).toBe("build");
  expect(await codeCheck(repo, "--plan", "PLAN.md")).toBe("approval_stale");
});

test("approved plans use up no rounds", async () => {
  await using repo = await planned([approves]);
  await repo.run("review", "--rounds", "1");
  repo.write("PLAN.md", "# Another feature\n");
  expect(await repo.json("review")).toMatchObject({ round: 1, review: { verdict: "APPROVED" } });
});

test("each branch has rounds and findings of its own", async () => {
  await using repo = await hosted([{ ...no, repeat: true }]);
  await repo.sh("git switch -qc one; echo 1 > new; git add .; git commit -qm one");
  await repo.run("inspect", "--max-inspection-rounds", "1");
  await repo.sh("git switch -qc two main; echo 2 > new; git add .; git commit -qm two");
  expect((await repo.json("inspect")).round).toBe(1);
  expect(lastPrompt(repo)).not.toContain("It loses data.");
  await repo.git("switch", "-q", "one");
  expect((await repo.json("inspect")).error.code).toBe("rounds_used_up");
});

test.each([
  "git switch -qc feat",
  "git branch -m renamed",
  "git add .; git commit -qm new; claudor loop end; claudor prune --all",
])("a finding follows its file until it is rechecked: %s", async (move) => {
  await using repo = await hosted([no, yes, yes]);
  repo.write("new", "1");
  await repo.run("inspect");
  await repo.sh(`${move}; echo 1 > other`);
  await repo.run("inspect");
  expect(repo.cursor.calls()).toHaveLength(2);
  expect(lastPrompt(repo)).toContain("It loses data.");
  repo.write("other", "2");
  await repo.run("inspect");
  expect(lastPrompt(repo)).not.toContain("It loses data.");
});

test.each([
  ["a commit of a part", "git switch -q main; git checkout -q feat .; git commit -qm part new", "approved"],
  ["a stash of later edits", "echo 2 > new; git stash -q", "approved"],
  ["an amended message", "git commit -q --amend -m again", "approved"],
  ["an amended file", "echo 2 > new; git commit -qa --amend -m again", "approval_stale"],
  ["a rebase", "git branch -f main theirs; git rebase -q main", "approval_stale"],
  ["a squash that undoes others' work", "git branch -f main theirs; git reset -q --soft main", "wrong_base"],
  ["the same, within a file", "git branch -f main clash; git reset -q --soft main", "wrong_base"],
])("the gate after %s", async (_, change, code) => {
  await using repo = await hosted([yes]);
  await repo.sh(`save() { git switch -qc $1 main; echo $1 | tee $2 > $3; git add .; git commit -qm $1; }
    save theirs a b; save clash new new; save feat new more; claudor inspect; ${change}`);
  expect(await codeCheck(repo)).toBe(code);
});

test("the pairing's marker is no part of a change, unlike its neighbours", async () => {
  await using repo = await hosted([yes]);
  repo.write("new", "1");
  await repo.run("inspect");
  repo.write(".claudor/pair.md", "## Context\n");
  expect(await repo.json("check", "--code")).toMatchObject({ approved: true, scope: { files: 1 } });
  repo.write(".claudor/review.md", "Approve.\n");
  expect(await codeCheck(repo)).toBe("approval_stale");
});

test("the next inspection has the same model, the open findings and the host's answers", async () => {
  await using repo = await hosted([no, yes]);
  repo.write("new", "1");
  await repo.run("inspect", "--model", "grok-4.7-high");
  repo.write("new", "2");
  const job = await repo.json("inspect", "--feedback", "-", { stdin: "F1: it is copied first" });
  expect(job.model).toBe("grok-4.7-high");
  expect(lastPrompt(repo)).toContain("It loses data.");
  expect(lastPrompt(repo)).toContain("F1: it is copied first");
});

test("asking again asks the same panel", async () => {
  await using repo = await hosted([no, no, approves]);
  repo.write("new", "1");
  await repo.run("inspect", "--with", "cursor:composer-2.5", "--with", GROK);
  const { panel } = await repo.json("inspect");
  expect(panel.map(({ reviewer }) => reviewer)).toEqual(["cursor:composer-2.5", GROK]);
});

test("the inspector is told what a finished proof has shown", async () => {
  await using repo = await approved([approves], "--proof", PROOF);
  repo.write("add.js", FIXED);
  await repo.sh("claudor proof; claudor inspect");
  expect(lastPrompt(repo)).toContain("claudor ran this proof, and it passed: it fails without the change");
});

test("checking a plan starts no git", async () => {
  await using repo = await approved();
  expect((await repo.json("check", { env: { PATH: repo.binDir } })).approved).toBe(true);
});

test("a fix round's answer reaches the next inspector, and `resume` is a logged fix round", async () => {
  await using repo = await approved([
    writesFix,
    no,
    { ...writes("b"), answer: "F1 is mended." },
    yes,
    writes("c"),
  ]);
  await repo.run("build", ...BY_CURSOR);
  await repo.run("inspect");
  const fix = await repo.json("build");
  await repo.run("inspect");
  expect(lastPrompt(repo)).toContain("F1 is mended.");
  const resumed = await repo.json("resume", fix.id, "add c too", "--wait");
  expect(repo.read(LOG)).toContain("add c too");
  expect((await repo.json("loop", "status")).rounds.fix.used).toBe(2);
  expect((await repo.json("resume", resumed.id, "and d")).error.code).toBe("rounds_used_up");
});

test("a resumed job's inspector gets the findings on it", async () => {
  await using repo = await hosted([writes("new"), no, { answer: "It is as it should be." }, yes]);
  const job = await repo.job("do it", "--reviewer", GROK);
  await repo.run("resume", job.id, "look again", "--wait");
  expect(lastPrompt(repo)).toContain("It loses data.");
  expect(lastPrompt(repo)).toContain("It is as it should be.");
});

test("check repeats what was left out or not checked", async () => {
  await using repo = await hosted([{ answer: verdict("APPROVED", { limitations: ["No database here."] }) }]);
  await repo.sh("echo x > new; echo A=b > .env");
  await repo.run("inspect");
  expect((await repo.json("check", "--code")).scope).toMatchObject({ files: 2, left_out: [".env"] });
  expect((await repo.run("check", "--code")).stdout).toMatch(/2 files since HEAD.*No database here.*\.env/s);
});

test("an inspection that a failed proof drops shows no verdict", async () => {
  await using repo = await hosted([yes]);
  repo.write("new", "x");
  const afterTheAnswer = `until grep -qs APPROVED ${repo.state}/jobs/*/*; do sleep .05; done; false`;
  const { code, stdout } = await repo.run(
    "inspect",
    "--proof",
    afterTheAnswer.replace("APPROVED", "Summary.of.APPROVE[D]"),
  );
  expect([code, stdout.includes("APPROVED")]).toEqual([3, false]);
});

const LINES = "first line\nsecond line\nthird line\nfourth line\n";

test.each([
  ["a patch applied by hand", "claudor diff $JOB | git apply; claudor discard $JOB", "not_independent"],
  [
    "a patch applied by hand, then edited",
    "claudor diff $JOB | git apply; echo mine >> new",
    "not_independent",
  ],
  ["a moved file", "claudor apply $JOB; mv new moved", "not_independent"],
  ["a moved and edited file", "claudor apply $JOB; mv new moved; echo mine >> moved", "not_independent"],
  ["reverted work", "claudor apply $JOB; echo mine > new", undefined],
  ["work that was never taken", "echo mine > new", undefined],
])("authorship follows content: %s", async (_, script, refusal) => {
  await using repo = await hosted([writes("new", LINES), yes]);
  await repo.sh(script, { env: { JOB: (await repo.job("do it")).id } });
  expect((await repo.json("inspect", "--with", "cursor:composer-2.5")).error?.code).toBe(refusal);
});

test("a pairing's turns count for the gate once they have covered the whole change", async () => {
  await using repo = await hosted([yes, no, yes]);
  await repo.sh("echo 1 > new; echo 2 > more");
  await repo.run("pair", "start", "review", ...VIA_CURSOR, "--file", "new");
  expect(await codeCheck(repo)).toBe("not_reviewed");
  await repo.run("pair", "end");
  await repo.run("pair", "start", "review", ...VIA_CURSOR);
  expect(await codeCheck(repo)).toBe("not_approved");
  repo.write("new", "mended");
  await repo.run("pair", "send", "mended");
  expect(await codeCheck(repo)).toBe("approved");
});

test("a run's approval counts once its change is applied", async () => {
  await using repo = await planned([{ answer: "# Plan\nAdd." }, yes, writesFix, yes]);
  await repo.sh("rm PLAN.md");
  const roles = ["--planner", "cursor", "--with", GROK, ...BY_CURSOR];
  const run = await repo.json("loop", "run", "make it add", ...roles, "--proof", PROOF);
  expect(await codeCheck(repo)).toBe("approval_stale");
  await repo.run("apply", run.id);
  expect((await repo.json("check", "--code")).message).toContain("The proof passed");
});

test("a race's winner counts once it is applied", async () => {
  await using repo = await hosted([
    { ...yes, when: "diff --git", repeat: true },
    { ...writes("new"), repeat: true },
  ]);
  const entrants = ["--with", "cursor:composer-2.5", "--with", "cursor:gpt-6-sol"];
  const race = await repo.json("race", "do it", ...entrants, "--reviewer", GROK, "--wait");
  await repo.run("apply", race.id);
  expect(await codeCheck(repo)).toBe("approved");
});

test("a Cursor host that names no model counts in a pairing as it does in the loop", async () => {
  await using t = await bench({ replies: [pairVerdict()] });
  t.write("new", "x");
  expect(await t.json("pair", "start", "review", ...XAI, "--yes", IN_CURSOR)).toMatchObject({
    review: { independence: "independent" },
    warnings: expect.arrayContaining([expect.stringContaining("did not name its model")]),
  });
});
