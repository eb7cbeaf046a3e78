// The model does just what a skill says, in the real Claude Code after `claudor setup`.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { skip, skipSandboxed } from "../hosts/claude-code.ts";
import { sandbox } from "../support/sandbox.ts";
import { revise } from "../support/verdicts.ts";
import { walk } from "./walk.ts";

const files = {
  "add.sh": "echo 3\n",
  "test.sh": '[ "$(sh add.sh)" = 4 ]\n',
  Makefile: "test:\n\tsh test.sh\n",
};
const fixes = { write: "add.sh", content: "echo 4\n" };
const END_TURN = { say: "It is under way." };

function reference(skill: string, name: string) {
  return { read: join(skill.match(/Base directory for this skill: (.+)/)[1], `references/${name}.md`) };
}

test.skipIf(skip)(
  "from a task to a commit, only what spends or writes asks the user",
  async () => {
    const cursor = [{ answer: "<question>Four or five?</question>" }, { steps: [fixes] }];
    await using repo = await sandbox({ files, cursor });
    await using model = await walk(repo, "have Cursor fix add.sh, and commit it");
    const skill = await model.act({ tool: "Skill", input: { skill: "claudor" } });
    expect(await model.shell("claudor init")).toMatch(/Proof +make test.*Nothing was run or saved/s);
    expect(await model.shell("claudor handoff")).toContain("Nothing was sent");

    const started = await model.shell("claudor delegate - --proof 'sh test.sh' --wait", "Fix add.sh");
    expect(started).toMatch(/Needs you: question.*Four or five\?/s);
    expect(await model.shell("claudor resume - --wait", "Four")).toContain("Ready to apply: proved");
    expect(await model.shell("claudor diff")).toContain("+echo 4");
    expect(await model.act(reference(skill, "shipping"))).toContain("--commit");
    expect(await model.shell("claudor apply --prove --commit")).toContain("Committed");
    expect(model.prompts().map((asked) => asked.split(" ")[1])).toEqual(["delegate", "resume", "apply"]);
  },
  120_000,
);

test.skipIf(skipSandboxed)(
  "in a sandboxed shell, each refusal names a way that works",
  async () => {
    await using repo = await sandbox({ files, cursor: [{ steps: [fixes] }], parent: "/var/tmp" });
    await repo.git("config", "claudor.proof", "sh test.sh");
    await using model = await walk(repo, "/claudor fix add.sh", { sandboxed: true });
    expect(await model.shell("claudor delegate -", "Fix add.sh")).toContain("MCP tool instead: `delegate`");
    expect(await model.act(reference(model.opening, "sandbox"))).toContain("`project`");
    const result = await model.tool("delegate", { task: "Fix add.sh", wait: true });
    expect(result).toContain("Ready to apply: proved");
    expect(await model.shell("claudor diff")).toContain("+echo 4");
    expect(await model.shell("claudor config planReview on")).toContain("Ask the user to run the command");
    expect(await model.shell("claudor apply")).toContain("instead: `apply`");
    await model.tool("apply", { id: result.match(/"id":"(\w+)"/)[1] });
    expect(repo.read("add.sh")).toBe("echo 4\n");
    expect(await model.shell("claudor check --code")).toContain('`loop` with step: "check_code".');
    expect(await repo.json("status")).toHaveLength(1);
    expect(model.prompts()).toEqual(["mcp__claudor__delegate", "mcp__claudor__apply"]);
  },
  120_000,
);

test.skipIf(skip)(
  "a second opinion on a branch is not the host's own, and its notice wakes the model",
  async () => {
    await using repo = await sandbox({ files });
    const gate = repo.gate();
    repo.cursor.script([{ steps: gate.steps, answer: revise({ path: "add.sh" }) }]);
    await repo.sh("git switch -qc feature; echo 'echo 5' > add.sh; git commit -qam Five; git switch -q main");
    await using model = await walk(repo, "/cursor-review the feature branch");
    const started = await model.shell("claudor inspect --range main..feature --background");
    expect(started).toMatch(/Started cursor job \w+\. A notice will arrive/);
    const notice = model.act(END_TURN);
    await model.shows(END_TURN.say);
    gate.open();
    expect(await model.shell((await notice).match(/Next: (.+)/)[1])).toMatch(/REVISE.*It loses data/s);
    expect(model.prompts()).toHaveLength(1);
  },
  120_000,
);
