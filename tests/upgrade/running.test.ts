// The real released binary is replaced while it supervises a job. Its children are then supervised by today's.
import { describe, expect, test } from "bun:test";
import { FIXED, PROOF, planned } from "../loop/support.ts";
import { supervisorOf } from "../support/inside.ts";
import { buildRelease, installRelease } from "../support/released.ts";
import { eventually, isAlive, type Sandbox, sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

const GROK = "cursor:grok-4.7-high";
const ANSWER = ["--proof", "grep -qx 42 answer"];
const answer = (content = "42\n") => ({ write: "answer", content });

/** Starts a job with the release, and upgrades once its agent has reached the gate. */
async function upgradeDuring(repo: Sandbox, gate: { reached(): Promise<unknown> }, ...args: string[]) {
  const claudor = installRelease(repo);
  const { id } = await claudor.json(...args);
  await gate.reached();
  claudor.upgrade();
  expect((await claudor.json("status", id)).state).toBe("running");
  return { ...claudor, id };
}

describe.skipIf(!(await buildRelease()))("running through an upgrade", () => {
  test("a plain job ends, and is applied", async () => {
    await using repo = await sandbox();
    const gate = repo.gate();
    repo.cursor.script([{ steps: [answer(), ...gate.steps] }]);
    const { id, json } = await upgradeDuring(repo, gate, "delegate", "x");
    expect((await json("diff", id)).patch).toContain("+42");
    // The release looks for its pins there.
    await json("prune");
    expect(await repo.git("for-each-ref")).toContain(`refs/claudor/${id}/`);
    gate.open();
    expect((await json("wait", id)).state).toBe("done");
    await json("apply", id);
    expect(repo.read("answer")).toBe("42\n");
    await eventually(async () => (await repo.git("for-each-ref", "refs/claudor")) === "");
  });

  test("a job is cancelled with its work kept, and resumed", async () => {
    await using repo = await sandbox();
    const gate = repo.gate();
    repo.cursor.script([{ steps: [answer(), ...gate.steps] }]);
    const { id, json } = await upgradeDuring(repo, gate, "delegate", "x");
    expect(await json("cancel", id)).toMatchObject({ state: "cancelled", files: [{ path: "answer" }] });
    expect(isAlive(repo.cursor.calls()[0].pid)).toBe(false);
    expect(await json("resume", id, "go on", "--wait")).toMatchObject({
      state: "done",
      files: [{ path: "answer" }],
    });
  });

  test("a checked job gets its inspection", async () => {
    await using repo = await sandbox();
    const gate = repo.gate();
    repo.cursor.script([{ steps: [answer(), ...gate.steps] }, { answer: APPROVED }]);
    const checks = [...ANSWER, "--model", "composer-2.5", "--reviewer", GROK, "--apply"];
    const { id, json } = await upgradeDuring(repo, gate, "delegate", "x", ...checks);
    gate.open();
    const job = await json("wait", id);
    expect(job).toMatchObject({ applied: true, proof: { passed: true }, review: { verdict: "APPROVED" } });
    // The release could not have opened the migrated store to supervise it.
    expect((await json("status", job.inspector.id)).state).toBe("done");
  });

  test("a race finds its winner", async () => {
    await using repo = await sandbox();
    const [wrong, right] = [repo.gate(), repo.gate()];
    repo.cursor.script([
      { model: "composer-2.5", steps: [answer("41\n"), ...wrong.steps], repeat: true },
      { model: "grok-4.7-high", steps: [answer(), ...right.steps] },
    ]);
    const both = { reached: () => Promise.all([wrong.reached(), right.reached()]) };
    const race = ["race", "x", "--with", "cursor:composer-2.5", "--with", GROK, ...ANSWER];
    const { id, json } = await upgradeDuring(repo, both, ...race);
    for (const gate of [wrong, right]) gate.open();
    const job = await json("wait", id);
    expect(job.entrants.map(({ proof_passed }) => proof_passed)).toEqual([false, true]);
    expect(job.winner).toBe(job.entrants[1].id);
    await json("apply", id);
    expect(repo.read("answer")).toBe("42\n");
  });

  test("an inspection starts its proof, in the release's words, and both count", async () => {
    await using repo = await planned([], { env: { CLAUDECODE: "1", CLAUDOR_MAX_JOBS: "1" } });
    const claudor = installRelease(repo);
    const gate = repo.gate();
    repo.cursor.script([{ answer: APPROVED }, { steps: gate.steps }, { answer: APPROVED }]);
    await claudor.json("loop", "start", "--inspector", GROK, "--proof", PROOF);
    expect((await claudor.json("review", "--with", GROK)).review.verdict).toBe("APPROVED");
    repo.write("add.js", FIXED);
    // It takes the only place, so that the inspection starts its proof after the upgrade.
    await claudor.json("delegate", "x");
    await gate.reached();
    const { id } = await claudor.json("inspect", "--background");
    await supervisorOf(repo, id);
    claudor.upgrade();
    expect((await claudor.json("status", id)).state).toBe("queued");
    gate.open();

    expect(await claudor.json("wait", id)).toMatchObject({
      proof: { passed: true, evidence: "fixes" },
      review: { verdict: "APPROVED" },
    });
    expect((await repo.run("check", "--code")).code).toBe(0);
  });
});
