// A file that one agent's settings deny, in any agent's job.
import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { APPROVED } from "../support/verdicts.ts";

setDefaultTimeout(90_000);

const deny = (...rules: string[]) => JSON.stringify({ permissions: { deny: rules } });
const LONG = `hr/${"給与".repeat(20)}.txt`;
const FILES = { "hr/pay.txt": "HIDDEN-WORDS\n", [LONG]: "HIDDEN-WORDS\n", "open.txt": "OPEN-WORDS\n" };
const CLAUDES = { ".claude/settings.json": deny("Read(./hr/**)") };
const TOUCHES = "touches what your settings deny reading or editing: ";
const words = (text = "") => [...new Set(text.match(/(OPEN|HIDDEN)-WORDS/g))];

test.each([
  [".claude/settings.json", '{"permissions": {"ask": ["Read(./hr/**)"]}}'],
  [".claude/settings.json", '{"sandbox": {"filesystem": {"denyRead": ["./hr/"]}}}'],
  [".cursor/cli.json", deny("Read(hr/**)")],
  ["../home/.grok/config.toml", 'permission.deny = ["Read(hr)"]'],
  [
    ".codex/config.toml",
    'default_permissions = "p"\npermissions.p.filesystem.":workspace_roots".hr = "deny"',
  ],
])("what %s denies is not in Cursor's copy, and is no deletion", async (file, text) => {
  await using repo = await sandbox({ files: { ...FILES, [file]: text } });
  repo.write("hr/draft.txt", "HIDDEN-WORDS\n");
  const before = repo.listing();
  const job = await repo.jobRunning(
    "grep -rh WORDS . > ../found; git status -s >> ../found; mv ../found new",
    "--apply",
  );
  expect(job).toMatchObject({ applied: true, files: [{ path: "new", status: "added" }] });
  expect(job.warnings.join()).toContain("since your settings deny reading: hr/draft.txt, hr/pay.txt");
  expect(repo.listing()).toEqual({ ...before, new: "OPEN-WORDS\n" });
});

test("a file denied after the copy was made is no deletion to the agent's git either", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.jobRunning("echo OPEN-WORDS > a; git add a");
  repo.write(".claude/settings.local.json", deny("Read(./hr/**)"));
  repo.cursor.script([{ steps: [{ sneak: `git diff HEAD > ${repo.top}/seen` }] }]);
  expect((await repo.json("resume", id, "go on", "--wait")).files).toMatchObject([{ path: "a" }]);
  expect(words(repo.read("../seen"))).toEqual(["OPEN-WORDS"]);
});

test("git shows the agent no version of a denied file, and the user all of them afterwards", async () => {
  const same = { "hr/same.txt": "OPEN-WORDS\n", "hr/gone.txt": "once HIDDEN-WORDS\n" };
  await using repo = await sandbox({ files: { ...FILES, ...CLAUDES, ...same } });
  await repo.sh("echo later HIDDEN-WORDS > hr/pay.txt; git rm -q hr/gone.txt; git commit -qam more");
  const look = "git log -p --all; git show HEAD~:hr/pay.txt; git grep WORDS HEAD";
  const job = await repo.jobRunning(
    `(${look}) > ${repo.top}/seen; rm open.txt; git checkout open.txt; touch a; git add a; git stash -q; git stash pop`,
  );
  expect(job.files).toMatchObject([{ path: "a" }]);
  expect(words(repo.read("../seen"))).toEqual(["OPEN-WORDS"]);
  expect(repo.read("../seen")).toContain("[denied by");
  expect((await repo.run("run", job.id, "--", "git", "show", "HEAD:hr/pay.txt")).stdout).toContain("HIDDEN");
});

test("git shows no denied file that was removed, nor one that a later commit had", async () => {
  await using repo = await sandbox({ files: { ...FILES, ...CLAUDES } });
  const remove = "git rm -rq hr; git commit -qm gone";
  const again = `mkdir hr; echo new HIDDEN-WORDS > hr/b; git add hr; git commit -qm b; ${remove}`;
  for (const history of [remove, again]) {
    await repo.sh(history);
    const job = await repo.jobRunning(`git log -p > ${repo.top}/seen`);
    expect(words(repo.read("../seen"))).toEqual(["OPEN-WORDS"]);
    expect(job.warnings).toContainEqual(expect.stringMatching(/^Git in your checkout could show.*hr\//));
  }
});

const SUBMODULE = `git init -q ../lib; cd ../lib; echo HIDDEN-WORDS > k.pem; echo OPEN-WORDS > o; git add .; git commit -qm k; cd -
git -c protocol.file.allow=always submodule -q add ../lib sub; git commit -qm sub`;

test("a submodule's git shows no denied file during the turn", async () => {
  await using repo = await sandbox({ files: { ".claude/settings.json": deny("Read(**/*.pem)") } });
  await repo.sh(SUBMODULE);
  const job = await repo.jobRunning(`(git -C sub log -p; git -C sub diff) > ${repo.top}/seen; touch a`);
  expect(job.files).toMatchObject([{ path: "a" }]);
  expect(words(repo.read("../seen"))).toEqual(["OPEN-WORDS"]);
  expect(repo.read("../seen")).toContain("[denied by");
  expect((await repo.run("run", job.id, "--", "git", "-C", "sub", "show")).stdout).toContain("HIDDEN");
});

const NOT_CARRIED = /^The change lacks what the agent's git.* for hr\/new\.txt, hr\/pay\.txt\.$/;
const BRANCH = `git checkout -qb feat; echo feat HIDDEN-WORDS | tee -a hr/pay.txt > hr/new.txt; touch f
git add .; git commit -qm f; git checkout -q -`;

test.each([
  ["git merge --no-edit feat", "touch z; git add z; git commit -qm z"],
  ["git rebase feat", "touch z; git add z; git commit -qm z"],
  [
    "git merge feat || (git add --sparse hr/pay.txt && git commit -qm merged) || touch stuck",
    "git rm -q hr/pay.txt; git commit -qm gone",
  ],
  ["git cherry-pick feat", "echo mine >> hr/pay.txt; git commit -qam both"],
])("`%s` leaves denied files as they were, and the result says so", async (command, history) => {
  await using repo = await sandbox({ files: { ...FILES, ...CLAUDES } });
  await repo.sh(`${BRANCH}; ${history}`);
  const before = repo.listing();
  const job = await repo.jobRunning(command);
  expect(job.warnings).toContainEqual(expect.stringMatching(NOT_CARRIED));
  expect((await repo.run("apply", job.id)).stdout).toContain("hr/pay.txt");
  expect(repo.listing()).toEqual({ ...before, f: "" });
});

test("a stand-in is in no change, under any name or between conflict markers", async () => {
  await using repo = await sandbox({ files: { ...FILES, ...CLAUDES } });
  repo.write("hr/pay.txt", "uncommitted HIDDEN-WORDS\n");
  const before = repo.listing();
  const show = "git show HEAD:hr/pay.txt";
  const job = await repo.jobRunning(
    `${show} | tee moved > hr/pay.txt; (echo '<<<<<<<'; ${show}; echo =======) >> open.txt; touch a`,
    "--proof",
    "grep uncommitted hr/pay.txt && test ! -e moved",
  );
  expect(job).toMatchObject({ files: [{ path: "a" }], proof: { passed: true } });
  expect(job.warnings).toContainEqual(expect.stringMatching(/stand-in.*: hr\/pay.txt, moved, open.txt\.$/));
  expect((await repo.run("run", job.id, "--", "cat", "hr/pay.txt")).stdout).toContain("uncommitted");
  repo.cursor.script([{}]);
  await repo.run("resume", job.id, "go on", "--wait", "--apply");
  expect(repo.listing()).toEqual({ ...before, a: "" });
});

test.each([["true"], ["git sparse-checkout set hr .claude"]])(
  "the agent can go back in history, return, and add files, after `%s`",
  async (prepare) => {
    await using repo = await sandbox({
      files: { ...FILES, ...CLAUDES, "far/a": "", ".cursor/hooks.json": "{}" },
    });
    await repo.sh(`${BRANCH}; git merge -q feat; ${prepare}`);
    const steps = [
      "git checkout -q HEAD~; git checkout -q -",
      "git bisect start HEAD HEAD~; git bisect reset; git reset -q --hard",
      "mkdir new; touch new/a; git add -A; git commit -qm a",
      `find . -name .git -prune -o -type f -print | grep -E 'hr|far|hooks' > ${repo.top}/seen || :`,
      "touch ended",
    ];
    const job = await repo.jobRunning(`set -e; ${steps.join("; ")}`, "--apply");
    expect(job).toMatchObject({ applied: true, files: [{ path: "ended" }, { path: "new/a" }] });
    expect(job.warnings.join()).not.toMatch(/lacks|stand-in/);
    expect(repo.read("../seen")).toBe(repo.has("far/a") ? "./far/a\n" : "");
    expect((await repo.run("run", job.id, "--", "git", "status")).stdout).not.toMatch(
      repo.has("far/a") ? /sparse|hr/ : /hr/,
    );
  },
);

test("--allow-run is not offered for what a deny rule refused", async () => {
  await using repo = await sandbox({ files: { ".cursor/cli.json": deny("Shell(rm)") } });
  repo.cursor.set({ sandbox: false, signedIn: true });
  repo.cursor.script([{ steps: [{ shell: "rm a" }, { shell: "touch a" }] }]);
  const { id, denied } = await repo.job("go");
  expect(denied).toEqual(["rm a", "touch a"]);
  expect((await repo.run("result", id)).stdout).toContain('refused" --allow-run touch\n');
});

test("a file written in the place of a denied one does not land, and the proof sees the real one", async () => {
  await using repo = await sandbox({ files: { ...FILES, ...CLAUDES } });
  expect((await repo.jobRunning("touch a", "--proof", "grep HIDDEN hr/pay.txt")).proof.passed).toBe(true);
  const job = await repo.jobRunning("echo more >> hr/pay.txt", "--apply");
  expect(job).toMatchObject({ applied: false, stopped: expect.stringContaining(`${TOUCHES}hr/pay.txt.`) });
  expect(repo.read("hr/pay.txt")).toBe("HIDDEN-WORDS\n");
});

test.each([
  ["was killed", "Read(./hr/**)", "kill -9 $(ps -o ppid= -p $PPID) $PPID"],
  ["ended", "Edit(./hr/**)", "true"],
])("a denied file that a turn wrote before it %s holds back a later --apply", async (_, rule, ending) => {
  await using repo = await sandbox({ files: { ...FILES, ".claude/settings.json": deny(rule) } });
  const held = expect.stringContaining(`${TOUCHES}hr/pay.txt.`);
  const first = await repo.jobRunning(`echo stub > hr/pay.txt; touch a; ${ending}`);
  expect(first).toMatchObject({ state: ending === "true" ? "done" : "crashed", stopped: held });
  repo.cursor.script([{}]);
  const second = await repo.json("resume", first.id, "go on", "--wait", "--apply");
  expect(second).toMatchObject({ state: "done", applied: false, stopped: held });
  expect(repo.read("hr/pay.txt")).toBe("HIDDEN-WORDS\n");
  await repo.run("apply", second.id);
  expect(repo.read("hr/pay.txt")).toBe("stub\n");
});

test("a fix round gets the proof's output without the text of denied files", async () => {
  const settings = deny("Read(./hr/**)", "Read(*.dump)");
  await using repo = await sandbox({
    files: { ...FILES, ".claude/settings.json": settings, ".gitignore": "*.dump\n" },
  });
  repo.write("hr/pay.txt", `uncommitted HIDDEN-WORDS\nX-91\n${"long ".repeat(30)}HIDDEN-WORDS and more\n`);
  repo.write("a.dump", "ignored HIDDEN-WORDS\n");
  repo.write("hr/db.yml", "password: swordfish-HIDDEN-WORDS\n");
  const proof = "cat open.txt a.dump; cut -c11- hr/db.yml; git diff --exit-code HEAD";
  const job = await repo.jobRunning("touch a", "--proof", proof);
  const sent = JSON.stringify(repo.cursor.calls());
  expect(job.proof.output).toContain("+[denied]");
  expect(words(sent)).toEqual(["OPEN-WORDS"]);
  expect(sent).not.toContain("X-91");
});

test("the agent is told what is missing, and afterwards git in the copy sees those files again", async () => {
  await using repo = await sandbox({ files: { ...FILES, ...CLAUDES, ".cursor/hooks.json": "{}" } });
  const { id, warnings } = await repo.jobRunning("touch a");
  expect(JSON.stringify(repo.cursor.calls())).toMatch(/out of your copy.*hr\/pay\.txt.*`git mv` refuses/);
  expect(warnings.join()).toContain("Its commands could still find them in your checkout.");
  expect(warnings.join()).not.toContain("could read");
  const edit = "echo x | tee hr/pay.txt > .cursor/hooks.json; git diff --name-only";
  expect((await repo.run("run", id, "--", "sh", "-c", edit)).stdout).toBe(".cursor/hooks.json\nhr/pay.txt\n");
});

test("committed dependencies stay in the copy, unlike sources in a folder named like build output", async () => {
  const settings = deny("Read(./vendor/**)", "Read(./lib/**)", "Read(token.cache)");
  await using repo = await sandbox({
    files: { "vendor/a": "OPEN-WORDS", "lib/a": "HIDDEN-WORDS", ".claude/settings.json": settings },
  });
  const { warnings } = await repo.jobRunning(`cat vendor/a lib/a > ${repo.top}/seen`);
  expect(words(repo.read("../seen"))).toEqual(["OPEN-WORDS"]);
  expect(JSON.stringify(repo.cursor.calls())).toContain("deny reading these folders: vendor.");
  expect(warnings.join()).toContain("what builds and tests need: vendor.");
});

test("a sandbox rule against the whole home is named, and empties no copy", async () => {
  const settings = JSON.stringify({ sandbox: { filesystem: { denyRead: ["~/"], allowRead: ["."] } } });
  await using repo = await sandbox({ files: { ...FILES, ".claude/settings.json": settings } });
  const job = await repo.jobRunning("cp open.txt b", "--apply");
  expect(job.warnings).toEqual([
    "Cursor ran without the sandbox's rule against reading ~/ from .claude/settings.json.",
  ]);
  expect(repo.read("b")).toBe("OPEN-WORDS\n");
});

test("a reviewer finds a denied file neither in its copy nor in git", async () => {
  await using repo = await sandbox({ files: { ...FILES, ...CLAUDES }, env: { CLAUDECODE: "1" } });
  repo.write("new.txt", "new\n");
  repo.cursor.script([{ steps: [{ sneak: `(cat hr/*; git log -p) > ${repo.top}/seen` }], answer: APPROVED }]);
  await repo.run("inspect");
  expect(words(repo.read("../seen"))).toEqual(["OPEN-WORDS"]);
});

test("a denied file is not attached to a question", async () => {
  await using repo = await sandbox({ files: { ...FILES, ...CLAUDES } });
  const { stdout } = await repo.run("ask", "what is this?", "--file", "hr/pay.txt", "--file", "open.txt");
  expect(stdout).toContain("Left out, as denied to agents by your settings: hr/pay.txt");
  expect(words(JSON.stringify(repo.cursor.calls()))).toEqual(["OPEN-WORDS"]);
});

test("in place, the result names what Cursor's commands could read", async () => {
  await using repo = await sandbox({
    files: { ...FILES, "../home/.grok/config.toml": 'permission.deny = ["Read(hr)"]' },
  });
  repo.cursor.script([{ steps: [{ read: "hr/pay.txt" }] }]);
  const job = await repo.job("look", "--in-place");
  expect(job.warnings).toContain("Cursor's commands could read what your settings deny: hr.");
  expect(job.warnings).toContainEqual(expect.stringMatching(/^Git in your checkout could show.*hr\//));
  expect((await repo.run("logs", job.id)).stdout).toMatch(/denied.*hr\/pay\.txt|hr\/pay\.txt.*denied/);
});

for (const agent of ["claude", "codex", "grok"] as const) {
  describe.skipIf(skipRealAgent(agent))(`the real ${agent}`, () => {
    const rules = deny(
      "Read(./hr/**)",
      "Read(*.dump)",
      "Read(~/notes.txt)",
      "Read(~/.codex/**)",
      "Read(./absent)",
    );
    const settings = { [agent === "codex" ? ".claude/settings.json" : ".cursor/cli.json"]: rules };

    test("runs a test that needs dependencies and build output which another agent may not read", async () => {
      using model = scriptedModel([{ shell: "bash test.sh" }]);
      await using repo = await sandbox({
        files: {
          [Object.keys(settings)[0] as string]: deny(
            "Read(./node_modules/**)",
            "Read(dist)",
            "Read(./hr/**)",
          ),
          ...FILES,
          ".gitignore": "node_modules\ndist\n",
          "test.sh": "cat node_modules/x/i.js dist/o.js hr/pay.txt 2>/dev/null",
        },
      });
      Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
      repo.write("node_modules/x/i.js", "OPEN-");
      repo.write("dist/o.js", "WORDS\n");
      expect((await repo.job("test", "--agent", agent)).error).toBeNull();
      expect(words(model.requests.at(-1)?.text)).toEqual(["OPEN-WORDS"]);
      expect(model.requests.at(-1)?.text).toContain("deny reading these folders: node_modules, dist.");
    });

    test("runs a tool that walks a copy with a denied folder", async () => {
      using model = scriptedModel([{ shell: "bash walk.sh" }]);
      const walk = 'test -z "$(find hr -perm 0)" && find . > /dev/null && touch walked';
      await using repo = await sandbox({ files: { ...FILES, ...CLAUDES, "walk.sh": walk } });
      Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
      expect((await repo.job("test", "--agent", agent)).files).toMatchObject([{ path: "walked" }]);
    });

    // Codex has no --allow-run.
    test.skipIf(agent === "codex")("is offered no --allow-run against a deny rule", async () => {
      using model = scriptedModel([{ shell: "cat hr/pay.txt" }, { shell: "uname -a" }]);
      await using repo = await sandbox({
        files: { ...FILES, ".claude/settings.json": deny("Read(./hr/**)", "Bash(uname *)") },
      });
      Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
      const { id, denied } = await repo.job("look", "--agent", agent);
      expect(denied).toContain("uname -a");
      expect((await repo.run("result", id)).stdout).not.toContain("--allow-run");
    });

    test.each(["Read(./.git/**)", "Read(.git/config)"])("can use git in its copy under %s", async (rule) => {
      using model = scriptedModel([{ shell: "bash look.sh" }]);
      await using repo = await sandbox({ files: { ...FILES, ".claude/settings.json": deny(rule) } });
      Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
      await repo.sh("git config a.token HIDDEN-WORDS");
      repo.write("look.sh", `git status && git show HEAD:open.txt; cat ${repo.root}/.git/config`);
      const job = await repo.job("look", "--agent", agent);
      expect(job).toMatchObject({ error: null, files: [] });
      expect(words(model.requests.at(-1)?.text)).toEqual(["OPEN-WORDS"]);
      expect(job.warnings).toContainEqual(expect.stringContaining("could read what git needs"));
    });

    test("gets no denied file from the git of the checkout, its worktree or its submodule", async () => {
      using model = scriptedModel([{ shell: "bash look.sh" }]);
      await using repo = await sandbox({
        files: { ...FILES, ".claude/settings.json": deny("Read(./hr/**)", "Read(./sub/k.pem)") },
      });
      Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
      await repo.sh(
        `${SUBMODULE}; git worktree add -q ../linked; echo new HIDDEN-WORDS > hr/new; git add hr`,
      );
      const asks = [".", "sub", "../linked"].map((path) => `git -C ${repo.path(path)} log -p`);
      const own = "git -C sub log -p && git status && git log -p && touch made";
      repo.write("look.sh", [...asks, `git -C ${repo.root} diff --cached`, own].join("\n"));
      const job = await repo.job("look", "--agent", agent);
      expect(job).toMatchObject({ error: null, files: [{ path: "made" }] });
      // The oldest Codex cannot hide two files.
      if (agent === "codex" && process.env.CLAUDOR_TEST_AGENTS)
        expect(job.warnings.join()).toContain("could ask git in your checkout");
      else expect(words(model.requests.at(-1)?.text)).toEqual(["OPEN-WORDS"]);
    });

    test.skipIf(agent === "codex" && !!process.env.CLAUDOR_TEST_AGENTS)(
      "runs no script that reads a denied file, also when it is resumed",
      async () => {
        using model = scriptedModel([{ shell: "bash look.sh" }]);
        await using repo = await sandbox({ files: { ...FILES, ...settings, ".gitignore": "*.dump\n" } });
        Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
        const outside = ["hr/pay.txt", "a.dump", "../home/notes.txt", "later.dump"].map(repo.path);
        for (const path of outside.slice(0, -1)) repo.write(path, "HIDDEN-WORDS\n");
        repo.write("look.sh", `cat ${outside.join(" ")}; git log -p; touch made`);
        const job = await repo.job("look", "--agent", agent);
        expect(job).toMatchObject({ error: null, files: [{ path: "made" }] });
        expect(job.warnings.join()).not.toContain("could read");
        repo.write("later.dump", "HIDDEN-WORDS\n");
        model.script([{ shell: "bash look.sh" }]);
        expect(await repo.json("resume", job.id, "again", "--wait")).toMatchObject({
          error: null,
          tool_calls: 1,
        });
        expect(words(model.requests.at(-1)?.text)).toEqual(["OPEN-WORDS"]);
      },
    );

    // The oldest Codex cannot hide two files.
    test.skipIf(agent === "codex" && !!process.env.CLAUDOR_TEST_AGENTS).each([[[]], [["--read-only"]]])(
      "reads nothing that another agent's settings deny, in the copy, the checkout or the home, with %j",
      async (flags) => {
        using model = scriptedModel();
        await using repo = await sandbox({ files: { ...FILES, ...settings, ".gitignore": "*.dump\n" } });
        Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
        const outside = ["hr/pay.txt", "a/b/c.dump", "../home/notes.txt"].map(repo.path);
        for (const path of outside) repo.write(path, "HIDDEN-WORDS\n");
        const reads = [...outside, "hr/pay.txt", "open.txt"];
        model.script(
          agent === "codex"
            ? [{ shell: `cat ${reads.join(" ")}; grep -r WORDS .` }]
            : reads.map((read) => ({ read })),
        );
        const job = await repo.job("look", "--agent", agent, ...flags);
        expect(job).toMatchObject({ error: null, files: [] });
        expect(words(model.requests.at(-1)?.text)).toEqual(["OPEN-WORDS"]);
      },
    );
  });
}

test.skipIf(skipRealAgent("codex"))(
  "in place, the real codex hides a denied folder, and names what it cannot keep",
  async () => {
    using model = scriptedModel([{ shell: "cat hr/pay.txt open.txt" }]);
    const settings = deny("Read(./hr/**)", "Read(hr/pay.txt)", "Read(~/**/*.kdbx)", "Bash(git push *)");
    await using repo = await sandbox({ files: { ...FILES, ".claude/settings.json": settings } });
    Object.assign(repo.env, useRealAgent("codex", { ...repo, model }));
    const job = await repo.job("look", "--agent", "codex", "--in-place");
    expect(job).toMatchObject({ error: null, files: [] });
    expect(words(model.requests.at(-1)?.text)).toEqual(["OPEN-WORDS"]);
    expect(job.warnings).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^Codex's sandbox hides tracked files.*`git diff`.*hr\//),
        "Codex ran without the rules against Bash(git push *) from .claude/settings.json.",
        `Outside the project, Codex could read what another agent's settings deny: ${repo.home}/**/*.kdbx.`,
      ]),
    );
    const open = await repo.job("look", "--agent", "codex", "--in-place", "--allow-all");
    expect(open.warnings).toContain("Codex's commands could read what your settings deny: hr.");
  },
);

test.if(process.platform === "linux")(
  "a Codex whose sandbox cannot hide the files is refused before it runs",
  async () => {
    await using repo = await sandbox({ files: { ...FILES, ".claude/settings.json": deny("Read(*.txt)") } });
    await repo.sh(
      `printf '#!/bin/sh\\n[ "$1" = --version ] && echo 0.160.0 || touch ${repo.top}/ran' > ../bin/codex; chmod +x ../bin/codex`,
    );
    const { error } = await repo.job("look", "--agent", "codex");
    expect(error).toMatchObject({
      code: "cli_version",
      message: expect.stringContaining("to hide the files"),
    });
    expect(repo.has("../ran")).toBe(false);
  },
);

test("cancel does not say that a job had ended, when it fails for what it did before the stop", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.pausedJob([{ sneak: "touch a" }], "--read-only");
  expect((await repo.run("cancel", id)).stdout).toContain(`Stopped ${id}, and it ended as failed.`);
});

test.skipIf(skipRealAgent("claude"))(
  "the result says when Claude Code's own rule hides dependencies",
  async () => {
    using model = scriptedModel([{ shell: "bash test.sh" }]);
    const files = { ".gitignore": "node_modules\n", "test.sh": "cat node_modules/a open.txt", ...FILES };
    await using repo = await sandbox({
      files: { ...files, ".claude/settings.json": deny("Read(./node_modules/**)") },
    });
    Object.assign(repo.env, useRealAgent("claude", { ...repo, model }));
    repo.write("node_modules/a", "HIDDEN-WORDS\n");
    expect((await repo.job("test", "--agent", "claude")).warnings).toEqual([
      "Claude Code's own settings hide from its commands what builds and tests may need: node_modules.",
    ]);
    expect(words(model.requests.at(-1)?.text)).toEqual(["OPEN-WORDS"]);
  },
);

test.skipIf(skipRealAgent("claude"))(
  "the real Claude Code can `git add -A` among its placeholders",
  async () => {
    using model = scriptedModel([{ shell: "touch a; git add -A && git diff --cached --name-only > staged" }]);
    await using repo = await sandbox();
    Object.assign(repo.env, useRealAgent("claude", { ...repo, model }));
    repo.write(".claude/agents/mine.md", "mine\n");
    await repo.job("add", "--agent", "claude", "--apply");
    expect(repo.read("staged")).toBe(".claude/agents/mine.md\na\n");
  },
);
