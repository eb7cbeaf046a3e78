import { expect, test } from "bun:test";
import { connect } from "../mcp/connect.ts";
import { sandbox } from "../support/sandbox.ts";
import { revise } from "../support/verdicts.ts";
import { PROOF, RENAME, SHELL_PROJECT } from "./support.ts";

async function jobsRunning(repo, scripts, ...flags) {
  const ids = [];
  for (const script of scripts) ids.push((await repo.jobRunning(script, ...flags)).id);
  return ids;
}

test("apply lands in order, and stops at the first that cannot land", async () => {
  await using repo = await sandbox();
  const [a, b, c] = await jobsRunning(repo, ["echo a > same", "echo b > same", "echo c > c"]);
  const stop = { code: "conflict", job: b, not_tried: [c] };
  expect((await repo.json("apply", a, b, c, "--check")).error).toMatchObject({ ...stop, landed: [] });
  expect((await repo.json("apply", a, "nosuchjob")).error.code).toBe("unknown_job");
  expect(repo.has("same")).toBe(false);

  const { stdout, stderr, code } = await repo.run("apply", a, b, c);
  expect([code, repo.read("same"), repo.has("c")]).toEqual([3, "a\n", false]);
  expect(stdout).toContain(`Applied ${a}`);
  expect(stderr).toContain(`Not tried: ${c}`);
  await repo.run("undo", a);
  expect((await repo.json("apply", c, b)).map(({ id, applied }) => [id, applied])).toEqual([
    [c, true],
    [b, true],
  ]);
});

test("with --prove, each lands only if the merged files pass the job's proof or the repository's", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT });
  const [a, b] = await jobsRunning(repo, ["echo old > use2.sh", "echo old > use3.sh"]);
  const [c] = await jobsRunning(repo, [RENAME], ...PROOF);
  expect((await repo.run("apply", c, a, "--prove")).code).toBe(2);
  await repo.run("config", "proof", "sh test.sh");
  const { error } = await repo.json("apply", a, b, c, "--prove");
  expect(error).toMatchObject({ code: "proof_failed", job: c, landed: [a, b] });
  expect((await repo.json("status", b)).landing).toMatchObject({
    proof: { evidence: "keeps" },
    unproved: [],
  });
  await repo.sh("sh test.sh");
  expect((await repo.json("status")).map(({ id }) => id)).toEqual([c, b, a]);
});

test("wait --all takes the jobs that are running or unread", async () => {
  await using repo = await sandbox();
  await repo.jobRunning("true");
  expect(await repo.json("wait", "--all")).toEqual([]);
  const [ended, running] = [await repo.pausedJob(), await repo.pausedJob()];
  ended.open();
  await repo.run("logs", ended.id, "--follow");
  const waiting = repo.json("wait", "--all");
  running.open();
  expect((await waiting).map(({ id, state }) => [id, state])).toEqual([
    [ended.id, "done"],
    [running.id, "done"],
  ]);
  expect((await repo.run("wait", ended.id, "--all")).code).toBe(2);
});

test("no job starts after one that its reviewer sent back", async () => {
  await using repo = await sandbox({
    cursor: [
      { model: "composer-2.5", steps: [{ write: "a.txt", content: "one\n" }], repeat: true },
      { model: "grok-4.7-high", answer: revise({ path: "a.txt" }), repeat: true },
    ],
  });
  const first = await repo.job("do it", "--model", "composer-2.5", "--reviewer", "cursor:grok-4.7-high");
  expect(first).toMatchObject({ error: null, review: { verdict: "REVISE" } });
  expect((await repo.json("delegate", "more", "--after", first.id)).error.code).toBe("first_failed");
});

test("MCP waits for all, and lands several, proved or in part", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT });
  const [a, b] = await jobsRunning(repo, ["echo old > use2.sh; touch notes", RENAME], ...PROOF);
  await using mcp = await connect(repo);
  expect((await mcp.call("apply", { id: a, only: ["notes"] })).text).toContain("Still pending: use2.sh");
  const { text, isError } = await mcp.call("apply", { id: `${a} ${b}`, prove: true });
  expect([isError, text]).toEqual([true, expect.stringMatching(`Applied ${a}.*Job ${b} is held`)]);
  const paused = await repo.pausedJob();
  paused.open();
  expect((await mcp.call("wait", { all: true })).text).toContain(`${paused.id} ✓ done`);
});

test("MCP chains jobs and commits them to a branch, but offers no push and no command", async () => {
  await using repo = await sandbox();
  const first = await repo.jobRunning("echo one > a.txt");
  await using mcp = await connect(repo);
  repo.cursor.script([{ steps: [{ shell: "cp a.txt b.txt" }] }]);
  await mcp.call("delegate", { task: "copy it", agent: "cursor", after: first.id, wait: true });
  const second = (await repo.json("status")).find(({ after }) => after === first.id);
  const id = `${first.id} ${second.id}`;
  expect((await mcp.call("apply", { id, pr: true })).isError).toBe(true);
  for (const tool of ["run", "open"])
    expect(
      await mcp.call(tool, { id: first.id }).then(
        ({ isError }) => isError,
        () => true,
      ),
    ).toBe(true);
  expect(repo.has("a.txt")).toBe(false);
  await mcp.call("apply", { id, branch: "both" });
  expect([await repo.git("show", "both:b.txt"), await repo.git("status", "--short")]).toEqual(["one", ""]);
});
