import { expect, test } from "bun:test";
import { globSync } from "node:fs";
import { entries, pinOwners, supervisorGone } from "../support/inside.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const LIST = "1\n2\n3\n4\n5\n6\n7\n8\n";
const inGitDir = (repo: Sandbox) => repo.sh("find .git -type f | sort");
const stored = (repo: Sandbox) =>
  repo.sh(`git --git-dir ${repo.state}/snapshots/* cat-file --batch-all-objects --batch-check`);
const idOf = async (repo: Sandbox, file: string) => (await repo.git("hash-object", file)).trim();

test("a proved job, a merge and an undo add no file to the user's .git", async () => {
  await using repo = await sandbox({ files: { list: LIST } });
  repo.write("secret", "untracked\n");
  const before = await inGitDir(repo);
  const { id } = await repo.jobRunning("echo job >> list", "--proof", "grep job list");
  repo.write("list", `mine\n${LIST}`);
  await repo.run("apply", id);
  expect(repo.read("list")).toBe(`mine\n${LIST}job\n`);
  await repo.run("undo", id);
  expect(repo.read("list")).toBe(`mine\n${LIST}`);
  expect(await inGitDir(repo)).toBe(before);
});

test("push --mirror and bundle --all publish nothing of a job", async () => {
  await using repo = await sandbox();
  repo.write("secret", "untracked\n");
  await repo.jobRunning("echo job > pending");
  await repo.jobRunning("echo job > landed", "--apply");
  await repo.sh(`git init -q --bare ../mirror; git push -q --mirror ../mirror
    git bundle create -q ../all.bundle --all; git clone -q --mirror ../all.bundle ../bundled`);
  const objectsIn = (folder: string) =>
    repo.git("-C", folder, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)");
  const committed = await repo.sh("git rev-list --objects --no-object-names HEAD | sort");
  expect([await objectsIn("../mirror"), await objectsIn("../bundled")]).toEqual([committed, committed]);
});

test.each([
  [
    "an amend and gc",
    "git commit -qa --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now",
  ],
  [
    "a fresh clone that lacks its commit",
    "rm -rf .git; git clone -q --no-local ../origin ../new; mv ../new/.git .",
  ],
])("a running job survives %s, and so does its own git", async (_, upset) => {
  await using repo = await sandbox();
  await repo.git("clone", "-q", "--bare", ".", "../origin");
  repo.write("list", LIST);
  await repo.sh("git add list; git commit -qm unpushed");
  const gate = repo.gate();
  repo.cursor.script([{ steps: [...gate.steps, { shell: "echo job >> list; git show HEAD:list > old" }] }]);
  const { id } = await repo.json("delegate", "x");
  await gate.reached();
  repo.write("list", `mine\n${LIST}`);
  await repo.sh(upset);
  gate.open();
  expect(await repo.run("wait", id)).toMatchObject({ code: 0, stderr: "" });
  await repo.run("apply", id);
  expect(repo.listing()).toMatchObject({ list: `mine\n${LIST}job\n`, old: LIST });
});

test("a later job stores only what changed, and prune keeps only what a job still needs", async () => {
  await using repo = await sandbox({ files: { list: LIST, purged: "a token\n" } });
  const packed = async () =>
    (await repo.sh(`git --git-dir ${repo.state}/snapshots/* count-objects -v`)).match(/in-pack: (\d+)/)[1];
  repo.write("data", "first\n");
  const gone = [await idOf(repo, "purged"), await idOf(repo, "data")];
  const first = await repo.job("one");
  expect(await packed()).toBe("4");
  await repo.sh("git rm -q purged; git commit -qm purge; echo second > data");
  const second = await repo.jobRunning("echo job >> list");
  expect(await packed()).toBe("6");
  for (const id of gone) expect(await stored(repo)).toContain(id);

  for (const { id } of [first, second]) await supervisorGone(repo, id);
  await repo.run("prune", "--all");
  for (const id of gone) expect(await stored(repo)).not.toContain(id);
  await repo.sh("rm -rf .git; git init -q; echo mine | cat - list > new; mv new list");
  await repo.run("apply", second.id);
  expect(repo.read("list")).toBe(`mine\n${LIST}job\n`);
  await repo.run("prune", "--all");
  expect(entries(`${repo.state}/snapshots`)).toEqual([]);
});

test("prune leaves the store of a running job alone, since not all that it uses is pinned", async () => {
  await using repo = await sandbox();
  const { id, open } = await repo.pausedJob([{ write: "a", content: "halfway\n" }]);
  await repo.run("diff", id);
  const before = await stored(repo);
  await repo.run("prune", "--all");
  expect(await stored(repo)).toBe(before);
  open();
  expect((await repo.json("wait", id)).files).toEqual([{ path: "a", status: "added" }]);
});

test("a proving copy still works after the files that it held were pruned", async () => {
  await using repo = await sandbox();
  await repo.jobRunning("touch kept");
  const old = await repo.jobRunning("echo old > old", "--proof", "test -e old", {
    env: { CLAUDOR_PROOF_CONTROLS: "false" },
  });
  await repo.run("discard", old.id);
  await supervisorGone(repo, old.id);
  expect((await repo.json("prune", "--all")).pruned).toEqual([old.id]);
  expect((await repo.jobRunning("touch new", "--proof", "test -e new")).proof).toMatchObject({
    passed: true,
  });
});

test("a move takes the pins along, and leaves no store behind", async () => {
  await using repo = await sandbox();
  const there = { cwd: "../moved" };
  const jobs = [await repo.jobRunning("echo a > a"), await repo.jobRunning("echo b > b")];
  for (const { id } of jobs) await supervisorGone(repo, id);
  await repo.sh("mv project moved", { cwd: ".." });
  await repo.run("apply", jobs[0].id, there);
  await repo.run("prune", "--all", there);
  expect([pinOwners(repo), entries(`${repo.state}/snapshots`).length]).toEqual([[jobs[1].id], 1]);
  await repo.run("apply", jobs[1].id, there);
  expect(repo.listing(repo.path("../moved"))).toMatchObject({ a: "a\n", b: "b\n" });
});

test("a large untracked file is read once, and again when it or its attributes change", async () => {
  await using repo = await sandbox({ files: { ".gitattributes": "big filter=count\n" } });
  const log = `${repo.top}/reads`;
  await repo.git("config", "filter.count.clean", `test "$PWD" != ${repo.root} || printf x >> ${log}; cat`);
  await repo.sh("head -c 2000000 /dev/zero > big; touch -t 202001010000 big; sleep .05");
  for (const name of ["a", "b"])
    expect((await repo.jobRunning(`wc -c big > ${name}`, "--apply")).applied).toBe(true);
  expect([repo.read("../reads"), repo.read("b").trim()]).toEqual(["x", "2000000 big"]);

  await repo.sh("printf new | dd of=big conv=notrunc 2>/dev/null; touch -t 202001010000 big; sleep .05");
  await repo.jobRunning("head -c 3 big > c", "--apply");
  expect([repo.read("../reads"), repo.read("c")]).toEqual(["xx", "new"]);
  repo.write(".gitattributes", "big filter=count -text\n");
  await repo.job("look");
  expect(repo.read("../reads")).toBe("xxx");
});

test.skipIf(!Bun.which("git-lfs"))(
  "LFS content (needs git-lfs) is ours until a commit names it",
  async () => {
    await using repo = await sandbox();
    const content = (folder: string) => globSync("**/lfs/objects/*/*/*", { cwd: folder }).length;
    await repo.sh("git lfs install; git lfs track '*.bin'; git add .; git commit -qm lfs");
    const dropped = await repo.jobRunning("echo one > one.bin");
    const { id } = await repo.jobRunning("echo two > two.bin");
    expect([content(repo.path(".git")), content(`${repo.state}/snapshots`)]).toEqual([0, 2]);
    await repo.run("discard", dropped.id);
    await supervisorGone(repo, id);
    await repo.run("prune", "--all");
    expect(content(`${repo.state}/snapshots`)).toBe(1);

    expect((await repo.run("apply", id, "--branch", "work")).code).toBe(0);
    await repo.sh(`rm -rf ${repo.state}/snapshots; git fsck --strict; git switch -q work`);
    expect(repo.read("two.bin")).toBe("two\n");
  },
);
