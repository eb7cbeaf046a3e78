import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";

test("each command takes the only job that fits, and names it", async () => {
  await using repo = await sandbox();
  const old = await repo.jobRunning("echo old > old.txt", "--apply");
  await repo.commit();
  await repo.run("prune", "--all");
  const { id, open } = await repo.pausedJob([{ write: "a.txt", content: "one\n" }]);
  expect(id).not.toBe(old.id);
  expect((await repo.run("apply")).stderr).toContain("still running");
  open();
  for (const name of ["wait", "result", "diff", "logs", "open"]) {
    const { code, stderr } = await repo.run(name, ...(name === "open" ? ["--json"] : []));
    expect([name, code, stderr]).toEqual([name, 0, expect.stringContaining(`Job ${id}: do it`)]);
  }
  expect((await repo.run("run", "--", "cat", "a.txt")).stdout).toBe("one\n");
  repo.cursor.script([{ steps: [{ write: "a.txt", content: "two\n" }] }]);
  const next = await repo.json("resume", "make it two", "--wait");
  expect(next.resumed_from).toBe(id);

  expect(await repo.json("apply")).toMatchObject({ id: next.id, applied: true });
  expect(repo.read("a.txt")).toBe("two\n");
  expect((await repo.json("apply")).error.code).toBe("no_job");
  expect((await repo.json("result")).id).toBe(next.id);
  expect((await repo.run("undo")).code).toBe(0);
  expect(repo.has("a.txt")).toBe(false);
  expect(await repo.json("discard")).toMatchObject({ id: next.id, discarded: true });
});

test("with several, each lists them, exits 2 and changes nothing", async () => {
  await using repo = await sandbox();
  const done = await repo.jobRunning("echo a > a.txt");
  const running = await repo.pausedJob();
  for (const words of [["result"], ["diff"], ["apply"], ["discard"], ["open"], ["resume", "go on now"]]) {
    const { code, stderr } = await repo.run(...words);
    expect([words, code, stderr.includes(done.id), stderr.includes(running.id)]).toEqual([
      words,
      2,
      true,
      true,
    ]);
  }
  expect((await repo.json("apply")).error).toMatchObject({
    code: "ambiguous_job",
    jobs: [done.id, running.id],
  });
  expect(await repo.json("status", done.id)).toMatchObject({ applied: false, discarded: false });
  expect(await repo.json("cancel")).toMatchObject({ id: running.id, state: "cancelled" });
});

test("a follow-up without an id does not skip the task that was just applied", async () => {
  await using repo = await sandbox();
  await repo.jobRunning("echo a > a.txt");
  await repo.jobRunning("echo b > b.txt", "--apply");
  expect((await repo.json("resume", "also add tests")).error.code).toBe("ambiguous_job");
});

test("a change that failed its proof, an empty id or another repository's job is never applied by default", async () => {
  await using repo = await sandbox();
  const failed = await repo.jobRunning("echo a > a.txt", "--proof", "test ! -e a.txt");
  const { code, stderr } = await repo.run("apply");
  expect([code, stderr]).toEqual([2, expect.stringContaining(`claudor apply ${failed.id}`)]);
  await repo.run("discard", failed.id);

  await repo.jobRunning("echo b > b.txt");
  expect((await repo.json("apply", "")).error.code).toBe("unknown_job");
  await repo.git("init", "-q", "../other");
  expect((await repo.json("apply", { cwd: "../other" })).error.code).toBe("no_job");
  expect([repo.has("a.txt"), repo.has("b.txt")]).toEqual([false, false]);
});

test("nothing is written to an older task when another was cancelled or applied since", async () => {
  await using repo = await sandbox();
  const first = await repo.jobRunning("echo a > a.txt");
  const second = await repo.jobRunning("echo b > b.txt");
  await repo.run("cancel", (await repo.pausedJob()).id);
  await repo.run("discard", first.id);
  expect((await repo.json("discard")).error.code).toBe("ambiguous_job");

  await repo.jobRunning("echo c > c.txt");
  await repo.run("apply", second.id);
  expect((await repo.json("apply", "--commit")).error.jobs).toContain(second.id);
  expect(repo.has("c.txt")).toBe(false);
});

test("a repeated discard or cancel does not move on to another task", async () => {
  await using repo = await sandbox();
  await repo.jobRunning("echo keep > a.txt");
  await repo.run("discard", (await repo.jobRunning("echo junk > b.txt")).id);
  expect((await repo.json("discard")).error).toMatchObject({
    code: "ambiguous_job",
    message: expect.stringContaining("another task more recently"),
  });
  await repo.pausedJob();
  await repo.run("cancel", (await repo.pausedJob()).id);
  expect((await repo.json("cancel")).error.code).toBe("ambiguous_job");
});

test("with everything ended and read, wait says so instead of offering --all", async () => {
  await using repo = await sandbox();
  await repo.jobRunning("echo a > a.txt");
  await repo.jobRunning("echo b > b.txt");
  expect((await repo.json("wait")).error).toMatchObject({ code: "no_job", fix: "claudor status" });
});

test("a suggested command keeps the flags and the text that were typed", async () => {
  await using repo = await sandbox();
  const failed = await repo.jobRunning("echo a > a.txt", "--proof", "test ! -e a.txt");
  expect((await repo.run("apply", "--branch", "try")).stderr).toContain(
    `claudor apply ${failed.id} --branch try`,
  );
  const checked = await repo.run("apply", "--check");
  expect([checked.code, checked.stderr]).toEqual([0, expect.stringContaining(`Job ${failed.id}`)]);
  await repo.jobRunning("echo b > b.txt");
  expect((await repo.run("resume", "only look", "--read-only")).stderr).toContain(
    "claudor resume ID 'only look' --read-only",
  );
  expect(repo.has("a.txt")).toBe(false);
});

test("a repeated undo does not move on to another task", async () => {
  await using repo = await sandbox();
  const [older, newer] = [await repo.jobRunning("echo a > a.txt"), await repo.jobRunning("echo b > b.txt")];
  await repo.run("apply", newer.id, older.id);
  await repo.run("undo", older.id);
  expect((await repo.json("undo")).error.code).toBe("ambiguous_job");
  expect(repo.has("b.txt")).toBe(true);
});

test("a bare discard does not pass over the task that was just read", async () => {
  await using repo = await sandbox();
  const slow = await repo.pausedJob();
  const good = await repo.jobRunning("echo b > b.txt");
  slow.open();
  await repo.run("wait");
  expect((await repo.json("discard")).error).toMatchObject({
    code: "ambiguous_job",
    jobs: [good.id, slow.id],
  });
});

test.each(["result", "diff", "status", "logs"])(
  "nothing is written to a task after `%s` of another",
  async (read) => {
    await using repo = await sandbox();
    const applied = await repo.jobRunning("echo a > a.txt", "--apply");
    const pending = await repo.jobRunning("echo b > b.txt");
    await repo.run(read, applied.id);
    expect((await repo.json("discard")).error.code).toBe("ambiguous_job");
    await repo.run(read, pending.id);
    expect((await repo.json("discard")).id).toBe(pending.id);
  },
);

test("to stand in one task's copy, or to read a race's runner-up, is no way to mean another change", async () => {
  await using repo = await sandbox();
  const first = await repo.jobRunning("echo a > a.txt", "--apply");
  await repo.run("run", first.id, "--", "true");
  const second = await repo.jobRunning("echo b > b.txt");
  expect((await repo.json("discard", { cwd: first.workspace })).error.code).toBe("ambiguous_job");
  await repo.run("discard", second.id);

  repo.cursor.script(["42\n", "42\nmore\n"].map((content) => ({ steps: [{ write: "answer", content }] })));
  const entrants = ["--with", "cursor:composer-2.5", "--with", "cursor:grok-4.7-high"];
  const race = await repo.json("race", "answer", ...entrants, "--proof", "grep -qx 42 answer", "--wait");
  await repo.run("diff", race.entrants.find(({ id }) => id !== race.winner).id);
  expect((await repo.json("apply")).error.code).toBe("ambiguous_job");
  await repo.run("diff", race.winner);
  expect((await repo.json("apply")).applied).toBe(true);
});
