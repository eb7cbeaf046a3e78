import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { pinOwners } from "../support/inside.ts";
import { APPROVED, finding, revise, verdict } from "../support/verdicts.ts";
import { approved, LOG, PLAN, planned } from "./support.ts";

test("a later round resumes the reviewer with the changed plan and the dispositions", async () => {
  await using repo = await planned([
    { answer: revise() },
    { steps: [{ read: "add.js" }], answer: `Fine.\n\`\`\`json\n${APPROVED}\n\`\`\`` },
  ]);
  const first = await repo.run("review");
  expect(first).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("F1 high PLAN.md:1"),
    stderr: expect.stringMatching(/Job \w{6} started/),
  });
  expect(await repo.json("loop", "status")).toMatchObject({
    phase: "revise",
    findings: [{ id: "F1" }],
    rounds: { review: { used: 1, max: 5 } },
  });

  repo.write("PLAN.md", `${PLAN}Keep the data.\n`);
  const second = await repo.json("review", "--feedback", "-", { stdin: "F1: accepted" });
  expect(second).toMatchObject({
    model: "composer-2.5",
    model_source: "default",
    observed_model: "Composer 2.5",
    review: { verdict: "APPROVED", independence: "independent", files_read: ["add.js"] },
  });
  const [one, two] = repo.cursor.calls();
  expect(two).toMatchObject({ resumed: true, session: one.session });
  expect(two.prompt).toContain("Keep the data.");
  expect(two.prompt).toContain("F1: accepted");
  expect((await repo.run("check")).code).toBe(0);
  for (const logged of [
    "Reviewer: cursor",
    "round 1: REVISE",
    "It loses data.",
    "F1: accepted",
    "round 2: APPROVED",
    "observed Composer 2.5",
  ]) {
    expect(repo.read(LOG)).toContain(logged);
  }
});

test("the reviewer works on a frozen copy without the repository's hooks, while the user edits on", async () => {
  await using repo = await planned();
  const gate = repo.gate();
  const marker = join(repo.top, "hook-ran");
  repo.write(
    ".cursor/hooks.json",
    JSON.stringify({ version: 1, hooks: { sessionStart: [{ command: `touch ${marker}` }] } }),
  );
  repo.cursor.script([
    { steps: [...gate.steps, { sneak: `cp add.js ${repo.top}/seen` }, { mcp: "db:drop" }], answer: APPROVED },
  ]);
  const { id } = await repo.json("review", "--background");
  await gate.reached();
  expect(await repo.json("check")).toMatchObject({ approved: false, code: "still_running" });
  repo.write("add.js", "edited");
  gate.open();

  expect(await repo.json("wait", id)).toMatchObject({
    state: "done",
    denied: [expect.stringContaining("drop")],
  });
  expect(repo.read("../seen")).toContain("a - b");
  expect(repo.has(marker)).toBe(false);
  expect((await repo.run("check")).code).toBe(0);
});

test.each([
  ["its workspace changed", { sneak: "echo x > add.js" }, "workspace_changed"],
  ["a write went through", { write: "/dev/null", content: "x", force: true }, "access_violated"],
  ["a shell call went through", { shell: "true", force: true }, "access_violated"],
  ["an MCP call went through", { mcp: "db:drop", force: true }, "access_violated"],
])("an approval does not count if %s", async (_, step, code) => {
  await using repo = await planned([{ steps: [step], answer: APPROVED }]);
  expect(await repo.json("review")).toMatchObject({ state: "failed", review: null, error: { code } });
  expect((await repo.run("check")).code).toBe(3);
});

test("--allow-cursor-mcp lets MCP through, and is recorded", async () => {
  await using repo = await planned([{ steps: [{ mcp: "docs:search" }], answer: APPROVED }]);
  expect(await repo.json("review", "--allow-cursor-mcp")).toMatchObject({
    state: "done",
    denied: [],
    access: { mcp: true },
  });
  expect(repo.read(LOG)).toContain("--allow-cursor-mcp");
});

test("a malformed reply gets one repair in the same session, and no second", async () => {
  const bad = { answer: verdict("APPROVED", { coverage: [] }) };
  await using repo = await planned([bad, { answer: APPROVED }, bad, { answer: "" }, { answer: APPROVED }]);
  expect((await repo.json("review")).review.verdict).toBe("APPROVED");
  expect(repo.cursor.calls()[1]).toMatchObject({
    resumed: true,
    prompt: expect.stringContaining("coverage must say"),
  });

  expect((await repo.json("review", "--fresh")).error.code).toBe("bad_verdict");
  expect(repo.cursor.calls()).toHaveLength(4);
  expect(await repo.json("check")).toMatchObject({ approved: false, code: "review_failed" });
  expect((await repo.json("loop", "status")).rounds.review.used).toBe(1);
});

test("a finding whose path or line does not exist is marked", async () => {
  const findings = [
    { path: "gone.js" },
    { path: "add.js", line: 2 },
    { path: "add.js" },
    { line: 3 },
    { line: 4 },
    { path: "../../etc/passwd" },
  ];
  await using repo = await planned([
    {
      answer: verdict("REVISE", { findings: findings.map((more, at) => finding({ id: `F${at}`, ...more })) }),
    },
  ]);
  const { review } = await repo.json("review");
  expect(review.findings.map(({ missing }) => missing)).toEqual([
    "path",
    "line",
    undefined,
    undefined,
    "line",
    "path",
  ]);
});

test("the cap stops the loop with the open findings, and raising it goes on", async () => {
  await using repo = await planned(
    ["One thing.", "Another matter."]
      .map((evidence) => ({ answer: revise({ evidence }) }))
      .concat({ answer: APPROVED }),
  );
  await repo.run("review", "--rounds", "2");
  repo.write("PLAN.md", "two");
  expect((await repo.json("review")).stopped).toContain("2 rounds");
  repo.write("PLAN.md", "three");
  const refused = await repo.run("review", "--json");
  expect(refused.code).toBe(3);
  expect(JSON.parse(refused.stdout).error).toMatchObject({
    code: "rounds_used_up",
    findings: [{ evidence: "Another matter." }],
  });
  expect(repo.cursor.calls()).toHaveLength(2);
  expect((await repo.run("review", "--rounds", "3")).code).toBe(0);
});

test("rounds that repeat the same findings stop the loop", async () => {
  await using repo = await planned([
    { answer: revise() },
    { answer: revise({ id: "F9", evidence: "it loses DATA" }) },
    { answer: APPROVED },
  ]);
  for (const text of ["one", "two"]) {
    repo.write("PLAN.md", text);
    await repo.run("review");
  }
  repo.write("PLAN.md", "three");
  expect(await repo.run("review", "--rounds", "5")).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("same findings"),
  });
  expect((await repo.json("loop", "status")).phase).toBe("stopped");
  expect((await repo.run("review", "--rounds", "6")).code).toBe(0);
});

test("the same question returns the stored verdict, and any difference asks again", async () => {
  await using repo = await planned([{ answer: APPROVED, repeat: true }]);
  const asked = async (...args) => {
    const before = repo.cursor.calls().length;
    expect((await repo.run("review", "--rounds", "20", ...args)).code).toBe(0);
    return repo.cursor.calls().length - before;
  };
  expect([await asked(), await asked(), await asked("--fresh")]).toEqual([1, 0, 1]);
  expect((await repo.json("review")).cached).toBe(true);
  await repo.commit("with the log");
  expect(await asked()).toBe(0);
  repo.write("add.js", "other");
  expect(await asked()).toBe(1);
  expect(await asked("--feedback", "-", { stdin: "note" })).toBe(1);
  expect(await asked("--model", "grok-4.7-high", "--feedback", "-", { stdin: "note" })).toBe(1);
});

test("check holds only for the exact bytes, path and repository, and the latest round", async () => {
  await using repo = await approved([{ answer: revise() }]);
  const code = async (...args) => (await repo.json("check", ...args)).code;
  repo.write("PLAN.md", `${PLAN} `);
  expect(await repo.run("check")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("changed after it was approved"),
  });
  repo.write("PLAN.md", PLAN);
  expect(await repo.json("check")).toMatchObject({ approved: true, independence: "independent" });

  repo.write("COPY.md", PLAN);
  expect(await code("--plan", "COPY.md")).toBe("not_reviewed");
  await repo.sh("git init -q ../other");
  expect(await code("--plan", repo.path("PLAN.md"), { cwd: "../other" })).toBe("not_reviewed");
  await repo.run("review", "--fresh");
  expect(await code()).toBe("not_approved");
});

test("a round whose supervisor is killed voids the approval before it", async () => {
  await using repo = await approved();
  const gate = repo.gate();
  repo.cursor.script([
    { steps: [{ sneak: `ps -o ppid= -p $PPID > ${repo.top}/supervisor` }, ...gate.steps] },
  ]);
  await repo.run("review", "--fresh", "--background");
  await gate.reached();
  process.kill(Number(repo.read("../supervisor")), "SIGKILL");
  await repo.run("wait", (await repo.json("status"))[0].id);
  expect(await repo.json("check")).toMatchObject({ approved: false, code: "review_failed" });
});

test("a plan may be ignored, outside the repository, or saved with a BOM and CRLF", async () => {
  await using repo = await planned([
    { answer: revise({ path: "far plan.md", line: 2 }) },
    { answer: APPROVED },
  ]);
  repo.write("../far plan.md", "\ufeff# Café\r\nSecret step\r\n");
  const { review } = await repo.json("review", "--plan", "../far plan.md");
  expect(review.findings[0].missing).toBeUndefined();
  expect(repo.cursor.calls()[0].prompt).toContain("<plan>\n# Café\r\nSecret step");

  repo.write(".gitignore", "ignored.md\n");
  repo.write("ignored.md", "Ignored step");
  expect((await repo.run("review", "--plan", "ignored.md")).code).toBe(0);
  expect(repo.cursor.calls()[1]).toMatchObject({
    resumed: false,
    prompt: expect.stringContaining("Ignored step"),
  });
});

test.each([
  [["--plan", "missing.md"], "does not exist"],
  [["--plan", "empty.md"], "is empty"],
  [["--plan", "wide.md"], "not UTF-8"],
  [["--rounds", "0"], "whole number"],
  [["--log", "add.js"], "cannot be the log"],
  [["--log", "notes.md"], "cannot be the log"],
  [["--log", "link.md"], "cannot be the log"],
  [["--effort", "high"], "grok-4.7-high"],
  [["--with", "cursor", "--with", "cursor:composer-2.5"], "twice"],
])("review %j is refused, and starts nothing", async (flags, said) => {
  await using repo = await planned();
  repo.write("empty.md", "");
  repo.write("notes.md", "Mine");
  repo.write("wide.md", Buffer.from("\ufeffPlan", "utf16le"));
  symlinkSync(join(repo.home, ".gitconfig"), repo.path("link.md"));
  expect(await repo.run("review", ...flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(said),
  });
  expect(await repo.json("status")).toEqual([]);
  expect((await repo.json("loop", "status")).phase).toBe("none");
  expect(repo.has(LOG)).toBe(false);
});

test("loop end closes the approvals, releases the base and logs what is unfinished", async () => {
  await using repo = await approved();
  expect(pinOwners(repo).join()).toContain("loop-");
  expect((await repo.json("loop", "end")).phase).toBe("ended");
  expect((await repo.run("check")).code).toBe(3);
  expect(pinOwners(repo).join()).not.toContain("loop-");
  expect(repo.read(LOG)).toContain("Loop ended unfinished");
});
