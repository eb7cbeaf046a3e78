// What no tree holds: the content that filters keep from git, edits to ignored files, and the state of dependencies.
import { expect, test } from "bun:test";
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
  ["notes in CMake's folder", "echo 2 | tee build/notes.md build/rules.ninja", ["build/notes.md"]],
  ["a folder whose only file was added by force", "mkdir lib; echo 2 > lib/x; git add -f lib/x", []],
])("the ignored files of a job: %s", async (_, edit, listed) => {
  await using repo = await sandbox({ files: { ".gitignore": "lib/\nbuild/\n" } });
  for (const path of ["src/lib/a.js", "src/lib/a.js.map", "build/CMakeCache.txt"]) repo.write(path, "1\n");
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
