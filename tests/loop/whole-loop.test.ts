import { describe, expect, test } from "bun:test";
import { skipRealAgent } from "../support/real-agents.ts";
import { APPROVED, revise, structured, withRealAgent } from "../support/verdicts.ts";
import { approved, FIXED, LOG, PLAN, PROOF, planned } from "./support.ts";

const NEEDS_TEST = revise({ path: "add.js", evidence: "Nothing tests it." });

describe.skipIf(skipRealAgent("claude"))("with the real Claude Code", () => {
  test("from Claude Code: Cursor reviews and builds, with a fix round, and Claude inspects", async () => {
    await using repo = await planned([
      { answer: revise() },
      { answer: APPROVED },
      { steps: [{ write: "add.js", content: "wrong\n" }] },
      { when: "failed with exit code", steps: [{ write: "add.js", content: FIXED }] },
      { when: "Nothing tests it.", steps: [{ write: "add.test.js", content: "test\n" }] },
    ]);
    using claude = withRealAgent(repo, "claude", [structured(NEEDS_TEST), structured(APPROVED)]);
    const takeNext = async () =>
      (await repo.run(...(await repo.json("loop", "status")).next.split(" ").slice(1))).code;

    await repo.run("loop", "start", "--builder", "cursor", "--proof", PROOF);
    expect(await takeNext()).toBe(3);
    repo.write("PLAN.md", `${PLAN}Keep the data.\n`);
    expect((await repo.run("review", "--feedback", "-", { stdin: "F1: done" })).code).toBe(0);
    // Build, inspect, fix, inspect.
    expect([await takeNext(), await takeNext(), await takeNext(), await takeNext()]).toEqual([0, 3, 0, 0]);

    expect(await repo.json("loop", "status")).toMatchObject({
      phase: "done",
      rounds: { fix: { used: 2 }, inspection: { used: 2 } },
    });
    expect(await repo.json("check", "--code", "--plan", "PLAN.md")).toMatchObject({
      approved: true,
      independence: "independent",
    });
    expect([repo.read("add.js"), repo.read("add.test.js")]).toEqual([FIXED, "test\n"]);
    expect(
      repo.cursor
        .calls()
        .slice(2)
        .map(({ resumed }) => resumed),
    ).toEqual([false, true, true]);
    expect(claude.requests.at(-1).text).toContain("Nothing tests it.");
  });

  test("from Cursor: Claude reviews and inspects, and the host builds and fixes", async () => {
    await using repo = await planned([], { env: { CURSOR_AGENT: "1" } });
    using claude = withRealAgent(repo, "claude", [
      { read: "add.js" },
      structured(revise()),
      structured(APPROVED),
      structured(NEEDS_TEST),
      structured(APPROVED),
    ]);
    const first = await repo.json("review", "--host-model", "composer-2.5", "--proof", PROOF);
    expect(first).toMatchObject({ agent: "claude", review: { verdict: "REVISE", files_read: ["add.js"] } });
    repo.write("PLAN.md", `${PLAN}Keep the data.\n`);
    expect(await repo.json("review", "--feedback", "-", { stdin: "F1: done" })).toMatchObject({
      session_id: first.session_id,
      review: { verdict: "APPROVED" },
    });
    expect(claude.requests.at(-1).text).toContain("F1: done");

    expect((await repo.json("loop", "status")).phase).toBe("build");
    repo.write("add.js", FIXED);
    expect(await repo.json("inspect")).toMatchObject({
      proof: { passed: true },
      review: { verdict: "REVISE" },
    });
    expect((await repo.json("loop", "status")).phase).toBe("fix");
    repo.write("add.test.js", "test\n");
    expect((await repo.run("inspect")).code).toBe(0);
    expect(await repo.json("check", "--code")).toMatchObject({ approved: true, independence: "independent" });
    await repo.run("loop", "end");
    expect(repo.read(LOG)).toMatch(/Inspection, round 2: APPROVED[\s\S]*## Loop ended \(/);
  });

  test("if both sides wrote code, each inspects the other's, and both must approve", async () => {
    await using repo = await approved([
      { steps: [{ write: "add.js", content: FIXED }] },
      { answer: revise({ path: "host.js" }) },
    ]);
    using claude = withRealAgent(repo, "claude", [structured(APPROVED)]);
    await repo.run("build", "--builder", "cursor");
    repo.write("host.js", "by the host\n");
    expect((await repo.json("inspect", "--agent", "claude")).error.code).toBe("not_independent");

    const { review, panel } = await repo.json("inspect");
    expect(panel.map(({ reviewer, verdict }) => `${reviewer} ${verdict}`).sort()).toEqual([
      "claude APPROVED",
      "cursor:composer-2.5 REVISE",
    ]);
    expect(review.verdict).toBe("REVISE");
    expect(repo.cursor.calls().at(-1).prompt).toContain("<files>\nhost.js\n</files>");
    expect(claude.requests[0].text).toContain("<files>\\nadd.js\\n</files>");
  });
});
