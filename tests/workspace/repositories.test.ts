import { expect, test } from "bun:test";
import { entries, userState } from "../support/inside.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

/** The job's script must run to its end; apply must give the files that it left, and undo those from before. */
async function expectRoundTrip(repo: Sandbox, script: string, options = {}) {
  const root = repo.path(options.cwd ?? ".");
  const before = repo.listing(root);
  const job = await repo.jobRunning(`${script}; echo yes > finished`, options);
  expect(job).toMatchObject({ error: null });
  const made = repo.listing(job.workspace);
  expect(made.finished).toBe("yes\n");
  expect(repo.listing(root)).toEqual(before);
  expect(await repo.run("apply", job.id, options)).toMatchObject({ code: 0, stderr: "" });
  expect(repo.listing(root)).toEqual(made);
  expect(await repo.run("undo", job.id, options)).toMatchObject({ code: 0, stderr: "" });
  expect(repo.listing(root)).toEqual(before);
  return job;
}

const EDIT = "echo more >> README.md; git status --short; git diff";
const COMMIT = `${EDIT}; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm work; git log`;
const LIBRARY =
  "git init -q ../lib; cd ../lib; echo lib > lib.c; git add .; git commit -qm lib; cd ../project";
const SUBMODULE = `${LIBRARY}; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm sub`;
const CLONE = 'mkdir docs src; touch docs/a src/a; git add .; git commit -qm two; git clone -q "file://$PWD"';

test.each([
  ["no commit yet", "rm -rf .git; git init -q", COMMIT],
  ["SHA-256 objects", "rm -rf .git; git init -q --object-format=sha256; touch x; git add .; rm x", COMMIT],
  ["a detached HEAD", "git checkout -q --detach", `test -z "$(git branch --show-current)"; ${COMMIT}`],
  ["a linked worktree", "git worktree add -q ../other", COMMIT, "../other"],
  ["a shallow clone", `${CLONE} --depth 1 ../other`, COMMIT, "../other"],
  [
    "a sparse clone",
    `${CLONE} --sparse ../other; git -C ../other sparse-checkout set --sparse-index src; mkdir ../other/new; touch ../other/new/mine`,
    `test -z "$(git status --porcelain -uno)"; test -e new/mine; touch src/b; ${EDIT}; git commit -qam work; git cat-file -e HEAD:docs/a`,
    "../other",
  ],
  [
    "a merge in progress",
    "git checkout -qb side; echo side > README.md; git commit -qam s; git checkout -q main; echo main > README.md; git commit -qam m; git merge side || true",
    "grep '<<<<<<<' README.md; echo both > README.md",
  ],
  ["a split index", "git config core.splitIndex true; git update-index --split-index", COMMIT],
  [
    "a submodule",
    `${SUBMODULE}; echo mine >> lib/lib.c`,
    "grep mine lib/lib.c; echo job >> lib/lib.c; touch lib/new.c",
  ],
  ["a submodule as the checkout", SUBMODULE, "echo job >> lib.c", "lib"],
  ["a nested repository", `${LIBRARY}; mv ../lib vendor`, "echo job >> vendor/lib.c; touch vendor/new.c"],
  [
    "a repository that the job makes",
    "true",
    "git init -q made; touch made/a; git -C made add a; git -C made commit -qm a",
  ],
  [
    "a file that the job turns into a repository",
    "true",
    "rm README.md; git init -q README.md; cd README.md; touch a; git add a; git commit -qm a; cd ..",
  ],
  [
    "a clean and smudge filter",
    "git config filter.r.clean 'tr a-m n-z'; git config filter.r.smudge 'tr n-z a-m'; echo '*.r filter=r' > .gitattributes; echo abc > a.r; git add .; git commit -qm r",
    'test -z "$(git status --porcelain)"; echo def >> a.r',
  ],
  [
    "a filter that the job starts to use",
    "git config filter.r.clean 'tr a-m n-z'; git config filter.r.smudge 'tr n-z a-m'; touch .gitattributes",
    "echo '*.r filter=r' > .gitattributes; echo abc > a.r",
  ],
  [
    "binary files, renames and modes",
    "printf '\\0a' > bin; touch run",
    "printf '\\377' >> bin; mv README.md read.me; chmod +x run",
  ],
  [
    "symlinks",
    "ln -s README.md link; touch file",
    "rm link file; touch link; ln -s /nowhere file; ln -s . loop",
  ],
  [
    "a file for a folder, and a folder for a file",
    "mkdir -p d/e; touch d/e/f",
    "rm -r d README.md; touch d; mkdir README.md; touch README.md/a",
  ],
  ["ignored but tracked files", "echo '*.md' > .gitignore", EDIT],
  [
    "files marked to be overlooked",
    "touch a; git add a; git update-index --assume-unchanged a; git update-index --skip-worktree README.md; echo mine | tee a README.md",
    "grep mine a; grep mine README.md; echo job >> a",
  ],
  ["no git identity", 'printf "[user]\\nuseConfigOnly = true\\n" > ~/.gitconfig', EDIT],
  [
    "awkward file names",
    `touch 'a b' "q'\\"" -- -dash ':(top)*' "$(printf 'new\\nline')" é🙂`,
    'for f in ./*; do echo x >> "$f"; done',
  ],
])("a job goes in and out again with %s", async (_, prepare, script, cwd = ".") => {
  await using repo = await sandbox();
  await repo.sh(prepare);
  await expectRoundTrip(repo, script, { cwd });
});

test("the checkout and the home may have spaces, quotes, newlines and accents in their paths", async () => {
  await using repo = await sandbox({ name: `my "prój'\nect $(x)` });
  repo.env.CLAUDOR_HOME = `${repo.top}/st ate's é`;
  await expectRoundTrip(repo, COMMIT);
});

test.skipIf(process.platform !== "linux")(
  "a file name that is not UTF-8 (Linux only) is carried",
  async () => {
    await using repo = await sandbox();
    const name = `"$(printf 'caf\\351')"`;
    await repo.jobRunning(`echo hi > ${name}`, "--apply");
    expect(await repo.sh(`cat ${name}; rm ${name}`)).toBe("hi");
  },
);

test.skipIf(!Bun.which("git-lfs"))(
  "Git LFS files (needs git-lfs) are whole for the agent and after apply",
  async () => {
    await using repo = await sandbox();
    await repo.sh("git lfs install; git lfs track '*.bin'; echo big > a.bin; git add .; git commit -qm lfs");
    await expectRoundTrip(
      repo,
      "rm a.bin; git checkout a.bin; grep big a.bin; echo more >> a.bin; echo new > b.bin",
    );
    await expectRoundTrip(repo, "git lfs track '*.dat'; echo data > a.dat");
  },
);

test("with autocrlf, apply writes line endings as a checkout does, and undo restores the very bytes", async () => {
  await using repo = await sandbox({ files: { windows: "a\n", unix: "a\n" } });
  await repo.sh("git config core.autocrlf true; rm windows; git checkout -q windows");
  const { id } = await repo.jobRunning("printf 'b\\r\\n' | tee -a windows unix", "--apply");
  expect((await repo.run("diff", id, "--stat")).stdout).toContain("2 files (+2 -0)");
  expect(repo.listing()).toEqual({ windows: "a\r\nb\r\n", unix: "a\r\nb\r\n" });
  await repo.run("undo", id);
  expect(repo.listing()).toEqual({ windows: "a\r\n", unix: "a\n" });
});

test("undo brings back what a filter strips, and a deleted file's permissions", async () => {
  await using repo = await sandbox({ files: { ".gitattributes": "notebook filter=strip\n", key: "k" } });
  await repo.sh("git config filter.strip.clean 'sed /output/d'; chmod 600 key");
  repo.write("notebook", "cell\noutput of a long run\n");
  const { id } = await repo.jobRunning("echo more >> notebook; rm key", "--apply");
  await repo.run("undo", id);
  expect(repo.read("notebook")).toBe("cell\noutput of a long run\n");
  expect(await repo.sh("ls -l key")).toStartWith("-rw-------");
});

test("a submodule's node_modules come along", async () => {
  await using repo = await sandbox();
  await repo.sh(
    `${SUBMODULE}; echo node_modules > lib/.gitignore; mkdir lib/node_modules; touch lib/node_modules/dep`,
  );
  await expectRoundTrip(repo, "test -e lib/node_modules/dep");
});

test("an edit in a submodule that is not checked out is refused loudly, and applies once it is", async () => {
  await using repo = await sandbox();
  await repo.sh(`${SUBMODULE}; git submodule -q deinit lib`);
  const { id } = await repo.jobRunning("touch lib/new.c");
  expect((await repo.json("apply", id)).error.code).toBe("submodule");
  await repo.git("submodule", "update", "--init");
  expect((await repo.run("apply", id)).stderr).toBe("");
  expect(Object.keys(repo.listing(repo.path("lib"))).sort()).toEqual(["lib.c", "new.c"]);
});

test("the user's signing, hooks, external diff and diff settings have no say", async () => {
  await using repo = await sandbox({ files: { list: "1\n2\n3\n4\n5\n6\n" } });
  const trap = `${repo.top}/trap`;
  await repo.sh(`printf '#!/bin/sh\\ntouch ${repo.top}/ran; exit 1' > ${trap}; chmod +x ${trap}
    for hook in reference-transaction post-checkout post-index-change pre-commit; do cp ${trap} .git/hooks/$hook; done
    for pair in commit.gpgSign=true gpg.program=${trap} diff.external=${trap} diff.noprefix=true diff.context=0 \\
      color.ui=always status.showUntrackedFiles=no core.pager=${trap}; do git config --global "\${pair%%=*}" "\${pair#*=}"; done`);
  const { id } = await repo.jobRunning("echo job >> list; touch new");
  expect((await repo.run("diff", id)).stdout).toContain("--- a/list\n+++ b/list\n@@ -4,3 +4,4 @@");
  repo.write("list", "user\n2\n3\n4\n5\n6\n");
  await repo.run("apply", id);
  expect(repo.listing()).toEqual({ list: "user\n2\n3\n4\n5\n6\njob\n", new: "" });
  expect(repo.has("../ran")).toBe(false);
});

test("the variables that a git hook exports reach neither claudor's git nor the agent's", async () => {
  await using repo = await sandbox();
  const before = await userState(repo);
  const env = {
    GIT_DIR: repo.path(".git"),
    GIT_INDEX_FILE: repo.path(".git/index"),
    GIT_WORK_TREE: repo.root,
  };
  await expectRoundTrip(repo, COMMIT, { env });
  expect(await userState(repo)).toEqual(before);
});

test("an empty .git folder does not make a subfolder a checkout", async () => {
  await using repo = await sandbox({ files: { "sub/a": "" } });
  await repo.sh("mkdir sub/.git");
  const job = await repo.jobRunning("echo job > a", "--apply", { cwd: "sub" });
  expect(job).toMatchObject({ repo: repo.root, files: [{ path: "sub/a" }] });
  expect(repo.listing()).toEqual({ "sub/a": "job\n" });
});

test("git gc loses nothing, during the job, before apply or before undo", async () => {
  await using repo = await sandbox();
  const collect = () => repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
  repo.write("mine", "only in the snapshot\n");
  const { id, open } = await repo.pausedJob([{ write: "a", content: "job\n" }]);
  repo.write("mine", "changed\n");
  await collect();
  open();
  await repo.run("wait", id);
  await collect();
  await repo.run("apply", id);
  expect(repo.read("a")).toBe("job\n");
  await collect();
  await repo.run("undo", id);
  expect(repo.listing()).toEqual({ "README.md": "# Project\n", mine: "changed\n" });
});

test.each([
  ["renamed", "mv project moved"],
  ["copied to another place", "cp -R project moved; rm -rf project"],
])("a repository that was %s while its job ran can resume and apply it", async (_, move) => {
  await using repo = await sandbox();
  const there = { cwd: "../moved" };
  const { id, open } = await repo.pausedJob([{ write: "a", content: "job\n" }]);
  await repo.sh(move, { cwd: ".." });
  open();
  await repo.run("wait", id, there);
  expect((await repo.run("diff", id, there)).stdout).toContain("+job");
  repo.cursor.script([{ steps: [{ shell: "git log --format=%s > b" }] }]);
  await repo.run("resume", id, "more", "--wait", "--apply", there);
  expect(repo.listing(repo.path("../moved"))).toMatchObject({ a: "job\n", b: "start\n" });
});

test.each([
  [
    "config",
    "git config core.fsmonitor TRAP; git config filter.x.clean TRAP; echo '* filter=x' > .gitattributes",
  ],
  ["pointer", "mv .git ../other; echo gitdir: ../other > .git; git config core.fsmonitor TRAP"],
  [
    "nested repository",
    "git init -q sub; touch sub/a; git -C sub add a; git -C sub commit -qm a; git -C sub config core.fsmonitor TRAP",
  ],
  ["removal", "rm -rf .git"],
])("a job's own .git makes claudor run nothing: %s", async (_, script) => {
  await using repo = await sandbox();
  const trap = `'touch ${repo.top}/ran'`;
  const job = await expectRoundTrip(repo, script.replaceAll("TRAP", trap));
  await repo.run("resume", job.id, "more", "--wait");
  expect(entries(repo.top)).not.toContain("ran");
});

test("more than 2 GB of untracked files is refused, naming the largest", async () => {
  await using repo = await sandbox();
  await repo.sh("git init -q nested; dd if=/dev/null of=nested/huge.iso bs=1048576 seek=2049 2>/dev/null");
  expect((await repo.json("delegate", "do it")).error).toMatchObject({
    code: "snapshot_too_large",
    message: expect.stringContaining("nested/huge.iso"),
  });
});
