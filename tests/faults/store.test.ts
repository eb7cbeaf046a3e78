import { describe, expect, test } from "bun:test";
import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { kill, openStore, supervisorGone, supervisorOf } from "../support/inside.ts";
import { isAlive, type Sandbox, sandbox } from "../support/sandbox.ts";

test("100 delegates at once into a new store lose no record and keep to the job limit", async () => {
  await using repo = await sandbox({ cursor: [{ repeat: true }], env: { CLAUDOR_MAX_JOBS: "3" } });
  const started = await Promise.all(
    Array.from({ length: 100 }, (_, at) => repo.json("delegate", `task ${at}`)),
  );
  expect(started.flatMap(({ error }) => error ?? [])).toEqual([]);
  const jobs = await repo.json("wait", ...started.map(({ id }) => id));
  expect(jobs.map(({ title, state }) => [title, state])).toEqual(
    started.map((_, at) => [`task ${at}`, "done"]),
  );
  expect(repo.cursor.calls()).toHaveLength(100);
  const runningAt = (time) => jobs.filter((job) => job.started_at <= time && time < job.ended_at).length;
  expect(Math.max(...jobs.map((job) => runningAt(job.started_at)))).toBeLessThanOrEqual(3);
}, 300_000);

async function quietStore(repo: Sandbox) {
  const job = await repo.jobRunning("echo work > a");
  await supervisorGone(repo, job.id);
  return { ...job, file: `${repo.state}/claudor.db` };
}

test.each([
  ["overwritten", () => Buffer.from("not a database ".repeat(999))],
  ["emptied", () => Buffer.alloc(0)],
  ["cut short", (bytes) => bytes.subarray(0, 5000)],
  ["damaged inside", (bytes) => bytes.fill(0xff, 4096)],
])("a store that was %s is reported and kept, never taken for empty", async (_, damage) => {
  await using repo = await sandbox();
  const { file, id } = await quietStore(repo);
  {
    using store = openStore(repo);
    store.run("PRAGMA wal_checkpoint(TRUNCATE)");
  }
  const damaged = damage(readFileSync(file));
  writeFileSync(file, damaged);
  for (const command of [["status"], ["delegate", "more"], ["prune", "--all"]]) {
    expect((await repo.json(...command)).error.code).toBe("store_corrupt");
  }
  expect(readFileSync(file).equals(damaged)).toBe(true);

  renameSync(file, `${file}.damaged`);
  await supervisorGone(repo, (await repo.job("afresh")).id);
  await repo.git("apply", `${repo.state}/jobs/${id}/change.patch`);
  expect(repo.read("a")).toBe("work\n");
});

test("the log of a deleted store is not replayed into the next one", async () => {
  await using repo = await sandbox();
  const { file } = await quietStore(repo);
  {
    using store = openStore(repo);
    store.run("UPDATE jobs SET news = 1");
    repo.write("../log", readFileSync(`${file}-wal`));
  }
  rmSync(file);
  renameSync(`${repo.top}/log`, `${file}-wal`);
  expect(await repo.json("status", "--all")).toEqual([]);
  using fresh = openStore(repo);
  expect(fresh.query("PRAGMA integrity_check").values()).toEqual([["ok"]]);
});

test("a store from a newer version is refused and left as it is", async () => {
  await using repo = await sandbox();
  await quietStore(repo);
  using store = openStore(repo);
  store.run("PRAGMA user_version = 99");
  const before = store.serialize();
  for (const command of [["status"], ["delegate", "more"]])
    expect((await repo.json(...command)).error.code).toBe("store_newer");
  expect(store.serialize().equals(before)).toBe(true);
});

test("state is private to the user, wherever it is", async () => {
  await using repo = await sandbox();
  await repo.sh("mkdir -m 777 ../open; umask 0; CLAUDOR_HOME=../open claudor delegate task --wait");
  await repo.job("task", { env: { XDG_STATE_HOME: `${repo.top}/xdg` } });
  for (const home of ["../open", "../xdg/claudor"]) {
    expect([home, `${home}/claudor.db`].map((path) => statSync(repo.path(path)).mode & 0o777)).toEqual([
      0o700, 0o600,
    ]);
  }
});

// Permission bits do not stop root, and a disk cannot be filled otherwise.
const UNSHARE = ["-m", "-rm"]
  .map((how) => ["unshare", how])
  .find(
    (argv) =>
      Bun.which("unshare") && Bun.spawnSync([...argv, "mount", "-t", "tmpfs", "none", "/mnt"]).success,
  );
if (!UNSHARE) console.warn("Skipping: a full disk and a read-only home need a private mount namespace");

describe.skipIf(!UNSHARE)("with mounts of its own", () => {
  const inNamespace = (repo: Sandbox, script: string) => repo.exec([...UNSHARE, "sh", "-c", script]);
  const readOnly = (repo: Sandbox, command: string) =>
    inNamespace(repo, `mount --bind ~ ~ && mount -o remount,ro,bind ~ && claudor ${command} --json`).then(
      ({ stdout }) => JSON.parse(stdout),
    );
  const fill = (folder: string) => `cat /dev/zero >> ${folder}/filler 2>/dev/null`;

  test("a read-only home refuses new work, and still shows results and crashes", async () => {
    await using repo = await sandbox();
    expect((await readOnly(repo, "delegate task")).error.code).toBe("store_unwritable");
    const { id } = await repo.json("delegate", "one");
    await supervisorGone(repo, id);
    expect((await readOnly(repo, `result ${id}`)).answer).toBe("Done.");
    expect((await readOnly(repo, "delegate task")).error.code).toBe("store_unwritable");

    const paused = await repo.pausedJob([{ write: "a", content: "work\n" }]);
    expect((await readOnly(repo, `status ${paused.id}`)).state).toBe("running");
    expect((await readOnly(repo, `diff ${paused.id}`)).patch).toContain("+work");
    expect(await repo.git("fsck", "--unreachable")).toBe("");
    await kill(await supervisorOf(repo, paused.id));
    expect((await readOnly(repo, `status ${paused.id}`)).state).toBe("crashed");
    await repo.run("status");
    expect((await readOnly(repo, `apply ${paused.id}`)).error.code).toBe("store_unwritable");
    expect(repo.has("a")).toBe(false);
  });

  test("a read-only shell's check finds a conflict that it cannot record", async () => {
    await using repo = await sandbox();
    const { id } = await quietStore(repo);
    const { files } = await repo.json("result", id);
    repo.write(files[0].path, "mine\n");
    expect((await readOnly(repo, `apply ${id} --check`)).error.code).toBe("conflict");
  });

  test("a read-only shell reads a format 1 store that it cannot migrate", async () => {
    await using repo = await sandbox();
    const { id } = await quietStore(repo);
    const inStore = (sql: string) => {
      using store = openStore(repo);
      return store.query(sql).values();
    };
    inStore("DROP TABLE damaged_documents");
    inStore("PRAGMA user_version = 1");
    expect(await readOnly(repo, "status")).toMatchObject([{ id }]);
    expect((await readOnly(repo, "delegate task")).error.code).toBe("store_unwritable");
    expect(inStore("PRAGMA user_version")).toEqual([[1]]);
  });

  test("a job that fills the state's disk never stays running, and its work is there once space is", async () => {
    await using repo = await sandbox();
    const disk = `${repo.top}/disk`;
    repo.env.CLAUDOR_HOME = `${disk}/state`;
    const talk = { say: "x".repeat(100_000) };
    repo.cursor.script([{ steps: [{ write: "a", content: "work\n" }, { sneak: fill(disk) }, talk] }]);
    const { stdout } = await inNamespace(
      repo,
      `mkdir ${disk}; mount -t tmpfs -o size=8m none ${disk}
       id=$(claudor delegate task); claudor wait $id --json; claudor result $id --json
       ${fill(disk)}; yes | head -c 1000000 | claudor delegate - --json
       rm ${disk}/filler; claudor wait $id > /dev/null; claudor apply $id --json`,
    );
    const [waited, result, refused, applied] = Bun.JSONL.parse(stdout);
    for (const { state } of [waited, result]) expect(state).toBeOneOf(["failed", "crashed"]);
    expect(refused.error.code).toBeOneOf(["disk_full", "store_unwritable"]);
    expect(applied.applied).toBe(true);
    expect(repo.read("a")).toBe("work\n");
    expect(repo.cursor.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);
  });

  test("an apply that runs out of space changes nothing", async () => {
    await using repo = await sandbox();
    const { id } = await repo.jobRunning("echo job > README.md; yes | head -c 3000000 > big");
    const { stdout } = await inNamespace(
      repo,
      `cp -a . ../saved; mount -t tmpfs -o size=2m none .; cd "$PWD"; cp -a ../saved/. .
       claudor apply ${id} --json; git status --porcelain --ignored`,
    );
    expect(JSON.parse(stdout).error.code).toBe("disk_full");
    expect((await repo.json("status", id)).applied).toBe(false);
  });
});

test("a reader leaves the log to those who write, unless it is the last to go", async () => {
  await using repo = await sandbox();
  await repo.run("status");
  const file = `${repo.state}/claudor.db`;
  const logSize = () => statSync(`${file}-wal`).size;
  const script = `const store = new (require("bun:sqlite").Database)(process.argv[1]);
    store.run("INSERT INTO documents VALUES ('note', 'kept', '1')");
    console.log("written");
    await Bun.stdin.text();`;
  await using writer = Bun.spawn([process.execPath, "-e", script, file], { stdin: "pipe" });
  await writer.stdout.getReader().read();
  await repo.run("status");
  expect(logSize()).toBeGreaterThan(0);

  writer.kill("SIGKILL");
  await writer.exited;
  await repo.run("status");
  expect(logSize()).toBe(0);
  using store = openStore(repo);
  expect(store.query("SELECT key FROM documents WHERE kind = 'note'").values()).toEqual([["kept"]]);
});
