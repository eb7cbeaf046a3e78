import { expect, test } from "bun:test";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openStore } from "../support/inside.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";

const FIXTURE = join(import.meta.dir, "../fixtures/store-1");

/** Installs the fixture, with the snapshots that its repository held, and returns its records. */
async function installFormat1(repo: Sandbox) {
  cpSync(join(FIXTURE, "jobs"), join(repo.state, "jobs"), { recursive: true });
  using store = openStore(repo);
  const dump = readFileSync(join(FIXTURE, "claudor.sql"), "utf8");
  store.run(dump.replaceAll("/home/user/project", repo.root).replaceAll("/home/user", repo.home));
  const records = store
    .query("SELECT record FROM jobs ORDER BY seq")
    .all()
    .map(({ record }) => JSON.parse(record));
  for (const { id, tree } of records) {
    await repo.sh(`git apply --cached --allow-empty ${repo.state}/jobs/${id}/change.patch
      test $(git write-tree) = ${tree}; git update-ref refs/claudor/${id}/tree ${tree}; git reset -q`);
  }
  repo.write("hello.txt", "Hello\n");
  return records;
}

test("a format 1 store opens whole, and its jobs can still be read, applied, undone and pruned", async () => {
  await using repo = await sandbox();
  const records = await installFormat1(repo);
  const [done, applied, unapplied, failed] = records;
  expect((await repo.json("status")).reverse()).toMatchObject(records.map(({ inner, ...facts }) => facts));
  expect((await repo.run("result", done.id)).stdout).toContain("It is an empty project.");
  expect((await repo.run("logs", applied.id)).stdout).toContain("Added hello.txt.");
  expect((await repo.run("diff", failed.id)).stdout).toContain("+MIT");

  await repo.run("apply", unapplied.id);
  await repo.run("undo", applied.id);
  expect(repo.listing()).toEqual({ "README.md": "# Project\n", "bye.txt": expect.stringContaining("Adieu") });
  expect((await repo.json("prune", "--all")).pruned.sort()).toEqual([done.id, unapplied.id].sort());
  expect((await repo.json("result", failed.id)).error).toMatchObject({
    code: "quota",
    resets_at: "2/1/2027",
  });

  expect((await repo.job("a new job")).state).toBe("done");
  using store = openStore(repo);
  expect(store.query("SELECT job FROM history").values().flat()).toEqual(
    expect.arrayContaining(records.map(({ id }) => id)),
  );
});

test("migrating a format 1 store gives the tables and indexes of a new one", async () => {
  await using old = await sandbox();
  await using fresh = await sandbox();
  await installFormat1(old);
  const schemaOf = async (repo: Sandbox) => {
    await repo.run("status");
    using store = openStore(repo);
    const statements = store
      .query("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY name")
      .values();
    return statements.map(([sql]) => sql.replace(/\s+/g, " "));
  };
  expect(await schemaOf(old)).toEqual(await schemaOf(fresh));
});

test("a format 1 store's open loop and pairing go on", async () => {
  await using repo = await sandbox();
  await installFormat1(repo);
  repo.write("PLAN.md", "# Plan\n");
  repo.write(".claudor/pair.md", "## Context\n");
  expect(await repo.json("loop", "status")).toMatchObject({
    phase: "revise",
    proof: "npm test",
    rounds: { review: { used: 1 } },
    findings: [{ id: "F1", evidence: "It loses data." }],
  });
  expect((await repo.json("pair", "status")).settings).toMatchObject({
    requested_model: "grok-4.7-high",
    gate: true,
  });
  expect(await repo.json("usage", "--since", "36500d")).toMatchObject([{ jobs: 4, input_tokens: 3600 }]);
});
