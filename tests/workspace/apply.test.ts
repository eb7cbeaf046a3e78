import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { beforeGit, entries, userState } from "../support/inside.ts";
import { sandbox } from "../support/sandbox.ts";

const numbered = (edits = {}) => Array.from({ length: 9 }, (_, at) => `${edits[at] ?? at}\n`).join("");

test("apply merges with the user's edits, and undo keeps the later ones", async () => {
  await using repo = await sandbox({
    files: { list: numbered() },
    cursor: [{ steps: [{ write: "list", content: numbered({ 0: "job" }) }] }],
  });
  const { id } = await repo.job("edit");
  repo.write("list", numbered({ 4: "user" }));
  await repo.sh("git add list; chmod 600 list");
  const before = await userState(repo);
  expect((await repo.run("apply", id, "--check")).stdout).toContain("applies cleanly");
  expect(await userState(repo)).toEqual(before);

  await repo.run("apply", id);
  expect(await userState(repo)).toEqual({ ...before, files: { list: numbered({ 0: "job", 4: "user" }) } });
  expect(statSync(repo.path("list")).mode & 0o777).toBe(0o600);
  repo.write("list", numbered({ 0: "job", 4: "user", 8: "later" }));
  await repo.run("undo", id);
  expect(repo.read("list")).toBe(numbered({ 4: "user", 8: "later" }));
  expect((await repo.json("undo", id)).error.code).toBe("not_applied");

  await repo.run("apply", id);
  repo.write("list", numbered({ 0: "rewritten" }));
  expect((await repo.run("undo", id)).code).toBe(3);
  expect(repo.read("list")).toBe(numbered({ 0: "rewritten" }));
});

test.each([
  ["the same lines", "echo job > README.md", "echo user > README.md", "README.md"],
  ["a file that the user deleted", "echo job > README.md", "rm README.md", "README.md"],
  ["a file that the job deleted", "rm README.md", "echo user > README.md", "README.md"],
  [
    "an ignored file of the user's",
    "echo job > notes",
    "echo notes >> .git/info/exclude; echo user > notes",
    "notes",
  ],
  [
    "an ignored folder of the user's",
    "echo job > out",
    "echo out/ >> .git/info/exclude; mkdir out; touch out/a",
    "out/a",
  ],
  ["a link out of the checkout", "mkdir lib; touch lib/a", "ln -s ../outside lib", "lib"],
  [
    "an ignored link out of the checkout",
    "mkdir lib; touch lib/a",
    "echo lib >> .git/info/exclude; ln -s ../outside lib",
    "lib",
  ],
])("a conflict with %s names the file, changes nothing and exits 3", async (what, byJob, byUser, file) => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning(`touch harmless; ${byJob}`);
  await repo.sh(`mkdir ../outside; ${byUser}`);
  const before = await userState(repo);
  for (const flags of [["--check"], []]) {
    const { code, stderr } = await repo.run("apply", id, ...flags);
    const fix = what.includes("ignored")
      ? `Move that aside, then: claudor apply ${id}`
      : `claudor resume ${id} --rebase`;
    expect(stderr).toContain(` ${file}. Nothing was changed. Fix: ${fix}`);
    expect(code).toBe(3);
  }
  expect(await userState(repo)).toEqual(before);
  expect(entries(`${repo.top}/outside`)).toEqual([]);
});

test("--apply lands a success, but not a failure or a conflict", async () => {
  await using repo = await sandbox({ cursor: [{ steps: [{ write: "a", content: "" }], fail: "crash" }] });
  expect(await repo.job("do it", "--apply")).toMatchObject({ state: "failed", applied: false });
  expect(repo.has("a")).toBe(false);
  expect(await repo.jobRunning("touch a", "--apply")).toMatchObject({ state: "done", applied: true });
  expect(repo.has("a")).toBe(true);

  const { id, open } = await repo.pausedJob([{ write: "a", content: "job" }], "--apply");
  repo.write("a", "user");
  open();
  expect((await repo.run("wait", id)).code).toBe(3);
  expect(repo.read("a")).toBe("user");
});

test("a file that the user saves during apply keeps that edit", async () => {
  await using repo = await sandbox({ files: { list: numbered() } });
  const { id } = await repo.jobRunning("echo job >> list");
  repo.write("../saved", numbered({ 0: "saved" }));
  beforeGit(repo, "checkout-index", `cp ${repo.top}/saved ${repo.root}/list`);
  await repo.run("apply", id);
  expect(repo.read("list")).toBe(`${numbered({ 0: "saved" })}job\n`);
});

test("edits made in the workspace after the job ended are not applied unseen, and not lost", async () => {
  await using repo = await sandbox();
  const { id, workspace } = await repo.jobRunning("echo job > a");
  repo.write(`${workspace}/a`, "job\nby hand\n");
  const { stdout } = await repo.run("apply", id);
  expect(repo.read("a")).toBe("job\n");
  await repo.sh(stdout.match(/To add them: (.*)/)[1]);
  expect(repo.read("a")).toBe("job\nby hand\n");
});

test("applies at once all land, and each job only once", async () => {
  await using repo = await sandbox({ files: { list: numbered() } });
  const ids = [];
  for (const line of [0, 4, 8]) {
    repo.cursor.script([{ steps: [{ write: "list", content: numbered({ [line]: "job" }) }] }]);
    ids.push((await repo.job("edit")).id);
  }
  const results = await Promise.all([...ids, ...ids].map((id) => repo.json("apply", id)));
  expect(results.flatMap(({ error }) => error?.code ?? [])).toEqual(Array(3).fill("already_applied"));
  expect(repo.listing()).toEqual({ list: numbered({ 0: "job", 4: "job", 8: "job" }) });
});
