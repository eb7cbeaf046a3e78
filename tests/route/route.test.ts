import { expect, test } from "bun:test";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openStore } from "../support/inside.ts";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

const inClaude = (options = {}) => sandbox({ env: { CLAUDECODE: "1" }, ...options });

test.each([
  [
    "task",
    "delegate",
    "claudor delegate --agent cursor --model composer-2.5 'it'\\''s stuck; review the plan'",
  ],
  ["plan", "second-opinion", "claudor review --with cursor:composer-2.5 --host claude"],
  [
    "code",
    "second-opinion",
    "claudor inspect --with cursor:composer-2.5 --host claude 'it'\\''s stuck; review the plan'",
  ],
  [
    "stuck",
    "investigate",
    "claudor ask --agent cursor --model grok-4.7-high 'it'\\''s stuck; review the plan'",
  ],
  ["feature", "loop", "claudor loop start --with cursor:composer-2.5 --host claude"],
])("the %s situation, not the task's words, leads to %s", async (situation, action, command) => {
  await using repo = await inClaude({ cursor: [{ answer: APPROVED }] });
  const advice = await repo.json("route", "it's stuck; review the plan", "--situation", situation);
  expect(advice).toMatchObject({
    action,
    command,
    reason: expect.stringContaining("As of 2027-01"),
    alternative: { agent: "cursor" },
  });
  expect(repo.cursor.calls()).toEqual([]);
  repo.write("PLAN.md", "A plan");
  await repo.sh(command);
});

test("a cache that is damaged, or cannot be written, costs only time", async () => {
  await using repo = await inClaude();
  const cache = join(repo.state, "cache");
  const route = () => repo.json("route", "a task");
  const advice = await route();
  expect(advice).toMatchObject({ agent: "cursor" });

  const probes = readdirSync(cache).filter((name) => name.startsWith("probe-"));
  expect(probes).not.toEqual([]);
  for (const damage of ["{", "{}"]) {
    for (const name of probes) writeFileSync(join(cache, name), damage);
    expect(await route()).toEqual(advice);
  }

  // A file in the folder's place refuses root too, which permissions do not.
  rmSync(cache, { recursive: true });
  writeFileSync(cache, "");
  expect(await route()).toEqual(advice);

  repo.write(".gitignore", "node_modules\n");
  repo.write("node_modules/left-pad/index.js", "");
  const job = await repo.job("a task");
  expect(job).toMatchObject({ state: "done" });
});

test("--run does that one handoff", async () => {
  await using repo = await inClaude();
  const job = await repo.json("route", "-", "--priority", "depth", "--run", { stdin: "--not a flag" });
  expect(job).toMatchObject({ role: "delegate", model: "grok-4.7-high", title: "--not a flag" });
  expect(await repo.json("status")).toHaveLength(1);
  expect((await repo.run("route", "--run")).code).toBe(2);
});

test("with nobody independent and signed in, it says to stay", async () => {
  await using repo = await inClaude();
  repo.cursor.set({ signedIn: false });
  expect(await repo.json("route", "x")).toMatchObject({
    action: "stay",
    unavailable: ["cursor is not signed in", "claude is not installed", "codex is not installed"],
  });
  expect((await repo.run("route", "x", "--run")).code).toBe(3);
});

test("it leaves out the host's vendor, a model that the account lacks, and one that ran out of quota", async () => {
  await using repo = await inClaude({ cursor: [{ fail: "quota" }] });
  expect(await repo.json("route", "x", "--host", "cursor", "--host-model", "composer-2.5")).toMatchObject({
    model: "grok-4.7-high",
    alternative: null,
  });
  expect((await repo.json("route", "x", { env: { CLAUDOR_CURSOR_MODEL: "gpt-99" } })).unavailable).toContain(
    "cursor:gpt-99 is not offered to this account",
  );
  await repo.job("x");
  expect((await repo.json("route", "x")).model).toBe("grok-4.7-high");
  await repo.job("x");
  expect((await repo.json("route", "x")).model).toBe("composer-2.5");
});

test("this user's measured times and proof results overrule the starting knowledge", async () => {
  await using repo = await inClaude();
  const thrice = (...flags) => Promise.all([1, 2, 3].map(() => repo.job("x", ...flags)));
  await thrice();
  expect((await repo.json("route", "x", "--priority", "speed")).model).toBe("composer-2.5");
  using store = openStore(repo);
  store.run("PRAGMA busy_timeout = 30000; UPDATE history SET elapsed_ms = 1200000");
  expect(await repo.json("route", "x", "--priority", "speed")).toMatchObject({
    model: "grok-4.7-high",
    alternative: { reason: expect.stringContaining("20m") },
  });

  repo.cursor.script([{ steps: [{ write: "a", content: "a" }], repeat: true }]);
  await thrice("--model", "grok-4.7-high", "--proof", "false");
  expect((await repo.json("route", "x", "--priority", "depth")).model).toBe("composer-2.5");
  await thrice("--proof", "false");
  expect((await repo.json("route", "x")).action).toBe("stay");
});

test("for code, it leaves out the vendor that wrote it, not only the host's", async () => {
  await using repo = await sandbox({ env: { CLAUDECODE: "1" } });
  await repo.jobRunning("echo x > new.js", "--apply");
  expect(await repo.json("route", "--situation", "code")).toMatchObject({
    model: "grok-4.7-high",
    unavailable: expect.arrayContaining(["cursor:composer-2.5 is no second vendor"]),
  });
});
