import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { editRecord, kill, supervisorOf, userState } from "../support/inside.ts";
import { isAlive, type Sandbox, sandbox } from "../support/sandbox.ts";

const CONTAINER = [[], ["-r"]]
  .map((asRoot) => ["unshare", ...asRoot, "-m", "-p", "-f", "--mount-proc"])
  .find((argv) => Bun.which("unshare") && Bun.spawnSync([...argv, "true"]).success);
if (!CONTAINER) console.warn("Skipping: a container needs namespaces of its own");

describe.skipIf(!CONTAINER)("from a container", () => {
  const inside = (repo: Sandbox, script: string) => repo.exec([...CONTAINER, "sh", "-ec", script]);

  test("cancel stops the host's job, and nothing lands", async () => {
    await using repo = await sandbox();
    const { id, agent } = await repo.pausedJob([{ write: "a", content: "job" }], "--apply");
    const { stdout } = await inside(repo, `claudor cancel ${id} --json`);
    expect(JSON.parse(stdout)).toMatchObject({ state: "cancelled", applied: false, files: [{ path: "a" }] });
    expect([isAlive(agent), repo.has("a")]).toEqual([false, false]);
  });

  test("a supervisor that does not answer is named, and its change never lands", async () => {
    await using repo = await sandbox();
    const { id, open } = await repo.pausedJob([{ write: "a", content: "job" }], "--apply");
    const supervisor = await supervisorOf(repo, id);
    process.kill(supervisor, "SIGSTOP");
    const { stdout, code } = await inside(repo, `claudor cancel ${id} --json`).finally(() => {
      open();
      process.kill(supervisor, "SIGCONT");
    });
    expect([code, JSON.parse(stdout).error]).toMatchObject([
      1,
      { code: "supervisor_unreachable", fix: expect.stringContaining(`claudor cancel ${id}`) },
    ]);
    expect(await repo.json("wait", id)).toMatchObject({ state: "cancelled", files: [{ path: "a" }] });
    expect(repo.has("a")).toBe(false);
  });

  test("status leaves a job alone that is running, or that the host is still launching", async () => {
    await using repo = await sandbox();
    const { id } = await repo.pausedJob();
    const state = async () => JSON.parse((await inside(repo, `claudor status ${id} --json`)).stdout).state;
    expect(await state()).toBe("running");
    await kill(await supervisorOf(repo, id));
    editRecord(repo, id, "$.inner.launcher", process.pid);
    editRecord(repo, id, "$.created_at", new Date().toISOString());
    expect(await state()).toBe("running");
    editRecord(repo, id, "$.inner.launcher", null);
  });

  test("a file that is a mount of its own is named, and nothing lands", async () => {
    await using repo = await sandbox({ files: { a: "a\n", z: "z\n" } });
    const { id } = await repo.jobRunning("echo job | tee -a a z");
    const { stderr } = await inside(repo, `mount --bind z z; claudor apply ${id}`);
    expect(stderr).toContain(`${repo.path("z")} is a mount of its own`);
    expect(repo.listing()).toEqual({ a: "a\n", z: "z\n" });
  });

  test.each([
    ["a bind mount", "mount --bind vol vol"],
    ["another file system", "cp -a vol ../was; mount -t tmpfs none vol; cp -a ../was/. vol"],
  ])("apply and undo work in a subfolder that is %s", async (_, mount) => {
    await using repo = await sandbox({ files: { top: "top\n", "vol/f": "f\n", "vol/gone": "gone\n" } });
    const { id } = await repo.jobRunning(
      "echo job | tee -a top vol/f; rm vol/gone; mkdir vol/d; ln -s ../f vol/d/l",
    );
    const before = await userState(repo);
    const { stdout, stderr } = await inside(
      repo,
      `${mount}; claudor apply ${id} > /dev/null; ls -A vol; cat vol/d/l
       claudor undo ${id} > /dev/null; ls -A vol; cat vol/f`,
    );
    expect([stdout, stderr]).toEqual(["d\nf\nf\njob\nf\ngone\nf\n", ""]);
    expect(await userState(repo)).toEqual(before);
  });
});

test("a cancel that is on record keeps a change from landing, however late it comes", async () => {
  await using repo = await sandbox({ files: { ".gitattributes": "a filter=slow\n" } });
  const gate = repo.gate();
  await repo.git("config", "filter.slow.smudge", `${gate.command}; cat`);
  repo.cursor.script([{ steps: [{ write: "a", content: "job" }] }]);
  const { id } = await repo.json("delegate", "do it", "--apply");
  await gate.reached();
  editRecord(repo, id, "$.inner.cancelling", true);
  gate.open();
  expect(await repo.json("wait", id)).toMatchObject({ state: "cancelled", applied: false });
  expect(repo.has("a")).toBe(false);
});

test("where ps is forbidden, a stopped command still ends with its children", async () => {
  await using repo = await sandbox();
  const script = `
    Object.defineProperty(process, "platform", { value: "darwin" });
    Bun.spawnSync = () => { throw Object.assign(new Error("operation not permitted"), { code: "EPERM" }) };
    const { runProcess } = await import(${JSON.stringify(join(import.meta.dir, "../../src/process/run-process.ts"))});
    const stop = new AbortController();
    await runProcess(["/bin/sh", "-c", "sleep 60 & echo $!; wait"], {
      cwd: ".", env: { PATH: process.env.PATH }, job: "x", signal: stop.signal, onSpawn() {}, onStderr() {},
      onStdout(chunk) { console.log(Buffer.from(chunk).toString()); stop.abort(); },
    });`;
  const { stdout, stderr, code } = await repo.exec([process.execPath, "-e", script]);
  expect([code, stderr, Number(stdout) > 0]).toEqual([0, "", true]);
  expect(isAlive(Number(stdout))).toBe(false);
}, 30_000);
