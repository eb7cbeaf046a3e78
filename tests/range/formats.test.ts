import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED, finding, verdict } from "../support/verdicts.ts";
import { branched } from "./support.ts";

const PACKAGES = join(import.meta.dir, "../real-agents/node_modules");
const SCHEMA = join(PACKAGES, "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
if (!existsSync(SCHEMA))
  console.warn("Skipping: SARIF's schema is not installed (scripts/install-test-tools.sh)");

const ODD = "a, b: 100% é#.txt";
const HOSTILE = "Bad.\n::add-mask::x\n  ::stop-commands::y ##[set-env name=A]b %0A::error::z";
const answer = verdict("REVISE", {
  summary: HOSTILE,
  findings: [
    finding({ path: ODD, evidence: HOSTILE }),
    finding({ id: "F2\n::error::x", severity: "medium", path: ODD, line: 99 }),
    finding({ id: "F3", severity: "low", path: "/no/such file", line: null }),
  ],
});

async function withOddFile(script) {
  const repo = await branched(script);
  await repo.git("switch", "-q", "feature");
  repo.write(ODD, "one line\n");
  await repo.commit();
  return repo;
}

const KINDS = [
  ["--range", "main..feature"],
  ["--base", "main", "--host", "claude"],
];

test.each(KINDS)("annotations of inspect %s hold a reviewer's text as text", async (...kind) => {
  await using repo = await withOddFile([{ answer }]);
  const { code, stdout } = await repo.run("inspect", ...kind, "--format", "github");
  expect(code).toBe(3);
  const text = "Bad.%0A::add-mask::x%0A  ::stop-commands::y ## [set-env name=A]b %250A::error::z";
  const file = "file=a%2C b%3A 100%25 é#.txt";
  expect(stdout.trimEnd().split("\n")).toEqual([
    expect.stringMatching(/^::error title=claudor::REVISE.*Bad\.%0A/),
    `::error ${file},line=1,title=claudor F1 (high)::${text}%0AFix: Keep it.`,
    expect.stringMatching(/^::warning file=[^,:]+,title=claudor F2[^:]* \(medium\)::It loses/),
    "::notice title=claudor F3 (low)::/no/such file: It loses data.%0AFix: Keep it.",
  ]);
});

test("a failure and a failed proof are errors, an approval is a notice, and --json is refused", async () => {
  await using repo = await branched([{ fail: "quota" }, { answer: APPROVED }]);
  const inspect = (...more: string[]) => repo.run("inspect", ...KINDS[0], "--format=github", ...more);
  expect(await inspect()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^::error title=claudor::/),
  });
  expect(await inspect()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^::notice .*APPROVED.*\n$/),
  });
  const { stdout } = await inspect("--proof", "echo ::add-mask::oops; false");
  expect(stdout).toMatch(/::error title=claudor::The proof `.*failed with exit 1.%0A::add-mask::oops/);
  expect(stdout).not.toMatch(/^::add-mask/m);
  for (const flag of ["--json", "--background"]) expect((await inspect(flag)).code).toBe(2);
});

test.skipIf(!existsSync(SCHEMA))("SARIF is valid for findings, an approval and a failure", async () => {
  const { default: Ajv } = await import(join(PACKAGES, "ajv"));
  const draft = await Bun.file(join(PACKAGES, "ajv/lib/refs/json-schema-draft-04.json")).json();
  const isValid = new Ajv({ format: "full", schemaId: "auto" })
    .addMetaSchema(draft)
    .compile(await Bun.file(SCHEMA).json());
  expect(isValid({ version: "2.1.0", runs: [{}] })).toBe(false);
  await using repo = await withOddFile([{ answer }, { answer }, { answer: APPROVED }, { fail: "quota" }]);
  const sarif = async (...args: string[]) => {
    const log = JSON.parse((await repo.run(...args, "--format", "sarif")).stdout);
    expect(isValid(log) || isValid.errors).toBe(true);
    return log.runs[0];
  };
  for (const kind of KINDS) {
    const run = await sarif("inspect", ...kind);
    expect(run.results.map(({ level }) => level)).toEqual(["error", "warning", "note"]);
    const [first, second] = run.results.map(({ locations }) => locations[0].physicalLocation);
    expect([decodeURIComponent(first.artifactLocation.uri), first.region, second.region]).toEqual([
      ODD,
      { startLine: 1 },
      undefined,
    ]);
    expect(await sarif("result", run.properties.job)).toEqual(run);
  }
  expect(await sarif("inspect", ...KINDS[0])).toMatchObject({
    results: [],
    invocations: [{ executionSuccessful: true }],
  });
  const failed = await sarif("inspect", ...KINDS[0]);
  expect([failed.results, failed.invocations[0].executionSuccessful]).toEqual([undefined, false]);
});

test("a job that nothing checked is an error, since no annotation would look like an approval", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo hi > a.txt");
  const { stdout } = await repo.run("result", id, "--format", "github");
  expect(stdout).toMatch(/^::error .*had no review and no proof/m);
});
