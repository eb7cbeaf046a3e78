import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { sandbox } from "../support/sandbox.ts";
import { numbered, rowOf } from "./support.ts";

const files = { "a.txt": numbered(), "b.txt": "b\n" };
const EDIT = "perl -pi -e 's/^line 1$/job/' a.txt; seq 50 > new.txt";
const PROOF = ["--proof", "grep job a.txt && ! grep BAD b.txt"];

test.each([
  ["--branch f", ""],
  ["", "--branch f"],
  ["--commit; claudor undo; git reset -q --hard HEAD~", ""],
])("a commit's proof is not credited to another landing (apply %s, then apply %s)", async (first, second) => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, ...PROOF);
  const apply = (flags) => `claudor apply ${id} ${flags.replace("undo", `undo ${id}`)}`;
  const spoil = "echo BAD >> b.txt";
  await repo.sh(
    (first ? [apply(first), spoil, apply(second)] : [spoil, apply(first), apply(second)]).join("\n"),
  );
  expect(await rowOf(repo, id)).toBe("applied, merge untested");
});

test("a job is committed only while a commit has all of it", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, "--apply");
  await repo.run("apply", id, "--only", "a.txt", "--commit");
  expect(await rowOf(repo, id)).toBe("applied, no proof");
  await repo.run("apply", id, "--commit");
  await repo.git("commit", "-q", "--amend", "-m", "reworded");
  expect(await rowOf(repo, id)).toBe("committed, no proof");
  await repo.git("reset", "-q", "HEAD~");
  expect(await rowOf(repo, id)).toBe("applied, no proof");
  expect((await repo.run("result", id)).stdout).toContain("on no branch any more");
});

test("a change whose branch was deleted is pending again, until the branch is back", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT);
  const { commit } = await repo.json("apply", id, "--branch", "f");
  await repo.git("branch", "-qD", "f");
  expect((await repo.run("status")).stdout).toStartWith(`Ready to apply\n${id}`);
  await repo.git("branch", "f", commit.id);
  expect(await rowOf(repo, id)).toBe("on a branch, no proof");
});

test("pruning keeps the patch of an applied change that the checkout has lost, and no other", async () => {
  await using repo = await sandbox({ files });
  const lost = await repo.jobRunning(EDIT, "--apply");
  await repo.sh("git reset -q --hard; git clean -qfd");
  const there = await repo.jobRunning("echo more >> b.txt", "--apply");
  const { pruned, saved } = await repo.json("prune", "--all");
  expect([pruned.toSorted(), await repo.sh(`ls ${saved}`)]).toEqual([[lost.id, there.id].sort(), lost.id]);
  await repo.git("apply", `${saved}/${lost.id}/change.patch`);
  expect(repo.read("a.txt")).toContain("\njob\n");
});

const SETTINGS = "HOST = 'a'\nPORT = 80\n\nDEBUG = False\ncheck_auth()\nserve()\n";

test.each([
  ["a flipped switch", "s/False/True/", "cp app.py prod.py", true],
  ["a bare keyword", "s/check_auth.*/pass/", "tail -n 3 app.py > prod.py", true],
  ["a deletion", "/check_auth/d", "cp app.py prod.py", true],
  [
    "the same switch among other lines",
    "s/False/True/",
    "printf 'NAME = 1\\nDEBUG = True\\n' > prod.py",
    false,
  ],
])("no commit carries %s that was copied with its surroundings", async (_, mine, shell, stops) => {
  await using repo = await sandbox({ files: { "app.py": SETTINGS } });
  await repo.sh(`sed '${mine}' app.py > ../mine; cp ../mine app.py`);
  const { id } = await repo.jobRunning(shell);
  const { error } = await repo.json("apply", id, "--commit");
  expect(error?.files).toEqual(stops ? ["app.py"] : undefined);
  if (!stops) return;
  await repo.commit();
  expect((await repo.json("apply", id, "--commit")).applied).toBe(true);
});

test("a change in place is committed only by the names of its files", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning("echo job > new.txt; echo mine >> b.txt", "--in-place");
  expect((await repo.json("apply", id, "--commit")).error.code).toBe("needs_uncommitted");
  await repo.run("apply", id, "--commit", "--only", "new.txt");
  expect(await repo.git("show", "--format=", "--name-only")).toBe("new.txt");
});

test("--commit takes away no uncommitted work, and a plain apply says that it does", async () => {
  await using repo = await sandbox({ files });
  await repo.sh("echo my own words >> b.txt; echo my own notes > u.txt");
  const { id } = await repo.jobRunning(`git checkout -- .; git clean -fd; ${EDIT}`);
  const { error } = await repo.json("apply", id, "--commit");
  expect(error).toMatchObject({ code: "needs_uncommitted", files: ["b.txt", "u.txt"] });
  await repo.run("apply", id, "--commit", "--only", "a.txt", "--only", "new.txt");
  expect(await repo.git("status", "--short")).toMatch(/^ ?M b\.txt\n\?\? u\.txt$/);
  expect((await repo.run("apply", id)).stdout).toContain("takes away your uncommitted work in b.txt, u.txt");
});

test("a hook that stages a file which only an uncommitted rule ignores is said to do that", async () => {
  await using repo = await sandbox({ files });
  repo.write(".git/hooks/pre-commit", "#!/bin/sh\ngit add -A\n");
  chmodSync(repo.path(".git/hooks/pre-commit"), 0o755);
  await repo.sh("echo mine > notes.txt; echo notes.txt > .gitignore");
  const { error } = await repo.json("apply", (await repo.jobRunning(EDIT)).id, "--commit");
  expect(error.message).toContain("hook stages notes.txt");
});

const DRAFT = "def mask(token):\n    hidden = len(token) - 4\n    return token[hidden:]\n";

test.each([
  ["a draft", "tail -n 3 b.txt > moved.py; echo b > b.txt", "b.txt"],
  ["a binary file", "mv pic.bin logo.bin", "pic.bin"],
])(
  "%s that a job moved is still the user's once it is applied, stashed or copied on",
  async (_, move, from) => {
    await using repo = await sandbox({ files });
    repo.write("b.txt", `b\n${DRAFT}`);
    repo.write("pic.bin", "\0mine");
    const first = await repo.jobRunning(move, "--apply");
    const second = await repo.jobRunning("cat moved.py logo.bin > copy; true");
    const refusal = async ({ id }) => (await repo.json("apply", id, "--branch", "x")).error;
    const refused = { code: "needs_uncommitted" };
    expect([await refusal(first), await refusal(second)]).toMatchObject([refused, refused]);
    await repo.git("stash", "-uq");
    repo.cursor.script([{ steps: [{ write: "more", content: "x\n" }] }]);
    const third = await repo.json("resume", second.id, "go on", "--rebase", "--wait");
    expect(await refusal(third)).toMatchObject({ ...refused, files: [from] });
  },
);

test("pruning keeps what an undo took out of the checkout with a change in place", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning("echo mine > notes", "--in-place");
  await repo.sh(`claudor undo ${id}; claudor discard ${id}`);
  await repo.git("apply", `${(await repo.json("prune", "--all")).saved}/${id}/change.patch`);
  expect(repo.read("notes")).toBe("mine\n");
});

test("what an undo took out beside a stash is pending again", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT, ...PROOF, "--apply");
  await repo.git("stash", "-q");
  expect((await repo.json("undo", id)).error.code).toBe("partly_undone");
  await repo.git("stash", "pop", "-q");
  expect(await repo.json("status", id)).toMatchObject({ applied: false, pending: ["new.txt"] });
  expect((await repo.json("prune", "--all")).pruned).toEqual([]);
  expect((await repo.json("apply", id, "--commit")).applied).toBe(true);
  expect(await repo.sh("git show --format= --name-only; git status --short")).toBe("a.txt\nnew.txt");
});

test("a part that is applied can be committed alone", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT);
  await repo.run("apply", id, "--only", "a.txt");
  expect((await repo.json("apply", id, "--only", "a.txt", "--commit")).pending).toEqual(["new.txt"]);
  expect(await repo.sh("git show --format= --name-only; git status --short")).toBe("a.txt");
  await repo.run("apply", id, "--commit");
  expect(await repo.sh("git show --format= --name-only; git status --short")).toBe("new.txt");
});

const REWRITE = (from, to) => `perl -pi -e 's/^${from}$/${to}/' a.txt`;

test.each([
  ["a kept part is reset", "--only a.txt", "claudor discard $id; git reset -q --hard", "change.patch"],
  ["a kept part is undone", "--only a.txt", "claudor discard $id; claudor undo $id", "undone.patch"],
  ["its new file is cleaned away", "", "git clean -qfd", "change.patch"],
  [
    "it is committed and then rewritten",
    "",
    `git add .; git commit -qm job; ${REWRITE("job", "mine")}`,
    null,
  ],
])("pruning keeps the last copy of a change after %s", async (_, flags, script, patch) => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(EDIT);
  await repo.sh(`id=${id}; claudor apply $id ${flags}; ${script}`);
  const { pruned, saved } = await repo.json("prune", "--all");
  expect([pruned, saved && (await repo.sh(`ls ${saved}/${id}`))]).toEqual([[id], patch ?? undefined]);
});

test("a commit that a post-commit hook has amended is not called proved", async () => {
  await using repo = await sandbox({ files });
  repo.write(
    ".git/hooks/post-commit",
    "#!/bin/sh\ngrep -q BAD b.txt && exit\necho BAD >> b.txt\ngit commit -qa --amend --no-edit\n",
  );
  chmodSync(repo.path(".git/hooks/post-commit"), 0o755);
  const { id } = await repo.jobRunning(EDIT, ...PROOF);
  const { commit } = await repo.json("apply", id, "--commit");
  expect(commit).toMatchObject({ id: await repo.git("rev-parse", "HEAD"), proof: null });
  expect(await rowOf(repo, id)).toBe("committed, merge untested");
});

test("work that a reset has taken back out of a commit is not committed as a job's copy of it", async () => {
  await using repo = await sandbox();
  await repo.sh("echo 'my private work in progress' > mine; git add .; git commit -qm wip");
  const { id } = await repo.jobRunning("cp mine other");
  await repo.sh("git reset -q HEAD~");
  expect((await repo.json("apply", id, "--commit")).error.code).toBe("needs_uncommitted");
});

test("the files that a post-commit hook amends are named", async () => {
  await using repo = await sandbox({ files: { mine: "1\n" } });
  repo.write(".git/hooks/post-commit", '#!/bin/sh\n[ -n "$X" ] || X=1 git commit -qa --amend --no-edit\n');
  await repo.sh("chmod +x .git/hooks/post-commit; echo 2 >> mine");
  const { id } = await repo.jobRunning("echo 1 > a");
  expect((await repo.run("apply", id, "--commit")).stdout).toContain("amended it, with changes to mine that");
});

test.each([
  [".git/hooks", "../.."],
  [".githooks", ".."],
  ["tools/git/hooks", "../../.."],
])("a hook in %s that finds the project from its own path checks the commit's files", async (folder, up) => {
  await using repo = await sandbox({ files: { a: "1\n" } });
  repo.write(`${folder}/pre-commit`, `#!/bin/sh\ncd "$(dirname "$0")/${up}" && git add -A && ! grep bad a\n`);
  await repo.sh(`chmod +x ${folder}/pre-commit; git config core.hooksPath ${folder}`);
  const [bad, good] = [await repo.jobRunning("echo bad > a"), await repo.jobRunning("echo good > a")];
  expect((await repo.json("apply", bad.id, "--commit")).error.code).toBe("hook_refused");
  await repo.sh(`claudor apply ${good.id} --commit; test "$(git show --format= --name-only)" = a`);
});
