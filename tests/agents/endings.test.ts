// Only a turn that got to its end is done, and only the agent's own files are its change.
import { describe, expect, setDefaultTimeout, test } from "bun:test";
import { claudeReader } from "../../src/agents/claude/reader.ts";
import { codexReader } from "../../src/agents/codex/reader.ts";
import type { Turn } from "../../src/agents/types.ts";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { type ScriptedReply, scriptedModel } from "../support/scripted-model.ts";

setDefaultTimeout(90_000);

const TURN = { access: { level: "all" } } as Turn;

function endingOf(makeReader: typeof claudeReader, events: object[]): string | undefined {
  const reader = makeReader(TURN, () => {});
  for (const event of events) reader.read(event);
  const { ending } = reader.finish();
  return ending === "success" ? ending : ending?.code;
}

test.each([
  [[{ terminal_reason: "completed", stop_reason: "end_turn" }], "success"],
  [[{ terminal_reason: "aborted_tools" }], "agent_error"],
  [[{ terminal_reason: "something_new" }], "agent_error"],
  [[{ terminal_reason: "completed", stop_reason: "max_tokens" }], "agent_error"],
  [[{ num_turns: 0 }], "agent_error"],
  [[{ terminal_reason: "tool_deferred" }, { terminal_reason: "completed" }], "halted"],
])("Claude Code's success with %j is %s", (results, expected) => {
  const events = results.map((each) => ({ type: "result", subtype: "success", is_error: false, ...each }));
  expect(endingOf(claudeReader, events)).toBe(expected);
});

test("Codex's words before its last tool call are no answer", () => {
  const call = { id: "2", type: "command_execution", command: "rm a" };
  const events = [
    { type: "item.completed", item: { id: "1", type: "agent_message", text: "Step 1 of 2." } },
    { type: "item.started", item: call },
    { type: "item.completed", item: call },
    { type: "turn.completed" },
  ];
  expect(endingOf(codexReader, events)).toBe("no_result");
});

describe.skipIf(skipRealAgent("claude"))("the real Claude Code", () => {
  async function withSettings(settings: object, replies: ScriptedReply[]) {
    const model = scriptedModel(replies);
    const repo = await sandbox();
    Object.assign(repo.env, useRealAgent("claude", { ...repo, model }));
    repo.write("../home/.claude/settings.json", JSON.stringify(settings));
    return {
      repo,
      model,
      async [Symbol.asyncDispose]() {
        await repo[Symbol.asyncDispose]();
        model[Symbol.dispose]();
      },
    };
  }
  const HALT = `echo '{"continue":false,"stopReason":"Build failed"}'`;
  const hook = (event: string, command: string) => ({
    hooks: { [event]: [{ hooks: [{ type: "command", command }] }] },
  });
  const edit = { shell: "echo half > half.txt" };

  test.each([
    ["PostToolUse", HALT],
    ["PreToolUse", HALT],
    ["UserPromptSubmit", HALT],
    ["UserPromptSubmit", "echo Build failed >&2; exit 2"],
  ])("fails with the reason of a %s hook that runs %s", async (event, command) => {
    await using run = await withSettings(hook(event, command), [edit]);
    expect(await run.repo.job("x", "--agent", "claude", "--apply")).toMatchObject({
      state: "failed",
      applied: false,
      error: { code: "halted", message: expect.stringContaining("Build failed") },
    });
  });

  test("has finished when a Stop hook halts it", async () => {
    await using run = await withSettings(hook("Stop", HALT), [edit]);
    expect(await run.repo.job("x", "--agent", "claude", "--apply")).toMatchObject({ applied: true });
  });

  test("refuses --allow-all where the user has disabled bypassing", async () => {
    await using run = await withSettings({ permissions: { disableBypassPermissionsMode: "disable" } }, []);
    const job = await run.repo.job("x", "--agent", "claude", "--allow-all");
    expect([job.error?.code, run.model.requests.length]).toEqual(["policy", 0]);
  });

  const env = { CLAUDE_CODE_SUBPROCESS_ENV_SCRUB: "1" };
  const paths = ({ files }: { files: { path: string }[] }): string[] => files.map(({ path }) => path);

  test("leaves none of its scrubbing files, and the agent's own empty ones land", async () => {
    await using run = await withSettings({ env, permissions: { allow: ["Bash"] } }, [
      { shell: "touch mine" },
    ]);
    const job = await run.repo.job("x", "--agent", "claude", "--apply");
    expect([paths(job), job.warnings]).toEqual([["mine"], []]);
    const review = await run.repo.job("x", "--agent", "claude", "--read-only");
    expect(review).toMatchObject({ state: "done" });

    run.repo.write("../home/.claude/settings.json", "{}");
    run.model.script([{ shell: "touch yarn.lock" }]);
    expect(paths(await run.repo.job("x", "--agent", "claude"))).toEqual(["yarn.lock"]);
  });

  test("has none of them in its change while it runs, or once it is cancelled", async () => {
    await using run = await withSettings({ permissions: { allow: ["Bash"] } }, [
      edit,
      { gate: new Promise(() => {}) },
    ]);
    Object.assign(run.repo.env, env);
    const { id } = await run.repo.json("delegate", "x", "--agent", "claude");
    await eventually(() => run.model.requests.length === 2);
    expect((await run.repo.run("diff", id)).stdout).not.toContain("yarn.lock");
    await run.repo.run("cancel", id);
    expect(paths(await run.repo.json("result", id))).toEqual(["half.txt"]);
  });
});

test.skipIf(skipRealAgent("grok"))(
  "the real Grok fails with the reason of a hook that blocks the prompt",
  async () => {
    using model = scriptedModel();
    await using repo = await sandbox();
    Object.assign(repo.env, useRealAgent("grok", { ...repo, model }));
    const hooks = {
      UserPromptSubmit: [{ hooks: [{ type: "command", command: "echo A secret >&2; exit 2" }] }],
    };
    repo.write("../home/.grok/hooks/guard.json", JSON.stringify({ hooks }));
    const { error } = await repo.job("x", "--agent", "grok");
    expect(error).toMatchObject({ code: "halted", message: expect.stringContaining("A secret") });
  },
);
