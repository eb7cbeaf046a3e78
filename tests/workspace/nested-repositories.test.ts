import { expect, test } from "bun:test";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const FILES = { "README.md": "# Project\n", "sub/x": "x\n", ".gitignore": "vendor\n" };
/** The submodule lib, which has the submodule deep; and a clone among the ignored files, with work of the user's. */
const NESTED = `git config --global protocol.file.allow always
  for name in deep lib; do git init -q ../$name; echo $name > ../$name/$name.c; git -C ../$name add .; git -C ../$name commit -qm $name; done
  git -C ../lib submodule -q add ../deep deep; git -C ../lib commit -qm deep
  git submodule -q add ../lib lib; git commit -qm lib; git submodule -q update --init --recursive
  git clone -q ../deep vendor/dep; cd vendor/dep; echo mine > deep.c; git commit -qam mine; echo more > deep.c; git stash -q`;
const COMMIT = "echo only > m; git add m; git commit -qm m";
const ON_BRANCH = `git switch -qc fix; ${COMMIT}; git checkout -q -`;
const DETACHED = `from=$(git rev-parse HEAD); git checkout -q --detach; ${COMMIT}; git checkout -q $from`;
const STASHED = "echo only > m; git add m; git stash -q";

async function project() {
  const repo = await sandbox({ files: FILES });
  await repo.sh(NESTED);
  return repo;
}

/** Frees the copy, then runs each command that the output offers, from a subfolder. */
async function freeAndRecover(repo: Sandbox, ...command: string[]) {
  const { stdout } = await repo.run(...command);
  const { saved } = await repo.json("result", command[1]);
  await repo.run("prune", "--all");
  for (const [, line] of stdout.matchAll(/To get them: (.*)/g)) await repo.sh(line, { cwd: "sub" });
  return saved;
}

test.each([
  ["apply", []],
  ["discard", []],
  ["resume", ["--rebase", "--wait"]],
])("work in submodules at any depth is named, and %s saves it", async (command, flags) => {
  await using repo = await project();
  const { id, warnings } =
    await repo.jobRunning(`(cd lib/deep; ${DETACHED}; ${STASHED}; echo job > deep.c; git commit -qam job)
    (cd lib; ${ON_BRANCH}; git commit -qam bump); git switch -qc bump; git commit -qam bump; git switch -q main`);
  expect(warnings).toEqual([
    expect.stringMatching(
      /'s branch bump, branch fix in lib, stash in lib\/deep, commit \w+ in lib\/deep is not/,
    ),
    expect.stringContaining("does not move lib to commit"),
    expect.stringContaining("does not move lib/deep to commit"),
  ]);
  repo.cursor.script([{ steps: [] }]);
  await freeAndRecover(repo, command, id, ...flags);
  const owner = (await repo.git("branch", "--list", "*/bump")).trim().split("/")[0];
  expect(await repo.git("-C", "lib", "show", `${owner}/fix:m`)).toBe("only");
  const deep = ["left@0:deep.c", "left@1:m", "stash@0:m"].map((at) => `${owner}/${at}`);
  expect(await repo.git("-C", "lib/deep", "show", ...deep)).toBe("job\nonly\nonly");
});

test("what the user commits or stages in a submodule or a brought clone is saved for that one", async () => {
  await using repo = await project();
  const { id } = await repo.jobRunning("echo job > README.md");
  const script = `(cd lib; echo only > m; git add m; rm m); cd vendor/dep; ${ON_BRANCH}`;
  expect((await repo.run("run", id, "--", "sh", "-ec", script)).code).toBe(0);
  await freeAndRecover(repo, "apply", id);
  expect(await repo.git("-C", "lib", "show", `${id}/staged@0:m`)).toBe("only");
  expect(await repo.git("-C", "vendor/dep", "show", `${id}/fix:m`)).toBe("only");
  expect((await repo.git("-C", "vendor/dep", "branch", "--list", `${id}/*`)).trim()).toBe(`${id}/fix`);
});

test.each([
  ["new", `git init -q new; cd new; ${COMMIT}`, "main"],
  ["sub", `cd sub; git init -q --object-format=sha256; ${COMMIT}`, "main"],
  ["vendor/é 1", `git clone -q ../deep 'vendor/é 1'; cd 'vendor/é 1'; ${DETACHED}`, "left@0"],
  ["../clone", `git clone -q . ../clone; cd ../clone; ${ON_BRANCH}`, "fix"],
  [
    ".git/modules/a/b",
    `git submodule -q add "$PWD/../deep" a/b; (cd a/b; ${STASHED}); git rm -qf a/b`,
    "stash@0",
  ],
])("a repository that the agent made as %s is saved whole", async (repository, script, branch) => {
  await using repo = await project();
  const { id } = await repo.jobRunning(script);
  const saved = await freeAndRecover(repo, "discard", id);
  expect(saved).toEqual([{ what: "repository", repository, path: expect.any(String) }]);
  expect(await repo.git("-C", saved[0].path.replace(".bundle", ""), "show", `origin/${branch}:m`)).toBe(
    "only",
  );
});

test("a shallow clone with a commit is saved as it is", async () => {
  await using repo = await project();
  const { id } = await repo.jobRunning(`git clone -q --depth 1 "file://$PWD/../lib" c; cd c; ${COMMIT}`);
  const [{ path, names }] = await freeAndRecover(repo, "apply", id);
  expect(names).toEqual(["c/.git"]);
  expect(await repo.git("-C", `${path}/c`, "show", "HEAD:m")).toBe("only");
});

const hasReftable = Bun.spawnSync(["git", "init", "-h"]).stdout.includes("ref-format");

test.skipIf(!hasReftable)("a repository with a reftable is saved as it is (needs git 2.45)", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning(`git init -q --ref-format=reftable new; cd new; ${COMMIT}`);
  const [{ path }] = await freeAndRecover(repo, "apply", id);
  expect(await repo.git("-C", `${path}/new`, "show", "HEAD:m")).toBe("only");
});

test("a worktree's detached commits and edits are saved, also of one that was removed", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.jobRunning(`for at in kept gone; do git worktree add -q --detach ../$at
    (cd ../$at; echo $at > m; git add m; git commit -qm m; echo edited > sub/x); done; git worktree remove -f ../gone`);
  const saved = await freeAndRecover(repo, "discard", id);
  expect(await repo.git("show", `${id}/left@0:m`, `${id}/left@1:m`)).toBe("kept\ngone");
  expect(repo.listing(saved[1].path)).toEqual({ "beside/kept/sub/x": "edited\n" });
});

test("nothing is said or saved of repositories that were only cloned, fetched and looked at", async () => {
  await using repo = await project();
  await repo.sh(
    "cd ../lib; git commit -qm later --allow-empty; git tag -am v v1 $(git commit-tree -m off HEAD^{tree})",
  );
  const { id, warnings } = await repo.jobRunning(`echo job > lib/lib.c; git -C vendor/dep status
    (cd lib; git fetch -q; git checkout -q origin/main; git branch old HEAD~; git checkout -q -; git add -u)
    git clone -q "file://$PWD/../lib" vendor/a; git -C vendor/a checkout -q v1; git clone -q ../lib vendor/b
    git worktree add -q --detach ../base; git init -q vendor/empty`);
  expect(warnings).toEqual([]);
  expect((await repo.json("apply", id)).saved).toBeUndefined();
});

const EDIT = "echo 'the first draft of it' >> lib.c";
const CONFLICT =
  "echo other >> lib.c; git commit -qam other; git stash pop -q || git checkout -q --ours lib.c";

test.each([
  ["agent", `${EDIT}; git stash -q; git stash drop -q; echo other >> lib.c; git gc -q`, true],
  ["agent", `${EDIT}; git stash -q; ${CONFLICT}; git reset -q; git stash drop -q`, true],
  ["user", `${EDIT}; git stash -q; git stash clear`, true],
  ["agent", `${EDIT}; git stash -q; git stash pop -q; echo rewritten > lib.c`, false],
  ["agent", `${EDIT}; git stash -q; git stash apply -q; git stash drop -q; echo more >> lib.c`, false],
  ["user", `${EDIT}; git stash -q; git stash pop -q; printf 'lib\\nthe last draft of it\\n' > lib.c`, false],
])("a stash entry that is gone after the %s ran `%s` is saved: %p", async (who, script, isSaved) => {
  await using repo = await sandbox({ files: { ...FILES, "lib.c": "lib\n" } });
  const { id } = await repo.jobRunning(`${who === "agent" ? script : ":"}; echo job > README.md`);
  if (who === "user") await repo.run("run", id, "--", "sh", "-c", script);
  const saved = (await freeAndRecover(repo, "apply", id)) ?? [];
  expect(saved.some(({ what }) => what === "branches")).toBe(isSaved);
  if (isSaved) expect(await repo.git("show", `${id}/dropped@0:lib.c`)).toContain("the first draft");
});

test("`git rm --cached` is told without an ignore rule, and in a submodule, but not for a file written anew", async () => {
  await using repo = await project();
  const { id, warnings } = await repo.jobRunning(
    "git rm -q --cached sub/x; echo y > sub/x; git -C lib rm -q --cached lib.c",
  );
  expect(warnings).toEqual([
    expect.stringContaining("for sub/x."),
    expect.stringContaining("for lib/lib.c."),
  ]);
  for (const [, line] of (await repo.run("apply", id)).stdout.matchAll(/To do that too: (.*)/g))
    await repo.sh(line, { cwd: "sub" });
  expect(await repo.git("ls-files", "--recurse-submodules", "sub", "lib/lib.c")).toBe("");
  expect((await repo.jobRunning("git mv README.md old.md; echo new > README.md")).warnings).toEqual([]);
});

test.each([
  ["trees/w", "echo edited > sub/x", true],
  ["trees/w", "rm sub/x", true],
  ["vendor/w", "echo edited > sub/x; git add -u", true],
  ["../w", COMMIT, true],
  ["trees/w", "git status", false],
  ["trees/w", "echo edited > sub/x; cp sub/x ../../sub", false],
  ["trees/w", `${COMMIT}; cd ../..; git merge -q w`, false],
])("the worktree %s never lands, and holds --apply for work of its own: %s", async (at, work, held) => {
  await using repo = await sandbox({ files: FILES });
  const job = await repo.jobRunning(`git worktree add -q ${at}; (cd ${at}; ${work}); echo n > n`, "--apply");
  expect(job.files.filter(({ path }) => path.includes("w/"))).toEqual([]);
  expect(job.applied).toBe(!held);
  expect(job.warnings.join().includes(`worktree of its own: ${at}.`)).toBe(held);
});

test("an edit in a worktree in the copy is saved, and the next job's copy is without it", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.jobRunning("git worktree add -q --detach w; echo edited > w/sub/x; echo n > n");
  const [{ path }] = await freeAndRecover(repo, "apply", id);
  expect(repo.listing(path)).toEqual({ "w/sub/x": "edited\n" });
  expect((await repo.jobRunning("test -e w && touch found; true")).files).toEqual([]);
});
