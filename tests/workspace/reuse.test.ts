import { expect, test } from "bun:test";
import { existsSync, globSync, readdirSync, renameSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { eventually, type Sandbox } from "../support/sandbox.ts";
import { EVERYTHING, identity, project, settled, VANDAL } from "./reuse-support.ts";

const inCopy = (repo: Sandbox, job, script: string) => repo.sh(script, { cwd: job.workspace });

/** Runs claudor, and kills it at its `count`th rename. False if it got to its end. */
async function killedAt(repo: Sandbox, count: number, ...args: string[]) {
  const inject = `inject=rename,renameat,renameat2:signal=KILL:when=${count}`;
  return (await repo.exec(["strace", "-o", "/dev/null", "-e", inject, "claudor", ...args])).code !== 0;
}

test("the next job gets a finished job's dependencies, and nothing that it wrote", async () => {
  await using repo = await project();
  const before = await repo.sh(EVERYTHING);
  const first = await repo.jobRunning(VANDAL);
  const [untouched, own] = [identity(first, "node_modules/z/i.js"), await inCopy(repo, first, EVERYTHING)];
  const second = await repo.jobRunning("true");
  expect(await inCopy(repo, second, EVERYTHING)).toBe(before);
  expect(identity(second, "node_modules/z/i.js")).toBe(untouched);
  expect(repo.has(`${first.workspace}/node_modules/z`)).toBe(false);
  expect(repo.read(`${second.workspace}/node_modules/.bin/tool`)).toBe(
    `${second.workspace}/node_modules/z\n`,
  );
  expect(await inCopy(repo, second, "find . -type f -links +1 -not -path './.git/*'")).toBe("");

  // It comes back as its job left it, from the job that took it.
  expect(await repo.run("run", first.id, "--", "sh", "-c", EVERYTHING)).toMatchObject({ stdout: `${own}\n` });
  expect(identity(first, "node_modules/z/i.js")).toBe(untouched);
  expect(repo.read(`${first.workspace}/node_modules/.bin/tool`)).toBe(`${first.workspace}/node_modules/z\n`);
  expect((await repo.json("result", first.id)).files).toEqual(first.files);
});

test.each(["apply", "discard"])(
  "after %s the next job gets the freed copy, as good as new",
  async (command) => {
    await using repo = await project();
    const first = await repo.jobRunning(`${VANDAL}; git tag left; git config left.over 1; chmod 700 .`);
    const untouched = ["node_modules/z/i.js", "src/c"].map((path) => identity(first, path));
    await repo.run(command, first.id);
    await repo.sh("git checkout -q .; git clean -qfd; echo mine > src/mine; rm src/gone");
    const second = await repo.jobRunning("test -z $(git tag; git config left.over)");
    expect(second).toMatchObject({ state: "done", files: [], ignored_files: [] });
    expect(await inCopy(repo, second, EVERYTHING)).toBe(await repo.sh(EVERYTHING));
    expect(["node_modules/z/i.js", "src/c"].map((path) => identity(second, path))).toEqual(untouched);
    expect(statSync(second.workspace).mode).toBe(statSync(repo.root).mode);
    expect(repo.read(`${second.workspace}/node_modules/.bin/tool`)).toBe(
      `${second.workspace}/node_modules/z\n`,
    );
  },
);

test.each([false, true])("what the user has just changed is seen (the copy was freed: %p)", async (freed) => {
  await using repo = await project();
  const first = await repo.jobRunning("echo 2 > src/a");
  if (freed) await repo.run("discard", first.id);
  await repo.sh(`for f in node_modules/x/i.js src/c; do touch -r $f ../time; echo 9 > $f; touch -r ../time $f; done
    git add --renormalize .; rm -r node_modules/y; mkdir node_modules/new; echo 1 > node_modules/new/i.js; chmod +x dist/a.js
    ln -sfn z node_modules/link; echo KEY=1 > .env`);
  const second = await repo.jobRunning("true");
  await repo.sh("rm .env");
  expect(await inCopy(repo, second, EVERYTHING)).toBe(await repo.sh(EVERYTHING));
});

test("resume and open bring the files back, around what the job installed", async () => {
  await using repo = await project();
  const first = await repo.jobRunning(`echo 2 > src/a; rm -r node_modules/x node_modules/y venv/lib/p
    mkdir node_modules/x node_modules/w venv/lib/q; echo mine | tee node_modules/x/i.js node_modules/w/i.js venv/lib/q/q.py`);
  await repo.jobRunning("true");
  await repo.sh(
    "mkdir node_modules/w; echo 2 | tee node_modules/x/more.js node_modules/w/more.js node_modules/z/i.js",
  );
  repo.cursor.script([{ steps: [{ shell: "grep -r . node_modules/? venv/lib/* | sort > src/a" }] }]);
  const resumed = await repo.json("resume", first.id, "go on", "--wait");
  expect(resumed).toMatchObject({
    workspace: first.workspace,
    files: [{ path: "src/a" }],
    ignored_files: [],
  });
  expect(repo.read(`${first.workspace}/src/a`).trim().split("\n")).toEqual([
    "node_modules/w/i.js:mine",
    "node_modules/x/i.js:mine",
    "node_modules/z/i.js:2",
    "venv/lib/q/q.py:mine",
    "venv/lib/r/r.py:1",
  ]);

  await repo.jobRunning("true");
  expect(repo.has(`${first.workspace}/node_modules/z`)).toBe(false);
  await repo.json("open", first.id);
  expect(repo.read(`${first.workspace}/node_modules/z/i.js`)).toBe("2\n");
  expect(await repo.json("apply", resumed.id)).toMatchObject({
    applied: true,
    files: [{ path: "src/a" }],
    saved: [{ names: ["node_modules/x/i.js"] }],
  });
});

test.each(["resume", "run"])(
  "%s sees what the user has installed, in a copy that gave nothing up",
  async (how) => {
    await using repo = await project();
    const first = await repo.jobRunning("echo 2 > src/a; echo mine > node_modules/x/i.js");
    const enter = () =>
      how === "run"
        ? repo.run("run", first.id, "--", "true")
        : repo.json("resume", first.id, "go on", "--wait");
    repo.cursor.script([{ answer: "Done", repeat: true }]);
    await repo.sh("echo 2 | tee node_modules/x/i.js node_modules/z/i.js; rm -r node_modules/y");
    await enter();
    expect(await inCopy(repo, first, "grep -r . node_modules/? src/a | sort")).toBe(
      "node_modules/x/i.js:mine\nnode_modules/x/j.js:1\nnode_modules/z/i.js:2\nsrc/a:2",
    );
    const own = identity(first, "node_modules/z/i.js");
    await repo.run("run", first.id, "--", "true");
    expect(identity(first, "node_modules/z/i.js")).toBe(own);
  },
);

test("what stays behind is still ignored, and a change is newer than the build that comes back", async () => {
  await using repo = await project();
  const first = await repo.jobRunning("echo 2 > src/a; echo > venv/lib/installed.txt");
  await repo.jobRunning("true");
  expect(await inCopy(repo, first, "git status --porcelain")).toBe(" M src/a");
  await repo.sh("echo rebuilt > dist/a.js");
  expect((await repo.run("run", first.id, "--", "test", "src/a", "-nt", "dist/a.js")).code).toBe(0);
  expect(repo.read(`${first.workspace}/dist/a.js`)).toBe("rebuilt\n");
});

test("nothing is taken from an opened copy, not even once it is freed", async () => {
  await using repo = await project();
  const first = await repo.jobRunning("echo 2 > src/a");
  await repo.json("open", first.id);
  const own = identity(first, "node_modules/z/i.js");
  await repo.jobRunning("true");
  await repo.run("prune", "--all");
  expect(identity(first, "node_modules/z/i.js")).toBe(own);
  await repo.run("apply", first.id);
  expect(identity(await repo.jobRunning("true"), "node_modules/z/i.js")).not.toBe(own);
});

test.each(["run", "a shell", "an open file"])(
  "nothing is taken from a copy that %s is in",
  async (visitor) => {
    await using repo = await project();
    const first = await repo.jobRunning("echo 2 > src/a");
    const [gate, own] = [repo.gate(), identity(first, "node_modules/z/i.js")];
    const visit =
      visitor === "run"
        ? repo.run("run", first.id, "--", "sh", "-c", `cd /; ${gate.command}`)
        : repo.exec(["sh", "-c", visitor === "a shell" ? gate.command : `exec 3>>b; cd /; ${gate.command}`], {
            cwd: `${first.workspace}/src`,
          });
    await gate.reached();
    const second = await repo.pausedJob();
    expect(identity(first, "node_modules/z/i.js")).toBe(own);
    await repo.run("discard", first.id);
    expect(identity(await repo.jobRunning("true"), "node_modules/z/i.js")).not.toBe(own);
    gate.open();
    second.open();
    await visit;
  },
);

test("of jobs that start at once, one gets the files, and only the last to end keeps its own", async () => {
  await using repo = await project();
  const first = await repo.jobRunning(VANDAL);
  const own = identity(first, "node_modules/z/i.js");
  const gate = repo.gate();
  repo.cursor.script([1, 2, 3].map(() => ({ steps: [{ shell: "echo 2 > src/new" }, ...gate.steps] })));
  const jobs = await Promise.all([1, 2, 3].map(() => repo.json("delegate", "work")));
  await eventually(() => jobs.every(({ workspace }) => existsSync(`${workspace}/src/new`)));
  await repo.sh("echo 2 > src/new");
  for (const job of jobs) expect(await inCopy(repo, job, EVERYTHING)).toBe(await repo.sh(EVERYTHING));
  expect(jobs.filter((job) => identity(job, "node_modules/z/i.js") === own)).toHaveLength(1);
  gate.open();
  await repo.run("wait", "--all");
  await eventually(
    () => jobs.filter(({ workspace }) => existsSync(`${workspace}/node_modules`)).length === 1,
  );
});

test("a freed copy is written anew when git would write its files differently", async () => {
  await using repo = await project();
  for (const [change, written] of [
    ["true", "1\n"],
    ["echo 'src/c eol=crlf' > .gitattributes", "1\r\n"],
    ["rm .gitattributes", "1\n"],
    ["git config core.autocrlf true", "1\r\n"],
  ]) {
    await repo.sh(change);
    const job = await repo.jobRunning("true");
    expect(repo.read(`${job.workspace}/src/c`)).toBe(written);
    await repo.run("discard", job.id);
  }
});

test("a job that only reads gets no ignored files, and a spare that a cleaner has been at heals", async () => {
  await using repo = await project();
  await repo.run("discard", (await repo.jobRunning("true")).id);
  await settled(repo);
  const reader = await repo.jobRunning("test ! -e node_modules", "--read-only");
  expect(reader.state).toBe("done");
  await repo.sh("rm -r */copy/node_modules/x */copy/src/c", { cwd: `${repo.state}/spare` });
  expect(await inCopy(repo, await repo.jobRunning("true"), EVERYTHING)).toBe(await repo.sh(EVERYTHING));
});

test.skipIf(!Bun.which("strace"))(
  "a kill at any rename, as files are taken out or brought back, loses nothing (needs strace)",
  async () => {
    await using repo = await project();
    const job = await repo.jobRunning(VANDAL);
    const own = await inCopy(repo, job, EVERYTHING);
    const expectWhole = async () => {
      expect((await repo.run("run", job.id, "--", "sh", "-c", EVERYTHING)).stdout).toBe(`${own}\n`);
      expect(repo.read(`${job.workspace}/node_modules/.bin/tool`)).toBe(`${job.workspace}/node_modules/z\n`);
    };
    await settled(repo);
    const kills = { out: 0, back: 0 };
    for (; await killedAt(repo, kills.out + 1, "prune", "--all"); kills.out++) await expectWhole();
    for (; await killedAt(repo, kills.back + 1, "run", job.id, "--", "true"); kills.back++) {
      await expectWhole();
      await repo.run("prune", "--all");
    }
    await expectWhole();
    expect(Math.min(kills.out, kills.back)).toBeGreaterThan(3);
  },
  120_000,
);

test.skipIf(!Bun.which("strace"))(
  "a kill at any rename, as a copy is freed, passes nothing of it on (needs strace)",
  async () => {
    await using repo = await project();
    let kills = 0;
    for (let killed = true; killed; kills++) {
      const job = await repo.jobRunning(`(${EVERYTHING}) > ../found; ${VANDAL}`);
      expect(repo.read(`${job.workspace}/../found`).trimEnd()).toBe(await repo.sh(EVERYTHING));
      await settled(repo);
      killed = await killedAt(repo, kills + 1, "discard", job.id);
    }
    expect(kills).toBeGreaterThan(4);
  },
  120_000,
);

test("nothing that a proof wrote or was trusted with reaches a job", async () => {
  await using repo = await project({ env: { CLAUDOR_PROOF_CONTROLS: "false" } });
  const before = await repo.sh(EVERYTHING);
  repo.write(".env", "KEY=1\n");
  const proof = "test -e .env && echo z | tee node_modules/z/i.js node_modules/z/new.js dist/a.js";
  const first = await repo.jobRunning("echo 2 > src/a", "--proof", proof);
  expect(first.proof.passed).toBe(true);
  await repo.run("discard", first.id);
  expect(await inCopy(repo, await repo.jobRunning("true"), EVERYTHING)).toBe(before);
});

test("a proof gets nothing that its job or an earlier proof wrote in ignored files, and no hard link", async () => {
  await using repo = await project({ env: { CLAUDOR_PROOF_CONTROLS: "false" } });
  const written = "node_modules/z/i.js dist/a.js";
  const proof = `cat ${written}; find . -type f -links +1 -not -path './.git/*'; echo proof | tee ${written}`;
  for (const value of [2, 3]) {
    const job = await repo.jobRunning(`echo ${value} | tee src/a ${written}`, "--proof", proof);
    expect(job.proof.output).toBe("1\n1\nproof\n");
  }
});

test("a copy so large that a thread walks it passes on nothing that was written in it", async () => {
  await using repo = await project();
  for (let number = 0; number < 5000; number++) repo.write(`node_modules/many/${number}`, "");
  repo.write("node_modules/shims/tool", `${repo.root}/src\n`);
  const before = await repo.sh(EVERYTHING);
  const first = await repo.jobRunning(VANDAL);
  expect(repo.read(`${first.workspace}/node_modules/shims/tool`)).toBe(`${first.workspace}/src\n`);
  const second = await repo.jobRunning("true");
  expect(repo.has(`${first.workspace}/node_modules/z`)).toBe(false);
  expect(await inCopy(repo, second, EVERYTHING)).toBe(before);

  const untouched = ["node_modules/z/i.js", "src/c"].map((path) => identity(second, path));
  await inCopy(repo, second, VANDAL);
  await repo.run("discard", second.id);
  const third = await repo.jobRunning("true");
  expect(await inCopy(repo, third, EVERYTHING)).toBe(before);
  expect(["node_modules/z/i.js", "src/c"].map((path) => identity(third, path))).toEqual(untouched);
}, 60_000);

test("in a checkout so large that the snapshot vouches for its files, a new time is still seen", async () => {
  await using repo = await project();
  for (let number = 0; number < 2500; number++) repo.write(`tracked/many/a-file-numbered-${number}`, "");
  await repo.commit();
  await repo.sh("git update-index --assume-unchanged src/c");
  await eventually(() => Date.now() - statSync(repo.path(".git/index")).ctimeMs > 1100);
  await repo.run("discard", (await repo.jobRunning("true")).id);
  await settled(repo);
  await repo.sh("touch -t 202001010000 src/a src/c; echo 2 > src/b");
  const { workspace } = await repo.jobRunning("true");
  for (const path of ["src/a", "src/b", "src/c", "src/gone"])
    expect(statSync(`${workspace}/${path}`).mtimeMs).toBeCloseTo(statSync(repo.path(path)).ctimeMs, 1);
}, 60_000);

test("a folder is judged again when anything changes that decided what a job gets of it", async () => {
  await using repo = await project();
  await repo.sh(`echo misc >> .gitignore; mkdir -p misc/in ../one ../two; echo 1 | tee misc/in/a.py misc/in/b.txt ../one/f
    echo 2 > ../two/f; ln -s one ../outside; ln -s ../../outside dist/out`);
  const got = async () => {
    const written = Date.now();
    await eventually(() => Date.now() - written > 50);
    const job = await repo.jobRunning("true");
    return await inCopy(repo, job, "ls misc/in || true; cat dist/out/f; ls node_modules/z");
  };
  expect(await got()).toBe("a.py\n1\ni.js");
  await repo.sh(
    `echo 'key = "AKIA${"A".repeat(16)}"' > misc/in/a.py; ln -sfn two ../outside; touch node_modules/z/k.js`,
  );
  expect(await got()).toBe("2\ni.js\nk.js");
  repo.write(".worktreeinclude", "b.txt\n");
  expect(await got()).toBe("b.txt\n2\ni.js\nk.js");
});

test("what is written in the proving copy while the agent works does not reach the proof", async () => {
  await using repo = await project();
  const proof = 'test "$(cat node_modules/z/i.js src/b dist/a.js)" = "1\n1\n1" && echo z > dist/a.js';
  const { id, open } = await repo.pausedJob([{ write: "src/a", content: "2\n" }], "--proof", proof);
  await eventually(async () => /without the change: passed/.test((await repo.run("status", id)).stdout));
  const [copy] = globSync(`${repo.state}/proving/*/work/**/src`).map(dirname);
  // The run's own writes are undone before the proof waits for that.
  await eventually(() => repo.has(`${copy}/dist/a.js`) && repo.read(`${copy}/dist/a.js`) === "1\n");
  await repo.sh("echo z | tee node_modules/z/i.js src/b", { cwd: copy });
  open();
  expect((await repo.json("wait", id)).proof).toMatchObject({ passed: true });
});

test("the first job's card shows how far the copy is", async () => {
  await using repo = await project();
  for (let number = 0; number < 1000; number++) repo.write(`node_modules/many/${number}`, "");
  const { id, workspace } = await repo.jobRunning("true");
  expect(readdirSync(`${workspace}/node_modules/many`)).toHaveLength(1000);
  const clones = (await repo.exec(["cp", "--reflink=always", "src/a", "../clone"])).code === 0;
  const { stdout } = await repo.run("logs", id);
  expect(stdout).toMatch(
    clones || process.platform === "darwin" ? /copying/ : /copying the checkout: 0% of 1\d{3} ignored/,
  );
});

test("status shows that a job is still copying", async () => {
  await using repo = await project();
  const gate = repo.gate();
  repo.write(".gitattributes", "src/a filter=slow\n");
  await repo.git("config", "filter.slow.smudge", `${gate.command}; cat`);
  const { id } = await repo.json("delegate", "do it");
  await gate.reached();
  const { stdout } = await repo.run("status", id);
  gate.open();
  expect(stdout).toContain("copying the checkout");
});

test.each([
  ["shorter", "l", "disk/a-folder-with-a-rather-long-name"],
  ["longer", "a-link-with-a-rather-long-name", "disk/s"],
])("behind a link with a %s path, the store's neighbours are left alone", async (_, link, real) => {
  await using repo = await project();
  await repo.sh(`mkdir -p ${real}; echo mine > disk/mine; ln -s ${real} ${link}`, { cwd: repo.top });
  repo.env.CLAUDOR_HOME = `${repo.top}/${link}`;
  const proof = 'test -e one.txt && test "$(cat node_modules/.bin/tool)" = "$(pwd -P)/node_modules/z"';
  const first = await repo.jobRunning("echo 1 > one.txt", "--proof", proof);
  await repo.run("discard", first.id);
  const second = await repo.jobRunning("echo 2 > two.txt");
  expect([first.state, first.proof?.passed, second.state]).toEqual(["done", true, "done"]);
  expect(repo.read("../disk/mine")).toBe("mine\n");
});

test.each(["idle", "apply", "discard", "swept", "moved store"])(
  "a reused copy names its own path, and never the earlier one (%s)",
  async (way) => {
    await using repo = await project({ env: { CLAUDOR_PROOF_CONTROLS: "false" } });
    await repo.sh(
      `echo "$PWD/src" | tee venv/lib/p/p.pth dist/paths.txt; ln -s "$PWD/src" node_modules/self`,
    );
    const proof = 'grep -Fx "$CLAUDOR_COPY/src" venv/lib/p/p.pth';
    const first = await repo.jobRunning("echo 2 > src/a", "--proof", proof);
    const untouched = identity(first, "node_modules/z/i.js");
    if (way !== "idle") await repo.run(way === "apply" ? way : "discard", first.id);
    if (way === "swept" || way === "moved store") await settled(repo);
    if (way === "moved store") {
      repo.env.CLAUDOR_HOME = `${repo.top}/elsewhere`;
      renameSync(repo.state, repo.env.CLAUDOR_HOME);
    }
    const second = await repo.jobRunning("echo 3 > src/a", "--proof", proof);
    expect(identity(second, "node_modules/z/i.js")).toBe(untouched);
    expect(second.proof.passed).toBe(true);
    const naming = ({ workspace }) =>
      inCopy(repo, second, `(grep -rlF '${workspace}' .; find . -lname '*${workspace}*') | sort`);
    expect(await naming(first)).toBe("");
    expect(await naming(second)).toMatch(/dist\/paths.txt.*\.bin\/tool.*p\.pth/s);
  },
);

test("another project's install, which links to the same files, costs no new copy", async () => {
  await using repo = await project();
  await repo.sh("ln node_modules/z/i.js ../stored; ln node_modules/x/i.js ../patched");
  await settled(repo);
  const first = await repo.jobRunning("echo 2 > src/a");
  const untouched = identity(first, "node_modules/z/i.js");
  await repo.sh("ln ../stored ../installed; echo 9 > ../patched");
  const second = await repo.jobRunning("true");
  expect(identity(second, "node_modules/z/i.js")).toBe(untouched);
  expect(repo.read(`${second.workspace}/node_modules/x/i.js`)).toBe("9\n");
});

test.each([false, true])("a folder's new mode is seen (the copy was freed: %p)", async (freed) => {
  await using repo = await project();
  await settled(repo);
  const first = await repo.jobRunning("echo 2 > src/a");
  if (freed) await repo.run("discard", first.id);
  await repo.sh("chmod 700 node_modules/x");
  for (const _ of ["changed", "kept"]) {
    const { id, workspace } = await repo.jobRunning("true");
    expect(statSync(`${workspace}/node_modules/x`).mode & 0o777).toBe(0o700);
    await repo.run("discard", id);
  }
});

test("a proof builds again what an older file was moved over", async () => {
  await using repo = await project();
  repo.write("Makefile", "dist/answer: src/c\n\tcp src/c dist/answer\n");
  await repo.sh("echo bad > ../older; touch -t 202001010000 ../older; echo good > src/c; make -s");
  const proof = ["--proof", "make -s && grep good dist/answer"];
  expect((await repo.jobRunning("echo 2 > src/a", ...proof)).proof.passed).toBe(true);
  await repo.sh("mv ../older src/c");
  expect((await repo.jobRunning("echo 3 > src/a", ...proof)).proof.passed).toBe(false);
});

test("a proof sees a hard-linked dependency that was rewritten under its old size and date", async () => {
  await using repo = await project();
  await repo.sh("ln node_modules/x/i.js ../stored");
  await settled(repo);
  const prove = async () =>
    (await repo.jobRunning("echo 2 > src/a", "--proof", "grep 1 node_modules/x/i.js")).proof;
  expect((await prove()).passed).toBe(true);
  await repo.sh("touch -r ../stored ../time; echo 9 > ../stored; touch -r ../time ../stored");
  expect((await prove()).passed).toBe(false);
});
