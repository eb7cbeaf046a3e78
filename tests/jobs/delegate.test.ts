import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { entries, openStore } from "../support/inside.ts";
import { BINARY, eventually, sandbox } from "../support/sandbox.ts";

test("a job goes from delegate to apply while the user keeps working", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  const steps = [{ say: "Let me look." }, { write: "new.ts", content: "hi\n" }, ...gate.steps];
  repo.cursor.script([{ steps, answer: "Added new.ts." }]);

  const started = await repo.run("delegate", "add a file");
  expect(started.stdout).toMatch(/^\w{6}\n$/);
  const id = started.stdout.trim();
  await gate.reached();
  repo.write("mine.ts", "draft");
  expect((await repo.run("wait", id, "--timeout", "1ms")).code).toBe(4);
  expect((await repo.run("result", id)).code).toBe(4);
  expect((await repo.json("apply", id)).error.code).toBe("still_running");
  gate.open();
  expect((await repo.run("wait", id.slice(0, 3))).code).toBe(0);

  const job = await repo.json("result", id);
  expect(job).toMatchObject({
    id,
    role: "delegate",
    agent: "cursor",
    state: "done",
    model: "composer-2.5",
    model_source: "default",
    observed_model: "Composer 2.5",
    session_id: repo.cursor.calls()[0].session,
    attempts: 1,
    answer: "Added new.ts.",
    tool_calls: 1,
    denied: [],
    files: [{ path: "new.ts", status: "added" }],
    usage: { input_tokens: 1200, output_tokens: 340, cost_usd: null },
    applied: false,
    proof: null,
    review: null,
    error: null,
  });
  const { stdout } = await repo.run("result", id);
  for (const fact of ["Added new.ts.", "1200 tokens in", job.session_id, `claudor apply ${id}`])
    expect(stdout).toContain(fact);
  expect(stdout).not.toContain("Let me look.");
  expect((await repo.run("logs", id)).stdout).toMatch(/Let me look\.\n.*write +new\.ts/);

  expect(repo.has("new.ts")).toBe(false);
  expect((await repo.json("apply", id)).applied).toBe(true);
  expect(repo.listing()).toEqual({ "README.md": "# Project\n", "mine.ts": "draft", "new.ts": "hi\n" });
  expect(existsSync(job.workspace)).toBe(false);
});

test("the card, the diff and the log are live", async () => {
  await using repo = await sandbox();
  repo.cursor.set({ sandbox: false });
  const { id, open } = await repo.pausedJob([{ write: "a.ts", content: "one\n" }, { shell: "npm test" }]);
  const follower = repo.start("logs", id, "--follow");

  await eventually(async () => {
    const { files, denied } = await repo.json("status", id);
    return files.length > 0 && denied.length > 0;
  });
  const { stdout } = await repo.run("status", id);
  expect(stdout).toMatch(/running · cursor \(Composer 2\.5\) · \d+s/);
  for (const fact of [
    "write a.ts",
    "2 tool calls",
    "A a.ts",
    "Refused, so not done in full: npm test",
    "cost unknown",
  ])
    expect(stdout).toContain(fact);
  expect((await repo.run("diff", id)).stdout).toContain("+one");
  expect((await repo.run("diff", id, "--stat")).stdout).toContain("1 file (+1 -0)");

  open();
  expect(await follower.stdout.text()).toMatch(/a\.ts[\s\S]*Done\./);
});

test("a run that changed nothing, or was refused its tools, says so", async () => {
  await using repo = await sandbox({ cursor: [{ steps: [{ shell: "touch made" }] }] });
  repo.cursor.set({ sandbox: false });
  const { stdout } = await repo.run("delegate", "try", "--wait");
  expect(stdout).toContain("No files were changed.");
  expect(stdout).toContain("Refused, so not done in full: touch made");
  expect(stdout).toContain("sandbox is not available");
});

test.each([
  [["--read-only"], []],
  [[], ["edit"]],
  [
    ["--allow-run", "touch"],
    ["edit", "touched"],
  ],
  [["--allow-all"], ["edit", "linked", "touched"]],
])("without a sandbox, the access %p writes %p", async (flags, written) => {
  const steps = [{ write: "edit", content: "" }, { shell: "touch touched" }, { shell: "ln -s edit linked" }];
  await using repo = await sandbox({ cursor: [{ steps }] });
  repo.cursor.set({ sandbox: false });
  const job = await repo.job("do it", ...flags);
  expect(job.state).toBe("done");
  expect(job.files.map(({ path }) => path)).toEqual(written);
});

test.each([
  [{ write: "a", content: "", force: true }, "access_violated"],
  [{ sneak: "touch a" }, "workspace_changed"],
])("a read-only agent that writes all the same fails: %j", async (step, code) => {
  await using repo = await sandbox({ cursor: [{ steps: [step] }] });
  expect((await repo.job("look", "--read-only")).error.code).toBe(code);
});

test.each([
  ["auth", "auth", "cursor-agent login"],
  ["quota", "quota", "claudor resume"],
  ["model", "model", "cursor-agent models"],
  ["crash", "crash", "claudor resume"],
  ["silent-exit", "no_result", "claudor resume"],
])("the fault %s is reported as %s, with its fix", async (fail, code, fix) => {
  await using repo = await sandbox({ cursor: [{ fail }] });
  const job = await repo.job("do it");
  expect(job).toMatchObject({ state: "failed", error: { code, fix: expect.stringContaining(fix) } });
  expect(job.error.fix).not.toContain("<id>");
  if (fail === "quota") expect(job.error.resets_at).toBe(new Date(2027, 1, 1).toISOString());
  expect((await repo.run("result", job.id)).code).toBe(1);
});

test("the user's own Cursor configuration is never changed", async () => {
  await using repo = await sandbox();
  const config = '{"version":1,"model":{"modelId":"auto"},"permissions":{"allow":[],"deny":[]}}';
  repo.write(`${repo.home}/.cursor/cli-config.json`, config);
  expect((await repo.job("do it", "--allow-run", "npm")).state).toBe("done");
  expect(repo.listing(`${repo.home}/.cursor`)).toEqual({ "cli-config.json": config });
});

test("the project's hooks are not loaded, and leaving them out is no change", async () => {
  await using repo = await sandbox();
  const hooks = { version: 1, hooks: { sessionStart: [{ command: `touch ${repo.top}/ran` }] } };
  repo.write(".cursor/hooks.json", JSON.stringify(hooks));
  expect(await repo.job("do it")).toMatchObject({ state: "done", files: [] });
  expect((await repo.job("do it", "--in-place")).error.code).toBe("project_config");
  expect(repo.has("../ran")).toBe(false);
  await repo.job("do it", "--allow-all");
  expect(repo.has("../ran")).toBe(true);
});

test.each(["plain", "日本"])(
  "in place, the user's own ignored settings in %s are no obstacle",
  async (folder) => {
    await using repo = await sandbox();
    repo.write(".gitignore", "settings.local.json\n");
    repo.write(`${folder}/.claude/settings.local.json`, "{}");
    const inFolder = { cwd: repo.path(folder) };
    expect(await repo.job("do it", "--in-place", inFolder)).toMatchObject({ state: "done" });

    repo.write(`${folder}/.claude/settings.json`, "{}");
    const { error } = await repo.job("do it", "--in-place", inFolder);
    expect(error.message).toEndWith(`this project's ${folder}/.claude/settings.json.`);
  },
);

test("the default agent is the other side, and two hosts' markers need --host", async () => {
  await using repo = await sandbox();
  expect((await repo.job("do it", { env: { CLAUDECODE: "1" } })).agent).toBe("cursor");
  expect((await repo.run("delegate", "do it", { env: { CURSOR_AGENT: "1" } })).stderr).toContain(
    "Claude Code is not installed",
  );
  const env = { CLAUDECODE: "1", CURSOR_AGENT: "1" };
  expect((await repo.run("delegate", "do it", { env })).stderr).toContain("Add --host");
  expect((await repo.job("do it", "--host", "claude", { env })).agent).toBe("cursor");
});

test("a program called agent is used only if it is Cursor's", async () => {
  await using repo = await sandbox();
  await repo.sh("cd ../bin; mv cursor-agent agent");
  expect((await repo.job("do it")).state).toBe("done");
  repo.write("../bin/agent", "#!/bin/sh\necho grok 1.0.41\n");
  expect((await repo.job("do it")).error.code).toBe("cli_missing");
});

test("an agent that does not trust the folder is reported as such", async () => {
  await using repo = await sandbox();
  repo.write("../bin/cursor-agent", "#!/bin/sh\necho Workspace Trust Required >&2; exit 1\n");
  expect(await repo.job("do it", "--retry", "1")).toMatchObject({ attempts: 1, error: { code: "trust" } });
});

test("the binary holds no test code, and obeys no .env or bunfig.toml of the project's", async () => {
  const files = {
    ".env": "CLAUDOR_CURSOR_MODEL=auto",
    "bunfig.toml": 'preload = ["./exit.ts"]',
    "exit.ts": "process.exit(9)",
  };
  await using repo = await sandbox({ files });
  expect(await repo.job("do it")).toMatchObject({ state: "done", model_source: "default" });
  const binary = readFileSync(BINARY);
  expect([binary.includes("nested_job"), binary.includes(".stand-in")]).toEqual([true, false]);
});

test("a job may not start another", async () => {
  await using repo = await sandbox();
  const job = await repo.jobRunning("claudor delegate more --json > said || true");
  expect(repo.read(`${job.workspace}/said`)).toContain("nested_job");
});

test("status lists this repository's jobs, and --all every one", async () => {
  await using repo = await sandbox();
  await repo.sh("git init -q ../other");
  const [here, there] = [await repo.job("first task"), await repo.job("second task", { cwd: "../other" })];
  const ids = async (...flags) => (await repo.json("status", ...flags)).map(({ id }) => id);
  expect(await ids()).toEqual([here.id]);
  expect(await ids("--all")).toEqual([there.id, here.id]);
  expect((await repo.run("status")).stdout).toMatch(
    new RegExp(`^Finished\n${here.id} +first task .*no change\n$`),
  );
  expect(await repo.json("wait", here.id, there.id)).toHaveLength(2);
});

test("a flag beats a variable, which beats the repository's setting, then the global one", async () => {
  await using repo = await sandbox();
  const chosen = async (...args) => {
    const { model, model_source } = await repo.json("delegate", "do it", ...args);
    return [model, model_source];
  };
  const env = { CLAUDOR_CURSOR_MODEL: "0123456" };
  await repo.run("config", "cursor.model", "everywhere", "--global");
  expect(await chosen()).toEqual(["everywhere", "config"]);
  await repo.run("config", "cursor.model", "here");
  expect(await chosen()).toEqual(["here", "config"]);
  expect(await chosen({ env })).toEqual(["0123456", "env"]);
  expect(await chosen("--model", "5.10", { env })).toEqual(["5.10", "argument"]);
  expect((await repo.run("config")).stdout).toMatch(/cursor\.model +here +git config \(local\)/);
  await repo.run("config", "cursor.model", "--unset");
  expect(await repo.json("config", "cursor.model")).toMatchObject({ value: "everywhere", from: "global" });
});

test("bad input gets one line with its fix, and no job", async () => {
  await using repo = await sandbox();
  repo.write("../empty.md", "");
  const cases = [
    [["delegate"], 2, "task is empty"],
    [["delegate", " \n"], 2, "task is empty"],
    [["delegate", "--file", "../empty.md"], 2, "task is empty"],
    [["delegate", "--file", "nowhere.md"], 2, "does not exist"],
    [["delegate", "x", "--modle", "a"], 2, "Did you mean --model?"],
    [["delgate", "x"], 2, "Did you mean delegate?"],
    [["result", "zzz"], 2, "No job has the id"],
    [["result"], 2, "has no jobs"],
    [["delegate", "x", "--retry", "two"], 2, "not a whole number"],
    [["delegate", "x", "--timeout", "20"], 2, "not a duration"],
    [["delegate", "x", "--agent", "codx"], 2, "--agent codex"],
    [["delegate", "x", "--read-only", "--allow-all"], 2, "exclude each other"],
    [["delegate", "x", "--in-place", "--setup", "true"], 2, "does not work with --in-place"],
    [["delegate", "x", "--agent", "codex"], 1, "npm install -g @openai/codex"],
    [["delegate", "x", "--cli", "./nowhere"], 1, "not an executable"],
    [["delegate", "x", { env: { CLAUDOR_MAX_JOBS: "0" } }], 2, "CLAUDOR_MAX_JOBS"],
    [["delegate", "x", { env: { CLAUDOR_PRUNE_DAYS: "week" } }], 2, "CLAUDOR_PRUNE_DAYS"],
    [["prune", { env: { CLAUDOR_PRUNE_DAYS: "week" } }], 2, "CLAUDOR_PRUNE_DAYS"],
    [["config", "timeout", "soon"], 2, "not a duration"],
    [["config", "timout"], 2, "Did you mean timeout?"],
  ];
  for (const [args, code, words] of cases) {
    const result = await repo.run(...args);
    expect({ args, ...result }).toEqual({ args, code, stdout: "", stderr: expect.stringContaining(words) });
    expect(result.stderr).toMatch(/^claudor: .*(Fix: .+|\?)\n$/);
  }
  expect(Object.keys((await repo.json("delegate")).error)).toEqual(["code", "message", "fix"]);
  expect(await repo.json("status", "--all")).toEqual([]);
  expect(entries(`${repo.state}/jobs`)).toEqual([]);
});

test("an ambiguous id names the jobs that it could mean", async () => {
  await using repo = await sandbox();
  const first = await repo.job("one");
  const second = await repo.job("two");
  const twin = `${first.id.slice(0, 5)}0`;
  using store = openStore(repo);
  store.run("UPDATE jobs SET id = ?1, record = json_set(record, '$.id', ?1) WHERE id = ?2", [
    twin,
    second.id,
  ]);
  const { code, stderr } = await repo.run("status", first.id.slice(0, 5));
  expect(code).toBe(2);
  expect(stderr).toContain(`${twin}, ${first.id}`);
});
