import { expect, test } from "bun:test";
import { skipRealAgent } from "../support/real-agents.ts";
import { isAlive, sandbox } from "../support/sandbox.ts";
import { APPROVED, revise, structured, withRealAgent } from "../support/verdicts.ts";

const writes = (content: string, path = "answer") => ({ steps: [{ write: path, content }] });
const PROOF =
  "echo junk > generated; echo junk >> README.md; grep -x 42 answer || { echo 'expected 42'; exit 7; }";
const GROK = ["--reviewer", "cursor:grok-4.7-high"];

test("a job that fails its proof is fixed in the same session, and lands without what the proof wrote", async () => {
  await using repo = await sandbox({ cursor: [writes("41\n"), writes("42\n")] });
  const { code, stdout, stderr } = await repo.run(
    "delegate",
    "answer",
    "--proof",
    PROOF,
    "--apply",
    "--wait",
    "--json",
  );
  const job = JSON.parse(stdout);
  expect([code, stderr]).toEqual([0, expect.stringContaining("up to 3 agent turns")]);
  expect(job).toMatchObject({
    applied: true,
    attempts: 1,
    fix_rounds: 1,
    files: [{ path: "answer" }],
    usage: { input_tokens: 2400 },
  });
  expect(job.proof).toMatchObject({ command: PROOF, passed: true, exit_code: 0, tree: job.tree });
  expect(repo.cursor.calls()[1]).toMatchObject({
    resumed: true,
    prompt: expect.stringMatching(/exit code 7[\s\S]*expected 42\n/),
  });
  expect(repo.listing()).toEqual({ "README.md": "# Project\n", answer: "42\n" });
});

test("a job that never passes does not land, and a bare resume gets the failure", async () => {
  await using repo = await sandbox({ cursor: ["39\n", "40\n", "41\n"].map((each) => writes(each)) });
  await repo.run("config", "proof", PROOF);
  const { id } = await repo.json("delegate", "answer", "--apply");
  expect(await repo.run("wait", id)).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/Proof failed with exit 7[\s\S]*expected 42[\s\S]*not applied/),
  });
  expect([repo.cursor.calls().length, repo.has("answer")]).toEqual([3, false]);

  repo.cursor.script([{ when: "expected 42", ...writes("42\n") }]);
  expect(await repo.json("resume", id, "--wait")).toMatchObject({
    applied: true,
    files: [{ path: "answer" }],
  });
});

test("a proof that hangs is stopped at its deadline, and has failed", async () => {
  await using repo = await sandbox({ cursor: [writes("42\n")], env: { CLAUDOR_PROOF_TIMEOUT: "300ms" } });
  const job = await repo.job("answer", "--proof", `echo $$ > ${repo.top}/pid; exec sleep 600`, "--apply");
  expect(job).toMatchObject({ applied: false, proof: { passed: false, exit_code: null } });
  expect(isAlive(Number(repo.read("../pid")))).toBe(false);
});

test("what a cancelled proof wrote never becomes the change, also after a resume", async () => {
  await using repo = await sandbox({ cursor: [writes("42\n")] });
  const gate = repo.gate();
  const { id } = await repo.json("delegate", "answer", "--proof", `touch generated; ${gate.command}`);
  await gate.reached();
  expect((await repo.json("diff", id)).files).toEqual([{ path: "answer", status: "added" }]);
  expect(await repo.json("cancel", id)).toMatchObject({
    state: "cancelled",
    proof: null,
    files: [{ path: "answer" }],
  });
  expect((await repo.json("resume", id, "--proof", "", "--wait")).files).toEqual([
    { path: "answer", status: "added" },
  ]);
});

test("in place, what the proof wrote does not reach the checkout", async () => {
  await using repo = await sandbox({ cursor: [writes("41\n"), writes("42\n")] });
  const job = await repo.job("answer", "--in-place", "--proof", PROOF);
  expect(job).toMatchObject({ proof: { passed: true }, files: [{ path: "answer" }] });
  await repo.run("undo", job.id);
  expect([repo.has("answer"), repo.has("generated")]).toEqual([false, false]);
});

test("the result says when existing tests were changed or deleted", async () => {
  const files = { "src/a.test.ts": "a", "tests/b.py": "b", "src/contest.ts": "c" };
  const steps = [
    { write: "src/a.test.ts", content: "" },
    { remove: "tests/b.py" },
    { write: "src/contest.ts", content: "" },
    { write: "new.test.ts", content: "n" },
  ];
  await using repo = await sandbox({ files, cursor: [{ steps }] });
  const { id, tests_changed } = await repo.job("pass", "--proof", "true");
  expect(tests_changed).toEqual(["src/a.test.ts", "tests/b.py"]);
  expect((await repo.run("result", id)).stdout).toContain(
    "Existing tests changed or deleted: src/a.test.ts, tests/b.py",
  );
});

test("the inspection runs beside the proof, within one place, and its job is neither announced nor kept", async () => {
  await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: "1" } });
  const [proof, inspector] = [repo.gate(), repo.gate()];
  repo.cursor.script([writes("42\n"), { steps: inspector.steps, answer: APPROVED }]);
  const { id } = await repo.json("delegate", "find the answer", "--proof", proof.command, ...GROK, "--apply");
  await Promise.all([proof.reached(), inspector.reached()]);
  proof.open();
  inspector.open();
  await repo.run("logs", id, "--follow");
  expect(repo.cursor.calls()[1]).toMatchObject({
    resumed: false,
    prompt: expect.stringMatching(/find the answer[\s\S]*\+42/),
  });

  const payload = JSON.stringify({
    hook_event_name: "SessionStart",
    source: "startup",
    session_id: "s",
    cwd: repo.root,
  });
  const notice = (await repo.run("hook", { stdin: payload })).stdout;
  const job = await repo.json("result", id);
  expect(job).toMatchObject({
    applied: true,
    review: { verdict: "APPROVED", independence: "independent" },
    usage: { input_tokens: 2400 },
  });
  for (const part of [id, "APPROVED", "Proof passed", "applied"]) expect(notice).toContain(part);
  expect(notice).not.toContain(job.inspector.id);
  expect((await repo.json("prune", "--all")).pruned.sort()).toEqual([id, job.inspector.id].sort());
});

test.each([
  ["asks for changes", { answer: revise({ path: "answer" }) }, 3],
  ["fails", { fail: "quota" }, 1],
  ["turns out to be the builder's vendor", { reportModel: "Composer 2.5", answer: APPROVED }, 1],
  ["cannot be identified", { reportModel: "Mystery 1", answer: APPROVED }, 3],
])("nothing lands if the inspector %s", async (_, turn, code) => {
  await using repo = await sandbox({ cursor: [writes("42\n"), turn] });
  expect((await repo.run("delegate", "answer", ...GROK, "--apply", "--wait")).code).toBe(code);
  expect(repo.has("answer")).toBe(false);
  expect((await repo.json("status"))[0].files).toHaveLength(1);
});

test("a reviewer that cannot be had is refused before the builder is paid for", async () => {
  await using repo = await sandbox();
  expect((await repo.json("delegate", "x", "--review")).error).toMatchObject({
    code: "cli_missing",
    fix: expect.stringContaining("claudor config reviewer cursor:grok-4.7-high"),
  });
  expect((await repo.json("delegate", "x", "--reviewer", "cursor")).error.code).toBe("not_independent");
  expect((await repo.run("delegate", "x", "--read-only", "--proof", "true")).code).toBe(2);
  expect(await repo.json("status")).toEqual([]);
});

test.skipIf(skipRealAgent("claude"))("--review has the real Claude Code inspect Cursor's work", async () => {
  await using repo = await sandbox({ cursor: [writes("42\n")] });
  using _claude = withRealAgent(repo, "claude", [structured(APPROVED)]);
  expect(await repo.job("answer", "--review", "--apply")).toMatchObject({
    applied: true,
    inspector: { agent: "claude" },
  });
});

test("--apply holds back a change that takes away the user's uncommitted work, but not its thread's own", async () => {
  await using repo = await sandbox();
  repo.write("README.md", "mine\n");
  const held = await repo.jobRunning("git stash; touch new", "--apply");
  expect(held).toMatchObject({ applied: false, stopped: expect.stringContaining("uncommitted work") });
  expect(repo.listing()).toEqual({ "README.md": "mine\n" });

  const { id } = await repo.jobRunning("touch new", "--apply");
  repo.cursor.script([{ steps: [{ remove: "new" }] }]);
  expect(await repo.json("resume", id, "drop it", "--wait")).toMatchObject({ applied: true, warnings: [] });
});
