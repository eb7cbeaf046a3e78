import { expect, test } from "bun:test";
import { finish } from "../landing/support.ts";
import { eventually, sandbox } from "../support/sandbox.ts";

const turn = (when, shell, ...before) => ({ when, steps: [...before, { shell: `set -e; ${shell}` }] });
const paths = ({ files }) => files.map(({ path }) => path);

test("a job waits without a place or a deadline, then starts from the first's result and the user's newer edits", async () => {
  await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: "2" } });
  const gate = repo.gate();
  repo.cursor.script([
    turn("first", "echo one > a.txt", ...gate.steps),
    turn("second", "cat a.txt mine.txt > b.txt"),
    turn("third", "cat a.txt b.txt > c.txt"),
  ]);
  const first = await repo.json("delegate", "first");
  repo.write("mine.txt", "mine\n");
  const second = await repo.json("delegate", "second", "--after", first.id);
  const third = await repo.json("delegate", "third", "--after", second.id);
  await gate.reached();
  expect((await repo.job("other")).state).toBe("done");
  expect(await repo.json("status", second.id)).toMatchObject({
    state: "queued",
    started_at: null,
    phase: `waiting for job ${first.id}`,
    after: first.id,
  });
  gate.open();
  expect(paths(await repo.json("wait", third.id))).toEqual(["c.txt"]);
  expect(paths(await repo.json("result", second.id))).toEqual(["b.txt"]);
  expect((await repo.run("diff", third.id)).stdout).toContain("+one\n+one\n+mine\n");

  const { error } = await repo.json("apply", third.id);
  expect(error).toMatchObject({
    code: "first_not_applied",
    fix: `claudor apply ${first.id} ${second.id} ${third.id}`,
  });
  expect(repo.has("c.txt")).toBe(false);
  await repo.sh(`${error.fix} --check`);
  await repo.sh(error.fix);
  expect(repo.read("c.txt")).toBe("one\none\nmine\n");
});

test("it does not start after a failed proof, and does once both are resumed", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([turn("first", "echo bad > a.txt", ...gate.steps)]);
  const first = await repo.json("delegate", "first", "--proof", "grep -q good a.txt");
  const { id } = await repo.json("delegate", "second", "--after", first.id);
  gate.open();
  expect(await repo.json("wait", id)).toMatchObject({ attempts: 0, error: { code: "first_failed" } });
  expect((await repo.json("delegate", "third", "--after", first.id)).error.code).toBe("first_failed");

  repo.cursor.script([turn("mend", "echo good > a.txt"), turn("second", "cp a.txt b.txt")]);
  const mended = await repo.json("resume", first.id, "mend");
  const second = await repo.json("resume", id, "--wait");
  expect(second).toMatchObject({ state: "done", after: mended.id, files: [{ path: "b.txt" }] });
  expect((await repo.json("apply", second.id)).error.fix).toBe(`claudor apply ${mended.id} ${second.id}`);
});

test("a waiting job can be cancelled alone", async () => {
  await using repo = await sandbox();
  const first = await repo.pausedJob();
  const { id } = await repo.json("delegate", "second", "--after", first.id);
  await eventually(async () => (await repo.json("status", id)).phase);
  expect((await repo.json("cancel", id)).state).toBe("cancelled");
  expect((await repo.json("status", first.id)).state).toBe("running");
});

test("after an applied job it starts from the checkout, and the first is pruned only once it has landed", async () => {
  await using repo = await sandbox();
  const first = await repo.jobRunning("echo one > a.txt", "--apply");
  repo.write("a.txt", "edited\n");
  const second = await repo.jobRunning("cp a.txt b.txt", "--after", first.id);
  expect((await repo.json("prune", "--all")).pruned).toEqual([]);
  await repo.run("apply", second.id);
  expect(repo.read("b.txt")).toBe("edited\n");
  expect((await repo.json("prune", "--all")).pruned).toContain(first.id);
  expect((await repo.json("delegate", "more", "--after", first.id)).error.code).toBe("unknown_job");
});

test("--apply holds it while the first is pending, and a discarded first is not forgotten", async () => {
  await using repo = await sandbox();
  const first = await repo.jobRunning("echo one > a.txt");
  const second = await repo.jobRunning("echo two > b.txt", "--after", first.id, "--apply");
  expect(second).toMatchObject({ applied: false, stopped: expect.stringContaining(first.id) });
  expect((await repo.json("resume", second.id, "--rebase")).error.code).toBe("first_not_applied");
  await repo.run("discard", first.id);
  await repo.run("prune", "--all");
  const { error } = await repo.json("apply", second.id);
  expect(error.message).toContain("discarded");
  expect(error.fix).toEndWith(`claudor resume ${second.id} --rebase`);
  expect(await repo.json("resume", second.id, "--rebase", "--wait")).toMatchObject({ applied: true });
  expect(Object.keys(repo.listing()).sort()).toEqual(["README.md", "b.txt"]);
});

test("it starts from the winner of a race, and may edit what that wrote", async () => {
  await using repo = await sandbox();
  repo.cursor.script([
    { model: "composer-2.5", when: "first", steps: [{ shell: "echo good > a.txt" }] },
    turn("second", "echo quite different > a.txt"),
  ]);
  const entrants = ["--with", "cursor:composer-2.5", "--with", "cursor:grok-4.7-high"];
  const race = await repo.json("race", "first", ...entrants, "--proof", "grep -q good a.txt");
  const second = await repo.job("second", "--after", race.id);
  expect(second).toMatchObject({ files: [{ path: "a.txt", status: "modified" }], warnings: [] });
  expect((await repo.json("apply", second.id)).error.fix).toBe(`claudor apply ${race.id} ${second.id}`);
  await repo.run("apply", race.id, second.id);
  expect(repo.read("a.txt")).toBe("quite different\n");
});

test.each([
  ["is cancelled", "cancel"],
  ["is discarded", "discard"],
])("it does not start after a job that %s", async (_, command) => {
  await using repo = await sandbox();
  const first = await repo.pausedJob([{ write: "a.txt", content: "half" }]);
  if (command === "discard") await finish(repo, first);
  await repo.run(command, first.id);
  expect((await repo.json("delegate", "second", "--after", first.id)).error.code).toBe("first_failed");
});

test("no commit holds it without the first, which may be applied and yet in no commit", async () => {
  await using repo = await sandbox();
  const first = await repo.jobRunning("echo one > a.txt", "--apply");
  const second = await repo.jobRunning("cp a.txt b.txt", "--after", first.id);
  const { error } = await repo.json("apply", second.id, "--commit");
  expect(error).toMatchObject({
    code: "first_not_applied",
    fix: `claudor apply ${first.id} ${second.id} --commit`,
  });
  await repo.sh(error.fix);
  expect(await repo.git("log", "-2", "--format=", "--name-only")).toBe("b.txt\na.txt");
});
