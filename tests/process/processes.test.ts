import { expect, test } from "bun:test";
import { join } from "node:path";
import { childEnv } from "../../src/process/child-env.ts";
import { identify, isRunning, type ProcessIdentity } from "../../src/process/identity.ts";
import { listFromPs } from "../../src/process/list-processes.ts";
import { runShell } from "../../src/process/run-shell.ts";
import { stopProcesses } from "../../src/process/stop-processes.ts";
import { bench } from "../agents/bench.ts";

/** Starts a script in its own session, and waits for the process id that it prints. */
async function start(script: string, env: Record<string, string> = {}, ...args: string[]) {
  const child = Bun.spawn(["/bin/sh", "-c", script, ...args], {
    env: { PATH: "/usr/bin:/bin", ...env },
    detached: true,
  });
  const { value } = await child.stdout.getReader().read();
  const [leader, printed] = [child.pid, Number(Buffer.from(value ?? []).toString())].map(identify) as [
    ProcessIdentity,
    ProcessIdentity,
  ];
  return {
    leader,
    printed,
    [Symbol.asyncDispose]: () => stopProcesses({ job: crypto.randomUUID(), leader }),
  };
}
const SLEEP = "echo $$; sleep 600; :";

test("stops a leader's unmarked child that has its own session and ignores SIGTERM", async () => {
  await using job = await start(
    `perl -MPOSIX -e '$SIG{TERM} = "IGNORE"; setsid; $| = 1; print $$; sleep 600' & wait`,
  );
  await stopProcesses({ job: crypto.randomUUID(), leader: job.leader });
  expect([job.leader, job.printed].map(isRunning)).toEqual([false, false]);
});

test("stops what is marked with the job, and spares other jobs and a reused id", async () => {
  const job = crypto.randomUUID();
  await using marked = await start(SLEEP, { CLAUDOR_JOB: job });
  await using other = await start(SLEEP, { CLAUDOR_JOB: `${job}0` });
  await using stranger = await start(SLEEP, {}, `CLAUDOR_JOB=${job}`);

  // This is the listing that macOS uses.
  const listed = listFromPs(`CLAUDOR_JOB=${job}`).filter((each) => each.marked);
  expect(new Set(listed.map((each) => each.group))).toEqual(new Set([marked.leader.pid]));

  await stopProcesses({ job, leader: { pid: stranger.leader.pid, started: "before a reboot" } });
  expect([marked, other, stranger].map(({ leader }) => isRunning(leader))).toEqual([false, true, true]);
});

test("a shell command gives its exit code and the end of its output, and logs all of it", async () => {
  using t = bench("cursor");
  const options = {
    cwd: t.root,
    job: t.job,
    log: join(t.dir, "log"),
    signal: new AbortController().signal,
    onSpawn() {},
  };
  const { exitCode, output } = await runShell(
    "seq 20000; echo $CLAUDOR_JOB >&2; sleep 600 & echo $! > pid; exit 3",
    options,
  );
  expect([exitCode, output.length]).toEqual([3, 16 * 1024]);
  expect(output).toEndWith(`20000\n${t.job}\n`);
  expect(await t.read("log")).toStartWith("1\n2\n");
  expect(identify(Number(await t.read("project/pid")))).toBeNull();

  expect((await runShell("kill -9 $$", options)).exitCode).toBeNull();
  expect(await runShell("if", options)).toMatchObject({
    exitCode: 2,
    output: expect.stringMatching(/syntax/i),
  });
  const stop = new AbortController();
  const aborted = await runShell("trap 'exit 0' TERM; sleep 600", {
    ...options,
    signal: stop.signal,
    onSpawn: () => stop.abort(),
  });
  expect(aborted.exitCode).toBeNull();
});

test("children lose git's repository variables and Bun's switches, and keep the rest", () => {
  using _ = bench("cursor");
  Object.assign(process.env, { GIT_DIR: "x", GIT_INDEX_FILE: "x", BUN_BE_BUN: "1", GIT_AUTHOR_NAME: "Ada" });
  expect(Object.keys(childEnv()).sort()).toEqual([
    "GIT_AUTHOR_NAME",
    "GIT_CEILING_DIRECTORIES",
    "HOME",
    "PATH",
  ]);
});
