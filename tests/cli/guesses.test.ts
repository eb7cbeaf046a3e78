import { afterAll, expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";

const repo = await sandbox({ files: { "PLAN.md": "# Plan\n" } });
afterAll(() => repo[Symbol.asyncDispose]());
await repo.sh("git switch -qc feature; git commit -qm work --allow-empty; git switch -q main");
const { id } = await repo.jobRunning("echo a > a.txt");

test("bare claudor fits one screen, and its commands exist", async () => {
  const { stdout, code } = await repo.run();
  const lines = stdout.split("\n");
  expect([code, lines.length <= 24, lines.filter((line) => line.length > 80)]).toEqual([0, true, []]);
  const names = stdout.match(/(?<=^ {2}claudor )\w+/gm);
  expect(names).toEqual(expect.arrayContaining(["setup", "init", "delegate", "status", "apply"]));
  for (const name of names) expect((await repo.run(name, "--help")).code).toBe(0);
});

test.each([
  [["proof", "ID"], "claudor proof --job ID"],
  [["inspect", "ID"], "claudor resume ID"],
  [["review", "feature"], "claudor inspect --range main..feature"],
  [["review", "PLAN.md"], "claudor review --plan PLAN.md"],
  [["loop", "run", "add it", "--wait"], "claudor loop run 'add it'\n"],
  [["delegate", "add it", "--background"], "claudor delegate 'add it'\n"],
  [["inspect", "--reviewer", "codex"], "Did you mean --with?"],
  [["ls"], "Did you mean status?"],
  [["commit", "ID"], "Did you mean apply --commit?"],
  [["fix the $parser"], "claudor delegate 'fix the $parser'"],
  [["ID"], "claudor result ID"],
])("%j names the command that was meant, and starts nothing", async (typed, meant) => {
  const { code, stderr } = await repo.run(...typed.map((word) => word.replace("ID", id)));
  expect([code, stderr]).toEqual([2, expect.stringContaining(meant.replace("ID", id))]);
  expect(await repo.json("status")).toHaveLength(1);
  expect(repo.has("PLAN-REVIEW-LOG.md")).toBe(false);
});
