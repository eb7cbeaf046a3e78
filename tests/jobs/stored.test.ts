import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import "../../src/features/kinds.ts";
import { decodeJob, encodeJob } from "../../src/jobs/stored/layout.ts";

test("a record of the first release is written back in the layout that it was read in", () => {
  using store = new Database(":memory:");
  store.run(readFileSync(join(import.meta.dir, "../fixtures/store-1/claudor.sql"), "utf8"));
  const records = store.query("SELECT record FROM jobs").all();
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
