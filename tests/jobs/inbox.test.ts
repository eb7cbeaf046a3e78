import { expect, test } from "bun:test";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import { APPROVED, revise } from "../support/verdicts.ts";

const REVIEWER = "gpt-5.6-sol-high";
const REVIEW = ["--review", "--reviewer", `cursor:${REVIEWER}`];
const FILES = { "a.sh": "exit 1\n", "check.sh": ". ./a.sh\n" };
const PROOF = ["--proof", "sh check.sh"];
const writing = (write: string, content = "x\n") => ({ steps: [{ write, content }] });

/** Each group's rows, with single spaces, and without the age. */
async function inbox(repo: Sandbox, ...flags: string[]): Promise<Record<string, string[]>> {
  const { stdout } = await repo.run("status", ...flags);
  expect(stdout.split("\n").filter((line) => Bun.stringWidth(line) > 80)).toEqual([]);
  const groups = stdout.trimEnd().split("\n\n");
  return Object.fromEntries(
    groups.map((group) => {
      const [heading, ...rows] = group
        .split("\n")
        .map((row) => row.replace(/ \d+s /, " ").replace(/ +/g, " "));
      return heading.startsWith("Next: ") ? ["Next", [heading.slice(6)]] : [heading, rows];
    }),
  );
}

test("a task is one row under its first title, in the group that says what to do", async () => {
  await using repo = await sandbox({ files: FILES });
  repo.cursor.script([
    writing("a.sh", "exit 2\n"),
    { answer: "The fix round gives up." },
    writing("a.sh", "exit 0\n"),
    { model: REVIEWER, steps: [{ read: "a.sh" }], answer: APPROVED },
    writing("b.txt"),
    { answer: "I looked. <question>Which one?</question>" },
    { fail: "quota" },
  ]);
  const first = await repo.job("fix it", ...PROOF);
  expect(await inbox(repo)).toEqual({
    "Needs you": [`${first.id} fix it cursor +1 -1 proof failed`],
    Next: [`claudor resume ${first.id}`],
  });
  const fixed = await repo.json("resume", first.id, "no, exit 0", ...REVIEW, "--wait");
  expect((await inbox(repo)).Next).toEqual([`claudor apply ${fixed.id}`]);

  await repo.git("checkout", "-qb", "side");
  const plain = await repo.job("add b");
  const asking = await repo.job("choose");
  const limited = await repo.job("too much");
  const paused = await repo.pausedJob();
  expect(await inbox(repo)).toEqual({
    "Needs you": [`${limited.id} too much cursor limit`, `${asking.id} choose cursor question`],
    "Ready to apply": [
      `${plain.id} add b cursor +1 -0 no proof`,
      `${fixed.id} fix it @main cursor +1 -1 proved, approved`,
    ],
    Running: [`${paused.id} do it cursor running`],
    Next: [expect.stringContaining("claudor ")],
  });
  expect((await repo.run("statusline")).stdout).toStartWith(
    "! 2 needs you · ✓ 2 ready to apply · ◐ 1 cursor",
  );
  expect(await repo.json("status")).toHaveLength(6);

  await repo.run("cancel", paused.id);
  await repo.run("discard", limited.id, asking.id);
  await repo.run("apply", plain.id, fixed.id);
  expect(await inbox(repo)).toEqual({
    Finished: [
      `${paused.id} do it cursor cancelled`,
      `${limited.id} too much cursor discarded`,
      `${asking.id} choose cursor discarded`,
      `${plain.id} add b cursor +1 -0 applied, no proof`,
      `${fixed.id} fix it @main cursor +1 -1 applied, merge untested, approved`,
    ],
  });
  expect((await repo.run("statusline")).stdout).toBe("");
});

test("newer tasks never push off one that needs the user, and those left out are counted", async () => {
  await using repo = await sandbox();
  repo.cursor.script([{ answer: "<question>Which?</question>" }, { ...writing("b.txt"), repeat: true }]);
  const { id } = await repo.job(`${"日本語のタスク🎉".repeat(20)}\x1b[2J`);
  const [, , newest] = [await repo.job("one"), await repo.job("two"), await repo.job("three")];
  for (const flags of [[], ["--all"]])
    expect(await inbox(repo, "--limit", "1", ...flags)).toEqual({
      "Needs you": [expect.stringMatching(`^${id} 日本語.*….* question$`)],
      "Ready to apply": [expect.stringMatching(`^${newest.id} three`), expect.stringContaining("and 2 more")],
      Next: [`claudor resume ${id} "your answer"`],
    });
});

test("a row loses its yes to an edit in the copy, and shows a conflict and a race without a winner", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.jobRunning("echo 'exit 0' > a.sh", ...PROOF);
  const { workspace } = await repo.json("open", id);
  expect((await inbox(repo))["Ready to apply"]).toEqual([`${id} do it cursor +1 -1 proved`]);
  repo.write(`${workspace}/a.sh`, "exit 3\n");
  expect((await inbox(repo))["Ready to apply"]).toEqual([`${id} do it cursor +1 -1 no proof`]);

  repo.write("a.sh", "exit 4\n");
  await repo.run("apply", id);
  expect((await inbox(repo)).Next).toEqual([`claudor resume ${id} --rebase`]);
  repo.cursor.script([{ ...writing("b.txt"), repeat: true }]);
  const race = await repo.json("race", "both", "--with", "cursor", "--with", `cursor:${REVIEWER}`, "--wait");
  expect((await inbox(repo))["Needs you"]).toEqual([
    `${race.id} both race no winner`,
    `${id} do it cursor +1 -1 conflict, no proof`,
  ]);
  await repo.run("apply", race.entrants[0].id);
  expect((await inbox(repo)).Finished).toEqual([`${race.id} both race +1 -0 entrant applied, no proof`]);
});

test("a result leads with the decision, then the account, and says a thing once", async () => {
  await using repo = await sandbox({ files: FILES });
  repo.cursor.script([
    { ...writing("a.sh", "exit 0\n"), answer: "My account." },
    { model: REVIEWER, steps: [{ read: "a.sh" }], answer: revise({ path: "a.sh" }) },
    { answer: "I looked. <question>Which one?</question>" },
  ]);
  const { id } = await repo.job("fix it", ...PROOF, ...REVIEW);
  const [decision, account, findings] = (await repo.run("result", id)).stdout.split("\n\n");
  expect(decision.split("\n").slice(1)).toEqual([
    "Needs you: proved, revise. Do not take it yet: its reviewer wants changes.",
    "REVISE: Summary of REVISE.",
    "Proof passed: sh check.sh",
    "  It fails without the change, passes with it.",
  ]);
  expect([account, findings]).toEqual(["My account.", expect.stringContaining("F1 high a.sh:1")]);

  const { stdout } = await repo.run("delegate", "choose", "--wait");
  expect(stdout.match(/Which one\?|I looked/g)).toEqual(["Which one?", "I looked"]);
});

test("a case added to an existing test is no warning once the earlier tests have passed, but a removed one is", async () => {
  await using repo = await sandbox({
    files: { "lib.sh": "n=1\n", "tests/t.sh": "set -e; . ./lib.sh\ntest $n\n" },
  });
  const resultOf = async (script: string) =>
    (await repo.run("result", (await repo.jobRunning(script, "--proof", "sh tests/t.sh")).id)).stdout;
  const added = await resultOf("echo m=2 >> lib.sh; echo 'test $m' >> tests/t.sh");
  expect([added.includes("proved"), added.includes("Existing tests")]).toEqual([true, false]);
  expect(await resultOf("echo m=2 >> lib.sh; sed -i /^test/d tests/t.sh")).toContain(
    "Existing tests changed",
  );
});

test("a proved commit stays proved beside uncommitted work, and its row keeps room for the title", async () => {
  await using repo = await sandbox({ files: FILES });
  repo.cursor.script([writing("a.sh", "exit 0\n"), { model: REVIEWER, answer: APPROVED }]);
  const title = "Let the script succeed";
  const { id } = await repo.job(title, ...PROOF, ...REVIEW);
  expect((await repo.run("result", id)).stdout).toMatch(/^Reviewer: cursor \(GPT/m);
  repo.write("mine.sh", "draft\n");
  await repo.run("apply", id, "--commit");
  expect((await inbox(repo)).Finished).toEqual([expect.stringMatching(/ committed, proved, approved$/)]);
  await repo.git("checkout", "-qb", "side");
  repo.cursor.script([writing("README.md"), { model: REVIEWER, answer: APPROVED }]);
  const docs = await repo.job("Explain the script", ...PROOF, ...REVIEW);
  expect((await repo.run("result", docs.id)).stdout).toContain("approved. Take it: it changes no code.");
  await repo.run("apply", docs.id);
  expect((await inbox(repo)).Finished).toEqual([
    `${docs.id} Explain the script applied, not exercised, approved`,
    `${id} ${title} @main committed, proved, approved`,
  ]);
});

test("a checked task that changed nothing says so, and applying an earlier attempt names the later one", async () => {
  await using repo = await sandbox({ files: FILES });
  repo.cursor.script([{}, writing("b.txt"), writing("c.txt")]);
  const idle = await repo.job("idle", ...PROOF);
  expect((await inbox(repo)).Finished).toEqual([`${idle.id} idle cursor no change`]);
  const first = await repo.job("add b");
  const second = await repo.json("resume", first.id, "and c", "--wait");
  expect((await repo.run("apply", first.id)).stdout).toContain(`The task went on in ${second.id}`);
  expect((await repo.run("apply", second.id)).stdout).not.toContain("earlier attempt");
});

test("a follow-up that failed does not hide that the task is applied", async () => {
  await using repo = await sandbox();
  repo.cursor.script([writing("b.txt"), { fail: "auth" }]);
  const first = await repo.job("add b", "--apply");
  const { id } = await repo.json("resume", first.id, "and more", "--wait");
  expect((await inbox(repo)).Finished).toEqual([`${id} add b cursor applied, follow-up failed`]);
});

test("a change in place that failed its proof says that it is in the checkout", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo a > a.txt", "--in-place", "--proof", "test ! -e a.txt");
  const { stdout } = await repo.run("result", id);
  expect(stdout).toContain("in place, proof failed. It is in your checkout all the same");
  expect(stdout).toContain(`Then: claudor resume ${id}\nTo take it out: claudor undo ${id}`);
});
