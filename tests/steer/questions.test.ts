import { expect, test } from "bun:test";
import { claudeSession } from "../hooks/sessions.ts";
import { connect } from "../mcp/connect.ts";
import { supervisorGone } from "../support/inside.ts";
import { eventually, isAlive, sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

const edit = { write: "a.txt", content: "a\n" };
const answer = "Half done.\n<question>Tabs or spaces?</question>";

test("a job that ends with a question needs the user, runs no checks and goes on with the answer", async () => {
  await using repo = await sandbox({ cursor: [{ steps: [edit], answer }] });
  await using host = claudeSession(repo);
  const checks = [
    "--proof",
    `cat a.txt && touch ${repo.top}/proved`,
    "--reviewer",
    "cursor:gpt-5.6-sol-high",
  ];
  const { id } = await repo.json("delegate", "add a", ...checks, "--apply", { env: host.env });
  await eventually(async () => (await repo.json("status", id)).ended_at);
  await supervisorGone(repo, id);
  const [call, ...others] = repo.cursor.calls();
  expect(call.prompt).toContain("end with one question between <question> and </question>");
  expect([isAlive(call.pid), others, repo.has("../proved")]).toEqual([false, [], false]);
  expect(await host.hook("UserPromptSubmit")).toMatch(new RegExp(`${id}.*question`, "s"));

  const { code, stdout } = await repo.run("wait", id);
  expect(code).toBe(3);
  expect(stdout).toContain(`claudor resume ${id} "your answer"`);
  expect(await repo.json("result", id)).toMatchObject({
    question: "Tabs or spaces?",
    proof: null,
    applied: false,
  });
  expect((await repo.run("resume", id)).stderr).toContain("needs an answer");

  repo.cursor.script([{ when: "Inspect the code change", answer: APPROVED }]);
  const next = await repo.json("resume", id, "Spaces.", "--wait", "--apply");
  expect(next).toMatchObject({ question: null, applied: true, proof: { passed: true } });
  expect(repo.cursor.calls()[1]).toMatchObject({ prompt: "Spaces.", session: call.session });
});

test("refused commands are offered as a resume that only a person can run", async () => {
  await using repo = await sandbox({ cursor: [{ steps: [{ shell: "touch made" }], repeat: true }] });
  repo.cursor.set({ sandbox: false });
  const { id } = await repo.job("make it");
  await using mcp = await connect(repo);
  expect((await mcp.call("result", { id })).text).toContain("--allow-run touch (the user must run this)");
});

test("closing words do not hide a question, and apply says that it is unanswered", async () => {
  await using repo = await sandbox({ cursor: [{ steps: [edit], answer: `${answer}\n\nLet me know.` }] });
  const job = await repo.job("add a", "--proof", "cat a.txt", "--apply");
  expect(job).toMatchObject({ question: "Tabs or spaces?", applied: false, proof: null });
  expect((await repo.run("apply", job.id)).stdout).toMatch(/question is unanswered.*Tabs or spaces\?/);
});

test("tags in code or in passing are no question", async () => {
  const answer =
    "The quiz has `<question>Why?</question>` now:\n```\n<question>How?</question>\n```\nI needed nothing between <question> and </question> today.";
  await using repo = await sandbox({ cursor: [{ steps: [edit], answer }] });
  expect(await repo.job("add a", "--apply")).toMatchObject({ question: null, applied: true });
});
