import { expect, test } from "bun:test";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

/** The submodule lib, whose remote has one more commit. */
async function project() {
  const repo = await sandbox();
  await repo.sh(`git config --global protocol.file.allow always
    git init -q -b main ../lib; echo one > ../lib/l.c; git -C ../lib add .; git -C ../lib commit -qm one
    git submodule -q add ../lib lib; git commit -qm lib
    echo two > ../lib/l.c; git -C ../lib commit -qam two; git -C lib fetch -q`);
  return repo;
}

/** Applies the job, runs the command that this offers, and commits. Returns the commit that `path` then links. */
async function linkedAsAdvised(repo: Sandbox, id: string, path: string) {
  const { stdout } = await repo.run("apply", id);
  await repo.sh(stdout.match(/that this saves, then: (.*)/)?.[1] ?? "false");
  await repo.sh("git commit -qam job");
  expect(await repo.git("status", "--short")).toBe("");
  return repo.git("rev-parse", `HEAD:${path}`);
}

test("a submodule that the job added is not committed as plain files, and apply says how to make it one", async () => {
  await using repo = await project();
  const { id } = await repo.jobRunning(`git submodule -q add '${repo.path("../lib")}' 'new lib'`);
  expect((await repo.json("apply", id, "--commit")).error.code).toBe("submodule");
  expect(await linkedAsAdvised(repo, id, "new lib")).toBe(
    await repo.git("-C", "../lib", "rev-parse", "HEAD"),
  );
});

test("apply says how to move a submodule to the commit that the job moved it to", async () => {
  await using repo = await project();
  const { id } = await repo.jobRunning("git -C lib checkout -q origin/main; git commit -qam bump");
  expect(await linkedAsAdvised(repo, id, "lib")).toBe(await repo.git("-C", "../lib", "rev-parse", "HEAD"));
});

test.each(["git submodule deinit -f lib", "git rm -q lib"])("--apply is held after %s", async (command) => {
  await using repo = await project();
  const job = await repo.jobRunning(`echo job > new; ${command}`, "--apply");
  expect(job).toMatchObject({ applied: false, stopped: expect.stringContaining("every file of lib") });
  expect(job.warnings.join()).toContain("only deletes all its files");
  expect(repo.read("lib/l.c")).toBe("one\n");
});
