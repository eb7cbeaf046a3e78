import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { diskUsage } from "../../src/store/disk.ts";
import { lock } from "../../src/store/lock.ts";
import { canMount, mountDisk } from "../support/disk.ts";
import { eventually, type Sandbox, sandbox } from "../support/sandbox.ts";
import { EVERYTHING, project, settled, VANDAL } from "./reuse-support.ts";

const MB = 1024 ** 2;
const namesIn = (repo: Sandbox, folder: string) =>
  existsSync(`${repo.state}/${folder}`) ? readdirSync(`${repo.state}/${folder}`) : [];
const cachesOf = (repo: Sandbox) => [...namesIn(repo, "spare"), ...namesIn(repo, "proving")];

test("six unapplied jobs hold one copy and the proving copy, which doctor shows and prune frees", async () => {
  await using repo = await project({ env: { CLAUDOR_PROOF_CONTROLS: "false" } });
  repo.write("node_modules/big/blob", randomBytes(20 * MB));
  const jobs = [];
  for (let at = 0; at < 6; at++) jobs.push(await repo.jobRunning("echo 2 > src/a", "--proof", "true"));
  await settled(repo);
  expect(diskUsage(repo.state)).toBeLessThan(2.5 * 20 * MB);
  const { stdout } = await repo.run("doctor");
  expect(stdout).toMatch(/disk +4\d MB: jobs' copies 2\d MB, proving copies 20 MB, /);
  expect(stdout).toMatch(new RegExp(`copies +${jobs[5].id} 20 MB, `));
  expect((await repo.run("prune")).stdout).toMatch(/^Pruned 0 jobs and freed \d+ K?B\./);
  expect((await repo.run("prune", "--all")).stdout).toMatch(/^Pruned 0 jobs and freed 4\d MB\./);
  expect(
    (
      await repo.run(
        "run",
        jobs[5].id,
        "--",
        "cmp",
        "node_modules/big/blob",
        repo.path("node_modules/big/blob"),
      )
    ).code,
  ).toBe(0);
});

test("prune --all right after a discard frees the spare, which is still being swept", async () => {
  await using repo = await project();
  await repo.run("discard", (await repo.jobRunning("echo 2 > src/a", "--proof", "true")).id);
  await settled(repo);
  const sweeping = await lock(`${repo.state}/locks/spare-1-furnished`);
  const pruned = repo.run("prune", "--all");
  // The proving copy is older and goes first. The second look is a process, which outlasts a mere try at the lock.
  await eventually(() => !existsSync(`${repo.state}/proving/1-0`));
  expect((await repo.run("doctor")).stdout).toMatch(/spare/);
  sweeping[Symbol.dispose]();
  await pruned;
  expect(cachesOf(repo)).toEqual([]);
});

test("caches go after a week, and the longest unused goes first when they are too large", async () => {
  await using repo = await project({ env: { CLAUDOR_PROOF_CONTROLS: "false" } });
  repo.write("node_modules/big/blob", randomBytes(4 * MB));
  const fill = async () => {
    await repo.run("discard", (await repo.jobRunning("echo 2 > src/a", "--proof", "true")).id);
    await settled(repo);
    expect(cachesOf(repo)).toEqual(["1-furnished", "1-0"]);
  };
  await fill();
  const { freed_bytes } = await repo.json("prune", { env: { CLAUDOR_CACHE_SIZE: "6MB" } });
  expect([cachesOf(repo), Math.round(freed_bytes / MB)]).toEqual([["1-furnished"], 4]);
  await fill();
  await repo.sh("touch -t 202001010000 proving/1-0/work.index", { cwd: repo.state });
  await repo.run("prune");
  expect(cachesOf(repo)).toEqual(["1-furnished"]);
  const refused = await repo.run("prune", { env: { CLAUDOR_CACHE_SIZE: "lots" } });
  expect(refused.stderr).toContain('"lots" is not a size');
});

test("a spare goes after a week too, and the limit on size holds without a prune", async () => {
  await using repo = await project({ env: { CLAUDOR_PROOF_CONTROLS: "false" } });
  repo.write("node_modules/big/blob", randomBytes(4 * MB));
  const fill = async () => {
    await repo.run("discard", (await repo.jobRunning("echo 2 > src/a", "--proof", "true")).id);
    await settled(repo);
  };
  await fill();
  expect(cachesOf(repo)).toEqual(["1-furnished", "1-0"]);
  const label = `${repo.state}/spare/1-furnished/spare.json`;
  repo.write(label, JSON.stringify({ ...JSON.parse(repo.read(label)), usedAt: Date.now() - 8 * 86_400_000 }));
  await repo.run("prune");
  expect(cachesOf(repo)).toEqual(["1-0"]);
  repo.env.CLAUDOR_CACHE_SIZE = "1MB";
  await fill();
  expect(diskUsage(repo.state)).toBeLessThan(4 * MB);
});

test("a month of tasks and races ends, after prune --all, with only the unapplied changes", async () => {
  await using repo = await project({ env: { CLAUDOR_PROOF_CONTROLS: "false" } });
  repo.write("node_modules/big/blob", randomBytes(10 * MB));
  const unapplied = [];
  let most = 0;
  for (let day = 0; day < 40; day++) {
    repo.write("recording.bin", randomBytes(5 * MB));
    const turn = (text: string) => ({ steps: [{ write: `src/day-${day}`, content: text }] });
    repo.cursor.script([turn("one\n"), turn("two\n")]);
    const proof = day % 4 === 0 ? ["--proof", "true"] : [];
    const isRace = day % 8 === 4;
    const entrants = ["composer-2.5", "grok-4.7-high"].flatMap((model) => ["--with", `cursor:${model}`]);
    const job = await repo.json(
      ...(isRace ? ["race", ...entrants] : ["delegate"]),
      "work",
      "--wait",
      ...proof,
    );
    expect(job.state).toBe("done");
    if (day % 20 === 7) unapplied.push(job);
    else expect((await repo.run(day % 3 === 0 ? "discard" : "apply", job.id)).code).toBe(0);
    most = Math.max(most, cachesOf(repo).length);
  }
  await settled(repo);
  const before = diskUsage(repo.state);
  const { freed_bytes } = await repo.json("prune", "--all");
  const ids = unapplied.map(({ id }) => id).sort();
  expect(most).toBeLessThanOrEqual(3);
  expect([namesIn(repo, "jobs").sort(), namesIn(repo, "threads").sort()]).toEqual([ids, ids]);
  expect([...cachesOf(repo), ...namesIn(repo, "trash"), ...namesIn(repo, "saved")]).toEqual([]);
  // Each has the recording of its day, in its snapshot and in its copy.
  expect(diskUsage(repo.state)).toBeLessThan((2 * 10 + 3) * MB);
  expect(Math.abs(before - diskUsage(repo.state) - freed_bytes)).toBeLessThan(MB);
  for (const id of ids) expect((await repo.run("apply", id)).code).toBe(0);
  expect(["src/day-7", "src/day-27"].map(repo.read)).toEqual(["one\n", "one\n"]);
}, 600_000);

test.skipIf(!canMount)(
  "a large folder is cloned whole, and still moved (needs root and mkfs.xfs)",
  async () => {
    using disk = mountDisk();
    await using repo = await project({ parent: disk.path });
    for (let at = 0; at < 300; at++) repo.write(`node_modules/many/${at}.js`, `${at}\n`);
    repo.write("node_modules/big/blob", randomBytes(150 * MB).fill(0, 0, 1));
    repo.write("node_modules/.env", "KEY=1\n");
    await repo.sh(`ln -s "$PWD/src" node_modules/own; mkfifo node_modules/pipe; ln node_modules/x/i.js node_modules/x/k.js
    printf '#!/bin/sh\\necho "$@" >> ${repo.top}/cloned; exec /bin/cp "$@"\\n' > ../bin/cp; chmod +x ../bin/cp`);
    const job = await repo.jobRunning(
      "echo z | tee node_modules/x/i.js src/a",
      "--proof",
      "test -e node_modules/.env",
    );
    expect([job.state, job.proof.passed]).toEqual(["done", true]);
    expect(repo.read("../cloned")).toContain(`${repo.root}/node_modules ${repo.state}/threads/`);
    expect(repo.read("node_modules/x/i.js")).toBe("1\n");
    const inCopy = (path: string) => `${job.workspace}/node_modules/${path}`;
    expect([".env", "pipe"].map(inCopy).filter(repo.has)).toEqual([]);
    expect([repo.read(inCopy(".bin/tool")), repo.read(inCopy("x/k.js"))]).toEqual([
      `${inCopy("z")}\n`,
      "1\n",
    ]);
    expect(realpathSync(inCopy("own"))).toBe(`${job.workspace}/src`);
    expect(statSync(inCopy("many/7.js")).mtimeMs).toBe(statSync(repo.path("node_modules/many/7.js")).mtimeMs);

    await repo.sh("rm -r node_modules/.env node_modules/pipe node_modules/own node_modules/big");
    const next = await repo.jobRunning("true");
    expect(await repo.sh(EVERYTHING, { cwd: next.workspace })).toBe(await repo.sh(EVERYTHING));
  },
);

test.skipIf(!canMount)("caches make way when the disk is short (needs root and mkfs.xfs)", async () => {
  using disk = mountDisk();
  await using first = await project({ env: { CLAUDOR_HOME: disk.path } });
  await using second = await sandbox({
    files: { ".gitignore": "node_modules\n" },
    env: { CLAUDOR_HOME: disk.path },
  });
  first.write("node_modules/big/blob", randomBytes(80 * MB));
  second.write("node_modules/big/blob", randomBytes(130 * MB));
  const kept = await first.jobRunning("echo 2 > src/a; echo mine > node_modules/x/i.js", "--proof", "true");
  await settled(first);
  expect(readdirSync(`${disk.path}/proving`)).toHaveLength(1);
  expect(await second.jobRunning("test -s node_modules/big/blob")).toMatchObject({ state: "done" });
  expect(readdirSync(`${disk.path}/proving`)).toEqual([]);
  await settled(second);
  const { stdout } = await first.run(
    "run",
    kept.id,
    "--",
    "cat",
    "src/a",
    "node_modules/x/i.js",
    "node_modules/z/i.js",
  );
  expect(stdout).toBe("2\nmine\n1\n");
});

test.skipIf(!canMount)("a spare makes way when the disk is short (needs root and mkfs.xfs)", async () => {
  using disk = mountDisk();
  await using first = await project({ env: { CLAUDOR_HOME: disk.path } });
  await using second = await project({ env: { CLAUDOR_HOME: disk.path } });
  for (const repo of [first, second]) repo.write("node_modules/big/blob", randomBytes(130 * MB));
  await first.run("discard", (await first.jobRunning("echo 2 > src/a")).id);
  await settled(first);
  expect(readdirSync(`${disk.path}/spare`)).toHaveLength(1);
  expect(await second.jobRunning("test -s node_modules/big/blob")).toMatchObject({ state: "done" });
  expect(readdirSync(`${disk.path}/spare`)).toEqual([]);
  await settled(second);
});

test.skipIf(!canMount)(
  "an edit shows on a disk with times in whole seconds (needs root and mkfs.xfs)",
  async () => {
    using disk = mountDisk("mkfs.ext4 -q -I 128");
    await using repo = await project({ env: { CLAUDOR_HOME: `${disk.path}/state` } });
    const first = await repo.jobRunning(VANDAL);
    expect(statSync(`${first.workspace}/src/b`).ctimeMs % 1000).toBe(0);
    await repo.run("discard", first.id);
    const next = await repo.jobRunning("true");
    expect(await repo.sh(EVERYTHING, { cwd: next.workspace })).toBe(await repo.sh(EVERYTHING));
  },
);
