import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { kill, readRecord, supervisorOf } from "../support/inside.ts";
import { sandbox } from "../support/sandbox.ts";

const writes = (path: string, content = `${path}\n`) => ({ steps: [{ write: path, content }] });
const paths = (job) => job.files.map(({ path }) => path);

test("resume continues the session in the same workspace, and the last job lands all of the change", async () => {
  await using repo = await sandbox({ cursor: [writes("a"), writes("b")] });
  const first = await repo.job("add a");
  const second = await repo.json("resume", first.id, "add b", "--wait");
  expect(second.id).not.toBe(first.id);
  expect(repo.cursor.calls()[1]).toMatchObject({
    resumed: true,
    session: first.session_id,
    cwd: first.workspace,
    prompt: "add b",
  });
  await repo.run("apply", second.id);
  expect([repo.read("a"), repo.read("b")]).toEqual(["a\n", "b\n"]);
  expect((await repo.json("apply", first.id)).error.code).toBe("already_applied");
});

test("resume inherits what its flags do not replace", async () => {
  await using repo = await sandbox();
  const first = await repo.job(
    "one",
    "--allow-run",
    "npm",
    "--model",
    "auto",
    "--retry",
    "2",
    "--timeout",
    "9m",
  );
  const second = await repo.json("resume", first.id, "two", "--wait");
  expect(second).toMatchObject({ model: "auto", access: { level: "default", run: ["npm"] } });
  expect(readRecord(repo, second.id).inner).toMatchObject({ retries: 2, timeoutMs: 540_000 });
  expect(repo.cursor.calls()[1].config.permissions).toEqual(repo.cursor.calls()[0].config.permissions);

  const flags = ["--read-only", "--model", "composer-2.5", "--retry", "0", "--timeout", "8m"];
  const third = await repo.json("resume", first.id, "three", "--wait", ...flags);
  expect(third).toMatchObject({ observed_model: "Composer 2.5", access: { level: "read-only" } });
  expect(readRecord(repo, third.id).inner).toMatchObject({ retries: 0, timeoutMs: 480_000 });
});

test("after apply, resume makes the workspace again at the same path, from the present checkout", async () => {
  await using repo = await sandbox({ cursor: [writes("a"), { steps: [{ shell: "cat a mine > both" }] }] });
  const first = await repo.job("add a", "--apply");
  repo.write("mine", "mine\n");
  const second = await repo.json("resume", first.id, "join them", "--wait");
  expect(repo.cursor.calls()[1]).toMatchObject({ resumed: true, cwd: first.workspace });
  expect(paths(second)).toEqual(["both"]);
  expect(repo.read("both")).toBe("a\nmine\n");
});

test.each(["cancelled", "crashed", "failed"])("a %s job resumes with its work", async (state) => {
  await using repo = await sandbox();
  const { id, agent } = await repo.pausedJob(writes("a").steps);
  if (state === "cancelled") await repo.run("cancel", id);
  else await kill(state === "crashed" ? await supervisorOf(repo, id) : agent);
  expect((await repo.json("wait", id)).state).toBe(state);
  expect((await repo.run("diff", id)).stdout).toContain("+a");

  repo.cursor.script([writes("b")]);
  expect(paths(await repo.json("resume", id, "--wait"))).toEqual(["a", "b"]);
  expect(repo.cursor.calls()[1].resumed).toBe(true);
});

test("a task that the agent never got is sent by the resume", async () => {
  await using repo = await sandbox({ cursor: [{ fail: "auth" }] });
  const { id } = await repo.job("the real task");
  expect((await repo.json("resume", id, "--wait")).state).toBe("done");
  expect(repo.cursor.calls().at(-1).prompt).toEndWith("the real task");
});

test("a chat that is gone is reported, not silently started again", async () => {
  await using repo = await sandbox({ cursor: [writes("a")] });
  const { id } = await repo.job("one");
  rmSync(`${repo.cursor.calls()[0].env.CURSOR_CONFIG_DIR}/chats`, { recursive: true });
  const second = await repo.json("resume", id, "two", "--wait");
  expect(second.error.code).toBe("session_lost");
  expect(paths(second)).toEqual(["a"]);
  expect(repo.cursor.calls()).toHaveLength(1);
});

test("of two resumes at once, one runs", async () => {
  await using repo = await sandbox();
  const { id } = await repo.job("one");
  repo.cursor.script([{ steps: repo.gate().steps, repeat: true }]);
  const both = await Promise.all([repo.json("resume", id, "a"), repo.json("resume", id, "b")]);
  expect(both.map(({ error }) => error?.code ?? "started").sort()).toEqual(["started", "still_running"]);
});

test("an earlier job can be applied while its resume runs", async () => {
  await using repo = await sandbox({ cursor: [writes("a", "first\n")] });
  const first = await repo.job("one");
  const gate = repo.gate();
  repo.cursor.script([{ steps: [...gate.steps, ...writes("a", "second\n").steps] }]);
  const second = await repo.json("resume", first.id, "two");
  await gate.reached();
  await repo.run("apply", first.id);
  gate.open();
  await repo.run("wait", second.id);
  expect((await repo.run("apply", second.id)).code).toBe(0);
  expect(repo.read("a")).toBe("second\n");
});

test("a conflict is resolved by a rebase, and markers never reach the checkout", async () => {
  await using repo = await sandbox({
    cursor: [writes("README.md", "job\n"), {}, writes("README.md", "both\n")],
  });
  const { id } = await repo.job("edit");
  repo.write("README.md", "user\n");
  expect((await repo.json("apply", id)).error.fix).toBe(`claudor resume ${id} --rebase`);

  const idle = await repo.json("resume", id, "--rebase", "--wait");
  expect(repo.cursor.calls()[1].prompt).toContain("conflicts with the user's newer work in: README.md");
  expect(idle.error.code).toBe("unresolved");
  expect((await repo.run("apply", idle.id)).code).toBe(3);
  expect(repo.read("README.md")).toBe("user\n");

  const resolved = await repo.json("resume", id, "--wait");
  await repo.run("apply", resolved.id);
  expect(repo.read("README.md")).toBe("both\n");
});

test("--retry resumes the session after a crash and a server fault, with a growing pause", async () => {
  await using repo = await sandbox({
    cursor: [{ ...writes("a"), fail: "crash" }, { fail: "server" }, writes("b")],
  });
  const job = await repo.job("do it", "--retry", "2");
  expect(job).toMatchObject({ state: "done", attempts: 3 });
  expect(paths(job)).toEqual(["a", "b"]);
  expect(repo.cursor.calls().map(({ resumed }) => resumed)).toEqual([false, true, true]);
  expect((await repo.run("logs", job.id)).stdout).toMatch(/retrying in 1s[\s\S]*retrying in 2s/);
  // The crashed attempt worked, and reported nothing.
  expect(job).toMatchObject({ usage: { input_tokens: 1200 }, usage_incomplete: true });
  expect(job.warnings.join()).toContain("more tokens were used");
  const { stdout } = await repo.run("result", job.id);
  expect([stdout.includes("over 1200 tokens in"), stdout.includes("more tokens")]).toEqual([true, false]);
});

test("usage adds up over attempts", async () => {
  await using repo = await sandbox({ cursor: [{ exit: 1 }, {}] });
  const job = await repo.job("do it", "--retry", "1");
  expect(job).toMatchObject({ attempts: 2, usage: { input_tokens: 2400, output_tokens: 680 }, warnings: [] });
});

test.each(["auth", "quota", "model"])("--retry never repeats after %s", async (fail) => {
  await using repo = await sandbox({ cursor: [{ fail }] });
  expect(await repo.job("do it", "--retry", "3")).toMatchObject({ state: "failed", attempts: 1 });
  expect(repo.cursor.calls()).toHaveLength(1);
});
