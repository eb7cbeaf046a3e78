// One damaged record is reported and skipped. It takes nothing else with it, and is never deleted.
import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { claudeSession } from "../hooks/sessions.ts";
import { approved, codeCheck, FIXED } from "../loop/support.ts";
import { editRecord, entries, openStore, pinOwners, readRecord, supervisorGone } from "../support/inside.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

function sql(repo: Sandbox, statement: string, ...values: string[]) {
  using store = openStore(repo);
  return store.query(statement).values(...values);
}

async function quietJob(repo: Sandbox, script: string, ...flags) {
  const job = await repo.jobRunning(script, ...flags);
  await supervisorGone(repo, job.id);
  return job;
}

test.each([
  ["is cut short", "substr(record, 1, 99)", "it is not JSON"],
  ["is null", "'null'", "it is not an object"],
  ["lacks a field", "json_remove(record, '$.files')", "files is not a list"],
  [
    "has bad parameters",
    "json_set(record, '$.inner.work.params.apply', 'no')",
    "inner.work.params.apply is not",
  ],
  ["is of an unknown kind", "json_set(record, '$.inner.work.name', 'other')", "inner.work.name is not"],
])("a job whose record %s is skipped, and kept with its work", async (_, damage, words) => {
  await using repo = await sandbox();
  const bad = await quietJob(repo, "touch a", "--apply");
  const good = await quietJob(repo, "true");
  sql(repo, `UPDATE jobs SET record = ${damage} WHERE id = ?`, bad.id);

  const { stdout, stderr, code } = await repo.run("status", "--json");
  expect([code, JSON.parse(stdout)]).toMatchObject([0, [{ id: good.id }]]);
  for (const part of [bad.id, words, "change.patch"]) expect(stderr).toContain(part);
  expect((await repo.json("apply", bad.id)).error.code).toBe("record_damaged");
  expect((await repo.json("ask", "x", "--session", "nope")).error.code).not.toBe("internal");

  expect((await repo.json("prune", "--all")).pruned).toEqual([good.id]);
  expect(sql(repo, "SELECT id FROM jobs")).toEqual([[bad.id]]);
  expect(repo.has(`${repo.state}/jobs/${bad.id}/change.patch`)).toBe(true);
  expect(pinOwners(repo)).toContain(bad.id);
});

test.each(["'{'", "json_set(record, '$.state', 'running')"])(
  "a damaged record (%s) of a job under way holds up neither the queue nor anyone's news",
  async (damage) => {
    await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: "1" } });
    await using session = claudeSession(repo);
    const bad = await quietJob(repo, "true", { env: session.env });
    sql(repo, `UPDATE jobs SET record = ${damage}, ended_at = NULL, news = 1`);
    const { id } = await repo.json("delegate", "more", { env: session.env });
    await supervisorGone(repo, id);
    const news = await session.hook("UserPromptSubmit");
    expect(news).toContain(id);
    expect(news).not.toContain(bad.id);
  },
);

test("a thread with one damaged record is not pruned at all", async () => {
  await using repo = await sandbox();
  const first = await quietJob(repo, "true");
  await supervisorGone(repo, (await repo.json("resume", first.id, "more", "--wait")).id);
  editRecord(repo, first.id, "$.usage", "much");
  expect((await repo.json("prune", "--all")).pruned).toEqual([]);
});

test("fields from a later version survive a read and a write", async () => {
  await using repo = await approved([{ answer: APPROVED }]);
  const [{ id }] = await repo.json("status");
  await supervisorGone(repo, id);
  const paths = [
    "$.later",
    "$.inner.later",
    "$.inner.details.later",
    "$.inner.work.params.later",
    "$.review.later",
  ];
  for (const path of paths) editRecord(repo, id, path, 7);
  editRecord(repo, id, "$.inner.read", false);
  sql(repo, "UPDATE documents SET value = json_set(value, '$.later', 7) WHERE kind = 'loop'");
  await repo.run("result", id);
  repo.write("PLAN.md", "# Another plan\n");
  await repo.run("review");

  expect(readRecord(repo, id).inner.read).toBe(true);
  for (const path of paths)
    expect(sql(repo, "SELECT record ->> ? FROM jobs WHERE id = ?", path, id)).toEqual([[7]]);
  expect(
    sql(
      repo,
      "SELECT value ->> 'later', json_array_length(value, '$.reviews') FROM documents WHERE kind = 'loop'",
    ),
  ).toEqual([[7, 2]]);
});

test.each([
  "substr(value, 2)",
  "json_remove(value, '$.inspections[0].tree')",
  "json_set(value, '$.inspections[0].review.independence', 'maybe')",
])("a damaged loop (%s) approves nothing, and is kept when the next begins", async (damage) => {
  await using repo = await approved([{ answer: APPROVED, repeat: true }]);
  repo.write("add.js", FIXED);
  await repo.run("inspect");
  expect(await codeCheck(repo)).toBe("approved");
  const damaged = sql(repo, `UPDATE documents SET value = ${damage} WHERE kind = 'loop' RETURNING value`);

  for (const flags of [[], ["--code"]]) {
    const { code, stderr } = await repo.run("check", ...flags);
    expect(code).not.toBe(0);
    expect(stderr).toContain("loop record");
  }
  expect((await repo.run("review")).code).toBe(0);
  expect(sql(repo, "SELECT value FROM damaged_documents")).toEqual(damaged);
});

test("a damaged session is written again, and stops no other", async () => {
  await using repo = await sandbox();
  await using first = claudeSession(repo);
  await using second = claudeSession(repo);
  await first.hook("SessionStart");
  sql(repo, "UPDATE documents SET value = '{'");
  for (const session of [second, first]) await session.hook("SessionStart");
  expect(sql(repo, "SELECT json_valid(value) FROM documents WHERE kind = 'session'")).toEqual([[1], [1]]);
});

test("with its work.json damaged, a copy is resumed, and the edits in it are saved", async () => {
  await using repo = await sandbox();
  const { id, workspace } = await quietJob(repo, "touch a");
  repo.write(`${workspace}/mine`, "by hand\n");
  repo.write(`${repo.state}/threads/${id}/work.json`, '{"root":');
  const { stdout, stderr } = await repo.run("resume", id, "more", "--wait", "--json");
  expect(stderr).toContain("work.json is damaged");
  const { files, saved } = JSON.parse(stdout);
  expect(files).toMatchObject([{ path: "a" }]);
  expect(await Bun.file(saved[0].path).text()).toContain("+by hand");
});

test("a damaged journal of a landing holds back the next, which would delete the replaced files", async () => {
  await using repo = await sandbox();
  const { id } = await quietJob(repo, "touch a");
  sql(repo, "INSERT INTO documents VALUES ('landing', ?, '{')", repo.root);
  repo.write(".claudor-landing/old/file", "the only copy\n");
  expect((await repo.json("apply", id)).error.code).toBe("record_damaged");
  expect(repo.has(".claudor-landing/old/file")).toBe(true);
  await repo.sh("rm -r .claudor-landing");
  expect((await repo.json("apply", id)).applied).toBe(true);
});

test("a damaged receipt is reported and kept, and setup goes on", async () => {
  await using repo = await sandbox();
  mkdirSync(`${repo.home}/.claude`);
  await repo.run("setup", "--yes");
  const [name] = entries(`${repo.state}/setup`);
  repo.write(`${repo.state}/setup/${name}`, '{"files":[]}');
  const { code, stderr } = await repo.run("setup", "--yes");
  expect([code, stderr]).toEqual([0, expect.stringContaining(`${name} is damaged`)]);
  expect(Object.values(repo.listing(`${repo.state}/setup`))).toContain('{"files":[]}');
});
