import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED, revise } from "../support/verdicts.ts";
import { approved, approves, codeCheck, LOG, PLAN, planned } from "./support.ts";

const hosted = () => sandbox({ cursor: [approves], env: { CLAUDECODE: "1" } });
const commit = (name: string) => `echo ${name} > ${name} && git add ${name} && git commit -qm ${name}`;
const REMOTE = "git clone -q --bare . ../up.git && git remote add origin ../up.git && git fetch -q";
const THEIRS = `git clone -q ../up.git ../other && (cd ../other && ${commit("theirs")} && git push -q)`;

/** The files in the inspector's diff, and the base that its verdict names. */
async function inspected(repo, ...flags: string[]) {
  const { review, error } = await repo.json("inspect", ...flags);
  if (error) return error.code;
  const diffs = repo.cursor
    .calls()
    .at(-1)
    .prompt.matchAll(/^diff --git a\/(\S+)/gm);
  return `${Array.from(diffs, ([, path]) => path).join(" ")} since ${review.scope.base_name}`;
}

test.each([
  ["with no remote and no loop, HEAD", commit("old"), "new since HEAD"],
  ["on the trunk, the unpublished work", `${REMOTE}; ${commit("mine")}`, "mine new since origin/main"],
  [
    "a trunk called develop",
    `git branch -m develop; git switch -qc f; ${commit("mine")}`,
    "mine new since develop",
  ],
  [
    "a remote's default branch",
    `git branch -m prod; ${REMOTE}; git remote set-head origin prod; git switch -qc f; ${commit("mine")}`,
    "mine new since origin/prod",
  ],
  [
    "a stale main, and a fork's",
    `${REMOTE}; git switch -qc f; ${commit("theirs")}; git update-ref refs/remotes/upstream/main HEAD; ${commit("mine")}`,
    "mine new since upstream/main",
  ],
  ...[
    ["a local main that took the work", "git branch -f main"],
    ["a local develop at the work", "git branch develop"],
    ["claudor.base, whose local copy took the work", "git branch -f main; git config claudor.base main"],
  ].map(([name, move]) => [
    name,
    `${REMOTE}; git switch -qc f; ${commit("mine")}; ${move}`,
    "mine new since origin/main",
  ]),
  [
    "a branch that was pushed under another name",
    `${REMOTE}; git switch -qc f; ${commit("mine")}; git push -qu origin f:me/f`,
    "mine new since origin/main",
  ],
  [
    "the branch that it was made to track",
    `git switch -qc v1; ${commit("theirs")}; git switch -qc f --track v1; ${commit("mine")}`,
    "mine new since v1",
  ],
  [
    "claudor.base",
    `git switch -qc next; ${commit("theirs")}; git switch -qc f; ${commit("mine")}; git config claudor.base next`,
    "mine new since next",
  ],
  [
    "another worktree, and a log",
    `git worktree add -q in/side -b other; echo old > ${LOG}`,
    "new since HEAD",
  ],
])("the base: %s", async (_, history, expected) => {
  await using repo = await hosted();
  await repo.sh(`${history}; echo new > new`);
  expect(await inspected(repo)).toBe(expected);
});

test("a base that cannot be told is asked for, once", async () => {
  await using repo = await hosted();
  await repo.sh(`git branch -m prod; git switch -qc f; ${commit("mine")}; echo new > new`);
  expect((await repo.json("inspect")).error).toMatchObject({
    code: "base_unknown",
    fix: expect.stringContaining("--base"),
  });
  expect(await codeCheck(repo)).toBe("base_unknown");
  expect((await repo.run("inspect", "--base", "prod")).stdout).toContain("2 files since prod");
  expect(await repo.run("check", "--code")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("2 files since prod"),
  });
});

test("an approval of a branch's last edit is none of the branch", async () => {
  await using repo = await hosted();
  await repo.sh(`git switch -qc f; ${commit("mine")}; echo new > new`);
  expect(await inspected(repo, "--base", "HEAD")).toBe("new since HEAD");
  expect([await codeCheck(repo), await codeCheck(repo, "--base", "HEAD")]).toEqual([
    "wrong_base",
    "approved",
  ]);
});

test("code that was written or committed before the plan's approval is inspected and proved", async () => {
  await using repo = await planned([{ answer: revise() }, approves]);
  await repo.run("review", "--proof", "test -e early");
  await repo.sh(commit("early"));
  repo.write("PLAN.md", `${PLAN}More.\n`);
  await repo.run("review");
  expect(await inspected(repo)).toBe("early since the loop began");
  expect((await repo.json("check", "--code")).message).toContain("fails without the change");
  expect((await repo.json("loop", "status")).phase).toBe("done");
});

test("in mid-loop, what is pulled leaves the change, and what is pushed stays", async () => {
  await using repo = await approved([{ answer: APPROVED, repeat: true }]);
  await repo.sh(`${REMOTE}; ${THEIRS}; ${commit("mine")}; git pull -q --rebase origin main`);
  expect(await inspected(repo)).toBe("mine since origin/main");
  await repo.sh("git push -q origin main; echo new > new");
  expect(await inspected(repo)).toBe("mine new since the loop began");
});
