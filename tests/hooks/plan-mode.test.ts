import { expect, test } from "bun:test";
import { eventually, isAlive, type Sandbox, sandbox } from "../support/sandbox.ts";
import { APPROVED, revise, verdict } from "../support/verdicts.ts";
import { claudeSession } from "./sessions.ts";

const ON = { CLAUDOR_PLAN_REVIEW: "on" };
const leaving = (plan: string) => ({ tool_name: "ExitPlanMode", tool_input: { plan } });

async function leave(repo: Sandbox, session, plan: string) {
  const { code, stdout } = await repo.run("hook", session.input("PreToolUse", leaving(plan)));
  expect(code).toBe(0);
  return stdout && JSON.parse(stdout);
}

/** All of the answer, so that no decision can be in it. */
const note = (text: string) => ({ systemMessage: expect.stringContaining(text) });
const sentBack = (text: string) => ({
  hookSpecificOutput: {
    hookEventName: "PreToolUse",
    permissionDecision: "deny",
    permissionDecisionReason: expect.stringContaining(text),
  },
});

test("by default a plan is not reviewed", async () => {
  await using repo = await sandbox();
  await using session = claudeSession(repo);
  expect(await leave(repo, session, "# Plan")).toBe("");
  expect([repo.cursor.calls(), await repo.json("status")]).toEqual([[], []]);
});

test("findings go back to the model up to the cap, which counts for one plan of one session", async () => {
  const cursor = [{ answer: revise({ path: "plan" }), repeat: true }];
  await using repo = await sandbox({ cursor, env: { ...ON, CLAUDOR_PLAN_REVIEW_ROUNDS: "2" } });
  await using session = claudeSession(repo);
  await using other = claudeSession(repo);
  expect(await leave(repo, session, "# One")).toEqual(sentBack("F1 high plan:1\n  It loses data."));
  expect(await leave(repo, other, "# Other")).toEqual(sentBack("round 1 of 2"));
  expect(await leave(repo, session, "# Two")).toEqual(sentBack("round 2 of 2"));
  expect(await leave(repo, session, "# Three")).toEqual(note("NOT reviewed. cursor sent it back 2 times"));
  expect(await leave(repo, session, "# Four")).toEqual(sentBack("round 1 of 2"));
  expect(await leave(repo, session, "# Four")).toEqual(note("NOT approved"));
  expect(repo.cursor.calls()).toHaveLength(4);
  expect(await session.hook("UserPromptSubmit")).toBe("");
  expect(await repo.git("status", "--porcelain")).toBe("");
});

test("any other ending leaves the decision to the user, with a note", async () => {
  const blocked = verdict("BLOCKED", { limitations: ["No schema."] });
  await using repo = await sandbox({
    cursor: [{ answer: APPROVED }, { answer: blocked }, { fail: "auth" }],
    env: ON,
  });
  await using session = claudeSession(repo);
  for (const text of ["APPROVED", "BLOCKED", "NOT reviewed"])
    expect(await leave(repo, session, "# Plan")).toEqual(note(text));
  expect(await leave(repo, session, " ")).toEqual(note("no plan"));
  repo.cursor.script([{ steps: repo.gate().steps }]);
  await repo.git("config", "claudor.planReviewTimeout", "1s");
  expect(await leave(repo, session, "# Plan")).toEqual(note("no verdict within 1s"));
  await repo.git("config", "claudor.planReviewRounds", "many");
  expect(await leave(repo, session, "# Plan")).toEqual(note("claudor.planReviewRounds"));
});

test("a plan without approval is headed by a warning, which the next approval takes out", async () => {
  await using repo = await sandbox({
    cursor: [{ fail: "quota" }, { fail: "quota" }, { answer: APPROVED }],
    env: ON,
  });
  await using session = claudeSession(repo);
  const planFilePath = repo.path("../plan.md");
  repo.write(planFilePath, "# Plan\n");
  const headed = /^> claudor: this plan was NOT reviewed.*\n\n# Plan\n$/;
  for (const expected of [headed, headed, /^# Plan\n$/]) {
    const tool_input = { plan: repo.read(planFilePath), planFilePath };
    await repo.run("hook", session.input("PreToolUse", { tool_name: "ExitPlanMode", tool_input }));
    expect(repo.read(planFilePath)).toMatch(expected);
  }
  expect(repo.cursor.calls().at(-1).prompt).not.toContain("NOT reviewed");
});

test("a hook that the host stops cancels its review", async () => {
  await using repo = await sandbox({ env: ON });
  await using session = claudeSession(repo);
  const gate = repo.gate();
  repo.cursor.script([{ steps: gate.steps }]);
  const hook = repo.start("hook", session.input("PreToolUse", leaving("# Plan")));
  await gate.reached();
  hook.kill();
  await eventually(() => !isAlive(repo.cursor.calls()[0].pid));
});
