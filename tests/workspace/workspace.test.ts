import { expect, test } from "bun:test";
import { lstatSync, realpathSync, rmSync } from "node:fs";
import { beforeGit, entries, userState } from "../support/inside.ts";
import { eventually, sandbox } from "../support/sandbox.ts";

test("a job starts from the checkout as it is, in the same subfolder, and touches nothing of the user's", async () => {
  await using repo = await sandbox({ files: { staged: "0", unstaged: "0", gone: "0", "sub/keep": "" } });
  await repo.sh(`echo s > gone; git stash -q; git branch side; echo 1 > staged; git add staged
    echo 2 > unstaged; echo 3 > untracked; echo 4 > intended; git add -N intended; rm gone`);
  const before = await userState(repo);
  const job = await repo.jobRunning(
    `pwd > ${repo.top}/pwd; cd ..; cat staged unstaged untracked intended > ${repo.top}/seen
     (git rev-parse HEAD; git status --porcelain) > ${repo.top}/status
     git stash -u; git stash pop; git checkout -b mine; git branch -f side; git config user.name Agent; git tag v1`,
    { cwd: "sub" },
  );
  expect(job).toMatchObject({ state: "done", files: [] });
  expect(repo.read("../pwd")).toBe(`${job.workspace}/sub\n`);
  expect(repo.read("../seen")).toBe("1\n2\n3\n4\n");
  expect(repo.read("../status")).toBe(
    `${await repo.git("rev-parse", "HEAD")}\n D gone\n M staged\n M unstaged\n?? intended\n?? untracked\n`,
  );
  expect(await repo.git("-C", job.workspace, "tag")).toBe("v1");
  expect(await userState(repo)).toEqual(before);
});

test("delegate returns once the snapshot is taken, and later edits are not in it", async () => {
  await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: "1" } });
  const first = await repo.pausedJob();
  const { id, workspace } = await repo.json("delegate", "second");
  repo.write("README.md", "later");
  first.open();
  await repo.run("wait", id);
  expect(repo.read(`${workspace}/README.md`)).toBe("# Project\n");
});

test("a file that vanishes while git reads it does not fail the snapshot", async () => {
  await using repo = await sandbox();
  repo.write("a.swp", "");
  beforeGit(
    repo,
    "--replace",
    `rm a.swp; echo 'error: open("a.swp"): No such file or directory' >&2; exit 128`,
  );
  expect(await repo.job("do it")).toMatchObject({ state: "done", files: [] });
});

test("a job outlives its shell's temporary folder", async () => {
  await using repo = await sandbox();
  const { id, open } = await repo.pausedJob([{ write: "a", content: "" }]);
  await repo.sh('mv "$TMPDIR" ../gone');
  open();
  expect(await repo.json("wait", id)).toMatchObject({ state: "done", files: [{ path: "a" }] });
});

test("node_modules and what .worktreeinclude names are copied, never linked, and the agent hears what is absent", async () => {
  const files = {
    ".gitignore": "node_modules\n.env\nbuild/\nconf/\n",
    ".worktreeinclude": ".env\nconf/key\n",
  };
  await using repo = await sandbox({ files: { ...files, "pkg/index.js": "" } });
  await repo.sh(`mkdir -p node_modules/dep build conf ../shared/real; echo dep > node_modules/dep/i.js
    ln -s "$PWD/pkg" node_modules/pkg; echo s > ../shared/real/i.js; ln -s real ../shared/alias
    ln -s ../../shared pkg/node_modules; echo key | tee .env conf/key conf/other build/out`);
  const before = repo.listing(repo.top.concat("/shared"));
  const job = await repo.jobRunning("echo x >> node_modules/dep/i.js; echo x >> pkg/node_modules/alias/i.js");
  expect(job).toMatchObject({ state: "done", files: [], ignored_files: [] });
  expect(repo.listing(job.workspace)).toMatchObject({
    ".env": "key\n",
    "conf/key": "key\n",
    "node_modules/dep/i.js": "dep\nx\n",
  });
  expect(repo.has(`${job.workspace}/conf/other`)).toBe(false);
  expect(realpathSync(`${job.workspace}/node_modules/pkg`)).toBe(`${job.workspace}/pkg`);
  expect(lstatSync(`${job.workspace}/.env`).nlink).toBe(1);
  expect(repo.read("node_modules/dep/i.js")).toBe("dep\n");
  expect(repo.listing(`${repo.top}/shared`)).toEqual(before);
  const { prompt } = repo.cursor.calls()[0];
  expect(prompt).toContain(`a copy of the user's checkout ${repo.root}. A path under the checkout means`);
  expect(prompt).toContain("were not copied: conf/other (for the proof only).");
});

test("setup runs after the copying, and what it changes is not the job's", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n" } });
  repo.write("node_modules/dep", "dep\n");
  await repo.run("config", "setup", "cp node_modules/dep generated");
  const job = await repo.jobRunning("cp generated copy", "--apply");
  expect(job.files).toEqual([{ path: "copy", status: "added" }]);
  expect([repo.read("copy"), repo.has("generated")]).toEqual(["dep\n", false]);

  const { error, attempts } = await repo.job("do it", "--setup", "echo no network; exit 7");
  expect(error).toMatchObject({ code: "setup_failed", message: expect.stringContaining("7: no network") });
  expect(attempts).toBe(0);
});

test("ignored files that a job makes are listed and kept until it is discarded", async () => {
  await using repo = await sandbox({
    files: { ".gitignore": "*.log\nout/\ncache/\nconf/\n", ".worktreeinclude": "conf/a" },
  });
  repo.write("conf/a", "");
  const script = "touch a; echo 1 > run.log; echo 2 > out/report; echo 3 > conf/b";
  const job = await repo.jobRunning(script, "--setup", "mkdir out cache; touch out/old cache/old");
  expect(job.ignored_files).toEqual(["conf/b", "out/", "run.log"]);
  const kept = (await repo.run("apply", job.id)).stdout.match(/kept in (.*)/)[1];
  expect(repo.listing(kept)).toMatchObject({ "run.log": "1\n", "out/report": "2\n", "conf/b": "3\n" });
  expect(repo.has("run.log")).toBe(false);
  await repo.run("discard", job.id);
  expect([repo.has(kept), repo.has("a")]).toEqual([false, true]);
});

// Root has to give up its right to ignore permission bits.
const AS_USER = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
const obeysPermissions =
  AS_USER.length === 0 || (Bun.which("setpriv") && Bun.spawnSync([...AS_USER, "true"]).success);

test.skipIf(!obeysPermissions)(
  "what cannot be read is named to the agent and in a failed proof (root needs setpriv)",
  async () => {
    await using repo = await sandbox({ files: { ".gitignore": "vendor/\n" } });
    await repo.sh(
      "mkdir -p vendor/shut; touch vendor/shut/x vendor/locked vendor/open; chmod 0 vendor/shut vendor/locked",
    );
    repo.cursor.script([{ steps: [{ shell: "cp vendor/open a" }] }]);
    const { stdout } = await repo.exec([
      ...AS_USER,
      "claudor",
      "delegate",
      "x",
      "--proof",
      "false",
      "--wait",
      "--json",
    ]);
    await repo.sh("chmod 700 vendor/shut");
    const { files, proof } = JSON.parse(stdout);
    expect(files).toEqual([{ path: "a", status: "added" }]);
    for (const text of [repo.cursor.calls()[0].prompt, proof.notes.join(" ")])
      for (const part of ["vendor/shut", "vendor/locked", "(unreadable)"]) expect(text).toContain(part);
  },
);

test.skipIf(!obeysPermissions)(
  "locked ignored folders stop neither apply nor discard (root needs setpriv)",
  async () => {
    await using repo = await sandbox({ files: { ".gitignore": "data/\nvolume/\n" } });
    const claudor = async (...args: string[]) =>
      JSON.parse((await repo.exec([...AS_USER, "claudor", ...args, "--json"])).stdout);
    repo.cursor.script([
      {
        steps: [
          { shell: "touch a; mkdir data/db volume; touch volume/v; chmod 0 data/db; chmod 500 volume" },
        ],
      },
    ]);
    const job = await claudor("delegate", "do it", "--setup", "mkdir data", "--wait");
    expect(job).toMatchObject({ state: "done", ignored_files: ["data/", "volume/"] });
    expect((await claudor("apply", job.id)).applied).toBe(true);
    expect(repo.has(`${repo.state}/jobs/${job.id}/kept/workspace/volume/v`)).toBe(true);
    await claudor("discard", job.id);
    await eventually(() => entries(`${repo.state}/trash`).length === 0);
  },
);

test.skipIf(!obeysPermissions)(
  "what cannot be read is named to the agent, and read-only folders are brought (root needs setpriv)",
  async () => {
    await using repo = await sandbox({ files: { ".gitignore": "vendor/\n" } });
    for (const path of ["vendor/locked/a", "vendor/sealed", "vendor/cache/a"]) repo.write(path, "");
    await repo.sh("chmod 0 vendor/locked vendor/sealed; chmod 500 vendor/cache");
    const job = JSON.parse(
      (await repo.exec([...AS_USER, "claudor", "delegate", "x", "--wait", "--json"])).stdout,
    );
    await repo.sh("chmod -R u+rwx vendor");
    expect(repo.listing(`${job.workspace}/vendor`)).toEqual({ "cache/a": "" });
    expect(repo.cursor.calls()[0].prompt).toContain("vendor/locked, vendor/sealed (unreadable)");
  },
);

test.each([
  ["an edit tool", (root) => ({ write: `${root}/README.md`, content: "x", force: true })],
  ["the shell", (root) => ({ shell: `echo x > ${root}/README.md` })],
  [
    "a script",
    (root) => ({ shell: `echo echo x '>' $(echo ${btoa(root)} | base64 -d)/README.md > s.sh; bash s.sh` }),
  ],
  ["the shell, after a cd", (root) => ({ shell: `cd ${root} && rm *.md` })],
])("a job that edits the checkout with %s fails and names the file", async (_, step) => {
  await using repo = await sandbox();
  repo.cursor.script([{ steps: [step(repo.root)] }]);
  const { error } = await repo.job("do it");
  expect(error).toMatchObject({ code: "checkout_edited", message: expect.stringContaining("README.md") });
});

test.each(["make fmt", "npm run fmt"])(
  "`%s` overwrites uncommitted work in the checkout, and the fix brings it back",
  async (shell) => {
    await using repo = await sandbox({
      files: { Makefile: "fmt:\n\t@sh fmt.sh\n", "package.json": '{"scripts": {"fmt": "sh fmt.sh"}}' },
    });
    repo.write("fmt.sh", `cd ${repo.root} && for f in README.md 'my *' new; do echo z > "$f"; done`);
    for (const path of ["README.md", "my *"]) repo.write(path, "my work\n");
    // Neither program need be installed.
    await repo.sh(
      `for p in make npm; do printf '#!/bin/sh\\nsh fmt.sh' > ../bin/$p; chmod +x ../bin/$p; done`,
    );
    repo.cursor.script([{ steps: [{ shell }] }]);
    const { id, error } = await repo.job("do it", "--allow-all");
    expect(error.code).toBe("checkout_edited");
    await repo.sh((await repo.run("result", id)).stdout.match(/`(GIT_.*?)`/)?.[1] as string);
    expect([repo.read("README.md"), repo.read("my *")]).toEqual(["my work\n", "my work\n"]);
    await repo.sh("git diff --cached --exit-code");
  },
);

test("the user's own edits are not blamed on an agent that reads the checkout", async () => {
  await using repo = await sandbox();
  const { id, open } = await repo.pausedJob([{ shell: `cat ${repo.root}/README.md` }]);
  repo.write("mine", "draft");
  open();
  expect((await repo.json("wait", id)).state).toBe("done");
});

test("diff is the job's change however it was made, as a patch that git apply accepts", async () => {
  await using repo = await sandbox({ files: { old: "a long enough line\n", ".gitignore": "*.gen\n" } });
  repo.write("mine", "draft\n");
  const shell =
    "git mv old new; echo c > a.gen; git add -f a.gen; git commit -m work; printf '\\0\\377' > bin";
  repo.cursor.script([{ steps: [{ write: "tool", content: "t\n" }, { shell }] }]);
  const job = await repo.job("do it");
  expect(job.files).toEqual([
    { path: "a.gen", status: "added" },
    { path: "bin", status: "added" },
    { path: "new", status: "renamed", from: "old" },
    { path: "tool", status: "added" },
  ]);
  await repo.sh(`claudor diff ${job.id} | git apply`);
  expect(repo.listing()).toEqual(repo.listing(job.workspace));
});

test("the result names uncommitted work that a job reverts, and work that it leaves outside its change", async () => {
  await using repo = await sandbox();
  repo.write("README.md", "mine\n");
  repo.write("draft", "mine\n");
  expect(
    (await repo.jobRunning("git checkout -b work; echo job >> draft; git add -A; git commit -m all"))
      .warnings,
  ).toEqual([]);
  const { warnings } = await repo.jobRunning(
    "git stash -u; git checkout -b fix/a; git commit --allow-empty -m a; git checkout main",
  );
  expect(warnings).toEqual([
    "The change takes away your uncommitted work in README.md, draft.",
    expect.stringContaining("left only in the workspace's stash, branch fix/a is not in the change"),
  ]);
});

test("a workspace that was deleted is no success, and the thread goes on from its last saved change", async () => {
  await using repo = await sandbox();
  const first = await repo.jobRunning("touch a");
  const gate = repo.gate();
  repo.cursor.script([{ steps: gate.steps }, { steps: [{ shell: "cp a b" }] }]);
  const { id } = await repo.json("resume", first.id, "more");
  await gate.reached();
  rmSync(first.workspace, { recursive: true });
  gate.open();
  expect((await repo.json("wait", id)).error.code).toBe("workspace_missing");
  expect((await repo.json("resume", id, "--wait")).files.map(({ path }) => path)).toEqual(["a", "b"]);
});

test("--in-place edits the checkout, one writer at a time, and can be undone", async () => {
  await using repo = await sandbox();
  const { id, open } = await repo.pausedJob([{ write: "a", content: "hi" }], "--in-place");
  expect(repo.read("a")).toBe("hi");
  expect((await repo.json("delegate", "another", "--in-place")).error.code).toBe("checkout_busy");
  expect((await repo.job("look", "--in-place", "--read-only")).state).toBe("done");
  open();
  expect((await repo.run("wait", id)).stdout).toContain("can include your concurrent edits");
  await repo.run("undo", id);
  expect(repo.listing()).toEqual({ "README.md": "# Project\n" });
});

test("undoing a job in place keeps a file of the user's that the job stopped ignoring", async () => {
  await using repo = await sandbox({ files: { ".gitignore": ".env\n" } });
  repo.write(".env", "SECRET=1");
  const { id } = await repo.jobRunning("echo dist > .gitignore", "--in-place");
  expect((await repo.run("diff", id)).stdout).not.toContain("SECRET");
  await repo.run("undo", id);
  expect(repo.listing()).toEqual({ ".gitignore": ".env\n", ".env": "SECRET=1" });
});

test("outside git only --in-place and --read-only work, and the error says so", async () => {
  await using repo = await sandbox({ git: false });
  expect((await repo.run("delegate", "do it")).stderr).toContain("only --in-place and --read-only work");
  expect((await repo.job("look", "--read-only")).state).toBe("done");
  const { id } = await repo.jobRunning("touch a", "--in-place");
  expect(repo.has("a")).toBe(true);
  expect((await repo.run("result", id)).stdout).toContain("Which files changed is unknown.");
});
