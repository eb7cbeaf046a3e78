import { expect, test } from "bun:test";
import { pausedOperation } from "../../src/git/operation.ts";
import { openRepo } from "../../src/git/repo.ts";
import { sandbox } from "../support/sandbox.ts";
import { finish } from "./support.ts";

const WRITE = [{ write: "new.txt", content: "job\n" }];
const DIVERGE = `git switch -qc other; for n in 1 2; do echo other$n > README.md; git commit -qam other; done
  git switch -q main; echo main > README.md; git commit -qam main`;

test("--apply is held on another branch, and a manual apply names both", async () => {
  await using repo = await sandbox();
  await repo.sh("git branch release; git switch -qc feature");
  const paused = await repo.pausedJob(WRITE, "--apply");
  await repo.git("switch", "-q", "release");
  const held = await finish(repo, paused);
  expect(held).toMatchObject({ branch: "feature", applied: false, landing: { held: "checkout" } });
  expect(repo.has("new.txt")).toBe(false);
  const result = await repo.run("result", held.id);
  expect([result.code, result.stdout]).toEqual([
    3,
    expect.stringMatching(
      /began on feature and you had moved to release[\s\S]*First switch back to the branch feature.\nNext: claudor apply/,
    ),
  ]);
  expect((await repo.run("apply", held.id, "--check")).stdout).toContain(
    "began on feature, and would land on release",
  );
  expect((await repo.run("apply", held.id)).stdout).toContain("began on feature, and landed on release");
  expect((await repo.run("result", held.id)).code).toBe(0);
});

test.each([
  ["a commit on the same branch", "", "git commit -qm more --allow-empty", true],
  ["a commit on a detached HEAD", "git switch -q --detach", "git commit -qm more --allow-empty", true],
  ["another detached commit", "git switch -q --detach", "git switch -q --detach other", false],
  ["a paused merge", "", "! git merge -q other", false],
])("--apply after %s", async (_, before, meanwhile, applied) => {
  await using repo = await sandbox();
  await repo.sh(`${DIVERGE}; ${before}`);
  const paused = await repo.pausedJob(WRITE, "--apply");
  await repo.sh(meanwhile);
  expect([(await finish(repo, paused)).applied, repo.has("new.txt")]).toEqual([applied, applied]);
});

test("--apply is held in a paused rebase, and says so", async () => {
  await using repo = await sandbox();
  await repo.sh(DIVERGE);
  const paused = await repo.pausedJob(WRITE, "--apply");
  await repo.sh("! git rebase other");
  const held = await finish(repo, paused);
  expect(held).toMatchObject({ landing: { held: "checkout" }, stopped: expect.stringContaining("rebase") });
  expect(repo.has("new.txt")).toBe(false);
});

test.each([
  ["rebase", "! git rebase other"],
  ["rebase", "! git rebase --apply other"],
  ["merge", "! git merge other"],
  ["cherry-pick", "! git cherry-pick other"],
  ["cherry-pick", "! git cherry-pick other~ other; git commit -qam resolved"],
  ["revert", "! git revert other~"],
  ["bisect", "git bisect start"],
  ["am", "git format-patch -1 --stdout other > ../mail; ! git am ../mail"],
])("a paused %s is seen: %s", async (name, script) => {
  await using repo = await sandbox();
  await repo.sh(DIVERGE);
  const checkout = await openRepo(repo.root);
  expect(await pausedOperation(checkout)).toBeNull();
  await repo.sh(script);
  expect(await pausedOperation(checkout)).toBe(name);
});
