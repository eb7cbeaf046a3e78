import { expect, test } from "bun:test";
import { userState } from "../support/inside.ts";
import { sandbox } from "../support/sandbox.ts";
import { finish, numbered } from "./support.ts";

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

test("lines that may be rewritten or taken out are named, and only a person lands more on them", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, "--apply");
  const paused = await repo.pausedJob([{ write: "use.txt", content: "use" }], "--after", id, "--apply");
  await repo.sh("perl -pi -e 's/job/mine/' a.txt");
  const doubt = expect.stringContaining("not all of its lines are in a.txt");
  expect(await finish(repo, paused)).toMatchObject({ applied: false, stopped: doubt });
  expect((await repo.json("apply", id)).error).toMatchObject({
    code: "changed_since_applied",
    message: doubt,
  });
  expect(await repo.json("apply", paused.id)).toMatchObject({ applied: true, caveats: [doubt] });
  // This one began with the rewritten lines.
  const third = await repo.jobRunning("touch third", "--after", id, "--apply");
  expect(third).toMatchObject({ applied: true, warnings: [doubt] });
  expect((await repo.run("apply", id, "--commit")).stdout).toEqual(doubt);

  repo.cursor.script([{ steps: [{ write: "a.txt", content: numbered({ 1: "job" }) }] }]);
  await repo.run("apply", (await repo.json("resume", id, "--rebase", "--wait")).id);
  expect(await hasEdit(repo)).toBe(true);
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

const replace = (from: string, to: string) => `perl -pi -e 's/^${from}$/${to}/' a.txt`;
const errorOf = async (repo, ...args: string[]) => (await repo.json(...args)).error?.code;

test.each([
  ["an edit of the next line", EDIT, `git stash -q; ${replace("line 2", "mine")}`],
  ["an edit of the old line", EDIT, `git restore a.txt; ${replace("line 1", "line 1 mine")}`],
  ["an append", "echo job >> a.txt", "git checkout -q a.txt; echo mine >> a.txt"],
  [
    "an edit beside deleted lines",
    "perl -ni -e 'print unless /^line [34]$/' a.txt",
    `git commit -qam job; git switch -qc other HEAD~; ${replace("line 5", "mine")}`,
  ],
])("a change that is taken out is not mistaken for applied after %s", async (_, byJob, byUser) => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(byJob, "--apply");
  const second = await repo.jobRunning("echo use > use.txt", "--after", id);
  await repo.sh(byUser);
  const before = await userState(repo);
  expect(await errorOf(repo, "apply", id)).toBe("conflict");
  expect(await errorOf(repo, "apply", id, "--commit")).toBe("conflict");
  expect(await errorOf(repo, "apply", second.id)).toBe("first_not_applied");
  expect(await userState(repo)).toEqual(before);
  expect(await errorOf(repo, "undo", id)).toBe(byJob === EDIT ? "partly_undone" : "nothing_to_undo");

  repo.cursor.script([{ steps: [{ shell: "perl -ni -e 'print unless /^[<=>|]{7}/' a.txt" }] }]);
  const again = await repo.json("resume", id, "--rebase", "--wait");
  expect(again).toMatchObject({
    applied: true,
    warnings: expect.arrayContaining([expect.stringContaining("not in your checkout")]),
  });
  expect(again.files.map(({ path }) => path)).toContain("a.txt");
  const landed = await repo.json("apply", second.id);
  expect([landed.applied, landed.caveats]).toEqual([true, undefined]);
});

test.each([
  ["the next line", replace("line 2", "mine")],
  ["the job's own line", replace("job", "  job, and more")],
  ["a renamed file", `${replace("line 2", "mine")}; mv a.txt b.txt`],
])("an edit of %s leaves a change applied, to commit and to build on", async (_, byUser) => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, "--apply");
  const second = await repo.jobRunning("echo use > use.txt", "--after", id);
  await repo.sh(`${byUser}; echo mine >> new.txt`);
  const mine = repo.listing();
  expect(await errorOf(repo, "apply", id)).toBe("already_applied");
  const landed = await repo.json("apply", id, second.id, "--commit");
  expect(landed.map(({ commit, caveats }) => [!!commit, caveats])).toEqual(Array(2).fill([true, undefined]));
  expect(repo.listing()).toEqual({ ...mine, "use.txt": "use\n" });
});

test("lines that later jobs replaced were not taken out", async () => {
  await using repo = await sandbox({ files });
  const ids = [];
  for (const edit of ["echo one >> a.txt", replace("one", "two"), replace("two", "three")])
    ids.push((await repo.jobRunning(edit, "--apply")).id);
  await repo.sh(`claudor apply ${ids.join(" ")} --commit`);
  expect([await repo.git("rev-list", "--count", "HEAD"), await repo.git("status", "--short")]).toEqual([
    "4",
    "",
  ]);
});

test("apply puts back a file that was cleaned away", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, "--apply");
  const applied = repo.listing();
  await repo.sh(`git clean -fq; claudor apply ${id}`);
  expect(repo.listing()).toEqual(applied);
  await repo.sh(`claudor undo ${id}`);
  expect(repo.listing()).toEqual(files);
});

test("resume and --after go on from a change that was stashed", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT);
  await repo.sh(`claudor apply ${id}; git stash -uq`);
  const second = await repo.jobRunning("grep job a.txt > use.txt", "--after", id);
  expect(second).toMatchObject({
    files: [{ path: "use.txt" }],
    warnings: [expect.stringContaining("starts with")],
  });
  repo.cursor.script([{ steps: [{ shell: "grep job a.txt > more.txt" }] }]);
  const resumed = await repo.json("resume", id, "more", "--wait");
  expect((await repo.run("apply", resumed.id, second.id)).stdout).not.toContain("Note");
  expect(repo.listing()).toMatchObject({
    "a.txt": numbered({ 1: "job" }),
    "more.txt": "job\n",
    "use.txt": "job\n",
  });
});

test.each(["", "--apply"])("a follow-up brings back the stashed change that it contains %s", async (flag) => {
  await using repo = await sandbox({ files });
  const first = await repo.jobRunning(EDIT);
  const gate = repo.gate();
  repo.cursor.script([{ steps: [{ shell: "touch more" }, ...gate.steps] }]);
  const { id } = await repo.json("resume", first.id, "more", ...(flag ? [flag] : []));
  await gate.reached();
  await repo.sh(`claudor apply ${first.id}; git stash -uq`);
  await finish(repo, { id, open: gate.open });
  if (!flag) await repo.sh(`claudor apply ${id}`);
  expect([await hasEdit(repo), repo.has("more")]).toEqual([true, true]);
});

test("a follow-up to a change that is stashed meanwhile is not applied unread", async () => {
  await using repo = await sandbox({ files });
  const first = await repo.jobRunning(EDIT, "--apply");
  const gate = repo.gate();
  repo.cursor.script([{ steps: [{ shell: "touch more" }, ...gate.steps] }]);
  const { id } = await repo.json("resume", first.id, "more");
  await gate.reached();
  await repo.sh("git stash -uq");
  expect(await finish(repo, { id, open: gate.open })).toMatchObject({
    applied: false,
    stopped: expect.stringContaining(first.id),
  });
  expect((await repo.run("apply", id)).stdout).toContain("is not in your checkout now");
});

test("a commit of an applied change says which files were proved", async () => {
  await using repo = await sandbox({ files });
  const proof = ["--proof", "grep job a.txt && test ! -e broken"];
  const { id } = await repo.jobRunning(EDIT, "--apply", ...proof);
  await repo.sh("touch broken; git add broken; git commit -qm broken");
  const { error } = await repo.json("apply", id, "--commit", "--prove");
  expect(error.message).toContain("stays applied, but is not committed: on the commit's files");
  expect((await repo.json("result", id)).stopped).toStartWith("It was not committed");
  expect((await repo.run("result", id)).stdout).toContain("On the files of the commit that was held");
  await repo.sh("git reset -q HEAD~");
  const { stdout } = await repo.run("apply", id, "--commit", "--prove");
  expect(stdout).toContain("only the commit was proved, and not your working files");
});

test("working files that fail beside a commit that passes are not blamed on the commit", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, "--proof", "grep job a.txt && test ! -e broken");
  repo.write("broken", "");
  const { message } = (await repo.json("apply", id, "--commit", "--prove")).error;
  expect(message).toContain("is held: on the merged files");
  expect(message).not.toMatch(/A commit has none|sandbox/);
});

test("the resume of a race that was stashed goes on from its winner's change", async () => {
  await using repo = await sandbox({ files });
  repo.cursor.script([{ model: "composer-2.5", steps: [{ shell: EDIT }] }]);
  const entrants = ["--with", "cursor:composer-2.5", "--with", "cursor:grok-4.7-high"];
  const race = await repo.json("race", "do it", ...entrants, "--proof", "grep job a.txt", "--wait");
  await repo.sh(`claudor apply ${race.id}; git stash -uq`);
  repo.cursor.script([{ steps: [{ shell: "grep job a.txt > more.txt" }] }]);
  await repo.run("apply", (await repo.json("resume", race.id, "more", "--wait")).id);
  expect(repo.listing()).toMatchObject({ "a.txt": numbered({ 1: "job" }), "more.txt": "job\n" });
});

test("a change and its follow-up that are stashed together both land again", async () => {
  await using repo = await sandbox({ files });
  const first = await repo.jobRunning(EDIT, "--apply");
  repo.cursor.script([{ steps: [{ shell: replace("job", "better") }] }]);
  const { id } = await repo.json("resume", first.id, "more", "--wait");
  await repo.sh(`git stash -uq; ${replace("line 9", "mine")}; claudor apply ${first.id} ${id}`);
  expect(repo.read("a.txt")).toBe(numbered({ 1: "better", 9: "mine" }));
});
