import { expect, test } from "bun:test";
import { MADE_UP_KEY, skipRealAgent } from "../support/real-agents.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { APPROVED, withRealAgent } from "../support/verdicts.ts";

const real = test.skipIf(["claude", "codex"].some(skipRealAgent));
const codexLimit = {
  status: 429,
  body: { error: { type: "usage_limit_reached", resets_at: 4102444800 } },
};
const write = (name) => (request) => ({
  write: `${request.text.match(/You are in (\S+), a copy/)[1]}/${name}`,
  content: `${name}\n`,
});
const halfDone = { steps: [{ write: "a.txt", content: "a\n" }, { say: "Next is b." }], fail: "quota" };

real("a job passes from Codex to Claude Code on a quota error, and lands proved", async () => {
  await using repo = await sandbox();
  using _codex = withRealAgent(repo, "codex", [write("a.txt"), codexLimit]);
  let told = "";
  using _claude = withRealAgent(repo, "claude", [
    (request) => {
      told = request.text;
      return write("b.txt")(request);
    },
    { say: "Both are there." },
  ]);
  const flags = ["--agent", "codex", "--fallback", "claude", "--proof", "cat a.txt b.txt", "--apply"];
  expect(await repo.job("add two files", ...flags)).toMatchObject({
    agent: "claude",
    error: null,
    applied: true,
    taken_over_from: [{ agent: "codex" }],
  });
  expect(told).toContain("add two files");
  expect(told).toContain("Changed so far: a.txt");
  expect(repo.read("a.txt") + repo.read("b.txt")).toBe("a.txt\nb.txt\n");
});

real("a quota error offers a ready agent, which gets the task and what happened", async () => {
  await using repo = await sandbox();
  repo.cursor.script([halfDone]);
  let told = "";
  using _claude = withRealAgent(repo, "claude", [
    (request) => {
      told = request.text;
      return write("b.txt")(request);
    },
    { say: "Done." },
  ]);
  const first = await repo.job("add two files");
  expect(first.error.fix).toContain(`claudor resume ${first.id} --agent claude`);
  const second = await repo.json("resume", first.id, "--agent", "claude", "--wait");
  expect(second.files.map(({ path }) => path)).toEqual(["a.txt", "b.txt"]);
  expect(told).toContain("add two files");
  expect(told).toContain("Next is b.");
});

real("whoever wrote part of the work cannot review it as a fallback", async () => {
  await using repo = await sandbox();
  using _codex = withRealAgent(repo, "codex", [write("a.txt"), { say: "Done." }, { say: APPROVED }]);
  repo.env.CLAUDOR_REVIEWER = "cursor";
  repo.cursor.script([{ fail: "quota", repeat: true }]);
  const job = await repo.job("add a", "--agent", "codex", "--review", "--fallback", "codex", "--apply");
  expect(job.applied).toBe(false);
  expect((await repo.run("result", job.id)).stdout).toMatch(/usage limit/);
  expect(JSON.stringify(await repo.json("status", "--all"))).not.toContain("APPROVED");
  expect(repo.has("a.txt")).toBe(false);
});

real("a job that waits for quota goes on after the reset", async () => {
  await using repo = await sandbox();
  const limited = () => ({
    status: 429,
    body: { type: "error", error: { type: "rate_limit_error", message: "Rate limited" } },
    headers: {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      // Odd, so never a whole minute, which would be waited out.
      "anthropic-ratelimit-unified-reset": String((Math.ceil(Date.now() / 1000) + 12) | 1),
    },
  });
  using _claude = withRealAgent(repo, "claude", [limited, { say: "Back." }]);
  Object.assign(repo.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: MADE_UP_KEY });
  expect(await repo.job("look", "--agent", "claude", "--wait-for-quota")).toMatchObject({
    error: null,
    answer: "Back.",
  });
});

test("a job that waits for quota gives up its place, and keeps its work when cancelled", async () => {
  await using repo = await sandbox();
  repo.env.CLAUDOR_MAX_JOBS = "1";
  repo.cursor.script([halfDone]);
  const { id } = await repo.json("delegate", "add two files", "--wait-for-quota");
  await eventually(async () => (await repo.json("status", id)).phase?.includes("waiting for quota until"));
  expect(await repo.job("something else")).toMatchObject({ error: null });
  await repo.run("cancel", id);
  expect(await repo.json("wait", id)).toMatchObject({ state: "cancelled", files: [{ path: "a.txt" }] });
});

test("a job that ends with a question needs the user, runs no checks and goes on with the answer", async () => {
  await using repo = await sandbox();
  repo.cursor.script([
    {
      steps: [{ write: "a.txt", content: "a\n" }],
      answer: "Half done.\n<question>Tabs or spaces?</question>",
    },
  ]);
  const asked = await repo.run("delegate", "add a", "--proof", "cat a.txt", "--apply", "--wait", "--json");
  const job = JSON.parse(asked.stdout);
  expect([asked.code, job.question, job.applied]).toEqual([3, "Tabs or spaces?", false]);
  expect(job.proof?.exit_code).toBeUndefined();
  expect((await repo.run("resume", job.id)).stderr).toContain("needs an answer");
  const next = await repo.json("resume", job.id, "Spaces.", "--wait", "--apply");
  expect(next).toMatchObject({ question: null, applied: true });
  expect(repo.cursor.calls()[1].prompt).toContain("Spaces.");
});

real("the use that Codex reports is recorded, and shown by usage", async () => {
  await using repo = await sandbox();
  const headers = {
    "x-codex-primary-used-percent": "42",
    "x-codex-primary-window-minutes": "300",
    "x-codex-primary-reset-at": "4102444800",
  };
  using _codex = withRealAgent(repo, "codex", [{ say: "Done.", headers }]);
  expect(JSON.stringify((await repo.job("look", "--agent", "codex")).quota)).toContain("42");
  expect((await repo.run("usage")).stdout).toContain("42%");
});
