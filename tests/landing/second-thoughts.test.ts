// Staging, deleting a branch or discarding the rest, after a change has landed.
import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";
import { numbered } from "./support.ts";

const files = { "a.txt": numbered(), "b.txt": "b\n", "old.txt": "to be renamed\n" };
const edit = (line: number, text: string) => `sed -i.bak 's/^line ${line}$/${text}/' a.txt; rm a.txt.bak`;
const JOB = edit(1, "from the job");

test("undo takes a staged change out of the index, and leaves the user's staged and unstaged work", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(`${JOB}; echo n > new.txt; rm b.txt; mv old.txt moved.txt`, "--apply");
  await repo.sh(`${edit(6, "staged")}; echo mine > mine.txt; git add -A; ${edit(10, "unstaged")}`);
  expect((await repo.run("undo", id)).code).toBe(0);
  expect(await repo.git("status", "--short")).toBe("MM a.txt\nA  mine.txt");
  expect(`${await repo.git("show", ":a.txt")}\n`).toBe(numbered({ 6: "staged" }));
  expect(repo.read("a.txt")).toBe(numbered({ 6: "staged", 10: "unstaged" }));
  await repo.git("fsck");
});

test.each([
  ["not staged", `${edit(6, "staged")}; git add a.txt`, "true"],
  ["committed", "true", `git commit -qam job; ${edit(6, "staged")}; git add a.txt`],
])("undo leaves the index alone when the change is %s", async (_, before, after) => {
  await using repo = await sandbox({ files });
  await repo.sh(before);
  const { id } = await repo.jobRunning(JOB, "--apply");
  await repo.sh(after);
  const index = await repo.git("write-tree");
  expect((await repo.run("undo", id)).code).toBe(0);
  expect(await repo.git("write-tree")).toBe(index);
});

test.each([
  ["an edit staged beside it", `cp a.txt ../a; ${edit(2, "staged")}; git add a.txt; cp ../a a.txt`],
  ["a locked index", "git add a.txt; touch .git/index.lock"],
])("with %s, undo says that the change is still staged, and how to unstage it", async (_, habit) => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(JOB, "--apply");
  await repo.sh(habit);
  const { stdout, code } = await repo.run("undo", id, "--json");
  const { error } = JSON.parse(stdout);
  expect([code, error.code, error.files]).toEqual([3, "still_staged", ["a.txt"]]);
  const command = error.fix.match(/git -C.*/)[0];
  await repo.sh(`rm -f .git/index.lock; yes n | ${command}`);
  expect(await repo.git("diff", "--cached", "--name-only")).toBe("a.txt");
  await repo.sh(`yes | ${command}`);
  expect(await repo.git("status", "--short")).toBe("");
});

test("undo names a change that is staged in a repository inside the checkout", async () => {
  await using repo = await sandbox();
  await repo.sh("git init -q lib; cd lib; echo a > a; git add a; git commit -qm a");
  const { id } = await repo.jobRunning("echo job > lib/a", "--apply");
  await repo.sh("git -C lib add a");
  const { error } = await repo.json("undo", id);
  expect(error.files).toEqual(["lib/a"]);
  await repo.sh(`yes | ${error.fix.match(/git -C.*/)[0]}`);
  expect(await repo.sh("git -C lib status --short")).toBe("");
});

test("prune keeps a job whose branch was deleted, until its change reaches HEAD", async () => {
  await using repo = await sandbox({ files });
  const [lost, kept, pushed] = [
    await repo.jobRunning(JOB),
    await repo.jobRunning("echo k > k"),
    await repo.jobRunning("echo p > p"),
  ];
  for (const [branch, { id }] of Object.entries({ lost, kept, pushed }))
    await repo.run("apply", id, "--branch", branch);
  await repo.sh(`git update-ref refs/remotes/origin/pushed pushed; git branch -D lost pushed
    git reflog expire --expire=now --all; git gc -q --prune=now`);
  expect((await repo.json("prune", "--all")).pruned.sort()).toEqual([kept.id, pushed.id].sort());
  expect((await repo.run("status")).stdout).toContain("Ready to apply");
  await repo.sh(JOB);
  expect((await repo.json("prune", "--all")).pruned).toEqual([]);
  await repo.sh(`${edit(2, "later")}; git commit -qam squashed`);
  expect((await repo.json("prune", "--all")).pruned).toEqual([lost.id]);
});

test("after a part has landed and the rest was discarded, all advice works", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(`${JOB}; echo rest > rest.txt`);
  await repo.run("apply", id, "--only", "a.txt");
  await repo.run("discard", id);
  await repo.sh((await repo.json("apply", id)).error.fix);
  expect(repo.read("rest.txt")).toBe("rest\n");
  await repo.sh("rm rest.txt; git checkout a.txt");
  await repo.sh((await repo.json("undo", id)).error.fix.match(/git -C.*/)[0]);
  expect(await repo.git("status", "--short")).toBe(" M a.txt");
  await repo.sh((await repo.run("undo", id)).stdout.match(/To put it back: (.*)/s)[1]);
  expect(await repo.git("status", "--short")).toBe(" M a.txt");
});

test("landing names the checkout when the user is in another, and what a branch left out", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(`${JOB}; echo rest > rest.txt`);
  const part = await repo.run("apply", id, "--only", "a.txt", "--branch", "part");
  expect(part.stdout).toContain("Still pending: rest.txt");
  expect(part.stdout).not.toContain(repo.root);
  await repo.git("worktree", "add", "-q", "../other");
  for (const command of [["apply", "--check"], ["apply"], ["undo"], ["apply", "--commit"]])
    expect((await repo.run(...command, id, { cwd: "../other" })).stdout).toContain(` in ${repo.root}`);
});
