// What no tree holds: the content that filters keep from git, edits to ignored files, and the state of dependencies.
import { expect, test } from "bun:test";
import { dirname } from "node:path";
import { sandbox } from "../support/sandbox.ts";

test.skipIf(!Bun.which("git-lfs"))(
  "a saved patch brings back a file in LFS, after its job is pruned (needs git-lfs)",
  async () => {
    await using repo = await sandbox();
    await repo.sh(
      "git lfs install; git lfs track '*.bin'; echo 1 | tee a.bin b.bin; git add .; git commit -qm lfs",
    );
    repo.write("a.bin", "mine\n");
    const { id } = await repo.jobRunning("echo job > a.bin");
    await repo.sh(`claudor run ${id} -- sh -c 'echo by hand > b.bin'`);
    const [command] = (await repo.run("apply", id)).stdout.match(/git -C .*/);
    await repo.sh(`claudor prune --all; ${command}`);
    const patch = `${repo.state}/saved/${id}/replaced.patch`;
    await repo.sh(`git -c lfs.storage=${patch}.lfs apply ${patch}`);
    expect([repo.read("a.bin"), repo.read("b.bin")]).toEqual(["mine\n", "by hand\n"]);
  },
);

test("what a filter strips from a file in the copy is saved when that is freed", async () => {
  await using repo = await sandbox({
    files: { a: "1\n", b: "1\n", c: "1\n", ".gitattributes": "* filter=strip\n" },
  });
  await repo.sh("git config filter.strip.clean 'sed /^OUTPUT/d'");
  const { id } = await repo.jobRunning("printf '2\\nOUTPUT of the job\\n' >> a; echo 2 >> c");
  await repo.sh(`claudor run ${id} -- sh -c 'echo OUTPUT of mine >> b'`);
  const [{ names, path }] = (await repo.json("apply", id)).saved;
  expect(names).toEqual(["a", "b"]);
  expect(repo.read(`${path}/a`) + repo.read(`${path}/b`)).toBe(
    "1\n2\nOUTPUT of the job\n1\nOUTPUT of mine\n",
  );
});

test("an agent's patch to a package is saved although the user ran a command there", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n" } });
  repo.write("node_modules/x/i.js", "1\n");
  const { id } = await repo.jobRunning("sleep 0.05; echo patched >> node_modules/x/i.js; touch a");
  await repo.sh(`claudor run ${id} -- true`);
  const [{ path }] = (await repo.json("apply", id)).saved;
  expect(repo.read(`${path}/node_modules/x/i.js`)).toBe("1\npatched\n");
});

test.each([
  ["a hand-written file under lib/", "echo 2 >> src/lib/a.js", ["src/lib/a.js"]],
  ["a build into lib/", "echo 2 | tee src/lib/a.js src/lib/a.js.map", []],
  ["a table in out/, with no build", "echo 2 >> out/a.csv", ["out/a.csv"]],
  ["a table in out/, beside a build", "echo 2 | tee out/a.csv out/a.js out/a.txt", ["out/a.csv"]],
  ["a fixture", "mkdir -p test/node_modules/x; echo 2 > test/node_modules/x/i.js", ["test/node_modules/"]],
  ["notes in CMake's folder", "echo 2 | tee build/notes.md build/rules.ninja", ["build/notes.md"]],
  ["a folder whose only file was added by force", "mkdir lib; echo 2 > lib/x; git add -f lib/x", []],
])("the ignored files of a job: %s", async (_, edit, listed) => {
  await using repo = await sandbox({
    files: { ".gitignore": "lib/\nbuild/\nout/\nnode_modules/\n", "test/a": "" },
  });
  for (const path of [
    "src/lib/a.js",
    "src/lib/a.js.map",
    "build/CMakeCache.txt",
    "out/a.csv",
    "out/a.js",
    "out/a.txt",
  ])
    repo.write(path, "1\n");
  expect((await repo.jobRunning(`${edit}; touch other`)).ignored_files).toEqual(listed);
});

test("a proof is not of dependencies that have changed since", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n" } });
  repo.write("node_modules/x/i.js", "1\n");
  const proof = (file) => ["--proof", `cmp ${file} node_modules/x/i.js`];
  const [a, b, c] = [
    await repo.jobRunning("echo 1 > a", ...proof("a")),
    await repo.jobRunning("echo 1 > b", ...proof("b")),
    await repo.jobRunning("echo 1 > c", ...proof("c")),
  ];
  await repo.sh("mkdir node_modules/.cache; touch node_modules/.cache/a node_modules/.package-lock.json");
  expect((await repo.json("apply", a.id)).landing.unproved).toEqual([]);
  await repo.sh(`claudor undo ${a.id}; echo 2 > node_modules/x/i.js`);
  expect((await repo.json("apply", c.id, "--commit")).error.code).toBe("proof_failed");
  expect((await repo.json("apply", b.id)).landing.unproved).toEqual(["node_modules"]);
});

test.each([
  ["a reset of the copy", (id) => `claudor resume ${id} --rebase --wait`],
  [
    "the package's removal",
    (id) => `claudor delegate --wait x; rm -r node_modules/x; claudor run ${id} -- true`,
  ],
])("an agent's patch to a package is saved after %s", async (_, between) => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n" } });
  for (const name of ["x", "y"]) repo.write(`node_modules/${name}/i.js`, "1\n");
  const { id } = await repo.jobRunning("sleep 0.05; echo patched >> node_modules/x/i.js; echo 1 > a");
  repo.cursor.script([{}]);
  await repo.sh(`echo 1 > mine; ${between(id)}`);
  const [{ path }] = (await repo.json("apply", (await repo.json("status", id)).resumed_by ?? id)).saved;
  expect(repo.read(`${path}/node_modules/x/i.js`)).toBe("1\npatched\n");
});

test("pruning keeps a job's ignored report, and an applied change whose worktree is gone", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "notes\ndist\nlogs\n*.log\n" } });
  const report = await repo.jobRunning(
    "mkdir notes dist logs; echo 1 | tee notes/a.md a.log dist/a.csv logs/run.out logs/why.md",
  );
  repo.cursor.script([{ steps: [{ shell: "echo 1 > a" }] }]);
  await repo.sh("git worktree add -q ../tree");
  const { id } = JSON.parse(await repo.sh("cd ../tree; claudor delegate x --wait --apply --json"));
  await repo.sh("git worktree remove --force ../tree; claudor prune --all");
  expect((await repo.sh(`cd ${repo.state}/saved; find * -type f`)).trim().split("\n").sort()).toEqual(
    ["notes/a.md", "dist/a.csv", "logs/why.md"]
      .map((path) => `${report.id}/kept/${path}`)
      .concat(`${id}/change.patch`)
      .sort(),
  );
});

test.skipIf(!Bun.which("git-lfs")).each([
  ["into LFS", "cp rows new.csv"],
  ["out of LFS", "cp mine.csv new"],
  ["in part", "tail -4 mine.csv > new.csv"],
  ["as a binary file", "cp pic new.csv"],
])("uncommitted work that is copied %s is not committed (needs git-lfs)", async (_, copy) => {
  await using repo = await sandbox();
  await repo.sh(
    "git lfs install; git lfs track '*.csv'; git add .; git commit -qm lfs; printf '\\0pic' > pic",
  );
  await repo.sh("seq -f 'private,row,%g' 9 > rows; seq -f 'secret,line,%g' 9 > mine.csv");
  const { id } = await repo.jobRunning(copy);
  expect((await repo.json("apply", id, "--commit")).error.code).toBe("needs_uncommitted");
});

test("--apply is held when it would replace an uncommitted binary file that the task does not name", async () => {
  await using repo = await sandbox();
  await repo.sh("printf '\\0mine' > drawing.psd");
  repo.cursor.script(Array(2).fill({ steps: [{ shell: "printf '\\0job' > drawing.psd" }] }));
  const applies = async (task) => (await repo.json("delegate", task, "--wait", "--apply")).applied;
  expect([await applies("add a logo"), await applies("recolour the drawing")]).toEqual([false, true]);
});

test("a proof is not of an outside Python environment that has had an install since", async () => {
  await using repo = await sandbox();
  repo.env.VIRTUAL_ENV = `${repo.top}/venv`;
  const packages = `${repo.env.VIRTUAL_ENV}/lib/python3.11/site-packages`;
  repo.write(`${packages}/x-1.dist-info/RECORD`, "");
  const { id } = await repo.jobRunning("touch a", "--proof", "test -e a");
  await repo.sh(`mv ${packages}/x-1.dist-info ${packages}/x-2.dist-info`);
  expect((await repo.json("apply", id)).landing.unproved).toEqual([repo.env.VIRTUAL_ENV]);
});

test("a proof that turns with a dependency is not flaky", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n" } });
  repo.write("node_modules/x/index.js", "old\n");
  const { id } = await repo.jobRunning(
    "touch a",
    "--proof",
    "test ! -e a || grep old node_modules/x/index.js",
  );
  repo.write("node_modules/x/index.js", "newer\n");
  await repo.run("proof", "--job", id);
  expect((await repo.json("status", id)).proof).toMatchObject({ passed: false, evidence: null });
  repo.write("node_modules/x/index.js", "old again\n");
  await repo.run("proof", "--job", id);
  expect((await repo.json("status", id)).proof).toMatchObject({ passed: true, evidence: "keeps" });
});

test("what Bun installs in a copy is no hard link to its cache", async () => {
  await using repo = await sandbox({
    files: { ".gitignore": "node_modules\n", "package.json": '{"dependencies":{"x":"./x.tgz"}}' },
  });
  repo.env.PATH += `:${dirname(process.execPath)}`;
  await repo.sh(`mkdir ../package; echo '{"name":"x","version":"1.0.0"}' > ../package/package.json
    tar czf x.tgz -C .. package; bun install; git add .; git commit -qm install`);
  await repo.jobRunning(
    "rm -r node_modules; bun install; echo patched >> node_modules/x/package.json; touch a",
  );
  expect(repo.read("node_modules/x/package.json")).not.toContain("patched");
});

test("an install in a copy is told not to hard-link packages", async () => {
  await using repo = await sandbox({ files: { "pnpm-lock.yaml": "" } });
  const { id } = await repo.jobRunning("touch a");
  expect((await repo.run("run", id, "--", "printenv", "pnpm_config_package_import_method")).stdout).toBe(
    "copy\n",
  );
});

const BY_HAND = "echo mine | tee -a dist/a.js dist/repro.js build/repro.c build/bench.py";

test.each([
  ["in an opened copy", (id, copy) => `claudor open ${id} --json; cd ${copy}; ${BY_HAND}`],
  ["through a shell of run", (id) => `claudor run ${id} -- sh -c '${BY_HAND}'`],
  ["after a plain cd", (_, copy) => `cd ${copy}; ${BY_HAND}`],
  [
    "after run and a cd",
    (id, copy) => `claudor run ${id} -- touch dist/b.js; sleep 0.05; cd ${copy}; ${BY_HAND}`,
  ],
])("files written among build output %s are saved", async (_, visit) => {
  await using repo = await sandbox({ files: { ".gitignore": "build\ndist\n" } });
  for (const path of ["dist/a.js", "build/CMakeCache.txt"]) repo.write(path, "");
  const { id, workspace } = await repo.jobRunning("touch a; echo built | tee dist/a.js build/config.h");
  await repo.sh(`sleep 0.05; ${visit(id, workspace)}`);
  const [{ names }] = (await repo.json("apply", id)).saved;
  expect(names.sort()).toEqual(["build/bench.py", "build/repro.c", "dist/a.js", "dist/repro.js"]);
});

test("an agent's patch to a package is saved although a later command ran the package manager", async () => {
  await using repo = await sandbox({ files: { ".gitignore": "node_modules\n" } });
  for (const path of ["x/i.js", ".modules.yaml"]) repo.write(`node_modules/${path}`, "");
  const { id } = await repo.jobRunning("sleep 0.05; echo patched > node_modules/x/i.js; touch a");
  await repo.sh(`sleep 0.05; claudor run ${id} -- touch node_modules/.modules.yaml`);
  expect((await repo.json("apply", id)).saved[0].names).toEqual(["node_modules/x/i.js"]);
});

test.each([
  [[], "applied"],
  [["--commit"], "committed"],
])("after a first part with %j and a commit of the second, a change is %s", async (flags, fate) => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo 1 | tee a b");
  await repo.run("apply", id, "--only", "a", ...flags);
  await repo.run("apply", id, "--only", "b", "--commit");
  expect((await repo.run("status")).stdout).toContain(` ${fate}`);
});

test("an undo that meets a later job's lines names that job", async () => {
  await using repo = await sandbox({ files: { a: "1\n2\n" } });
  const first = await repo.jobRunning("perl -pi -e s/1/one/ a", "--apply");
  const second = await repo.jobRunning("perl -pi -e s/2/two/ a", "--apply");
  expect((await repo.json("undo", first.id)).error.fix).toContain(`claudor undo ${second.id}`);
});
