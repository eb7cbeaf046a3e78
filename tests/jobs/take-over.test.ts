import { expect, test } from "bun:test";
import { runsAny } from "../../src/agents/restrictions/denied-commands.ts";
import { MADE_UP_KEY, skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { APPROVED, revise, withRealAgent } from "../support/verdicts.ts";

const real = test.skipIf(["claude", "codex"].some(skipRealAgent));
const writes = (path: string) => ({ steps: [{ write: path, content: `${path}\n` }] });
const lastPrompt = (repo) => repo.cursor.calls().at(-1).prompt;
const REVIEWED = ["--model", "composer-2.5", "--reviewer", "cursor:grok-4.7-high"];
const inspection = (answer: string) => ({ when: "Inspect the code change", answer });

real("a discarded follow-up is no instruction to the next agent, the inspector or the commit", async () => {
  await using repo = await sandbox({ cursor: [inspection(APPROVED), writes("a.txt"), writes("b.txt")] });
  using codex = withRealAgent(repo, "codex", [{ shell: "echo c > c.txt" }]);
  const { id } = await repo.job("add a");
  await repo.run("discard", (await repo.json("resume", id, "REGRETTED", "--wait")).id);
  const last = await repo.json("resume", id, "add c", "--agent", "codex", ...REVIEWED.slice(2), "--wait");
  await repo.run("apply", last.id, "--commit");
  for (const text of [codex.requests[0].text, lastPrompt(repo), await repo.git("log", "-1", "--format=%B")]) {
    expect(text).toMatch(/add a.*add c/s);
    expect(text).not.toMatch(/REGRETTED|b\.txt/);
  }
});

test("the same agent hears of the discard, and never gets the instruction that it had missed", async () => {
  await using repo = await sandbox({ cursor: [writes("a.txt"), { fail: "auth" }] });
  const { id } = await repo.job("add a");
  await repo.run("discard", (await repo.json("resume", id, "REGRETTED", "--wait")).id);
  await repo.run("resume", id, "add c", "--wait");
  expect(lastPrompt(repo)).toContain("discarded the last follow-up");
  expect(lastPrompt(repo)).not.toContain("REGRETTED");
});

test("a follow-up stands if it is discarded only after another has built on it", async () => {
  await using repo = await sandbox({ cursor: ["a.txt", "b.txt", "c.txt"].map(writes) });
  const { id } = await repo.job("add a");
  const second = await repo.json("resume", id, "add b", "--wait");
  const third = await repo.json("resume", id, "add c", "--wait");
  await repo.run("discard", second.id);
  await repo.run("apply", third.id, "--commit");
  expect(await repo.git("log", "-1", "--stat")).toMatch(/add b.*b\.txt/s);
});

real("findings outlast quota errors, for the same agent and for the next", async () => {
  const spent = { fail: "quota" };
  await using repo = await sandbox({
    cursor: [inspection(revise({ evidence: "It loses data." })), writes("a.txt"), spent, spent],
  });
  using codex = withRealAgent(repo, "codex");
  const { id } = await repo.job("add a", ...REVIEWED);
  await repo.run("resume", id, "--wait");
  await repo.run("resume", id, "and be brief", "--wait");
  expect(lastPrompt(repo)).toMatch(/It loses data.*and be brief/s);
  await repo.run("resume", id, "--agent", "codex", "--wait");
  expect(codex.requests[0].text).toContain("It loses data.");
});

test("a proof's failure outlasts the fix round that a quota error stopped", async () => {
  await using repo = await sandbox({ cursor: [writes("a.txt"), { fail: "quota" }, writes("b.txt")] });
  const { id, error } = await repo.job("add two", "--proof", "cat a.txt b.txt");
  expect(error.code).toBe("quota");
  expect((await repo.json("resume", id, "--wait")).proof.passed).toBe(true);
  expect(lastPrompt(repo)).toContain("b.txt: No such file");
  await repo.run("resume", id, "add c", "--wait");
  expect(lastPrompt(repo)).toBe("add c");
});

test("a conflict and the new copy outlast a quota error", async () => {
  await using repo = await sandbox({ cursor: [writes("a.txt"), { fail: "quota" }, writes("a.txt")] });
  const { id } = await repo.job("add a");
  repo.write("a.txt", "mine\n");
  await repo.run("resume", id, "--rebase", "--wait");
  await repo.run("resume", id, "--wait");
  expect(lastPrompt(repo)).toMatch(/read files afresh.*conflicts with the user's newer work in: a\.txt/s);
});

real("Codex is told what Claude Code was forbidden, and running it holds the change for good", async () => {
  const rules = JSON.stringify({ permissions: { deny: ["Bash(rm:*)"] } });
  await using repo = await sandbox({ files: { "c.txt": "c\n", ".claude/settings.json": rules } });
  const limited = {
    status: 429,
    repeat: true,
    body: { type: "error", error: { type: "rate_limit_error", message: "Rate limited" } },
    headers: {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      "anthropic-ratelimit-unified-reset": "4102444801",
    },
  };
  using _claude = withRealAgent(repo, "claude", [{ shell: "rm c.txt" }, limited]);
  using codex = withRealAgent(repo, "codex", [{ shell: "ls c.txt && rm c.txt" }]);
  Object.assign(repo.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: MADE_UP_KEY });
  const { id } = await repo.job("tidy", "--agent", "claude", "--fallback", "codex", "--apply");
  expect(codex.requests[0].text).toMatch(/forbid these commands.*`rm \*`/);
  const { stdout } = await repo.run("result", id);
  expect(stdout).toMatch(/ran what your settings forbid.*rm c\.txt/);
  expect(stdout).not.toContain("so not done");
  expect(await repo.json("resume", id, "go on", "--apply", "--wait")).toMatchObject({
    error: null,
    applied: false,
  });
  expect(repo.has("c.txt")).toBe(true);
});

for (const agent of ["claude", "grok"] as const)
  test.skipIf(skipRealAgent(agent))(`Cursor's denied commands bind the real ${agent}`, async () => {
    const rules = JSON.stringify({ permissions: { deny: ["Shell(rm)"] } });
    using model = scriptedModel([{ shell: "rm c.txt" }]);
    await using repo = await sandbox({
      files: { "c.txt": "c\n", ".cursor/cli.json": rules },
      cursor: [{ fail: "quota" }],
    });
    Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
    expect(await repo.job("tidy", "--fallback", agent)).toMatchObject({
      agent,
      files: [],
      denied: ["rm c.txt"],
    });
  });

real("Codex's forbidden commands bind Cursor, whose other work lands", async () => {
  await using repo = await sandbox({
    files: { "c.txt": "c\n" },
    cursor: [{ steps: [{ shell: "rm c.txt" }, { shell: "echo rm > d.txt" }] }],
  });
  using _codex = withRealAgent(repo, "codex", [{ say: "Looked." }]);
  const rule = 'prefix_rule(\n  pattern = [["rm", "rmdir"]],\n  decision = "forbidden",\n)\n';
  repo.write(`${repo.home}/.codex/rules/mine.rules`, rule);
  const { id } = await repo.job("look", "--agent", "codex");
  expect(await repo.json("resume", id, "tidy", "--agent", "cursor", "--apply", "--wait")).toMatchObject({
    denied: ["rm c.txt"],
    files: [{ path: "d.txt" }],
    applied: true,
  });
});

test("a forbidden command is found wherever a line runs it", () => {
  const patterns = ["rm *", "git push *", "make clean"];
  const running = [
    "rm",
    "ls; /bin/rm a",
    "bash -lc 'rm a'",
    "ls | xargs -0 rm",
    "A=1 git  push -f",
    "echo $(rm a)",
    "find . -exec rm {} +",
    "make clean && ls",
  ];
  const harmless = ["rmdir a", "grep rm a", "git pushd", "make cleaner", "make clean all", "cat src/rm"];
  expect([...running, ...harmless].filter((line) => runsAny(line, patterns))).toEqual(running);
});
