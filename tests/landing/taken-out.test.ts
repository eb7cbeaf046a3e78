import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";
import { numbered } from "./support.ts";

const files = { "a.txt": numbered() };
const EDIT = "perl -pi -e 's/^line 1$/job/' a.txt; echo new > new.txt";
const hasEdit = async (repo) => (await repo.sh("cat a.txt")).includes("job");

test.each([
  "git stash -q",
  "git stash -uq",
  "git checkout -q a.txt; echo mine >> a.txt",
  "git add .; git commit -qm job; git switch -qc other HEAD~",
])("after `%s` a change lands again, and what builds on it waits for that", async (takeOut) => {
  await using repo = await sandbox({ files });
  const first = await repo.jobRunning(EDIT, "--apply");
  const second = await repo.jobRunning("echo use > use.txt", "--after", first.id);
  await repo.sh(takeOut);
  expect((await repo.json("apply", second.id)).error.code).toBe("first_not_applied");
  expect((await repo.run("apply", first.id, second.id)).code).toBe(0);
  expect(await hasEdit(repo)).toBe(true);
  expect((await repo.run("undo", first.id)).code).toBe(0);
  expect(await repo.sh("cat a.txt; ls")).not.toMatch(/job|new\.txt/);
});

test("edits on top of a change leave it applied", async () => {
  await using repo = await sandbox({ files });
  const first = await repo.jobRunning(EDIT, "--apply");
  const second = await repo.jobRunning("echo use > use.txt", "--after", first.id);
  await repo.sh("perl -pi -e 's/job/mine/' a.txt; rm new.txt");
  expect((await repo.json("apply", first.id)).error.code).toBe("already_applied");
  expect((await repo.json("apply", second.id)).applied).toBe(true);
});

test("--commit gives the working files a change that was stashed", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, "--apply", "--proof", "grep job a.txt");
  await repo.sh("git stash -q");
  expect((await repo.run("apply", id, "--commit", "--prove")).code).toBe(0);
  expect([await hasEdit(repo), await repo.git("status", "--short")]).toEqual([true, ""]);
});

test("no commit is made of files whose proof failed, or that an edit by hand broke", async () => {
  await using repo = await sandbox({ files });
  const head = await repo.git("rev-parse", "HEAD");
  const proof = ["--proof", "! grep BAD a.txt"];
  const failed = await repo.jobRunning("echo BAD >> a.txt", ...proof);
  const edited = await repo.jobRunning(EDIT, ...proof);
  await repo.sh(
    `EDITOR=true claudor open ${edited.id}; claudor run ${edited.id} -- sh -c 'echo BAD >> a.txt'`,
  );
  for (const { id } of [failed, edited])
    expect((await repo.json("apply", id, "--commit")).error.code).toBe("proof_failed");
  expect([await repo.git("rev-parse", "HEAD"), await repo.git("status", "--short")]).toEqual([head, ""]);
});
