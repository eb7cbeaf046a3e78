import { expect, test } from "bun:test";
import { chmodSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { claudeSession, cursorSession } from "../hooks/sessions.ts";
import { connect } from "../mcp/connect.ts";
import { skipRealAgent } from "../support/real-agents.ts";
import { eventually, type Sandbox, sandbox } from "../support/sandbox.ts";
import { APPROVED, withRealAgent } from "../support/verdicts.ts";
import { claudeTranscript, cursorTranscript, says, user } from "./transcripts.ts";

const finishes = { steps: [{ write: "b.txt", content: "b\n" }], answer: "AGENT'S WORDS", repeat: true };
const LIMIT = { error: "rate_limit", last_assistant_message: "You've hit your 5-hour limit · resets 3pm" };

/** A Claude Code session whose hooks have run. */
async function talking(repo: Sandbox, request: string, more = {}) {
  const session = claudeSession(repo);
  const entries = [user(request), says("PRIVATE TALK"), user("go on")];
  const transcript_path = claudeTranscript(repo, entries, session.env.CLAUDE_CODE_SESSION_ID);
  const hook = (event: string, own = {}) => session.hook(event, { transcript_path, ...more, ...own });
  await hook("UserPromptSubmit");
  const statusline = async () => (await repo.run("statusline", session.input("Status"))).stdout;
  return { ...session, hook, statusline, transcript_path };
}

/** What the desktop has been shown. */
function desktop(repo: Sandbox): () => string {
  const log = join(repo.top, "desktop");
  repo.write(log, "");
  for (const name of ["notify-send", "osascript"]) {
    repo.write(join(repo.binDir, name), `#!/bin/sh\necho "$@" >> ${log}\n`);
    chmodSync(join(repo.binDir, name), 0o755);
  }
  repo.env.CLAUDOR_NOTIFY_DESKTOP = "1";
  return () => repo.read(log);
}

test("nothing is sent before a yes, and then the job has the uncommitted work and the usual checks", async () => {
  await using repo = await sandbox({ cursor: [finishes] });
  repo.write("a.txt", "a\n");
  await using claude = await talking(repo, "Add the files a and b");
  const asked = await repo.run("handoff", "--fallback", "cursor:composer-2", { env: claude.env });
  expect(asked.code).toBe(1);
  expect(asked.stderr).toMatch(
    /Claude Code.*Add the files a and b.*To +Cursor.*composer-2,.*3 steps.*a\.txt.*--yes/s,
  );
  expect(await repo.json("status")).toEqual([]);

  const job = await repo.json("handoff", "Mind the newline", "--yes", "--wait", "--proof", "cat a.txt b.txt");
  expect(job).toMatchObject({
    handed_over_by: "claude",
    files: [{ path: "b.txt" }],
    proof: { passed: true },
  });
  expect(repo.cursor.calls()[0].prompt).toMatch(/PRIVATE TALK.*a\.txt\n\nMind the newline/s);
  await repo.commit();
  await repo.run("apply", job.id, "--branch", "done");
  const message = await repo.git("log", "-1", "--format=%B", "done");
  expect(message).toStartWith("Mind the newline");
  expect(message).not.toContain("PRIVATE TALK");
});

test("it takes the caller's conversation, else this repository's latest, and never another's", async () => {
  await using repo = await sandbox();
  const other = join(repo.top, "project-2");
  await repo.git("init", "-q", other);
  await using foreign = await talking(repo, "Work on the other project", { cwd: other });
  // Its shell has wandered in here.
  foreign.env.CLAUDE_PROJECT_DIR = other;
  await foreign.hook("PostToolUse", { cwd: repo.root });
  const offered = async (env = {}) => (await repo.json("handoff", { env })).error;
  expect((await offered()).code).toBe("no_conversation");
  expect((await offered(foreign.env)).code).toBe("no_conversation");

  await using older = await talking(repo, "The older conversation");
  utimesSync(older.transcript_path, 1000, 1000);
  await using _newer = await talking(repo, "The newer conversation");
  expect((await offered()).consent).toContain("The newer conversation");
  expect((await offered(older.env)).consent).toContain("The older conversation");
});

test("a bad transcript is refused with the reason", async () => {
  await using repo = await sandbox();
  const reasons = { gone: "does not exist", ".": "is not a file", "README.md": "holds no message" };
  for (const [path, reason] of Object.entries(reasons))
    expect(await repo.run("handoff", "--transcript", path, "--yes")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(reason),
    });
});

test.skipIf(skipRealAgent("claude"))(
  "Cursor's conversation goes to Claude Code, with or without hooks",
  async () => {
    await using repo = await sandbox();
    using model = withRealAgent(repo, "claude");
    const cursor = cursorSession(repo, "talk");
    const slug = repo.root.replace(/[^a-z\d]/gi, "-").slice(1);
    const folder = join(repo.home, ".cursor/projects", slug, "agent-transcripts/talk");
    const transcript_path = cursorTranscript(repo, join(folder, "talk.jsonl"), "Add a parser for dates");
    expect((await repo.json("handoff", { env: cursor.env })).error.consent).toMatch(/To +Claude Code/);
    await cursor.hook("stop", { transcript_path });
    await cursor.hook("stop", { transcript_path: null });
    const subagents = cursorTranscript(
      repo,
      join(folder, "subagents/child.jsonl"),
      "Search for the date code",
    );
    await cursorSession(repo).hook("stop", { transcript_path: subagents });
    expect(await repo.json("handoff", "--yes", "--wait")).toMatchObject({ agent: "claude", error: null });
    expect(model.requests[0].text).toContain("user: Add a parser for dates");
    expect((await cursor.hook("postToolUse")).additional_context).toContain("handed to another agent");
  },
);

test.skipIf(skipRealAgent("codex"))("neither the host nor the agent may inspect the work", async () => {
  await using repo = await sandbox({ cursor: [finishes] });
  using codex = withRealAgent(repo, "codex", [{ say: APPROVED }]);
  await using _claude = await talking(repo, "Add the files a and b");
  for (const reviewer of ["claude", "cursor"])
    expect((await repo.json("handoff", "--yes", "--reviewer", reviewer)).error.code).toBe("not_independent");
  const job = await repo.json("handoff", "--yes", "--wait", "--review");
  expect(job).toMatchObject({ inspector: { agent: "codex" }, review: { independence: "independent" } });
  expect(codex.requests[0].text).toContain("user: Add the files a and b");
  expect((await repo.json("resume", job.id, "more", "--reviewer", "claude")).error.code).toBe(
    "not_independent",
  );
  await repo.run("apply", job.id);
  expect((await repo.json("inspect", "--host", "codex", "--with", "claude")).error.code).toBe(
    "not_independent",
  );
});

test("the MCP tool returns the terms until the user has agreed", async () => {
  await using repo = await sandbox({ cursor: [finishes] });
  await using _claude = await talking(repo, "Add the files a and b");
  await using mcp = await connect(repo);
  expect((await mcp.call("handoff", { agent: "cursor" })).text).toMatch(/Add the files a and b.*yes: true/s);
  expect(await repo.json("status")).toEqual([]);
  expect((await mcp.call("handoff", { agent: "cursor", yes: true })).text).toContain("Started cursor job");
});

test("a limit is offered in that session's statusline and on the desktop, until the model answers again", async () => {
  await using repo = await sandbox();
  const shown = desktop(repo);
  await using claude = await talking(repo, "Add the files a and b");
  await using other = await talking(repo, "Something else entirely");
  await claude.hook("StopFailure", { error: "server_error" });
  expect(await claude.statusline()).toBe("");
  await claude.hook("StopFailure", LIMIT);
  await eventually(() => shown().includes("claudor handoff"));
  await claude.hook("UserPromptSubmit");
  expect(await claude.statusline()).toContain("! claudor handoff");
  expect(await other.statusline()).toBe("");
  expect((await repo.json("handoff")).error.consent).toContain("Add the files a and b");
  await claude.hook("Stop");
  expect(await claude.statusline()).toBe("");
  expect(await repo.json("status")).toEqual([]);
});

test("handoff=auto starts one job, and the host hears where it stands when it goes on", async () => {
  await using repo = await sandbox();
  const gate = repo.gate();
  repo.cursor.script([{ ...finishes, steps: [...gate.steps, ...finishes.steps] }]);
  await repo.git("config", "claudor.handoff", "auto");
  await using claude = await talking(repo, "Add the files a and b");
  await Promise.all([claude.hook("StopFailure", LIMIT), claude.hook("StopFailure", LIMIT)]);
  await gate.reached();
  const [{ id }] = await repo.json("status");
  expect(await eventually(() => claude.hook("UserPromptSubmit"))).toMatch(
    /still at work\. Do not do the task/,
  );
  expect(await claude.statusline()).not.toContain("handoff");
  expect((await repo.json("handoff", "--yes")).error.code).toBe("still_running");

  gate.open();
  await repo.run("wait", id);
  await claude.hook("StopFailure", LIMIT);
  const told = await claude.hook("UserPromptSubmit");
  expect(told).toMatch(new RegExp(`${id}.*b\\.txt.*Do not do the task again`, "s"));
  expect(told).not.toContain("AGENT'S WORDS");
  expect(await claude.hook("Stop")).toBe("");
  expect(await claude.hook("UserPromptSubmit")).toBe("");
  expect(await repo.json("status")).toHaveLength(1);
});

test("neither a variable nor a passing rate limit starts a handoff", async () => {
  await using repo = await sandbox();
  const shown = desktop(repo);
  await using first = await talking(repo, "Add the files a and b");
  first.env.CLAUDOR_HANDOFF = "auto";
  await first.hook("StopFailure", LIMIT);
  await eventually(() => shown().includes("counts only in git config"));

  await repo.git("config", "claudor.handoff", "auto");
  await using second = await talking(repo, "Add the files a and b");
  await second.hook("StopFailure", { ...LIMIT, last_assistant_message: "API Error: Too Many Requests" });
  await eventually(() => shown().includes("limit To let another agent"));
  expect(await repo.json("status")).toEqual([]);
});

test("a yes is for the conversation and the agent that were shown", async () => {
  await using repo = await sandbox({ cursor: [finishes] });
  await using shown = await talking(repo, "Add the files a and b");
  utimesSync(shown.transcript_path, 1000, 1000);
  await using mcp = await connect(repo);
  const flags = (await repo.json("handoff")).error.fix.match(/--yes --agent cursor --transcript .*/)[0];
  const terms = (await mcp.call("handoff", {})).text;
  const transcript = JSON.parse(terms.match(/yes: true, agent: "cursor", transcript: (".*")/)[1]);

  await using _other = await talking(repo, "Draft my resignation letter");
  expect((await repo.json("handoff", "--yes")).error.code).toBe("consent_required");
  await repo.sh(`claudor handoff --wait ${flags}`);
  await mcp.call("handoff", { yes: true, agent: "cursor", transcript });
  await repo.run("wait", "--all");
  const asked = repo.cursor.calls().map(({ prompt }) => prompt.match(/Finish: (.*)/)[1]);
  expect(asked).toEqual(Array(2).fill("Add the files a and b"));

  const foreign = claudeTranscript(repo, [user("Work on the other project")], "foreign");
  expect((await mcp.call("handoff", { yes: true, transcript: foreign })).text).toContain(
    "no conversation of this checkout",
  );
});

test("the host is told what is in the files, after a discarded follow-up, a removal and an undo", async () => {
  await using repo = await sandbox({
    cursor: [
      { steps: [{ write: "b.txt", content: "b\n" }] },
      { steps: [{ write: "c.txt", content: "c\n" }] },
    ],
  });
  await using claude = await talking(repo, "Add the files a and b");
  // At its limit it is told at every prompt.
  await claude.hook("StopFailure", LIMIT);
  const { id } = await repo.json("handoff", "--yes", "--wait", "--apply");
  await repo.run("discard", (await repo.json("resume", id, "add c", "--no-apply", "--wait")).id);
  expect(await claude.hook("UserPromptSubmit")).toMatch(/b\.txt.*Its work is in the files/s);
  await repo.sh("mv b.txt ..");
  expect(await claude.hook("UserPromptSubmit")).toMatch(
    /not in your checkout now.*Do not take the task for done/s,
  );
  await repo.sh("mv ../b.txt .");
  await repo.run("undo", id);
  expect(await claude.hook("UserPromptSubmit")).toContain("Its change is not in the files");
});

test("the host is told that applied work is unfinished", async () => {
  await using repo = await sandbox({ cursor: [{ steps: finishes.steps, fail: "quota" }] });
  await using claude = await talking(repo, "Add the files a and b");
  await repo.run("apply", (await repo.json("handoff", "--yes", "--wait")).id);
  expect(await claude.hook("UserPromptSubmit")).toContain(
    "did not finish the task, though what it did is in",
  );
});

test.skipIf(skipRealAgent("codex"))("a command that the host may not run holds the change", async () => {
  const rules = JSON.stringify({ permissions: { deny: ["Bash(rm:*)"] } });
  await using repo = await sandbox({ files: { "c.txt": "c\n", ".claude/settings.json": rules } });
  using _codex = withRealAgent(repo, "codex", [{ shell: "rm c.txt" }]);
  await using _claude = await talking(repo, "Tidy the whole project");
  const { code, stdout } = await repo.run("handoff", "--agent", "codex", "--yes", "--wait", "--apply");
  expect(stdout).toMatch(/ran what your settings forbid.*rm c\.txt/);
  expect([code, repo.has("c.txt")]).toEqual([3, true]);
});

test("a bare yes does not cover a fallback that the preview did not show", async () => {
  await using repo = await sandbox({ cursor: [finishes] });
  await using claude = await talking(repo, "Add b");
  await repo.run("config", "fallback", "codex");
  await repo.run("handoff", "--fallback", "", { env: claude.env });
  const { stderr } = await repo.run("handoff", "--yes", { env: claude.env });
  expect(stderr).toContain("is not what was last shown");
  expect(await repo.json("status")).toEqual([]);
});

test("the host hears again when its handoff is resumed from elsewhere, and only then", async () => {
  await using repo = await sandbox({ cursor: [{ fail: "crash" }, finishes] });
  await using claude = await talking(repo, "Add b");
  const { id } = await repo.json("handoff", "--yes", "--wait", { env: claude.env });
  const heard = async () => JSON.stringify((await claude.hook("UserPromptSubmit")) ?? null);
  expect(await heard()).toContain("It did not finish the task");
  expect(await heard()).not.toContain("handed to another agent");
  await repo.run("resume", id, "--apply", "--wait");
  expect(await heard()).toContain("Its work is in the files");
  expect(await heard()).not.toContain("handed to another agent");
});
