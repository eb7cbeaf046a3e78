import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { wrap, wrapMarkdown } from "../../src/render/wrap.ts";
import { BINARY, type Sandbox, sandbox } from "../support/sandbox.ts";
import { onTerminal } from "../support/terminal.ts";
import { revise } from "../support/verdicts.ts";

const PROSE =
  "The handler reads the whole request body into memory before it checks the limit, so one upload can exhaust it.";
const CODE = `const message = "${PROSE}";`;

const screen = async (repo: Sandbox, args: string[], env = {}) =>
  (await onTerminal(repo, [BINARY, ...args], env)).screen;

const tooWide = (text: string) =>
  Bun.stripANSI(text)
    .split("\n")
    .filter((line) => Bun.stringWidth(line) > 80);

describe("wrap", () => {
  test.each([
    ["prose", "one two three four five six", "one two three four\nfive six"],
    ["an indent", "  one two three four five", "  one two three four\n  five"],
    ["a bullet", "- one two three four five", "- one two three four\n  five"],
    ["a table row", "Sent  one two three four", "Sent  one two three\n      four"],
    ["wide letters", "日本語 日本語 日本語 日本語", "日本語 日本語 日本語\n日本語"],
    ["a code span", "First of all run `git diff`.", "First of all run\n`git diff`."],
    ["a fix to paste", "Gone. Fix: npm install -g a  b c", "Gone.\nFix: npm install -g a  b c"],
    ["a fix in words", "Gone. Fix: Put it back again.", "Gone.\nFix: Put it back\nagain."],
    ["a command", "To undo: claudor undo k3f9 --json", "To undo:\nclaudor undo k3f9 --json"],
  ])("%s", (_, text, wrapped) => expect(wrap(text, 20)).toBe(wrapped));

  test("code in an answer stays whole, also in a fence that quotes a fence", () => {
    const code = `\`\`\`\`md\n\`\`\`\n${CODE}\n\`\`\`\n\`\`\`\`\n    ${CODE}`;
    expect(wrapMarkdown(`${code}\n${PROSE}`, 80)).toBe(`${code}\n${wrap(PROSE, 80)}`);
  });

  test("only spaces change", () => {
    const text = fc.array(fc.constantFrom(" ", "  ", "\n", "`", "Fix: ", "- ", "git ", "word", "é", "."), {
      size: "large",
    });
    fc.assert(
      fc.property(text, fc.integer({ min: 1, max: 40 }), (parts, width) => {
        expect(wrap(parts.join(""), width).replace(/\s/g, "")).toBe(parts.join("").replace(/\s/g, ""));
      }),
    );
  });
});

test("on a terminal prose is wrapped and code is not, and on a pipe nothing is", async () => {
  await using repo = await sandbox();
  const answer = `${PROSE}\n\`\`\`js\n${CODE}\n\`\`\``;
  repo.cursor.script([{ steps: [{ write: "a.js", content: `${CODE}\n` }], answer }]);
  const { id } = await repo.job("do it");

  const [coloured, plain] = [
    await screen(repo, ["result", id]),
    await screen(repo, ["result", id], { NO_COLOR: "1" }),
  ];
  expect(tooWide(plain)).toEqual([CODE]);
  expect(coloured).not.toBe(plain);
  expect(Bun.stripANSI(coloured)).toBe(plain);
  expect(tooWide(await screen(repo, ["diff", id]))).toEqual([`+${CODE}`]);
  expect(JSON.parse(await screen(repo, ["result", id, "--json"])).answer).toBe(answer);
  expect((await repo.run("result", id)).stdout).toContain(answer);
});

test("verdicts, errors, advice and terms fit 80 columns", async () => {
  await using repo = await sandbox({ files: { "PLAN.md": "# Plan\n" } });
  repo.cursor.script([{ answer: revise({ evidence: PROSE, fix: PROSE }), repeat: true }]);
  const grok = [
    "--agent",
    "grok",
    "--harness",
    "cursor-agent",
    "--model",
    "grok-4.7-high",
    "--effort",
    "high",
  ];
  for (const [args, shown] of [
    [["inspect"], "Add --host"],
    [["delegate", "x", "--agent", "codex"], "\nFix: npm install -g @openai/codex (or use Cursor"],
    [["review", "--host", "claude"], "exhaust it."],
    [["loop", "status"], "exhaust it."],
    [["route", "fix it"], "Run: claudor delegate"],
    [["pair", "start", "look", ...grok, "--yes"], "Can read"],
    [["pair", "end"], "exhaust it."],
    [["pair", "on", ...grok, "--yes"], "No open findings."],
  ] as [string[], string][]) {
    const text = await screen(repo, args);
    expect(text).toContain(shown);
    expect(tooWide(text)).toEqual([]);
  }
});

test("a row of the inbox shows how long ago its task ended", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo hi > a.txt");
  expect((await repo.run("status")).stdout).toMatch(new RegExp(`^${id} +do it +cursor +\\d+s +\\+1 -0`, "m"));
});

test("the commands after Next and Then can be pasted", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo hi > a.txt");
  const { stdout } = await repo.run("result", id);
  const commands = stdout.match(/(?<=^(Next|Then): ).*/gm);
  expect(commands).toEqual([`claudor diff ${id}`, `claudor apply ${id}`]);
  await repo.sh(commands.join("\n"));
  expect(repo.read("a.txt")).toBe("hi\n");
});

test("a verdict spends no words on routine, and result still gives the session", async () => {
  await using repo = await sandbox({ files: { "PLAN.md": "# Plan\n" } });
  repo.cursor.script([{ answer: revise() }]);
  const { stdout, stderr } = await repo.run("review", "--host", "claude");
  const [{ id, session_id }] = await repo.json("status");
  expect(stderr).toBe(`Job ${id} started.\n`);
  expect(stdout).toEndWith(
    "Usage: 1200 tokens in, 340 out, cost unknown\nFirst revise the plan, and answer each id on stdin.\nNext: claudor review --feedback -\n",
  );
  expect((await repo.run("result", id)).stdout).toContain(`Session: ${session_id}`);
});

test("route does not echo a long brief, and its command takes the brief on stdin", async () => {
  await using repo = await sandbox();
  const brief = "Fix the parser.\nKeep its API.\n";
  const { stdout } = await repo.run("route", "-", { stdin: brief });
  expect(stdout).not.toContain("Keep its API.");
  await repo.sh(`${stdout.match(/^Run.*?: (.*)/m)[1]} --wait`, { stdin: brief });
  expect(repo.cursor.calls()[0].prompt).toContain(brief.trim());
});

test("setup names the skills under their folder, and a race tells an agent's error from a failed proof", async () => {
  await using repo = await sandbox();
  const setup = (await repo.run("setup", "--host", "cursor", "--dry-run")).stdout;
  expect(setup).toMatch(/create these in \S+\/\.cursor\/skills\/\n {4}claudor-loop, .*grok-pair\n/);
  expect(setup).not.toContain(".md");

  const entrants = ["--with", "cursor", "--with", "cursor:nope"];
  repo.cursor.script([{ steps: [{ write: "a.txt", content: "a" }], repeat: true }]);
  const { stdout } = await repo.run("race", "x", ...entrants, "--proof", "false", "--wait");
  expect(stdout).toMatch(/cursor:composer-2.5 +failed.*\n.*cursor:nope +error/);
  await repo.sh(stdout.match(/^Next: (.*)/m)[1]);
});

test("a missing Codex does not bring advice to pair with a host, which pairing refuses", async () => {
  await using repo = await sandbox();
  const { error } = await repo.json("pair", "on");
  expect([error.code, error.fix]).toEqual(["cli_missing", "npm install -g @openai/codex"]);
});

test("cacheSize is refused for one repository, where it would do nothing", async () => {
  await using repo = await sandbox();
  expect((await repo.json("config", "cacheSize", "5GB")).error.fix).toBe("Add --global.");
  expect((await repo.json("config", "cacheSize", "5GB", "--global")).value).toBe("5GB");
});
