import { expect, test } from "bun:test";
import { claudeCode, skip } from "../hosts/claude-code.ts";
import { MADE_UP_KEY, skipRealAgent } from "../support/real-agents.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { withRealAgent } from "../support/verdicts.ts";

const limited = {
  status: 429,
  body: { type: "error", error: { type: "rate_limit_error", message: "Rate limited" } },
  headers: {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "anthropic-ratelimit-unified-reset": String(Math.ceil(Date.now() / 1000) + 3600),
  },
  repeat: true,
};

test.skipIf(skip || skipRealAgent("codex")).each(["offer", "auto"])(
  "with handoff=%s, Claude Code hits its limit, Codex finishes from the digest, and Claude Code is told",
  async (setting) => {
    await using repo = await sandbox({ env: { CLAUDE_CODE_OAUTH_TOKEN: MADE_UP_KEY } });
    for (const pair of [`handoff ${setting}`, "agent codex", "apply true", "proof 'cat a.txt b.txt'"])
      await repo.sh(`claudor config ${pair}`);
    using codex = withRealAgent(repo, "codex", [{ shell: "tr a b < a.txt > b.txt" }]);
    using model = scriptedModel([{ say: "First a.", write: repo.path("a.txt"), content: "a\n" }, limited]);
    await using claude = await claudeCode(repo, model, "Write");
    await claude.type("add a.txt, and b.txt just like it");
    if (setting === "offer") {
      await claude.shows("! claudor handoff");
      await claude.type("!claudor handoff --agent codex");
      await claude.shows("Nothing was sent");
      expect(await claude.screen()).toMatch(/To +Codex/);
      expect(codex.requests).toEqual([]);
      await claude.type("!claudor handoff --agent codex --yes");
    }
    const { id } = await eventually(async () => (await repo.json("status"))[0]);
    expect(await repo.json("wait", id)).toMatchObject({ applied: true, proof: { evidence: "fixes" } });
    expect(repo.read("b.txt")).toBe("b\n");
    expect(codex.requests[0].text).toContain(
      "user: add a.txt, and b.txt just like it\\nmessage: First a.\\ntool Write:",
    );

    // Claude Code's own prompt comes two minutes after a reset, through the same hook.
    model.script([{ say: "So I hear." }]);
    await claude.type("where were we");
    await claude.shows("So I hear.");
    expect(model.requests.at(-1).text).toMatch(
      new RegExp(`handed to another agent: ${id}.*Do not do the task again`),
    );
    expect(await repo.json("status")).toHaveLength(1);
  },
  120_000,
);
