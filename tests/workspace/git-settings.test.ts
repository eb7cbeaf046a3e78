// What the user has told git must not change what claudor sees, merges or writes.
import { describe, expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";

const LIST = "1\n2\n3\n4\n5\n6\n7\n8\n";
const OLD_TIME = "touch -t 202001010000 list";

test.each([
  ["core.ignoreStat", "true"],
  ["core.trustctime", "false"],
  ["core.checkStat", "minimal"],
  ["core.fsmonitor", "printf 'token\\0' #"],
])("%s hides no edit of the user's", async (key, value) => {
  await using repo = await sandbox({ files: { list: LIST } });
  await repo.git("config", key, value);
  // Git compares change times by the second.
  await repo.sh(`${OLD_TIME}; rm .git/index; git add list; git status; sleep 1.1`);
  repo.write("list", LIST.replace("1", "X"));
  await repo.sh(OLD_TIME);
  await repo.jobRunning("echo job >> list", "--apply");
  expect(repo.read("list")).toBe(`${LIST.replace("1", "X")}job\n`);
});

test.skipIf(process.platform === "darwin")(
  "core.ignoreCase loses no file on a disk that heeds case (not macOS)",
  async () => {
    await using repo = await sandbox({ files: { list: LIST } });
    await repo.git("config", "core.ignoreCase", "true");
    await repo.jobRunning("mv list List", "--apply");
    expect(repo.listing()).toEqual({ List: LIST });
  },
);

test.each([
  ["union", "echo 'list merge=union' > .git/info/attributes"],
  ["ours", "echo 'list merge=ours' > .gitattributes; git config merge.ours.driver true"],
  ["a default", "git config merge.default theirs; git config merge.theirs.driver 'cp %B %A'"],
])("%s as merge driver drops no side, and hides no conflict", async (_, configure) => {
  await using repo = await sandbox({ files: { list: LIST } });
  await repo.sh(`mkdir -p .git/info; ${configure}`);
  const { id } = await repo.jobRunning("echo job >> list");
  repo.write("list", `mine\n${LIST}`);
  await repo.run("apply", id);
  expect(repo.read("list")).toBe(`mine\n${LIST}job\n`);
  await repo.sh("echo later >> list");
  expect((await repo.json("undo", id)).error.code).toBe("conflict");
});

test("a file that must not be merged conflicts, and a renamed one is followed", async () => {
  await using repo = await sandbox({
    files: { list: LIST, lock: LIST.repeat(3), ".gitattributes": "lock -merge\n" },
  });
  await repo.sh("git config merge.renames false; git config diff.renames false");
  const [list, lock] = [await repo.jobRunning("echo job >> list"), await repo.jobRunning("echo job >> lock")];
  await repo.sh("mv list moved; echo mine | cat - lock > new; mv new lock");
  await repo.run("apply", list.id);
  expect(repo.read("moved")).toBe(`${LIST}job\n`);
  expect((await repo.json("apply", lock.id)).error.code).toBe("conflict");
});

test("a patch is git's plain one, of the files as they are", async () => {
  await using repo = await sandbox({ files: { list: "1\n\n3\n", other: "other\n" } });
  await repo.sh(`git replace HEAD:list HEAD:other
    git config diff.suppressBlankEmpty true; git config core.bigFileThreshold 1`);
  const env = { GIT_DIFF_OPTS: "-u0", GIT_GLOB_PATHSPECS: "1", GIT_ICASE_PATHSPECS: "1" };
  const { id } = await repo.jobRunning("echo job >> list", "--proof", "grep job list", { env });
  expect((await repo.run("diff", id)).stdout).toContain("@@ -1,3 +1,4 @@\n 1\n \n 3\n+job\n");
});

test("a filter that writes to git writes to the user's repository", async () => {
  await using repo = await sandbox({ files: { ".gitattributes": "new filter=annex\n" } });
  await repo.git(
    "config",
    "filter.annex.clean",
    "git update-ref refs/notes/log $(echo seen | git hash-object -w --stdin); cat",
  );
  await repo.jobRunning("echo job > new");
  expect(await repo.git("cat-file", "blob", "refs/notes/log")).toBe("seen");
});

test("hooks in the settings are switched off, as a filter's own git sees it", async () => {
  await using repo = await sandbox({ files: { ".gitattributes": "new filter=ask\n" } });
  await repo.sh(`git config --global hook.lint=all.command 'touch ${repo.top}/ran'
    for event in post-index-change reference-transaction; do git config --global --add hook.lint=all.event $event; done
    git config filter.ask.clean 'git config hook.lint=all.enabled > ${repo.top}/enabled; cat'`);
  expect((await repo.jobRunning("echo job > new", "--apply")).applied).toBe(true);
  // Only git 2.54 and later would run it.
  expect([repo.read("../enabled"), repo.has("../ran")]).toEqual(["false\n", false]);
});

describe.skipIf(!Bun.which("git-lfs"))("LFS (needs git-lfs)", () => {
  test.each([
    ["--skip-smudge", "git lfs install --skip-smudge", {}],
    ["GIT_LFS_SKIP_SMUDGE", "git lfs install", { GIT_LFS_SKIP_SMUDGE: "1" }],
    ["lfs.fetchexclude", "git lfs install; git config lfs.fetchexclude '*.bin'", {}],
    ["lfs.storage", "git lfs install; git config lfs.storage ../../elsewhere", {}],
  ])("with %s, the agent and the checkout get content", async (_, install, env) => {
    await using repo = await sandbox({ env });
    await repo.sh(`${install}; git lfs track '*.bin'; echo mine > old.bin; git add .; git commit -qm lfs`);
    const job = await repo.jobRunning("cat old.bin old.bin > new.bin", "--apply");
    expect(job.files).toEqual([{ path: "new.bin", status: "added" }]);
    expect(repo.read("new.bin")).toBe("mine\nmine\n");
  });
});
