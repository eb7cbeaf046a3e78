import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { kill, supervisorOf, userState } from "../support/inside.ts";
import { eventually, sandbox } from "../support/sandbox.ts";

const LIST = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const modeOf = (path: string) => (statSync(path).mode & 0o777).toString(8);

test.each([
  ["committed on another branch", "", "git commit -qam job; git switch -q main", "git switch -q feature"],
  [
    "partly committed on another branch",
    "touch new",
    "git commit -qam job; git switch -q main",
    "git switch -q feature",
  ],
  ["stashed", "", "git stash -q", "git stash pop"],
])("undo of a change that is %s is no success, and works once it is back", async (_, also, away, back) => {
  await using repo = await sandbox();
  await repo.git("switch", "-qc", "feature");
  const { id } = await repo.jobRunning(`echo job > README.md; ${also}`, "--apply");
  await repo.sh(away);
  const before = await userState(repo);
  const { code, stderr } = await repo.run("undo", id);
  expect([code, stderr]).toEqual([3, expect.stringContaining("does not have the change")]);
  expect(await userState(repo)).toEqual(before);
  await repo.sh(`${back}; claudor undo ${id}`);
  expect(repo.listing()).toEqual({ "README.md": "# Project\n" });
});

test("undoing out of order restores what a filter strips, also once the first job is pruned", async () => {
  await using repo = await sandbox({ files: { list: LIST, ".gitattributes": "list filter=strip\n" } });
  await repo.sh("git config filter.strip.clean 'sed /^OUTPUT/d'; echo OUTPUT >> list");
  const [a, b] = [
    await repo.jobRunning("sed -i.b 1s/1/a/ list; rm list.b"),
    await repo.jobRunning("echo b >> list"),
  ];
  await repo.sh(`claudor apply ${a.id}; claudor apply ${b.id}; claudor undo ${a.id}`);
  await repo.sh(`claudor discard ${a.id}; rm -r ${repo.state}/jobs/${a.id}/originals; claudor undo ${b.id}`);
  expect(repo.read("list")).toBe(`${LIST}OUTPUT\n`);
});

test("what a filter strips from a replaced file outlasts a second landing, an undo and the job", async () => {
  const files = { "sub/list": LIST, plain: "1\n", ".gitattributes": "* filter=strip\n" };
  await using repo = await sandbox({ files });
  await repo.sh("git config filter.strip.clean 'sed /^OUTPUT/d'; echo OUTPUT 1 >> sub/list");
  const { id } = await repo.jobRunning("perl -pi -e s/1/a/ sub/list plain");
  expect((await repo.run("apply", id)).stdout).toContain(
    "A git filter strips part of sub/list. What you had",
  );
  await repo.sh(`git stash -q; claudor apply ${id}; echo OUTPUT 2 >> sub/list; claudor undo ${id}`);
  const { saved } = await repo.json("result", id);
  expect(saved.map(({ what, names }) => [what, names])).toEqual(Array(2).fill(["filtered", ["sub/list"]]));
  await repo.sh(`claudor discard ${id}; claudor prune --all`);
  expect(await Promise.all(saved.map(({ path }) => Bun.file(`${path}/sub/list`).text()))).toEqual([
    `${LIST}OUTPUT 1\n`,
    `${LIST.replace("1", "a")}OUTPUT 2\n`,
  ]);
});

test("a private file stays private when it is renamed, or moved out of a private folder", async () => {
  await using repo = await sandbox({ files: { key: LIST, "vault/token": "token\n", open: "open\n" } });
  await repo.sh("chmod 600 key; chmod 700 vault; chmod 644 open vault/token");
  await repo.jobRunning("mv key key2; echo 10 >> key2; mv vault safe; mv open open2", "--apply");
  expect(["key2", "safe/token", "open2"].map(repo.path).map(modeOf)).toEqual(["600", "600", "644"]);
});

test("a job that was undone under a later one of its thread can be put back", async () => {
  await using repo = await sandbox({
    cursor: ["one", "two"].map((name) => ({ steps: [{ write: name, content: name }] })),
  });
  const a = (await repo.job("one")).id;
  const b = (await repo.json("resume", a, "two", "--wait")).id;
  await repo.sh(
    `claudor apply ${a}; claudor apply ${b}; claudor undo ${a}; test ! -e one; claudor apply ${a}`,
  );
  expect(repo.listing()).toMatchObject({ one: "one", two: "two" });
  await repo.sh(`claudor undo ${a}; claudor undo ${b}; claudor apply ${b}; test -e one`);
  expect((await repo.json("apply", a)).error.code).toBe("already_applied");
});

test("undo of a job in place that crashed keeps what the user wrote afterwards", async () => {
  await using repo = await sandbox();
  const { id, agent } = await repo.pausedJob([{ write: "job", content: "job" }], "--in-place");
  await kill(await supervisorOf(repo, id));
  await kill(agent).catch(() => {});
  const died = Date.now();
  await eventually(() => Date.now() > died + 300);
  await repo.sh("echo mine > mine; echo mine >> README.md");
  const { files, warnings } = await repo.json("undo", id);
  expect(files).toEqual([{ path: "job", status: "added" }]);
  expect(warnings.join()).toContain("undo leaves them alone: README.md, mine.");
  expect(repo.listing()).toEqual({ "README.md": "# Project\nmine\n", mine: "mine\n" });
});

test("an unrelated file that is too large for a snapshot blocks neither apply nor undo", async () => {
  await using repo = await sandbox();
  repo.write("untracked", "mine\n");
  const { id } = await repo.jobRunning("echo job >> untracked");
  await repo.sh(`truncate -s 3G dump.sql; claudor apply ${id}; grep -q job untracked; claudor undo ${id}`);
  expect([repo.read("untracked"), statSync(repo.path("dump.sql")).size]).toEqual(["mine\n", 3 * 1024 ** 3]);
});

test("undo names the files whose change is stashed, and takes them out once it is back", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo job > README.md; echo job > new", "--apply");
  await repo.sh("git stash -q");
  const { code, stderr } = await repo.run("undo", id);
  expect([code, stderr]).toEqual([3, expect.stringContaining("to README.md. The rest was taken out.")]);
  await repo.sh("git stash pop");
  expect((await repo.json("undo", id)).applied).toBe(false);
  expect(repo.listing()).toEqual({ "README.md": "# Project\n" });
});
