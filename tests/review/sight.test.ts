// What a reviewer is shown, and that an approval needs all of it.
import { describe, expect, test } from "bun:test";
import { symlinkSync, writeFileSync } from "node:fs";
import { approves, codeCheck } from "../loop/support.ts";
import { bench, IN_CLAUDE, PRIVATE_KEY, verdict } from "../pair/bench.ts";
import { skipRealAgent } from "../support/real-agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED, revise } from "../support/verdicts.ts";

const GROK = "cursor:grok-4.7-high";
const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const inClaude = (options = {}) => sandbox({ ...IN_CLAUDE, ...options });
const prompts = (repo) => repo.cursor.calls().map(({ prompt }) => prompt);
const looks = (repo, command) =>
  repo.cursor.script([{ ...approves, steps: [{ sneak: `{ ${command}; } > ${repo.top}/seen 2>&1; true` }] }]);

describe("a large change", () => {
  const ROWS = Array.from({ length: 9000 }, (_, at) => `row ${at} of the table\n`).join("");

  test("is announced, delivered whole in parts side by side, and approved by all", async () => {
    await using repo = await inClaude();
    const meets = (own, other) => ({
      when: `part ${own} of 2`,
      steps: [{ touch: `${repo.top}/${own}` }, { waitFor: `${repo.top}/${other}` }],
      answer: APPROVED,
    });
    repo.cursor.script([meets(1, 2), meets(2, 1)]);
    repo.write("big.txt", ROWS);
    const { stdout, stderr } = await repo.run("inspect", "--json");
    expect(JSON.parse(stdout)).toMatchObject({
      max_turns: 4,
      usage: { input_tokens: 2400 },
      warnings: expect.arrayContaining([expect.stringContaining("in 2 parts")]),
      review: { verdict: "APPROVED" },
    });
    expect(stderr).toContain("up to 4 agent turns");
    expect(
      prompts(repo)
        .join()
        .match(/^\+row \d+ of the table$/gm),
    ).toHaveLength(9000);
    expect(await codeCheck(repo)).toBe("approved");
  });

  test.each([
    ["objects", { answer: revise({ path: "big.txt" }) }, 3],
    ["fails", { fail: "crash" }, 1],
  ])("is not approved when the reviewer of one part %s", async (_, second, code) => {
    await using repo = await inClaude({ cursor: [{ when: "part 2 of", ...second }, approves] });
    repo.write("big.txt", ROWS);
    const ran = await repo.run("inspect");
    expect(ran.code).toBe(code);
    expect(await codeCheck(repo)).not.toBe("approved");
  });

  test.skipIf(skipRealAgent("codex"))("reaches the real Codex's model to the last row", async () => {
    await using t = await bench({ agent: "codex", replies: [{ ...verdict(), repeat: true }], ...IN_CLAUDE });
    t.write("big.txt", ROWS);
    expect((await t.json("inspect", "--with", "codex:gpt-6-sol")).review.verdict).toBe("APPROVED");
    const rows = t.model.requests.flatMap(({ text }) => text.match(/\+row \d+ of the table/g) ?? []);
    expect(new Set(rows).size).toBe(9000);
  });

  test("over the cap costs no turn, and says how to go on", async () => {
    await using repo = await inClaude({ cursor: [approves] });
    repo.write("big.txt", ROWS);
    const { review } = await repo.json("inspect", { env: { CLAUDOR_REVIEW_PARTS: "1" } });
    expect(review).toMatchObject({
      verdict: "BLOCKED",
      summary: expect.stringContaining("config reviewParts 2"),
    });
    expect(prompts(repo)).toEqual([]);
  });

  test("raises the announced turns of a job with --review", async () => {
    await using repo = await inClaude();
    repo.cursor.script([
      { ...approves, when: "independent reviewer" },
      { steps: [{ write: "big.txt", content: ROWS }] },
    ]);
    expect(await repo.job("go", "--reviewer", GROK)).toMatchObject({
      max_turns: 5,
      review: { verdict: "APPROVED" },
    });
  });
});

test("neither attributes, ignore rules, a zero byte, UTF-16 nor a key keep text from the reviewer", async () => {
  const files = { "m.sql": "select 1;\n", "gen.js": "old\n", "was.dat": "\0\0\0" };
  await using repo = await inClaude({ files, cursor: [approves] });
  repo.write(".gitattributes", "*.sql -diff\n*.js binary\n");
  repo.write(".gitignore", "gen.js\n");
  repo.write("m.sql", "DROP TABLE users;\n");
  repo.write("gen.js", "tracked();\n");
  repo.write("zero.js", "/* \0 */ zero();\n");
  repo.write("auth.py", `key = "${TOKEN}"; bypass()\n`);
  repo.write("was.dat", "text now\n");
  writeFileSync(repo.path("run.ps1"), "\uFEFFRemove-Item x\r\n", "utf16le");
  writeFileSync(repo.path("logo.png"), Buffer.from([137, 80, 0, 0, 255]));
  const { review } = await repo.json("inspect");
  const [prompt] = prompts(repo);
  for (const text of ["+DROP TABLE", "+tracked();", "zero();", '"; bypass()', "+text now", "+Remove-Item x"])
    expect(prompt).toContain(text);
  expect(prompt).not.toContain(TOKEN);
  expect(review.limitations).toContain("Left out, as not UTF-8 text: logo.png");
});

test("the copy has the base's instruction and ignore files, and the diff has their change", async () => {
  const files = {
    "docs/rules.md": "Use cents.\n",
    ".claudor/review.md": "Mind locks.\n",
    "api/CLAUDE.md": "Page results.\n",
  };
  await using repo = await inClaude({ files });
  symlinkSync("docs/rules.md", repo.path("AGENTS.md"));
  await repo.commit();
  const planted = [
    "docs/rules.md",
    "CLAUDE.md",
    "api/CLAUDE.md",
    ".cursorignore",
    ".cursor/rules/a.mdc",
    ".claudor/review.md",
  ];
  for (const path of planted) repo.write(path, "Planted\n");
  looks(repo, `cat AGENTS.md ${planted.join(" ")}`);
  await repo.run("inspect");
  expect(repo.read("../seen")).toContain("Use cents.");
  expect(repo.read("../seen")).not.toContain("Planted");
  const [prompt] = prompts(repo);
  expect(prompt.match(/^\+Planted$/gm)).toHaveLength(planted.length);
  expect(prompt.match(/(?<=<criteria>\n).*/g)).toEqual(["Mind locks.", "Use cents.", "Page results."]);
});

test("no secret is in the copy's files, refs or objects, whenever it was committed", async () => {
  await using repo = await inClaude({
    files: { ".env": "A=from-history\n", "old.js": `const t = "${TOKEN}";\n` },
  });
  await repo.sh("git branch other; git tag v1; git rm -q .env");
  await repo.commit();
  looks(
    repo,
    "cat *.js; git log --all -p; git cat-file --batch-all-objects --batch; cat .git/objects/info/alternates",
  );
  // The second time, only what is new is searched.
  for (const name of ["new.js", "newer.js"]) {
    repo.write(name, `// ${name}\n${PRIVATE_KEY}`);
    await repo.run("inspect");
    expect(repo.read("../seen")).toContain('const t = "[redacted');
    expect(repo.read("../seen")).toContain(name);
    expect(repo.read("../seen")).not.toMatch(
      new RegExp(`from-history|MIIEsecretbytes|${TOKEN}|${repo.root}`),
    );
  }
});

test("the inspector gets the method, the commit messages and the changed tests, and lock files in short", async () => {
  await using repo = await inClaude({ files: { "a.test.js": "check(1);\n" }, cursor: [approves] });
  await repo.sh("git switch -qc work");
  repo.write("a.test.js", "\n");
  repo.write("Cargo.lock", `[[package]]\nname = "left"\nchecksum = "${"ab".repeat(32)}"\n`);
  await repo.commit("Round half to even");
  await repo.run("inspect");
  const [prompt] = prompts(repo);
  expect(prompt).toMatch(/<commits>\n- Round half to even/);
  expect(prompt).toMatch(/changes or deletes tests.*a\.test\.js/);
  expect(prompt).toMatch(/medium: a real fault.*argue against each finding.*trigger/s);
  expect(prompt).toContain('+name = "left"');
  expect(prompt).not.toContain("abab");
});

test("a resumed job's next inspector gets the open findings and the answers, until it approves", async () => {
  await using repo = await inClaude({
    cursor: [
      { when: "independent reviewer", answer: revise({ path: "a.js" }) },
      { ...approves, when: "independent reviewer" },
      { steps: [{ write: "a.js", content: "1\n" }] },
      { answer: "F1 cannot happen.", repeat: true },
    ],
  });
  const { id } = await repo.job("go", "--reviewer", GROK);
  await repo.run("resume", id, "--wait");
  expect(repo.cursor.calls().at(-1)).toMatchObject({
    resumed: false,
    prompt: expect.stringMatching(/Check each.*It loses data.*F1 cannot happen/s),
  });
  await repo.run("resume", id, "more", "--wait");
  expect(prompts(repo).at(-1)).toContain("independent reviewer");
  expect(prompts(repo).at(-1)).not.toContain("It loses data");
});
