import { expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROOF as ADDS, approved, BY_CURSOR, writesFix } from "../loop/support.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { finish, PROOF, RENAME, SHELL_PROJECT } from "./support.ts";

const USE_OLD = [{ shell: "echo old > use2.sh" }];

test("--apply holds a change that fails on the merged files, and resume hands the agent that failure", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT });
  const paused = await repo.pausedJob(USE_OLD, ...PROOF, "--apply");
  await repo.sh(RENAME);
  const held = await finish(repo, paused);
  expect(held).toMatchObject({
    applied: false,
    proof: { passed: true },
    landing: { held: "proof", proof: { passed: false, base_passed: true } },
  });
  expect(repo.has("use2.sh")).toBe(false);
  const { stdout, code } = await repo.run("result", held.id);
  expect(code).toBe(3);
  expect(stdout).toMatch(/old: not found[\s\S]*Next: claudor resume \w+ --rebase/);

  repo.cursor.script([{ steps: [{ shell: "grep -q new lib.sh && echo new > use2.sh" }] }]);
  expect(await repo.json("resume", held.id, "--wait")).toMatchObject({ applied: true });
  expect(repo.cursor.calls().at(-1).prompt).toContain("old: not found");
  expect(repo.read("use2.sh")).toBe("new\n");
});

test("of two jobs that each pass and fail together, one lands", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT });
  const jobs = [
    await repo.pausedJob(USE_OLD, ...PROOF, "--apply"),
    await repo.pausedJob([{ shell: RENAME }], ...PROOF, "--apply"),
  ];
  const ended = await Promise.all(jobs.map((job) => finish(repo, job)));
  expect(ended.map(({ applied }) => applied).sort()).toEqual([false, true]);
  await repo.sh("sh test.sh");
});

test("a race's winner is proved on the merged files too", async () => {
  await using repo = await sandbox({
    files: { ...SHELL_PROJECT, "test.sh": `${SHELL_PROJECT["test.sh"]}test -e use2.sh\n` },
  });
  const gate = repo.gate();
  repo.cursor.script([{ steps: [...USE_OLD, ...gate.steps], repeat: true }]);
  const { id } = await repo.json(
    "race",
    "do it",
    "--with",
    "cursor",
    "--with",
    "cursor:composer-2.5",
    ...PROOF,
    "--apply",
  );
  await repo.sh(RENAME);
  expect(await finish(repo, { id, open: gate.open })).toMatchObject({
    applied: false,
    landing: { held: "proof" },
  });
});

test("a checkout that keeps moving is proved twice, within the budget, and the result says what that missed", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT, env: { CLAUDOR_PROOF_SANDBOX: "false" } });
  const [runs, seen] = [join(repo.top, "runs"), (turn) => join(repo.top, `seen-${turn}`)];
  const pause = `n=$(cat notes); touch ${seen("$n")}; until [ -e ${seen("$n")}.go ]; do sleep 0.02; done`;
  const proof = ["--proof", `echo >> ${runs}; if [ -e notes ]; then ${pause}; fi; sh test.sh`];
  const paused = await repo.pausedJob(USE_OLD, ...proof, "--apply");
  repo.write("notes", "1");
  paused.open();
  for (const turn of [1, 2]) {
    await eventually(() => existsSync(seen(turn)));
    repo.write("notes", String(turn + 1));
    writeFileSync(`${seen(turn)}.go`, "");
  }
  const job = await repo.json("wait", paused.id);
  expect(job).toMatchObject({ applied: true, landing: { proof: { passed: true }, unproved: ["notes"] } });
  expect((await repo.run("result", job.id)).stdout).toMatch(
    /applied, merge untested[\s\S]*On an earlier merge[\s\S]*does not cover that: notes/,
  );
  expect(readFileSync(runs, "utf8").length).toBeLessThanOrEqual(job.max_proof_runs);
  const { max_proof_runs } = await repo.json("delegate", "do it", "--proof", "true");
  expect(job.max_proof_runs).toBe(max_proof_runs + 4);
});

test.each([
  ["--apply", "lib.sh"],
  ["--prove", "settings.json"],
  ["--prove", "src/words.txt"],
  ["--prove --commit", "requirements.txt"],
])("%s holds a change when %s moves during both proofs", async (flags, file) => {
  await using repo = await sandbox({ files: SHELL_PROJECT, env: { CLAUDOR_PROOF_SANDBOX: "false" } });
  const gates = [repo.gate(), repo.gate()];
  const proof = ["--proof", "if [ -e notes ]; then sh notes; fi; sh test.sh"];
  const unread = flags === "--apply";
  const paused = await repo.pausedJob(USE_OLD, ...proof, ...(unread ? [flags] : []));
  repo.write("notes", gates[0].command);
  if (!unread) await finish(repo, paused);
  const ended = unread ? repo.run("wait", paused.id) : repo.run("apply", paused.id, ...flags.split(" "));
  paused.open();
  for (const gate of gates) {
    await gate.reached();
    repo.write("notes", gates[1].command);
    await repo.sh(`mkdir -p src; echo '# more' >> ${file}`);
    gate.open();
  }
  const { code, stdout, stderr } = await ended;
  expect([code, repo.has("use2.sh"), await repo.git("rev-list", "--count", "HEAD")]).toEqual([3, false, "1"]);
  expect(stdout + stderr).toMatch(new RegExp(`present ${file}[\\s\\S]*claudor apply ${paused.id} .*--prove`));
  expect((await repo.json("result", paused.id)).landing).toMatchObject({ held: "moved", unproved: [file] });
  expect((await repo.run("status")).stdout).toContain("held, merge untested");
  expect(await repo.json("apply", paused.id, "--prove")).toMatchObject({
    applied: true,
    landing: { held: null, unproved: [] },
  });
});

test("a cancel during the proof of the merged files lands nothing", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT, env: { CLAUDOR_PROOF_SANDBOX: "false" } });
  const gate = repo.gate();
  const paused = await repo.pausedJob(
    USE_OLD,
    "--proof",
    `if [ -e notes ]; then ${gate.command}; fi; sh test.sh`,
    "--apply",
  );
  repo.write("notes", "");
  paused.open();
  await gate.reached();
  expect(await repo.json("cancel", paused.id)).toMatchObject({ state: "cancelled", applied: false });
  expect(repo.has("use2.sh")).toBe(false);
});

test("a change waits its turn while the merged files of another are proved", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT, env: { CLAUDOR_PROOF_SANDBOX: "false" } });
  const gate = repo.gate();
  const proof = `if [ -e notes ]; then ${gate.command}; fi; sh test.sh`;
  const first = await repo.pausedJob(USE_OLD, "--proof", proof, "--apply");
  const second = await repo.pausedJob([{ write: "other", content: "" }], "--apply");
  repo.write("notes", "");
  first.open();
  await gate.reached();
  second.open();
  const { phase } = await eventually(async () => {
    const job = await repo.json("status", second.id);
    return job.ended_at || job.phase?.startsWith("waiting") ? job : null;
  });
  expect([phase, repo.has("other")]).toEqual(["waiting for another change to land", false]);
  gate.open();
  expect((await repo.json("wait", first.id, second.id)).map(({ applied }) => applied)).toEqual([true, true]);
});

test("a checkout that has not moved is not proved again", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT });
  const job = await repo.jobRunning("echo old > use2.sh", ...PROOF, "--apply");
  expect(job).toMatchObject({ applied: true, landing: { proof: null, unproved: [] } });
});

test("a manual apply runs no proof, and says when its proof was of other files", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT });
  const { id } = await repo.jobRunning("echo old > use2.sh", ...PROOF);
  expect((await repo.run("apply", id, "--check")).stdout).not.toContain("other files");
  await repo.sh(RENAME);
  expect((await repo.json("apply", id, "--prove")).error).toMatchObject({ code: "proof_failed" });
  expect((await repo.run("apply", id)).stdout).toContain("On the merged files, its proof failed");
  await repo.run("undo", id);
  repo.write("notes", "");
  expect((await repo.run("apply", id)).stdout).toContain(
    "its proof was of other files. The merged ones differ in lib.sh, notes, use1.sh.",
  );
  expect((await repo.run("result", id)).code).toBe(0);
});

test("a build that fails on the merged files is held, and the loop's next step is a fix", async () => {
  await using repo = await approved();
  const gate = repo.gate();
  repo.cursor.script([{ steps: [...writesFix.steps, ...gate.steps] }]);
  const building = repo.json("build", ...BY_CURSOR, "--proof", `${ADDS} && test ! -e broken`);
  await gate.reached();
  repo.write("broken", "");
  gate.open();
  expect(await building).toMatchObject({ applied: false, stopped: expect.stringContaining("merged files") });
  expect((await repo.json("loop", "status")).phase).toBe("fix");
});

test("the loop's own log does not make a build's proof stale", async () => {
  await using repo = await approved([writesFix]);
  const job = await repo.json("build", ...BY_CURSOR, "--proof", ADDS);
  expect(job).toMatchObject({ applied: true, landing: { proof: null, unproved: [] } });
});

test("a command that is cut short and repeated takes up its proof, although the checkout keeps moving", async () => {
  await using repo = await sandbox({ files: SHELL_PROJECT, env: { CLAUDOR_PROOF_SANDBOX: "false" } });
  const gates = [repo.gate(), repo.gate()];
  const proof = "if [ -e notes ]; then sh notes; fi; sh test.sh";
  const { id } = await repo.jobRunning("echo old > use2.sh", "--proof", proof);
  for (const gate of gates) {
    repo.write("notes", gate.command);
    const command = repo.start("apply", id, "--prove");
    await gate.reached();
    command.kill("SIGKILL");
    await command.exited;
    gate.open();
  }
  repo.write("notes", `touch ${repo.top}/third`);
  expect(await repo.json("apply", id, "--prove")).toMatchObject({
    applied: true,
    landing: { unproved: ["notes"] },
  });
  expect(repo.has("../third")).toBe(false);
});

test("--prove runs a passed proof again, and so sees what has changed outside the checkout", async () => {
  await using repo = await sandbox();
  repo.write("../installed", "good\n");
  const { id } = await repo.jobRunning(
    "touch new",
    "--proof",
    `grep -q good ${repo.top}/installed && test -e new`,
  );
  expect((await repo.run("apply", id, "--prove")).code).toBe(0);
  await repo.run("undo", id);
  repo.write("../installed", "bad\n");
  expect([(await repo.run("apply", id, "--prove")).code, repo.has("new")]).toEqual([3, false]);
});
