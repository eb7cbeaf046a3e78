import { expect, test } from "bun:test";
import { eventually, type Sandbox, sandbox } from "../support/sandbox.ts";
import { type ScriptedModel, scriptedModel } from "../support/scripted-model.ts";
import { APPROVED, revise } from "../support/verdicts.ts";
import { claudeCode, skip } from "./claude-code.ts";

function gatedEdit(repo: Sandbox) {
  const gate = repo.gate();
  repo.cursor.script([
    { steps: [...gate.steps, { write: "hello.txt", content: "hi\n" }], answer: "Cursor wrote hello." },
  ]);
  return gate;
}

const notices = (model: ScriptedModel) => model.requests.at(-1).text.split("claudor: job ").length - 1;

test.skipIf(skip)(
  "/claudor delegate starts a job, the statusline shows it, and the idle session wakes",
  async () => {
    await using repo = await sandbox();
    const gate = gatedEdit(repo);
    const task = 'Add hello.txt if a != "$(b)" and `c` isn\'t\n```\n$HOME\n```';
    using model = scriptedModel([
      { shell: `claudor delegate - <<'CLAUDOR_TASK'\n${task}\nCLAUDOR_TASK` },
      { say: "Handed over." },
      ({ text }) => ({ shell: `claudor result ${text.match(/claudor: job (\w+)/)[1]}` }),
      { say: "All read." },
    ]);
    await using claude = await claudeCode(repo, model, "Bash(claudor delegate *)");
    await claude.type("/claudor delegate add hello.txt");
    await claude.shows("Handed over.");
    await claude.shows("◐ 1 cursor");
    await gate.reached();
    expect(model.requests).toHaveLength(2);
    expect(model.requests[0].text).toContain("self-contained brief");
    expect(model.requests[0].text).toContain("cursor-rescue");
    expect(model.requests[1].text).toContain("A notice will arrive");
    expect(repo.cursor.calls()[0].prompt).toContain(task);

    gate.open();
    // Reading the result needs no approval.
    await claude.shows("All read.");
    await claude.shows("✓ 1 ready to apply");
    expect(model.requests[2].text).toContain("not applied: hello.txt");
    expect(model.requests[3].text).toContain("Cursor wrote hello.");
    expect(notices(model)).toBe(1);
  },
  120_000,
);

test.skipIf(skip)(
  "a job started through MCP wakes the session after /clear",
  async () => {
    await using repo = await sandbox();
    const gate = gatedEdit(repo);
    using model = scriptedModel([
      { tool: "mcp__claudor__delegate", input: { project: repo.root, task: "Add hello.txt" } },
      { say: "Handed over." },
      { say: "A new start." },
      { say: "Heard it." },
    ]);
    await using claude = await claudeCode(repo, model, "mcp__claudor__delegate");
    await claude.type("have Cursor add hello.txt");
    await claude.shows("Handed over.");
    expect(model.requests[1].text).toContain("A notice will arrive");
    await claude.type("/clear");
    await claude.type("something else entirely");
    await claude.shows("A new start.");
    expect(model.requests[2].text).not.toContain("Handed over.");
    gate.open();
    await claude.shows("Heard it.");
    expect(notices(model)).toBe(1);
  },
  120_000,
);

test.skipIf(skip)(
  "cursor-rescue brings back the real result, which is then not announced",
  async () => {
    await using repo = await sandbox();
    const gate = gatedEdit(repo);
    const main = [
      {
        tool: "Agent",
        input: {
          subagent_type: "cursor-rescue",
          description: "Rescue",
          prompt: "It fails.",
          run_in_background: false,
        },
      },
    ];
    const rescue = [
      () => ({ shell: "claudor delegate - --agent cursor <<'CLAUDOR_TASK'\nIt fails.\nCLAUDOR_TASK" }),
      (text: string) => {
        gate.open();
        return { shell: `claudor wait ${text.match(/Started cursor job (\w+)/)[1]} --timeout 100s` };
      },
      (text: string) => ({ say: `Report: ${text.match(/Cursor wrote hello\./)}` }),
    ];
    using model = scriptedModel([
      ({ text, body }) => {
        if (JSON.stringify(body.system).includes("You pass a problem to Cursor"))
          return { ...rescue.shift()(text), repeat: true };
        return {
          ...(main.shift() ?? {
            say: text.includes("Report: Cursor wrote hello.") ? "Rescued." : "Waiting.",
          }),
          repeat: true,
        };
      },
    ]);
    await using claude = await claudeCode(repo, model, "Bash(claudor delegate *)");
    await claude.type("you seem stuck");
    await claude.shows("Rescued.");
    expect(notices(model)).toBe(0);
  },
  120_000,
);

test.skipIf(skip)(
  "a plan is reviewed before the dialog, and a failed review lets it through with a note",
  async () => {
    await using repo = await sandbox({
      cursor: [{ answer: revise({ path: "plan" }) }, { answer: APPROVED }, { fail: "quota" }],
    });
    await repo.git("config", "claudor.planReview", "on");
    const write =
      (content: string) =>
      ({ text }) => ({
        write: text.match(/\/[^\s"`]*\/plans\/[\w-]+\.md/)[0],
        content,
      });
    const exit = { tool: "ExitPlanMode", input: {} };
    using model = scriptedModel([write("# Drop the table\n"), exit, write("# Keep the table\n"), exit]);
    await using claude = await claudeCode(repo, model, "Read");
    await claude.type("/plan");
    await claude.shows("plan mode on");
    await claude.type("plan the migration");
    await claude.shows("Would you like to proceed?");
    expect(model.requests).toHaveLength(4);
    expect(model.requests[2].text).toContain("It loses data.");
    expect(repo.cursor.calls().map(({ prompt }) => prompt)).toEqual([
      expect.stringContaining("# Drop the table"),
      expect.stringMatching(/^(?=.*It loses data)(?=.*# Keep the table)/s),
    ]);

    model.script([write("# A third way\n"), exit]);
    // The dialog ignores keys for its first moments, and two quick Escapes would open the history.
    await eventually(async () => {
      await claude.press("Escape");
      await Bun.sleep(1000);
      return !(await claude.screen()).includes("Would you like to proceed?");
    });
    await claude.type("think again");
    await claude.shows("Would you like to proceed?");
    expect(await claude.screen()).toMatch(/Claude's plan:.*this plan was NOT reviewed.*A third way/s);
  },
  120_000,
);
