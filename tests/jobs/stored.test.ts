import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import "../../src/features/kinds.ts";
import { changedTests } from "../../src/jobs/outcome.ts";
import { decodeJob, encodeJob } from "../../src/jobs/stored/layout.ts";

function releasedRecords() {
  using store = new Database(":memory:");
  store.run(readFileSync(join(import.meta.dir, "../fixtures/store-1/claudor.sql"), "utf8"));
  return store.query("SELECT record FROM jobs").all();
}

test("the tests that a wide change's record notes count only for the files that they were noted for", () => {
  const job = decodeJob(JSON.parse(releasedRecords()[0].record), "/repo");
  const changing = (test: string) =>
    [test, ...Array.from({ length: 1000 }, (_, at) => `src/${at}.ts`)].map((path) => ({
      path,
      status: "modified",
    }));
  const record = JSON.parse(encodeJob({ ...job, files: changing("a.test.ts") }));
  expect(record.inner.tests.paths).toEqual(["a.test.ts"]);
  const read = decodeJob(structuredClone(record), "/repo");
  expect(changedTests(read)).toEqual(["a.test.ts"]);

  const later = { tree: "another", files: changing("b.test.ts") };
  expect(changedTests({ ...read, ...later })).toEqual(["b.test.ts"]);
  // As a supervisor of an earlier release writes it.
  expect(changedTests(decodeJob({ ...record, ...later }, "/repo"))).toEqual(["b.test.ts"]);
});

test("a record of the first release is written back in the layout that it was read in", () => {
  const records = releasedRecords();
  expect(records).toHaveLength(4);
  for (const { record } of records) {
    const before = JSON.parse(record);
    before.inner.details.winner = "k3f9qa";
    const job = decodeJob(structuredClone(before), before.repo);
    expect(job).toMatchObject({ kind: "delegate", result: { adopted: "k3f9qa" } });
    expect(JSON.parse(encodeJob(job))).toEqual({
      ...before,
      question: null,
      quota: null,
      taken_over_from: [],
    });
  }
});
