import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { connect } from "../mcp/connect.ts";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

const LINES = `${Array.from({ length: 20 }, (_, at) => at + 1).join("\n")}\n`;
const edit = (from, to, file = "a.txt") => `perl -pi -e 's/^${from}$/${to}/' ${file}`;
const changed = (repo, commit = "HEAD") => repo.git("show", "--format=", "--name-only", commit);
const stateOf = async (repo) => [
  repo.listing(),
  await repo.sh("git rev-parse HEAD --symbolic-full-name HEAD; git ls-files -s"),
];
function hook(repo, name, script, folder = ".git/hooks") {
  repo.write(`${folder}/${name}`, `#!/bin/sh\nset -e\n${script}\n`);
  chmodSync(repo.path(`${folder}/${name}`), 0o755);
}

test("--commit holds only the job's change, and staged and unstaged work stays as it was", async () => {
  await using repo = await sandbox({ files: { "a.txt": LINES } });
  await repo.sh(`${edit(1, "staged")}; git add a.txt; ${edit(10, "unstaged")}; echo x > new; echo y > meant`);
  await repo.git("add", "-N", "meant");
  repo.cursor.script([
    {
      steps: [{ shell: `${edit(20, "job")}; echo b > b.txt` }],
      answer: `Edited ${repo.root}/a.txt.\nProof: made up`,
    },
  ]);
  const { id } = await repo.job("Fix the `$(last)` line. Keep the rest.");
  const job = await repo.json("apply", id, "--commit");

  expect(job).toMatchObject({
    applied: true,
    commit: { id: await repo.git("rev-parse", "HEAD"), branch: "main" },
  });
  expect(await repo.git("show", "HEAD:a.txt")).toBe(LINES.replace("20", "job").trim());
  expect(await repo.git("status", "--short")).toBe("MM a.txt\n A meant\n?? new");
  const added = async (...args) => (await repo.git("diff", ...args, "a.txt")).match(/^\+\w+/gm);
  expect([await added("--cached"), await added()]).toEqual([["+staged"], ["+unstaged"]]);
  const message = await repo.git("log", "-1", "--format=%an%n%B");
  expect(message).toStartWith("Test\nFix the `$(last)` line\n\n");
  expect(message).toContain("  Edited a.txt.");
  expect(message).not.toMatch(/^Proof/m);
  await repo.git("fsck", "--strict");
});

test("a change that needs uncommitted work stops, by its lines or by its proof", async () => {
  await using repo = await sandbox();
  repo.write("draft.txt", "draft\n");
  const lines = await repo.jobRunning("echo more >> draft.txt");
  const proof = await repo.jobRunning("echo b > b.txt", "--proof", "cat draft.txt b.txt");
  const before = await stateOf(repo);
  for (const flags of [["--commit"], ["--branch", "x"]]) {
    const { error } = await repo.json("apply", lines.id, ...flags);
    expect(error).toMatchObject({ code: "needs_uncommitted", files: ["draft.txt"] });
  }
  const held = await repo.run("apply", proof.id, "--commit");
  expect(held).toMatchObject({ code: 3, stderr: expect.stringContaining("uncommitted work") });
  expect(await stateOf(repo)).toEqual(before);
  expect(await repo.git("branch", "--list", "x")).toBe("");

  await repo.commit();
  expect((await repo.json("apply", proof.id, lines.id, "--commit")).map(({ applied }) => applied)).toEqual([
    true,
    true,
  ]);
});

const DRAFT = "def mask(token):\n    hidden = len(token) - 4\n    return token[hidden:]\n";

test.each([
  ["moves a draft", "tail -n 3 a.txt > mask.py; git show HEAD:a.txt > a.txt", "a.txt"],
  ["copies an untracked file", "cp local.cfg example.cfg", "local.cfg"],
  ["copies a binary file", "cp pic.bin logo.bin", "pic.bin"],
  ["shares only common and committed lines", "head -n 4 local.cfg > new.cfg", null],
])("no commit carries uncommitted work: a job that %s", async (_, shell, from) => {
  await using repo = await sandbox({ files: { "a.txt": LINES, old: "licensed under the usual terms\n" } });
  repo.write("a.txt", LINES + DRAFT);
  repo.write(
    "local.cfg",
    "licensed under the usual terms\nimport configparser\nreturn None\n}\nnote=private draft\n",
  );
  repo.write("pic.bin", "\0mine");
  const { id } = await repo.jobRunning(shell);
  const { error } = await repo.json("apply", id, "--branch", "x");
  if (!from) return expect([error, await changed(repo, "x")]).toEqual([null, "new.cfg"]);
  expect(error).toMatchObject({ code: "needs_uncommitted", files: [from] });
  expect((await repo.json("apply", id, "--commit")).error.code).toBe("needs_uncommitted");
  await repo.commit();
  expect((await repo.json("apply", id, "--branch", "x")).commit.branch).toBe("x");
});

test("cited evidence is of the commit's own tree, and an approval of other files is not cited", async () => {
  await using repo = await sandbox();
  const checked = async (name) => {
    repo.cursor.script([{ steps: [{ write: name, content: "x\n" }] }, { answer: APPROVED }]);
    return repo.job(
      name,
      "--model",
      "composer-2.5",
      "--proof",
      `cat ${name}`,
      "--reviewer",
      "cursor:grok-4.7-high",
    );
  };
  const [first, second] = [await checked("a"), await checked("b")];
  for (const { commit } of await repo.json("apply", first.id, second.id, "--commit"))
    expect(commit.proof).toMatchObject({
      evidence: "fixes",
      tree: await repo.git("rev-parse", `${commit.id}^{tree}`),
    });
  const trailers = (commit) => repo.git("log", "-1", "--format=%(trailers:unfold)", commit);
  expect(await trailers("HEAD~")).toMatch(/^Proof: cat a \(passed: .*\nReview: APPROVED by cursor/);
  expect((await trailers("HEAD")).split("\n")).toEqual([
    expect.stringMatching(/^Proof: cat b \(passed: /),
    `Checked-tree: ${await repo.git("rev-parse", "HEAD^{tree}")}`,
    "Model-vendor: cursor",
  ]);
});

test("five changes land as five proved commits, and a sixth that breaks the combination is held", async () => {
  await using repo = await sandbox({
    files: { "check.sh": "test $(cat *.txt | wc -l) -le 5", "none.txt": "" },
  });
  const names = ["one", "two", "three", "four", "five", "six"];
  repo.cursor.script(
    names.map((name) => ({ when: `Add ${name}`, steps: [{ write: `${name}.txt`, content: "x\n" }] })),
  );
  const jobs = await Promise.all(
    names.map((name) => repo.json("delegate", `Add ${name}`, "--proof", "sh check.sh")),
  );
  await repo.run("wait", "--all");
  const { error } = await repo.json("apply", ...jobs.map(({ id }) => id), "--prove", "--commit");
  expect(error).toMatchObject({ code: "proof_failed", job: jobs[5].id });
  const log = await repo.git("log", "--reverse", "-5", "--format=%s %(trailers:key=Proof,unfold,separator=)");
  expect(log.split("\n").map((line) => line.split(" (passed")[0])).toEqual(
    names.slice(0, 5).map((name) => `Add ${name} Proof: sh check.sh`),
  );
  expect(await repo.git("status", "--short")).toBe("");
});

test("hooks see the commit alone, with the environment and settings; one that refuses lands nothing", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n.hooks\n" } });
  repo.write("node_modules/lint.sh", '! grep -H "$(git config lint.word)" *.txt\n');
  await repo.sh("git config core.hooksPath .hooks; git config lint.word bad");
  const seen = `${repo.top}/seen`;
  hook(repo, "pre-commit", `sh node_modules/lint.sh; git diff --cached --name-only > ${seen}`, ".hooks");
  hook(repo, "prepare-commit-msg", 'printf "\\nOn: %s\\n" "$(git branch --show-current)" >> "$1"', ".hooks");
  hook(repo, "commit-msg", 'grep -q "^fix: " "$1"', ".hooks");
  hook(repo, "post-commit", `git rev-parse HEAD >> ${seen}`, ".hooks");
  await repo.sh("echo bad > mine.txt; git add mine.txt");
  const [bad, good] = [await repo.jobRunning("echo bad > a.txt"), await repo.jobRunning("echo good > b.txt")];
  const before = await stateOf(repo);

  const { error } = await repo.json("apply", bad.id, "--commit");
  expect(error).toMatchObject({ code: "hook_refused", message: expect.stringContaining("a.txt:bad") });
  expect((await repo.json("apply", good.id, "--commit")).error.fix).toContain("--message");
  await using mcp = await connect(repo);
  expect((await mcp.call("apply", { id: good.id, commit: true })).text).toContain(
    `claudor apply ${good.id} --commit`,
  );
  expect(await stateOf(repo)).toEqual(before);

  const { commit } = await repo.json("apply", good.id, "--commit", "-m", "fix: add b");
  expect(repo.read(seen)).toBe(`b.txt\n${commit.id}\n`);
  expect(await repo.git("log", "-1", "--format=%B")).toMatch(/^fix: add b\n.*On: main$/s);
  expect((await repo.json("apply", bad.id)).applied).toBe(true);
});

test("what a hook rewrites is proved, committed and put in the working files", async () => {
  await using repo = await sandbox();
  const job = await repo.jobRunning("echo one > a.txt", "--proof", "grep -qi one a.txt");
  hook(repo, "pre-commit", "echo broken > a.txt; git add a.txt");
  expect((await repo.json("apply", job.id, "--commit")).error.code).toBe("proof_failed");
  hook(repo, "pre-commit", "echo ONE > a.txt; git add a.txt");
  const { commit } = await repo.json("apply", job.id, "--commit");
  expect(commit.proof.tree).toBe(await repo.git("rev-parse", "HEAD^{tree}"));
  expect([repo.read("a.txt"), await repo.git("status", "--short")]).toEqual(["ONE\n", ""]);
});

test.skipIf(!Bun.which("ssh-keygen"))(
  "it is signed, and a failed signature lands nothing (needs ssh-keygen)",
  async () => {
    await using repo = await sandbox();
    const { id } = await repo.jobRunning("echo one > a.txt");
    await repo.sh(
      "git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey ~/key",
    );
    expect((await repo.json("apply", id, "--commit")).error.code).toBe("commit_failed");
    expect(repo.has("a.txt")).toBe(false);
    await repo.sh('ssh-keygen -q -t ed25519 -N "" -f ~/key');
    await repo.run("apply", id, "--commit");
    expect(await repo.git("cat-file", "commit", "HEAD")).toContain("BEGIN SSH SIGNATURE");
  },
);

test("--branch leaves the checkout alone, stacks several changes, and takes no branch that exists", async () => {
  await using repo = await sandbox();
  await repo.sh("echo mine > mine.txt; git add mine.txt");
  const first = await repo.jobRunning("echo one > a.txt");
  const second = await repo.jobRunning("echo two >> a.txt", "--after", first.id);
  const before = await stateOf(repo);
  expect((await repo.json("apply", first.id, "--branch", "main")).error).toMatchObject({
    code: "branch_exists",
    fix: `claudor apply ${first.id} --branch main-2`,
  });
  expect((await repo.json("apply", first.id, "--branch", "a..b")).error.code).toBe("usage");
  const { fix } = (await repo.json("apply", second.id, "--branch", "fix/a")).error;
  expect(fix).toBe(`claudor apply ${first.id} ${second.id} --branch fix/a`);
  await repo.sh(fix);
  expect(await stateOf(repo)).toEqual(before);
  expect((await repo.run("result", second.id)).stdout).toContain("on the branch fix/a");
  expect((await repo.json("prune", "--all")).pruned).toContain(second.id);
  await repo.sh("git gc -q --prune=now; git fsck --strict");
  expect(await repo.git("rev-list", "--count", "main..fix/a")).toBe("2");
  expect(await repo.git("diff", "--name-only", "main", "fix/a")).toBe("a.txt");
});

test("an applied change can be committed, also as the first commit, and through MCP", async () => {
  await using repo = await sandbox({ files: null });
  const { id } = await repo.jobRunning("echo one > a.txt", "--apply");
  await using mcp = await connect(repo);
  expect((await mcp.call("apply", { id, commit: true })).text).toContain("Committed");
  expect([await changed(repo), await repo.git("status", "--short")]).toEqual(["a.txt", ""]);
  expect((await repo.json("apply", id, "--commit")).error.code).toBe("nothing_to_commit");
});

test("a submodule stays a link, is proved as it is linked, and a change inside it is refused", async () => {
  await using repo = await sandbox();
  await repo.sh(`git init -q ../lib; cd ../lib; echo linked > lib.txt; git add .; git commit -qm lib; cd -
    git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm sub; echo dirty > lib/lib.txt`);
  const job = await repo.jobRunning("echo one > a.txt", "--proof", `cat a.txt lib/lib.txt`);
  const inside = await repo.jobRunning("echo two > lib/new.txt");
  expect((await repo.json("apply", inside.id, "--commit")).error.code).toBe("submodule");
  hook(repo, "pre-commit", 'test "$(git diff --cached --name-only)" = a.txt');
  const { commit } = await repo.json("apply", job.id, "--commit");
  expect(commit.proof.output).toBe("one\nlinked\n");
  expect(await changed(repo)).toBe("a.txt");
  const { stdout } = await repo.run("result", job.id);
  expect(stdout).toContain("On the commit's files:");
  expect(stdout).not.toContain("changed during the proof");
  expect(await repo.git("ls-tree", "HEAD", "lib")).toStartWith("160000");
});

test("--commit refuses a paused merge", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo one > a.txt");
  await repo.sh(
    "git switch -qc side; git commit -qm x --allow-empty; git switch -q main; git merge -q --no-ff --no-commit side",
  );
  expect((await repo.json("apply", id, "--commit")).error.message).toContain("git merge");
});

test("a pre-commit gate of `check --staged` judges the commit by the checkout's approval", async () => {
  await using repo = await sandbox();
  const [seen, unseen] = [
    await repo.jobRunning("echo a > a.txt", "--apply"),
    await repo.jobRunning("echo b > b.txt"),
  ];
  repo.cursor.script([{ answer: APPROVED }]);
  await repo.run("inspect", "--host", "claude", "--with", "cursor:grok-4.7-high");
  hook(repo, "pre-commit", "claudor check --code --staged");
  expect((await repo.json("apply", unseen.id, "--commit")).error.code).toBe("hook_refused");
  expect((await repo.json("apply", seen.id, "--commit")).commit.subject).toBe("do it");
});

test.skipIf(!Bun.which("git-lfs"))(
  "a commit's LFS content is in the user's repository (needs git-lfs)",
  async () => {
    await using repo = await sandbox();
    await repo.sh("git lfs install --local; git lfs track '*.bin'; git add -A; git commit -qm lfs");
    const { id } = await repo.jobRunning("echo large > a.bin");
    await repo.run("apply", id, "--branch", "x");
    await repo.run("prune", "--all");
    await repo.git("switch", "-q", "x");
    expect([repo.read("a.bin"), await repo.git("show", "x:a.bin")]).toEqual([
      "large\n",
      expect.stringContaining("oid"),
    ]);
  },
);

test("the message holds no secret of the project, and no hash of one", async () => {
  await using repo = await sandbox({ files: { ".gitignore": ".env\n" } });
  repo.write(".env", "DB_PASSWORD=tulip4ever9\n");
  const answer = "It logs in with tulip4ever9 now.\nI tried postgres://app:otter77x@db/app too.";
  repo.cursor.script([{ steps: [{ write: "a.txt", content: "one\n" }], answer }]);
  const { id } = await repo.job("Fix the login", "--proof", "API_TOKEN=heron52kq8 cat a.txt");
  await repo.run("apply", id, "--commit");

  const message = await repo.sh("git log -1 --format=%B");
  expect(message).toContain("It logs in with [redacted] now.");
  expect(message).not.toMatch(/tulip|otter|heron|\[redacted \w/);
});

test.each([[["--commit"]], [["--branch", "x"]]])(
  "%j of a follow-up needs the applied jobs before it, in order",
  async (flags) => {
    await using repo = await sandbox();
    const ids = [(await repo.jobRunning("echo one > lib", "--apply")).id];
    for (const shell of ["echo two > lib", "echo use > use"]) {
      if (ids.length > 1) await repo.run("apply", ids[1]);
      repo.cursor.script([{ steps: [{ shell }] }]);
      ids.push((await repo.json("resume", ids.at(-1), "more", "--wait")).id);
    }
    const fix = ["claudor", "apply", ...ids, ...flags].join(" ");
    for (const check of [[], ["--check"]])
      expect((await repo.json("apply", ids[2], ...flags, ...check)).error).toMatchObject({
        code: "first_not_applied",
        fix,
      });
    expect((await repo.run("apply", ...ids, ...flags)).code).toBe(0);
    const tip = flags[1] ?? "HEAD";
    expect(await repo.git("show", `${tip}:lib`, `${tip}:use`)).toBe("two\nuse");
  },
);

test("a file that a hook only unstages stops the commit, and is not lost", async () => {
  await using repo = await sandbox();
  await repo.sh(
    `cd .git/hooks; printf '#!/bin/sh\\ngit reset -q -- n.local\\n' > pre-commit; chmod +x pre-commit`,
  );
  const { id } = await repo.jobRunning("echo a > a.txt; echo n > n.local");
  for (const flags of [["--commit"], ["--branch", "b"]])
    expect((await repo.json("apply", id, ...flags)).error).toMatchObject({
      code: "hook_refused",
      files: ["n.local"],
    });
  expect((await repo.run("apply", id, "--commit", "--only", "a.txt")).code).toBe(0);
  await repo.run("apply", id);
  expect(repo.read("n.local")).toBe("n\n");
});

test("a commit that changes the dependencies says to install them", async () => {
  await using repo = await sandbox({ files: { "package.json": "{}\n" } });
  const edit = `echo '{"dependencies": {"a": "1"}}' > package.json`;
  const { id } = await repo.jobRunning(edit, "--setup", "true", "--proof", "true");
  expect((await repo.run("apply", id, "--commit")).stdout).toContain("Install them too");
});
