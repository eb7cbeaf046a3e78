import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { ageJobs, beforeGit, entries, pinOwners, supervisorGone } from "../support/inside.ts";
import { eventually, type Sandbox, sandbox } from "../support/sandbox.ts";

const listed = async (repo: Sandbox) => (await repo.json("status", "--all")).map(({ id }) => id).sort();

test("old jobs go when a later one ends, except unread results and unapplied changes", async () => {
  await using repo = await sandbox();
  await repo.jobRunning("touch a", "--apply");
  const unapplied = await repo.jobRunning("touch b");
  const unread = await repo.json("delegate", "say something");
  await supervisorGone(repo, unread.id);
  ageJobs(repo, 6);
  expect((await repo.json("prune")).pruned).toEqual([]);
  ageJobs(repo, 2);
  expect((await repo.json("prune", { env: { CLAUDOR_PRUNE_DAYS: "0" } })).pruned).toEqual([]);

  const recent = await repo.job("later");
  await supervisorGone(repo, recent.id);
  const kept = [unapplied.id, unread.id, recent.id].sort();
  expect(await listed(repo)).toEqual(kept);
  expect(entries(`${repo.state}/jobs`)).toEqual(kept);
  expect(pinOwners(repo)).toEqual(kept);
  expect((await repo.json("prune", "--all")).pruned).toEqual([recent.id]);
});

test("a repository's own pruneDays holds when pruning runs in another", async () => {
  await using repo = await sandbox();
  await repo.sh("git init -q ../archive; git -C ../archive config claudor.pruneDays 0");
  const [here, archived] = [await repo.job("one"), await repo.job("two", { cwd: "../archive" })];
  await Promise.all([here, archived].map(({ id }) => supervisorGone(repo, id)));
  ageJobs(repo, 30);
  expect((await repo.json("prune")).pruned).toEqual([here.id]);
  expect(await listed(repo)).toEqual([archived.id]);
});

test("an old job that is applied today can still be undone", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("rm README.md");
  await supervisorGone(repo, id);
  ageJobs(repo, 30);
  await repo.run("apply", id);
  expect((await repo.json("prune")).pruned).toEqual([]);
  await repo.run("undo", id);
  expect(repo.has("README.md")).toBe(true);
});

test("a change that was undone after its resume is unapplied, and so is kept", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("touch a", "--apply");
  await repo.run("resume", id, "more", "--wait");
  await repo.run("undo", id);
  expect((await repo.json("prune", "--all")).pruned).toEqual([]);
  await repo.run("apply", id);
  expect(repo.has("a")).toBe(true);
});

test("the job of a linked worktree that is gone applies in the main one, and leaves no pins", async () => {
  await using repo = await sandbox();
  await repo.git("worktree", "add", "../other");
  const here = await repo.job("makes this checkout known");
  const { id, open } = await repo.pausedJob([{ write: "a", content: "work" }], { cwd: "../other" });
  await repo.git("worktree", "remove", "../other");
  open();
  await repo.run("wait", id);
  await repo.run("apply", id);
  expect(repo.read("a")).toBe("work");
  await Promise.all([here.id, id].map((each) => supervisorGone(repo, each)));
  await repo.run("prune", "--all");
  expect(entries(`${repo.state}/snapshots`)).toEqual([]);
});

test("discard frees the workspace at once, and the patch stays readable", async () => {
  await using repo = await sandbox();
  const { id, workspace } = await repo.jobRunning("echo hi > a");
  expect((await repo.json("discard", id)).discarded).toBe(true);
  expect(existsSync(workspace)).toBe(false);
  await eventually(() => entries(`${repo.state}/trash`).length === 0);
  expect((await repo.json("apply", id)).error.code).toBe("discarded");
  expect((await repo.run("diff", id)).stdout).toContain("+hi");
});

test("what a killed prune or delegate leaves goes with the next prune", async () => {
  await using repo = await sandbox();
  const { id } = await repo.job("one");
  await supervisorGone(repo, id);
  await repo.git("update-ref", `refs/claudor/${id}/head`, "HEAD");
  beforeGit(repo, "update-ref", "kill -9 $PPID; exit 1");
  await repo.run("prune", "--all");
  expect(await repo.git("for-each-ref", "refs/claudor")).not.toBe("");
  beforeGit(repo, "write-tree", "kill -9 $PPID; exit 1");
  await repo.run("delegate", "two");
  expect(entries(repo.env.TMPDIR)).not.toEqual([]);
  repo.write(`${repo.state}/jobs/bcdfgh/task`, "never recorded");

  await repo.run("prune");
  expect(await repo.git("for-each-ref", "refs/claudor")).toBe("");
  expect(entries(`${repo.state}/snapshots`)).toEqual([]);
  for (const folder of [repo.env.TMPDIR, `${repo.state}/jobs`, `${repo.state}/threads`])
    expect(entries(folder)).toEqual([]);
});

test("prune works when the temporary folder does not exist", async () => {
  await using repo = await sandbox();
  expect(await repo.json("prune", { env: { TMPDIR: `${repo.top}/gone` } })).toMatchObject({ pruned: [] });
});
