// Scripts and hosts read these fields. Add to a snapshot; never rename or remove.
import { expect, test } from "bun:test";
import { approved, approves, BY_CURSOR, GROK, loopRun, PROOF, planned, writesFix } from "../loop/support.ts";
import { bench, finding, IN_CLAUDE, verdict, XAI } from "../pair/bench.ts";
import { APPROVED } from "../support/verdicts.ts";

/** Each field's path and type. A list is known by its first item. */
function shape(value: unknown, path = ""): string[] {
  if (value === null || typeof value !== "object")
    return [`${path}:${value === null ? "null" : typeof value}`];
  if (Array.isArray(value)) return value.length > 0 ? shape(value[0], `${path}[]`) : [`${path}[]`];
  return Object.entries(value).flatMap(([key, each]) => shape(each, path ? `${path}.${key}` : key));
}

/** What a cursor's version and the like are depends on timing, and not on the kind of job. */
const pin = (job: object) =>
  expect(
    shape(job)
      .filter((field) => !/^(cli_version|activity)/.test(field))
      .sort()
      .join("\n"),
  ).toMatchSnapshot();

test("a checked task, and its proof run again", async () => {
  await using repo = await planned([{ steps: [{ write: "b", content: "b" }] }, writesFix, approves]);
  const job = await repo.job("x", "--proof", PROOF);
  pin(job);
  pin(await repo.json("proof", "--job", job.id));
  repo.cursor.script([writesFix, approves]);
  pin(await repo.job("x", "--reviewer", GROK, "--apply"));
});

test("a failed task", async () => {
  await using repo = await planned([{ fail: "quota" }]);
  pin(await repo.job("x"));
});

test("a race, won and not", async () => {
  await using repo = await planned([{ ...writesFix, repeat: true }]);
  const race = ["race", "x", "--with", "cursor", "--with", GROK, "--wait"];
  pin(await repo.json(...race, "--proof", PROOF));
  pin(await repo.json(...race));
});

test("a plan review, stored and by a panel", async () => {
  await using repo = await planned([approves]);
  pin(await repo.json("review"));
  pin(await repo.json("review"));
  pin(await repo.json("review", "--with", "cursor", "--with", GROK));
});

test("a build, a proof and an inspection", async () => {
  await using repo = await approved([writesFix, approves]);
  pin(await repo.json("build", ...BY_CURSOR, "--proof", PROOF));
  pin(await repo.json("proof"));
  pin(await repo.json("inspect"));
});

test("an unattended loop", async () => {
  await using repo = await planned([{ answer: "Plan" }, { answer: APPROVED }, writesFix, approves]);
  pin(await repo.json(...loopRun("x")));
});

test("a question and a pairing", async () => {
  await using repo = await bench({ replies: [{ say: "Yes." }, verdict(finding())] });
  pin(await repo.json("ask", "is it safe?", ...XAI, "--file", "a.ts", IN_CLAUDE));
  pin(await repo.json("pair", "start", "review", ...XAI, "--file", "a.ts", "--yes", IN_CLAUDE));
});
