// What befalls a child is never its parent's own ending.
import { expect, test } from "bun:test";
import { approved, FIXED, GROK, loopRun, planned } from "../loop/support.ts";
import { kill, openStore, supervisorOf } from "../support/inside.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

function childrenOf(repo: Sandbox, id: string): string[] {
  using store = openStore(repo);
  return store.query("SELECT id FROM jobs WHERE parent = ? ORDER BY seq").values(id).flat();
}

test.each([
  ["cancelled", (repo, id) => repo.run("cancel", id)],
  ["crashed", async (repo, id) => kill(await supervisorOf(repo, id))],
])("a job whose inspector is %s has failed, and keeps its change unapplied", async (state, stop) => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([{ steps: [{ write: "new", content: "x" }] }, { steps: gate.steps }]);
  const { id } = await repo.json("delegate", "x", "--model", "composer-2.5", "--reviewer", GROK, "--apply");
  await gate.reached();
  const [inspector] = childrenOf(repo, id);
  await stop(repo, inspector);

  expect(await repo.json("wait", id)).toMatchObject({
    state: "failed",
    error: { code: `child_${state}`, message: expect.stringContaining("inspection") },
    files: [{ path: "new" }],
    applied: false,
  });
  expect((await repo.json("status", inspector)).state).toBe(state);
});

test.each([
  ["a race", ["race", "x", "--with", "cursor:composer-2.5", "--with", GROK], 2, "race_failed"],
  [
    "a panel",
    ["review", "--with", "cursor:composer-2.5", "--with", GROK, "--background"],
    2,
    "panel_incomplete",
  ],
  ["an unattended loop", [...loopRun("x", "true"), "--background"], 1, "child_cancelled"],
])("%s whose children are cancelled has failed", async (_name, args, count, code) => {
  await using repo = await planned([], args[0] === "loop" ? { env: {} } : {});
  const gates = Array.from({ length: count }, () => repo.gate());
  repo.cursor.script(gates.map(({ steps }) => ({ steps })));
  const { id, error } = await repo.json(...args);
  expect(error).toBeNull();
  await Promise.all(gates.map((gate) => gate.reached()));
  for (const child of childrenOf(repo, id)) await repo.run("cancel", child);
  expect(await repo.json("wait", id)).toMatchObject({ state: "failed", error: { code } });
});

test("an inspection whose proof is cancelled has failed, and approves nothing", async () => {
  await using repo = await approved([{ answer: APPROVED }]);
  const gate = repo.gate();
  repo.write("add.js", FIXED);
  await repo.run("loop", "start", "--proof", gate.command);
  const { id, error } = await repo.json("inspect", "--background");
  expect(error).toBeNull();
  await gate.reached();
  await repo.run("cancel", childrenOf(repo, id)[0]);
  expect(await repo.json("wait", id)).toMatchObject({ state: "failed", error: { code: "child_cancelled" } });
  expect((await repo.run("check", "--code")).code).not.toBe(0);
});
