import { expect, test } from "bun:test";
import { skipRealAgent } from "../support/real-agents.ts";
import { eventually, isAlive, sandbox } from "../support/sandbox.ts";
import { withRealAgent } from "../support/verdicts.ts";

const MODELS = ["composer-2.5", "grok-4.7-high", "gpt-5.6-sol-high"];
const RACE = ["race", "answer", ...MODELS.flatMap((model) => ["--with", `cursor:${model}`])];
const PROOF = ["--proof", "grep -qx 42 answer"];
const write = (content: string) => ({ write: "answer", content });

test.skipIf(skipRealAgent("claude") || skipRealAgent("codex"))(
  "Cursor, the real Codex and the real Claude Code race at once, from one snapshot",
  async () => {
    await using repo = await sandbox();
    const gate = repo.gate();
    const go = Promise.withResolvers();
    repo.cursor.script([{ steps: [...gate.steps, write("41\n")] }]);
    using codex = withRealAgent(repo, "codex", [{ shell: "echo 42 > answer", gate: go.promise }]);
    using claude = withRealAgent(repo, "claude", [
      { shell: "printf '42\\nmore\\n' > answer", gate: go.promise },
    ]);
    const started = await repo.run(
      "race",
      "answer",
      "--with",
      "cursor:composer-2.5",
      "--with",
      "codex",
      "--with",
      "claude",
      ...PROOF,
    );
    expect(started.stderr).toContain("up to 9 agent turns");
    await eventually(() => gate.isReached() && codex.requests.length > 0 && claude.requests.length > 0);
    gate.open();
    go.resolve();

    const id = started.stdout.trim();
    const job = await repo.json("wait", id);
    expect(job.entrants.map(({ agent, proof_passed }) => [agent, proof_passed])).toEqual([
      ["cursor", false],
      ["codex", true],
      ["claude", true],
    ]);
    expect(job).toMatchObject({
      winner: job.entrants[1].id,
      reason: expect.stringContaining("smallest change"),
    });
    expect((await repo.run("result", id)).stdout).toMatch(
      /proof +findings +lines +time +tokens +cost[\s\S]*Winner: /,
    );
    await repo.run("apply", id);
    expect(repo.read("answer")).toBe("42\n");
    expect((await repo.json("prune", "--all")).pruned).toHaveLength(4);
  },
);

test("one entrant's failure stops no other, and gutting a test does not win", async () => {
  await using repo = await sandbox({
    files: { "a.test.js": "x" },
    cursor: [
      { model: MODELS[0], fail: "auth" },
      { model: MODELS[1], steps: [write("42\n"), { remove: "a.test.js" }] },
      { model: MODELS[2], steps: [write("42\n1\n2\n3\n")] },
    ],
  });
  const job = await repo.json(...RACE, ...PROOF, "--apply", "--wait");
  expect(job).toMatchObject({
    state: "done",
    applied: true,
    winner: job.entrants[2].id,
    entrants: [{ error: { code: "auth" } }, { proof_passed: true }, {}],
  });
  repo.cursor.script([{ steps: [{ write: "more", content: "x" }] }]);
  expect(await repo.json("resume", job.id, "go on", "--wait")).toMatchObject({
    model: MODELS[2],
    files: [{ path: "more" }],
  });
});

test("without evidence there is no winner, and any entrant can be applied", async () => {
  await using repo = await sandbox({ cursor: MODELS.map((model) => ({ model, steps: [write(model)] })) });
  const job = await repo.json(...RACE, "--wait");
  expect(job).toMatchObject({ winner: null, files: [] });
  expect((await repo.json("prune", "--all")).pruned).toEqual([]);
  await repo.run("apply", job.entrants[1].id);
  expect(repo.read("answer")).toBe(MODELS[1]);
  expect((await repo.run(...RACE, "--proof", "false", "--wait")).code).toBe(3);
  expect((await repo.run(...RACE, "--first")).code).toBe(2);
  expect((await repo.run("race", "answer", "--with", "cursor")).code).toBe(2);
});

test("--first cancels the rest when one passes", async () => {
  await using repo = await sandbox();
  const gates = MODELS.map(() => repo.gate());
  repo.cursor.script(MODELS.map((model, at) => ({ model, steps: [...gates[at].steps, write("42\n")] })));
  const { id } = await repo.json(...RACE, ...PROOF, "--first");
  await Promise.all(gates.map((gate) => gate.reached()));
  gates[1].open();
  const job = await repo.json("wait", id);
  expect(job.entrants.map(({ state }) => state)).toEqual(["cancelled", "done", "cancelled"]);
  expect(job.winner).toBe(job.entrants[1].id);
});

test("cancel on the race stops every entrant", async () => {
  await using repo = await sandbox();
  const gates = MODELS.map(() => repo.gate());
  repo.cursor.script(gates.map(({ steps }) => ({ steps })));
  const { id } = await repo.json(...RACE);
  await Promise.all(gates.map((gate) => gate.reached()));
  const job = await repo.json("cancel", id);
  expect([job, ...job.entrants].map(({ state }) => state)).toEqual(Array(4).fill("cancelled"));
  expect(repo.cursor.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test("the race says what its winner's change takes away, and where its ignored files are", async () => {
  const steps = [write("42\n"), { write: "notes", content: "old\n" }, { write: "out/report", content: "r" }];
  await using repo = await sandbox({
    files: { notes: "old\n", ".gitignore": "out/\n" },
    cursor: [{ steps, repeat: true }],
  });
  repo.write("notes", "mine\n");
  const job = await repo.json(...RACE, ...PROOF, "--wait");
  expect(job).toMatchObject({
    warnings: ["The change takes away your uncommitted work in notes."],
    ignored_files: ["out/"],
  });
  for (const command of ["result", "apply"]) {
    const [, folder] = (await repo.run(command, job.id)).stdout.match(/kept in (.+)/);
    expect(await Bun.file(`${folder}/out/report`).text()).toBe("r");
  }
});
