import { expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

const paths = ({ files }) => files.map(({ path }) => path);

test("run gives a command the copy, its variables, the input and the exit code, and words stay words", async () => {
  await using repo = await sandbox({ files: { "sub/tool": "#!/bin/sh\necho checkout\n" } });
  const job = await repo.jobRunning("sed -i.bak s/checkout/copy/ tool; chmod +x tool", { cwd: "sub" });
  const run = (...args) => repo.run("run", job.id, "--", ...args);
  const env = { PATH: `${repo.path("sub")}:${repo.env.PATH}` };
  expect((await run("tool", { env })).stdout).toBe("copy\n");
  expect((await run("pwd")).stdout).toBe(`${job.workspace}/sub\n`);
  const words = ["a b", "$HOME; *", "--json", "--help", "", "- x"];
  expect((await run("printf", "[%s]", ...words)).stdout).toBe(words.map((word) => `[${word}]`).join(""));
  expect(await run("sh", "-c", "cat; exit 7", { stdin: "in" })).toMatchObject({ stdout: "in", code: 7 });
  expect((await run("sh", "-c", "kill -9 $$")).code).toBe(137);
  expect((await run("no-such-program")).code).toBe(127);
  expect((await run()).code).toBe(2);

  const gate = repo.gate();
  const child = repo.start("run", job.id, "--", "sh", "-c", `trap "exit 5" TERM; ${gate.command}`);
  await gate.reached();
  child.kill("SIGTERM");
  expect(await child.exited).toBe(5);
});

test("a freed copy comes back at its path with the dependencies, and a resume still starts from the checkout", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n" } });
  repo.write("node_modules/x/index.js", "dependency\n");
  const job = await repo.jobRunning("echo one > a.txt", "--apply");
  await eventually(() => !existsSync(job.workspace));
  repo.write("a.txt", "mine\n");
  const { stdout } = await repo.run(
    "run",
    job.id,
    "--",
    "sh",
    "-c",
    "pwd; cat a.txt node_modules/x/index.js",
  );
  expect(stdout).toBe(`${job.workspace}\none\ndependency\n`);
  expect(await repo.json("status", job.id)).toMatchObject({ applied: true, phase: null });
  repo.cursor.script([{ steps: [{ shell: "cp a.txt b.txt" }] }]);
  const next = await repo.json("resume", job.id, "more", "--wait");
  expect(repo.read("b.txt")).toBe("mine\n");
  expect(paths(next)).toEqual(["b.txt"]);
});

test("a running job's copy, and a job without one, are refused", async () => {
  await using repo = await sandbox();
  const inPlace = await repo.jobRunning("echo x > x", "--in-place");
  expect((await repo.json("open", inPlace.id)).error.code).toBe("no_copy");
  const { id } = await repo.pausedJob();
  expect((await repo.json("open", id)).error.code).toBe("still_running");
});

test("from open on, the user's edits join the change and void its proof and approval", async () => {
  await using repo = await sandbox({
    cursor: [{ steps: [{ write: "a.txt", content: "one\n" }] }, { answer: APPROVED }],
  });
  const checks = ["--proof", "grep -q one a.txt", "--reviewer", "cursor:grok-4.7-high"];
  const { id, workspace } = await repo.job("do it", "--model", "composer-2.5", ...checks);
  await repo.run("run", id, "--", "touch", "output.log");
  const opened = await repo.run("open", id, { env: { VISUAL: "echo --wait", EDITOR: "false" } });
  expect(opened.stdout).toStartWith(`--wait ${workspace}\n`);
  expect(await repo.json("result", id)).toMatchObject({
    proof: { passed: true },
    review: { verdict: "APPROVED" },
  });

  writeFileSync(join(workspace, "a.txt"), "one\nmine\n");
  expect((await repo.json("status"))[0]).toMatchObject({ proof: null, review: null });
  writeFileSync(join(workspace, "b.txt"), "new\n");
  expect((await repo.run("diff", id)).stdout).toContain("+new");
  const result = await repo.json("result", id);
  expect(paths(result)).toEqual(["a.txt", "b.txt"]);
  expect(result.warnings).toEqual([expect.stringContaining("a.txt, b.txt")]);

  writeFileSync(join(workspace, "c.txt"), "last\n");
  await repo.run("apply", id);
  expect(repo.listing()).toEqual({
    "README.md": "# Project\n",
    "a.txt": "one\nmine\n",
    "b.txt": "new\n",
    "c.txt": "last\n",
  });
});

test("the copy stays open through a resume, and a host that opened it is an author", async () => {
  await using repo = await sandbox();
  const { id, workspace } = await repo.jobRunning("echo one > a.txt");
  await repo.json("open", id, "--host", "claude");
  writeFileSync(join(workspace, "b.txt"), "mine\n");
  const { error } = await repo.json("resume", id, "more", "--reviewer", "claude");
  expect(error.code).toBe("not_independent");
  const next = await repo.json("resume", id, "more", "--wait");
  writeFileSync(join(workspace, "c.txt"), "later\n");
  expect(paths(await repo.json("apply", next.id))).toEqual(["a.txt", "b.txt", "c.txt"]);
  expect((await repo.json("inspect", "--host", "claude", "--with", "claude")).error.code).toBe(
    "not_independent",
  );
});

test("an edit in the copy of an applied job is pending, and undone with the rest", async () => {
  await using repo = await sandbox();
  const { id, workspace } = await repo.jobRunning("echo one > a.txt", "--apply");
  await repo.json("open", id);
  writeFileSync(join(workspace, "a.txt"), "two\n");
  expect((await repo.json("prune", "--all")).pruned).toEqual([]);
  expect((await repo.json("apply", id)).applied).toBe(true);
  expect(repo.read("a.txt")).toBe("two\n");
  await repo.run("undo", id);
  expect(repo.has("a.txt")).toBe(false);
});

test("an edit in a race's copy joins the race's change", async () => {
  await using repo = await sandbox({
    cursor: [{ steps: [{ write: "a.txt", content: "one\n" }], repeat: true }],
  });
  const entrants = ["--with", "cursor:composer-2.5", "--with", "cursor:grok-4.7-high"];
  const { id } = await repo.json("race", "t", ...entrants, "--proof", "test -e a.txt", "--wait");
  writeFileSync(join((await repo.json("open", id)).workspace, "b.txt"), "mine\n");
  expect(await repo.json("apply", id)).toMatchObject({ proof: null, applied: true });
  expect(repo.read("b.txt")).toBe("mine\n");
});

test("commands run inside a copy belong to the real checkout", async () => {
  await using repo = await sandbox({ files: { "sub/keep": "" } });
  const outer = await repo.jobRunning("mkdir sub/new; echo one > sub/new/a.txt");
  const there = { cwd: join(outer.workspace, "sub/new") };
  const inner = await repo.jobRunning("echo two > b.txt", there);
  expect(inner).toMatchObject({ repo: repo.root, files: [{ path: "sub/b.txt" }] });
  const status = await repo.run("status", there);
  expect(status.stdout).toContain(outer.id);
  expect(status.stderr).toContain(repo.path("sub"));
  await repo.run("config", "retry", "2", there);
  expect(await repo.git("config", "claudor.retry")).toBe("2");
  await repo.run("apply", outer.id, there);
  await repo.run("apply", inner.id);
  expect([repo.read("sub/new/a.txt"), repo.read("sub/b.txt")]).toEqual(["one\n", "two\n"]);
});

test("proof --job says that it leaves out what a command changed in the copy", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo good > a.txt", "--proof", "grep -q good a.txt");
  expect((await repo.json("proof", "--job", id)).warnings).toEqual([]);
  await repo.sh(`claudor run ${id} -- sh -c 'echo bad > a.txt'`);
  const { stdout, code } = await repo.run("proof", "--job", id);
  expect([code, stdout]).toEqual([
    0,
    expect.stringContaining("without the edits made since in its copy: a.txt"),
  ]);
});

test.each([
  ["apply", "prune --all"],
  ["discard", "discard ID"],
  ["apply", "resume ID more --wait"],
  ["apply", "open ID"],
  ["discard", "run ID -- true"],
])("a file that the editor saves after %s is saved before %s clears its folder", async (free, next) => {
  await using repo = await sandbox();
  const { id, workspace } = await repo.jobRunning("echo one > a.txt");
  await repo.json("open", id);
  expect((await repo.run(free, id)).stdout).toContain("The opened copy was freed");
  repo.write(join(workspace, "sub/late.txt"), "late\n");
  const { stdout, stderr } = await repo.run(...next.replace("ID", id).split(" "), {
    env: { VISUAL: "true" },
  });
  expect(stdout + stderr).toContain("/saved");
  await repo.run("result", id);
  await repo.run("prune", "--all");
  expect(await repo.sh(`cat ${repo.state}/saved/*/files-*/sub/late.txt`)).toBe("late");
});

test("in an opened copy, run says what joined and left the change, and the agent's version is kept", async () => {
  await using repo = await sandbox({ files: { "a[1].txt": "old\n" } });
  const { id } = await repo.jobRunning("echo job > 'a[1].txt'; echo job > b.txt");
  await repo.json("open", id);
  expect((await repo.run("run", id, "--", "true")).stderr).toBe("");
  const script = "touch junk; git checkout -q .; exit 7";
  const { stderr, code } = await repo.run("run", id, "--", "sh", "-c", script);
  expect([code, stderr]).toEqual([7, expect.stringContaining("Joined it: junk\nLeft it: a[1].txt\n")]);
  expect((await repo.run("apply", id, "--check")).stdout).toContain("a[1].txt (left the change), junk");
  await repo.sh(stderr.match(/git -C.*/)[0]);
  expect((await repo.run("apply", id)).stdout).toContain("edited by you in its copy: a[1].txt, junk");
  expect(repo.read("a[1].txt")).toBe("job\n");

  const [{ what, path }] = (await repo.json("result", id)).saved;
  expect([what, (await repo.json("prune", "--all")).pruned]).toEqual(["original", [id]]);
  await repo.sh(`git checkout -q .; git clean -qf; git apply ${path}`);
  expect(await repo.git("status", "--short")).toBe(" M a[1].txt\n?? b.txt");
});

test("a stray file in an opened copy does not erase a no, and a real fix can be proved", async () => {
  await using repo = await sandbox({ files: { "check.sh": ". ./a.sh\n" } });
  const { id, workspace } = await repo.jobRunning("echo 'exit 1' > a.sh", "--proof", "sh check.sh");
  await repo.json("open", id);
  await repo.run("run", id, "--", "touch", "test.out");
  expect((await repo.run("status")).stdout).toMatch(/^Needs you\n.*proof failed/);
  expect((await repo.run("apply")).code).toBe(2);
  repo.write(`${workspace}/a.sh`, "exit 0\n");
  await repo.run("proof", "--job", id);
  expect((await repo.run("status")).stdout).toMatch(/^Ready to apply\n.*proved/);
});

test("what is saved in an opened copy while a follow-up works outlasts its agent, a discard and pruning", async () => {
  await using repo = await sandbox();
  const first = await repo.jobRunning("touch a");
  await repo.json("open", first.id);
  const gate = repo.gate();
  repo.cursor.script([{ steps: [...gate.steps, { shell: "rm mine; touch b" }] }]);
  const { id } = await repo.json("resume", first.id, "more");
  await gate.reached();
  writeFileSync(join(first.workspace, "mine"), "by hand\n");
  const steps = `${repo.state}/saved/${id}/steps`;
  await eventually(() => existsSync(steps));
  gate.open();
  expect((await repo.run("wait", id)).stdout).toContain(steps);
  await repo.sh(`claudor discard ${id} ${first.id}; claudor prune --all; git apply ${steps}/001.patch`);
  expect(repo.read("mine")).toBe("by hand\n");
});
