import { expect, test } from "bun:test";
import { openStore } from "../support/inside.ts";
import { skipRealAgent } from "../support/real-agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED, withRealAgent } from "../support/verdicts.ts";

test("usage sums by agent and model, counts each turn once, outlives pruning, and keeps the unknown unknown", async () => {
  await using repo = await sandbox({
    cursor: [
      { steps: [{ write: "a", content: "a" }] },
      { answer: APPROVED },
      { steps: [{ write: "b", content: "b" }], usage: null, repeat: true },
    ],
  });
  await repo.job("one", "--proof", "true", "--reviewer", "cursor:grok-4.7-high", "--apply");
  await repo.job("two", "--proof", "false");
  await repo.run("prune", "--all");

  expect(await repo.json("usage")).toMatchObject([
    {
      agent: "cursor",
      model: "composer-2.5",
      jobs: 2,
      input_tokens: 1200,
      jobs_without_tokens: 1,
      cost_usd: null,
      proofs: 2,
      proofs_passed: 1,
    },
    { agent: "cursor", model: "grok-4.7-high", jobs: 1, input_tokens: 1200, proofs: 0 },
  ]);
  expect((await repo.run("usage")).stdout).toMatch(/composer-2.5 +2 .* 1200\+ +340\+ +unknown +1\/2/);
  expect(await repo.json("usage", "--since", "1ms")).toEqual([]);
  expect((await repo.run("usage", "--since", "week")).code).toBe(2);
});

test.skipIf(skipRealAgent("claude"))("a cost that the agent reports is shown", async () => {
  await using repo = await sandbox();
  using _claude = withRealAgent(repo, "claude");
  const { usage } = await repo.job("hello", "--agent", "claude");
  expect(usage.cost_usd).toBeGreaterThan(0);
  expect((await repo.json("usage"))[0].cost_usd).toBe(usage.cost_usd);
});

test("--since cuts at its very moment, inside an hour too", async () => {
  await using repo = await sandbox();
  await repo.run("status");
  using store = openStore(repo);
  for (let minutes = 5; minutes < 300; minutes += 10) {
    const ended = Date.now() - minutes * 60_000;
    store.run(
      "INSERT INTO history VALUES (?, 'j', 'claude', NULL, 'ask', 'done', NULL, NULL, 9, 100, 10, 0.5, 1)",
      [ended],
    );
  }
  expect(await repo.json("usage", "--since", "130m")).toMatchObject([
    { model: null, jobs: 13, input_tokens: 1300, cost_usd: 6.5, proofs_passed: 13 },
  ]);
});
