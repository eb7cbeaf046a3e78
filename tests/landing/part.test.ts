import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";
import { numbered } from "./support.ts";

const files = { "src/a": numbered(), "src/old": "moved as it is\n", "src-b": "b\n" };
const CHANGE = "sed -i 's/^line 1$/job/' src/a; mv src/old moved; echo job >> src-b; echo job > new";

test("--only lands part from a subfolder, and the rest stays pending for diff, prune, apply and undo", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(CHANGE);
  const start = repo.listing();
  const part = await repo.json("apply", id, "--only", "a", "--only", "../moved", { cwd: "src" });
  expect(part).toMatchObject({ applied: false, pending: ["new", "src-b"] });
  expect(repo.listing()).toEqual({
    "src/a": numbered({ 1: "job" }),
    moved: files["src/old"],
    "src-b": "b\n",
  });
  expect((await repo.run("diff", id)).stdout.match(/^diff --git \S+/gm)).toEqual([
    "diff --git a/new",
    "diff --git a/src-b",
  ]);
  expect((await repo.json("prune", "--all")).pruned).toEqual([]);
  expect((await repo.json("apply", id, "--only", "src")).error).toMatchObject({
    code: "usage",
    fix: "Name one of: new, src-b",
  });

  await repo.run("undo", id);
  expect(repo.listing()).toEqual(start);
  await repo.run("apply", id, "--only", "src/");
  await repo.sh("sed -i 's/^line 9$/mine/' src/a; echo mine > notes");
  const whole = await repo.json("apply", id);
  expect([whole.applied, whole.pending, repo.read("src-b")]).toEqual([true, undefined, "b\njob\n"]);
  await repo.run("undo", id);
  expect(repo.listing()).toEqual({ ...start, "src/a": numbered({ 9: "mine" }), notes: "mine\n" });
});

test("a conflict in the rest does not stop a part, and undo restores each part's very files", async () => {
  await using repo = await sandbox({ files: { ...files, ".gitattributes": "src-b filter=strip\n" } });
  await repo.sh("git config filter.strip.clean 'sed /^OUTPUT/d'; echo OUTPUT >> src-b");
  const { id } = await repo.jobRunning(CHANGE);
  repo.write("new", "mine\n");
  const start = repo.listing();
  for (const path of ["src-b", "src"]) expect((await repo.run("apply", id, "--only", path)).code).toBe(0);
  expect((await repo.json("apply", id)).error.files).toEqual(["new"]);
  await repo.run("undo", id);
  expect(repo.listing()).toEqual(start);
});

test("resume goes on with the rest", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(CHANGE);
  await repo.run("apply", id, "--only", "src");
  repo.cursor.script([{ steps: [{ shell: "echo more >> new" }] }]);
  const next = await repo.json("resume", id, "more", "--wait", "--apply");
  expect([next.applied, next.files.map(({ path }) => path)]).toEqual([true, ["new", "src-b"]]);
  expect([repo.read("src/a"), repo.read("new")]).toEqual([numbered({ 1: "job" }), "job\nmore\n"]);
});

test.each([
  ["--commit", "HEAD"],
  ["--branch=x", "x"],
])("apply %s commits the part that has landed too", async (flag, ref) => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo a > lib; echo b > use");
  await repo.sh(`claudor apply ${id} --only use && claudor apply ${id} ${flag}`);
  expect((await repo.git("ls-tree", "--name-only", ref)).trim()).toBe("README.md\nlib\nuse");
});

test("the reasons for a held commit each have a line", async () => {
  await using repo = await sandbox();
  repo.write("helper", "mine\n");
  const { id } = await repo.jobRunning("echo a > lib", "--proof", "test -e helper -a -e lib");
  expect((await repo.json("apply", id, "--commit")).error.message).toContain("\nA commit has none");
});

test("once the rest is discarded, a part's result still says that the proof was of the whole", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo a > a.txt; echo b > b.txt", "--proof", "cat a.txt b.txt");
  await repo.sh(`claudor apply ${id} --only a.txt; claudor discard ${id}`);
  expect((await repo.run("result", id)).stdout).toContain("its proof was of the whole change");
});
