import { expect, test } from "bun:test";
import { sandbox } from "../support/sandbox.ts";
import { numbered } from "./support.ts";

const files = { "a.txt": numbered() };
const edit = (line: number, text: string) => `perl -pi -e 's/^line ${line}$/${text}/' a.txt`;
const TWIN = `${edit(5, "line 5\\nimport os")}; echo same > both`;
const IMPORT = { 5: "line 5\nimport os" };

test("what several jobs brought stays until the last of them is undone", async () => {
  await using repo = await sandbox({ files });
  const ids = [];
  for (const own of [edit(1, "one\\nmore"), edit(8, "two"), edit(10, "three")])
    ids.push((await repo.jobRunning(`${TWIN}; ${own}`)).id);
  await repo.run("apply", ...ids);
  expect((await repo.run("undo", ids[0])).stdout).toContain(`What job ${ids[1]} brought too stays in a.txt`);
  expect(repo.read("a.txt")).toBe(numbered({ ...IMPORT, 8: "two", 10: "three" }));
  await repo.run("undo", ids[1]);
  expect([repo.read("a.txt"), repo.has("both")]).toEqual([numbered({ ...IMPORT, 10: "three" }), true]);
  expect((await repo.run("undo", ids[2])).code).toBe(0);
  expect(await repo.git("status", "--porcelain")).toBe("");
});

test("a change that another job brought whole passes to that one", async () => {
  await using repo = await sandbox({ files });
  const [first, second] = [await repo.jobRunning(TWIN), await repo.jobRunning(TWIN)];
  await repo.run("apply", first.id, second.id);
  expect(await repo.json("undo", first.id)).toMatchObject({ applied: false });
  expect(repo.read("a.txt")).toBe(numbered(IMPORT));
  await repo.run("undo", second.id);
  expect(await repo.git("status", "--porcelain")).toBe("");
});

test("a job is not called applied without the lines that it found in place", async () => {
  await using repo = await sandbox({ files });
  const { id } = await repo.jobRunning(`${TWIN}; ${edit(10, "own")}`);
  await repo.sh(TWIN);
  await repo.run("apply", id);
  expect((await repo.json("apply", id)).error.code).toBe("already_applied");
  await repo.sh("rm both");
  await repo.run("apply", id);
  expect(repo.read("both")).toBe("same\n");
  repo.write("a.txt", numbered({ 10: "own" }));
  expect((await repo.json("apply", id)).error).toMatchObject({
    code: "changed_since_applied",
    files: ["a.txt"],
  });
});

test.each([{}, { 1: "job" }])(
  "neither undo nor apply takes a line in another place for gone, beside %j",
  async (rest) => {
    await using repo = await sandbox({ files });
    const script = `${TWIN}; ${rest[1] ? edit(1, "job") : ":"}`;
    const { id } = await repo.jobRunning(script, "--apply");
    const moved = `${numbered(rest)}  import os\n`;
    repo.write("a.txt", moved);
    expect((await repo.json("undo", id)).error).toMatchObject({ code: "conflict", files: ["a.txt"] });
    expect((await repo.json("apply", id)).error.code).toBe("changed_since_applied");
    expect([repo.read("a.txt"), repo.has("both")]).toEqual([moved, true]);
    repo.write("a.txt", numbered(rest));
    await repo.run("undo", id);
    expect(await repo.git("status", "--porcelain")).toBe("");
  },
);
