// What the real released binary stored goes on working.
import { describe, expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { FIXED, GROK, loopRun, PROOF, planned, writesFix } from "../loop/support.ts";
import { bench, finding, IN_CLAUDE, verdict, XAI } from "../pair/bench.ts";
import { kill, openStore, supervisorGone, supervisorOf } from "../support/inside.ts";
import { buildRelease, installRelease } from "../support/released.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { APPROVED, revise } from "../support/verdicts.ts";

const writes = (write: string, content = "x\n") => ({ steps: [{ write, content }] });

describe.skipIf(!(await buildRelease()))("after an upgrade", () => {
  test("jobs can be listed, resumed in their old copies, applied and undone", async () => {
    await using repo = await sandbox({ files: { ".gitignore": "node_modules/\n" } });
    repo.write("node_modules/dep/index.js", "dep\n");
    const claudor = installRelease(repo);
    repo.cursor.script([writes("applied"), writes("waiting"), writes("first"), { fail: "quota" }]);
    const applied = await claudor.json("delegate", "a", "--wait", "--apply");
    const waiting = await claudor.json("delegate", "b", "--wait");
    const proved = await claudor.json("delegate", "c", "--wait", "--proof", "test -f first");
    await claudor.json("delegate", "d", "--wait");
    await claudor.json(
      "ask",
      "why?",
      "--agent",
      "grok",
      "--harness",
      "cursor-agent",
      "--model",
      "grok-4.7-high",
    );
    const before = await claudor.json("status");
    expect(before).toHaveLength(5);
    claudor.upgrade();

    expect(await claudor.json("status")).toMatchObject(before);
    const early = await repo.run("wait", proved.id);
    expect(early.code).toBe(3);
    expect(early.stdout).toContain(`claudor proof --job ${proved.id}`);
    expect(JSON.parse((await repo.run("result", proved.id, "--json")).stdout).proof).toMatchObject({
      passed: true,
      evidence: null,
      notes: [],
    });
    await claudor.json("undo", applied.id);
    await claudor.json("apply", waiting.id);
    repo.cursor.script([{ steps: [{ shell: "cat first node_modules/dep/index.js > second" }] }]);
    const resumed = await claudor.json("resume", proved.id, "more", "--wait");
    expect(resumed).toMatchObject({
      workspace: proved.workspace,
      proof: { passed: true, evidence: "fixes" },
    });
    expect(repo.cursor.calls().at(-1).resumed).toBe(true);
    await claudor.json("apply", resumed.id);
    expect(repo.listing()).toEqual({
      ".gitignore": "node_modules/\n",
      "node_modules/dep/index.js": "dep\n",
      waiting: "x\n",
      first: "x\n",
      second: "x\ndep\n",
    });
  });

  test("its refs leave the repository, and their changes survive the gc after that", async () => {
    await using repo = await sandbox({ files: { list: "1\n2\n3\n4\n5\n" } });
    const claudor = installRelease(repo);
    repo.write("secret", "untracked\n");
    const secret = (await repo.git("hash-object", "secret")).trim();
    repo.cursor.script([{ steps: [{ shell: "echo job >> list" }] }]);
    const { id } = await claudor.json("delegate", "a", "--wait");
    await supervisorGone(repo, id);
    await repo.git("pack-refs", "--all");
    claudor.upgrade();

    await claudor.json("prune");
    expect(await repo.git("for-each-ref", "refs/claudor")).toBe("");
    await repo.git("gc", "-q", "--prune=now");
    expect(await repo.git("cat-file", "--batch-all-objects", "--batch-check")).not.toContain(secret);
    repo.write("list", "mine\n2\n3\n4\n5\n");
    await claudor.json("apply", id);
    expect(repo.read("list")).toBe("mine\n2\n3\n4\n5\njob\n");
  });

  test("the release refuses the store, and leaves it as it is", async () => {
    await using repo = await sandbox();
    const claudor = installRelease(repo);
    await supervisorGone(repo, (await claudor.json("delegate", "a", "--wait")).id);
    await repo.run("status");
    using store = openStore(repo);
    expect(store.query("PRAGMA user_version").values()).toEqual([[2]]);
    const before = store.serialize();
    for (const command of [["status"], ["delegate", "more"], ["prune", "--all"]]) {
      const { stdout, code } = await claudor.runRelease(...command, "--json");
      expect([code, JSON.parse(stdout).error.code]).toEqual([1, "store_newer"]);
    }
    expect(store.serialize().equals(before)).toBe(true);
  });

  test("a loop keeps its approvals, its proof and its findings", async () => {
    const findings = revise({ path: "add.js", evidence: "Nothing tests it." });
    await using repo = await planned([{ answer: APPROVED }, writesFix, { answer: findings }]);
    const claudor = installRelease(repo);
    await claudor.json("loop", "start", "--builder", "cursor", "--inspector", GROK, "--proof", PROOF);
    expect((await claudor.json("review", "--with", GROK)).review.verdict).toBe("APPROVED");
    await claudor.json("build");
    expect((await claudor.json("inspect")).review.verdict).toBe("REVISE");
    claudor.upgrade();

    expect(await claudor.json("status")).toHaveLength(3);
    expect((await repo.run("check")).code).toBe(0);
    expect((await repo.run("check", "--code")).code).not.toBe(0);
    repo.cursor.script([{ when: "Nothing tests it.", ...writes("notes.md") }, { answer: APPROVED }]);
    expect(await claudor.json("build")).toMatchObject({ applied: true, files: [{ path: "notes.md" }] });
    expect(await claudor.json("inspect")).toMatchObject({ round: 2, review: { verdict: "APPROVED" } });
    expect((await repo.run("check", "--code")).code).toBe(0);
  });

  test("a loop's approved code stays approved, with what was committed meanwhile and its jobs pruned", async () => {
    await using repo = await planned([{ answer: APPROVED, repeat: true }]);
    await repo.sh("GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --amend --no-edit");
    const claudor = installRelease(repo);
    await claudor.json("review", "--proof", PROOF);
    repo.write("add.js", FIXED);
    await repo.git("commit", "-qam", "built");
    await claudor.json("inspect");
    await claudor.json("prune", "--all");
    claudor.upgrade();

    expect(await repo.json("check", "--code")).toMatchObject({ approved: true, scope: { files: 1 } });
    expect((await repo.json("loop", "end")).reason).toContain("approved");
    expect((await repo.json("check", "--code")).message).toContain("The proof passed");
  });

  test("an interrupted `loop run` goes on from its approved plan", async () => {
    await using repo = await planned([], { env: {} });
    const claudor = installRelease(repo);
    const run = loopRun("add");
    const gate = repo.gate();
    repo.cursor.script([{ answer: "The plan" }, { answer: APPROVED }, { steps: gate.steps }]);
    const { id } = await claudor.json(...run, "--background");
    await gate.reached();
    await kill(await supervisorOf(repo, id));
    claudor.upgrade();

    expect((await claudor.json("status", id)).state).toBe("crashed");
    repo.cursor.script([writesFix, { answer: APPROVED }]);
    const done = await claudor.json(...run);
    expect(done).toMatchObject({ state: "done", thread: id, review: { verdict: "APPROVED" } });
    await claudor.json("apply", done.id);
    expect(repo.read("add.js")).toBe(FIXED);
  });

  test("an on-demand pairing goes on", async () => {
    await using repo = await bench({ replies: [verdict(finding()), verdict()] });
    const claudor = installRelease(repo);
    repo.write("a.ts", "export const a = 1 / 0;\n");
    const first = await claudor.json("pair", "start", "review this", ...XAI, "--yes");
    claudor.upgrade();
    repo.write("a.ts", "export const a = 2;\n");
    expect(await claudor.json("pair", "send", "fixed")).toMatchObject({
      thread: first.id,
      review: { verdict: "APPROVED" },
    });
    expect((await claudor.json("pair", "end")).outcome).toBe("completed");
  });

  test("continuous pairing keeps its consent and its findings", async () => {
    await using repo = await bench({ replies: [verdict(finding()), verdict()] });
    const claudor = installRelease(repo);
    const edit = async (content: string) => {
      repo.write("a.ts", content);
      const stdin = JSON.stringify({
        hook_event_name: "PostToolUse",
        session_id: "one",
        cwd: repo.root,
        tool_name: "Edit",
      });
      await repo.exec([`${repo.binDir}/claudor`, "hook"], { stdin });
    };
    const findings = async () => (await claudor.json("pair", "status", "--wait")).findings;
    await claudor.json("pair", "on", ...XAI, "--yes", IN_CLAUDE);
    await edit("export const a = 1 / 0;\n");
    await eventually(async () => (await findings()).length === 1);
    claudor.upgrade();

    expect(await findings()).toMatchObject([{ evidence: "It divides by zero." }]);
    await edit("export const a = 2;\n");
    await eventually(async () => (await findings()).length === 0);
  });

  test("setup updates what the release installed, and uninstall removes all of it", async () => {
    await using repo = await sandbox();
    const claudor = installRelease(repo);
    mkdirSync(`${repo.home}/.claude`);
    repo.write(`${repo.home}/.claude/settings.json`, '{ "model": "opus" }\n');
    const hostFiles = () =>
      Object.entries(repo.listing(repo.home)).filter(([path]) => !path.startsWith(".local/"));
    const before = hostFiles();
    await claudor.json("setup", "--yes");
    expect(hostFiles()).not.toEqual(before);
    claudor.upgrade();

    expect(JSON.stringify(await claudor.json("setup", "--yes"))).not.toContain("Kept");
    await claudor.json("uninstall", "--yes");
    expect(hostFiles()).toEqual(before);
  });
});
