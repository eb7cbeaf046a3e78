import { expect, test } from "bun:test";
import { copyFileSync, existsSync, renameSync, rmSync } from "node:fs";
import {
  beforeGit,
  editRecord,
  entries,
  kill,
  openStore,
  readRecord,
  supervisorOf,
  userState,
} from "../support/inside.ts";
import { BINARY, eventually, isAlive, type Sandbox, sandbox } from "../support/sandbox.ts";

const WORK = { write: "a", content: "work\n" };
const KILL_CALLER = "kill -9 $PPID; exit 1";

/** A step that leaves a process which ignores SIGTERM, in a session of its own, holding the agent's stdout. */
function stubbornChild(repo: Sandbox) {
  const file = `${repo.top}/child`;
  const program = `use POSIX; setsid(); $SIG{TERM} = "IGNORE"; open(F, ">${file}"); print F $$; close F; sleep 600`;
  return {
    step: { sneak: `perl -e '${program}' & until [ -s ${file} ]; do sleep 0.01; done` },
    pid: () => Number(repo.read(file)),
  };
}

test("cancel returns once the agent and its descendants are gone, however stubborn", async () => {
  await using repo = await sandbox();
  const [child, gate] = [stubbornChild(repo), repo.gate()];
  repo.cursor.script([{ steps: [WORK, child.step, ...gate.steps], ignoreSigterm: true }]);
  const { id } = await repo.json("delegate", "do it", "--retry", "3");
  await gate.reached();
  const job = await repo.json("cancel", id);
  expect([repo.cursor.calls()[0].pid, child.pid()].filter(isAlive)).toEqual([]);
  expect(job).toMatchObject({ state: "cancelled", attempts: 1, files: [{ path: "a" }] });
});

test("the closing event ends a job whose agent lingers", async () => {
  await using repo = await sandbox();
  const child = stubbornChild(repo);
  repo.cursor.script([{ steps: [child.step], linger: true, ignoreSigterm: true }]);
  expect((await repo.job("do it")).state).toBe("done");
  expect([repo.cursor.calls()[0].pid, child.pid()].filter(isAlive)).toEqual([]);
});

test("a silent agent meets the deadline, which is 2 hours by default", async () => {
  await using repo = await sandbox();
  expect(readRecord(repo, (await repo.job("quick")).id).inner.timeoutMs).toBe(7_200_000);
  repo.cursor.script([{ steps: repo.gate().steps }]);
  const job = await repo.job("do it", "--timeout", "1s", "--retry", "2");
  expect(job).toMatchObject({ state: "failed", error: { code: "timeout" } });
  expect(repo.cursor.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test.each(["cancelled", "crashed", "failed"])(
  "a job stuck in a git filter ends as %s, and the filter with it",
  async (state) => {
    await using repo = await sandbox({ files: { ".gitattributes": "big filter=slow\n", big: "" } });
    await repo.git("config", "filter.slow.smudge", `echo $$ > ${repo.top}/filter; exec sleep 600`);
    const filter = () => repo.has("../filter") && Number(repo.read("../filter"));
    const { id } = await repo.json("delegate", "do it", ...(state === "failed" ? ["--timeout", "1s"] : []));
    if (state !== "failed") await eventually(filter);
    if (state === "cancelled") await repo.run("cancel", id);
    if (state === "crashed") await kill(await supervisorOf(repo, id));
    expect((await repo.json("wait", id)).state).toBe(state);
    expect([filter()].filter(Boolean).filter(isAlive)).toEqual([]);
  },
);

test("a job outlives its shell's process group, and holds none of its pipes", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([{ steps: gate.steps }]);
  const shell = Bun.spawn(["sh", "-c", "claudor delegate task; sleep 600"], {
    cwd: repo.root,
    env: repo.env,
    detached: true,
    stderr: "ignore",
  });
  await gate.reached();
  await eventually(() => Bun.spawnSync(["pgrep", "-g", String(shell.pid), "sleep"]).success);
  process.kill(-shell.pid, "SIGKILL");
  const id = (await shell.stdout.text()).trim();
  gate.open();
  expect((await repo.json("wait", id)).state).toBe("done");
});

test("Ctrl-C cancels a job that the command started; on wait, or after a kill, the job goes on", async () => {
  await using repo = await sandbox();
  const interrupt = async (signal: string, ...args: string[]) => {
    const gate = repo.gate();
    repo.cursor.script([{ steps: gate.steps }]);
    const command = repo.start(...args);
    await command.stderr.getReader().read();
    await gate.reached();
    command.kill(signal);
    await command.exited;
    return (await repo.json("status"))[0];
  };
  const running = await interrupt("SIGKILL", "delegate", "one", "--wait");
  const waiter = repo.start("wait", running.id);
  waiter.kill("SIGINT");
  await waiter.exited;
  expect((await repo.json("status", running.id)).state).toBe("running");
  await repo.run("cancel", running.id);
  expect((await interrupt("SIGINT", "delegate", "two", "--wait")).state).toBe("cancelled");
});

test("the next reader after a killed supervisor stops the agent, reports a crash and keeps the work", async () => {
  await using repo = await sandbox();
  const child = stubbornChild(repo);
  const { id, agent } = await repo.pausedJob([WORK, child.step]);
  await kill(await supervisorOf(repo, id));
  await Promise.all(Array.from({ length: 4 }, () => repo.json("status")));
  expect(await repo.json("status", id)).toMatchObject({ state: "crashed", files: [{ path: "a" }] });
  expect([agent, child.pid()].filter(isAlive)).toEqual([]);
  await repo.run("apply", id);
  expect(repo.read("a")).toBe("work\n");
});

test("a shutdown's SIGTERM is a crash, not the user's cancel", async () => {
  await using repo = await sandbox();
  const { id } = await repo.pausedJob([WORK]);
  await kill(await supervisorOf(repo, id), "SIGTERM");
  expect(await repo.json("status", id)).toMatchObject({ state: "crashed", files: [{ path: "a" }] });
});

test.each([
  ["records the job", "update-ref"],
  ["copies the checkout", "read-tree"],
  ["makes the agent's repository", "init"],
  ["saves the change", "--patch"],
  ["applies the change", "checkout-index"],
])("a kill while claudor %s leaves a crashed job that resumes", async (_, word) => {
  const steps = [{ shell: "cp mine a" }];
  await using repo = await sandbox({ cursor: [{ steps, repeat: true }] });
  repo.write("mine", "draft\n");
  beforeGit(repo, word, KILL_CALLER);
  await repo.run("delegate", "do it", "--apply");
  const [{ id }] = await repo.json("status");
  expect((await repo.json("wait", id)).state).toBe("crashed");
  expect((await repo.json("resume", id, "--wait")).applied).toBe(true);
  expect(repo.listing()).toEqual({ "README.md": "# Project\n", mine: "draft\n", a: "draft\n" });
});

test("a kill during setup stops the command, and the resume sets up afresh", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  const setup = `echo $$ > ${repo.top}/setup; echo once >> made; ${gate.command}`;
  const { id, workspace } = await repo.json("delegate", "do it", "--setup", setup);
  await gate.reached();
  await kill(await supervisorOf(repo, id));
  expect(await repo.json("status", id)).toMatchObject({ state: "crashed", files: [] });
  expect(isAlive(Number(repo.read("../setup")))).toBe(false);
  gate.open();
  expect(await repo.json("resume", id, "--wait")).toMatchObject({ state: "done", files: [] });
  expect(repo.read(`${workspace}/made`)).toBe("once\n");
});

test("after a reboot, a stranger with the same process ids is never signalled", async () => {
  await using repo = await sandbox();
  const { id, agent } = await repo.pausedJob([WORK]);
  await kill(await supervisorOf(repo, id));
  await kill(agent);
  const stranger = Bun.spawn(["sleep", "600"], { detached: true });
  try {
    for (const whose of ["supervisor", "leader"]) editRecord(repo, id, `$.inner.${whose}.pid`, stranger.pid);
    expect((await repo.json("cancel", id)).state).toBe("crashed");
    expect(isAlive(stranger.pid)).toBe(true);
  } finally {
    stranger.kill();
  }
});

test("a cancel during the pause before a retry starts no further attempt", async () => {
  await using repo = await sandbox({ cursor: [{ fail: "server", repeat: true }] });
  const { id } = await repo.json("delegate", "do it", "--retry", "100");
  await eventually(async () => (await repo.json("status", id)).phase?.startsWith("retrying"));
  const { state, attempts } = await repo.json("cancel", id);
  expect(state).toBe("cancelled");
  expect(repo.cursor.calls().length).toBeLessThanOrEqual(attempts);
  expect(repo.cursor.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test("a cancel racing with completion and with a queued start gives each job one ending", async () => {
  await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: "1" } });
  for (let round = 0; round < 5; round++) {
    const first = await repo.pausedJob([WORK]);
    const queued = await repo.json("delegate", "second");
    first.open();
    await Bun.sleep(round * 10);
    const ended = await Promise.all([first, queued].map(({ id }) => repo.json("cancel", id)));
    for (const { id, state } of ended) {
      expect(state).toBeOneOf(["done", "cancelled"]);
      expect((await repo.json("status", id)).state).toBe(state);
    }
    expect(ended[0].files).toEqual([{ path: "a", status: "added" }]);
  }
  expect(repo.cursor.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test("a queued job is cancelled without running, and takes a dead job's place without a reader", async () => {
  await using repo = await sandbox({ env: { CLAUDOR_MAX_JOBS: "1" } });
  const first = await repo.pausedJob();
  const [second, third] = [await repo.json("delegate", "second"), await repo.json("delegate", "third")];
  expect(await repo.json("cancel", second.id)).toMatchObject({ state: "cancelled", started_at: null });
  await kill(await supervisorOf(repo, first.id));
  await eventually(() => readRecord(repo, third.id).state === "done");
  expect(repo.cursor.calls()).toHaveLength(2);
});

test.each(["replaced", "removed"])(
  "a job applies its change though the binary was %s meanwhile",
  async (how) => {
    await using repo = await sandbox();
    const [installed, gate] = [`${repo.top}/claudor`, repo.gate()];
    copyFileSync(BINARY, installed);
    rmSync(`${repo.binDir}/claudor`);
    repo.cursor.script([{ steps: [WORK, ...gate.steps] }]);
    const id = await repo.sh(`${installed} delegate task --apply`);
    await gate.reached();
    repo.write("../next", "not a program");
    if (how === "replaced") renameSync(`${repo.top}/next`, installed);
    else rmSync(installed);
    gate.open();
    expect(await repo.json("wait", id)).toMatchObject({ state: "done", applied: true });
  },
);

/** Kills an apply once it has replaced the files, while it waits to record that. */
async function killApply(repo: Sandbox, id: string, last: string): Promise<void> {
  using store = openStore(repo);
  store.run(`CREATE TRIGGER stall BEFORE INSERT ON documents WHEN NEW.kind = 'landing' AND json_extract(NEW.value, '$.final') BEGIN
    SELECT count(*) FROM (WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT n FROM endless); END`);
  const apply = repo.start("apply", id);
  try {
    await eventually(() => repo.has(last));
  } finally {
    apply.kill("SIGKILL");
  }
  await apply.exited;
  store.run("DROP TRIGGER stall");
}

test("an apply killed halfway is rolled back by the next command", async () => {
  await using repo = await sandbox({ files: { a: "a", "dir/b": "b", c: "c" } });
  const { id, workspace } = await repo.jobRunning(
    "echo job > a; rm -r dir c; touch dir; mkdir c; touch c/d z",
  );
  const [before, after] = [await userState(repo), repo.listing(workspace)];
  await killApply(repo, id, "z");
  expect((await repo.run("status")).stderr).toContain("was rolled back.");
  expect(await userState(repo)).toEqual(before);
  await repo.run("apply", id);
  expect(repo.listing()).toEqual(after);
});

test.each(["git clean -fdxq", "rm -r .claudor-landing/old"])(
  "after `%s`, the rollback restores from the snapshot, and says so",
  async (damage) => {
    await using repo = await sandbox({ files: { a: "a", b: "b", "dir/key": "key" } });
    await repo.sh("echo uncommitted >> a; chmod 600 dir/key");
    const { id } = await repo.jobRunning("echo job | tee -a a b; rm -r dir; touch z");
    const before = repo.listing();
    await killApply(repo, id, "z");
    await repo.sh(`${damage}; echo mine > b`);
    expect((await repo.run("status")).stderr).toContain(
      "from a snapshot, except in files that you have edited since: b.",
    );
    expect(repo.listing()).toEqual({ ...before, b: "mine\n" });
    expect(await repo.sh("ls -l dir/key")).toStartWith("-rw-------");
    await repo.sh(`git checkout -q b; claudor apply ${id}; test -e z`);
  },
);

test("where a file of the user's is in the snapshot's way, no rollback is claimed", async () => {
  await using repo = await sandbox({ files: { a: "a", d: "d" } });
  const { id } = await repo.jobRunning("echo job > a; rm d; touch z");
  await killApply(repo, id, "z");
  await repo.sh("git clean -fdxq; mkdir d; echo mine > d/mine");
  expect((await repo.run("status")).stderr).toContain("cannot be rolled back");
  expect(repo.listing()).toEqual({ a: "job\n", "d/mine": "mine\n" });
});

test("the rollback keeps what the user has saved since, and follows no link out", async () => {
  await using repo = await sandbox({ files: { a: "a", "dir/b": "b", "lib/c": "c", d: "d" } });
  const { id } = await repo.jobRunning("echo job > a; rm -r dir lib d; touch dir; mkdir d; touch d/e z");
  await killApply(repo, id, "z");
  await repo.sh("echo user | tee a dir d/mine; mkdir ../outside; ln -s ../outside lib");
  const { stderr, code } = await repo.run("status");
  expect([code, stderr]).toEqual([0, expect.stringContaining("edited since: a, lib/c, dir/b, d.")]);
  expect(repo.listing()).toEqual({ a: "user\n", dir: "user\n", "d/mine": "user\n", lib: "→ ../outside" });
  expect(entries(`${repo.top}/outside`)).toEqual([]);
});

test("the git of a killed apply does not go on writing into the checkout", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("touch a");
  const gate = repo.gate();
  beforeGit(repo, "checkout-index", `echo $$ > ${repo.top}/git; kill -9 $PPID; ${gate.command}`);
  await repo.run("apply", id);
  await repo.run("status");
  const survived = isAlive(Number(repo.read("../git")));
  gate.open();
  expect([survived, existsSync(repo.path(".claudor-landing"))]).toEqual([false, false]);
});

test("a filter that hangs while the change is saved neither keeps the job from being stopped nor loses it", async () => {
  await using repo = await sandbox({ files: { ".gitattributes": "*.slow filter=slow\n" } });
  const gate = repo.gate();
  await repo.git("config", "filter.slow.clean", `${gate.command}; cat`);
  repo.cursor.script([{ steps: [{ write: "a.slow", content: "work\n" }] }]);
  const { id } = await repo.json("delegate", "do it");
  await gate.reached();
  const job = await repo.json("cancel", id);
  expect(job).toMatchObject({
    ended_at: expect.any(String),
    error: { message: expect.stringContaining("not saved yet") },
  });
  gate.open();
  await repo.run("apply", job.id);
  expect(repo.read("a.slow")).toBe("work\n");
});
