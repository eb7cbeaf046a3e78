import { expect, test } from "bun:test";
import { skipRealAgent } from "../support/real-agents.ts";
import { APPROVED, withRealAgent } from "../support/verdicts.ts";
import { approved, approves, FIXED, LOG, planned, writesFix } from "./support.ts";

const SHELL = { env: { CLAUDECODE: undefined } };

test.each([
  [
    ["--host", "claude"],
    ["claude", "cursor", "claude", "cursor"],
  ],
  [
    ["--host", "cursor"],
    ["cursor", "claude", "cursor", "claude"],
  ],
  [
    ["--host", "claude", "--builder", "cursor"],
    ["claude", "cursor", "cursor", "claude"],
  ],
  [
    ["--host", "cursor", "--builder", "claude"],
    ["cursor", "claude", "claude", "cursor"],
  ],
  [
    ["--host", "claude", "--builder", "codex", "--reviewer", "codex"],
    ["claude", "codex", "codex", "cursor"],
  ],
  [
    ["--host", "codex"],
    ["codex", "claude", "codex", "claude"],
  ],
])("roles %j", async (flags, agents) => {
  await using repo = await planned();
  const roles = await repo.json("roles", ...flags, SHELL);
  expect(["planner", "reviewer", "builder", "inspector"].map((role) => roles[role].agent)).toEqual(agents);
  expect(repo.cursor.calls()).toEqual([]);
});

test("a plain shell, or one marked by both hosts, must say who wrote the work", async () => {
  await using repo = await planned();
  for (const options of [SHELL, { env: { CURSOR_AGENT: "1" } }]) {
    expect(await repo.run("review", options)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--host"),
    });
  }
});

test("the Cursor model is the flag, the role's variable, the agent's variable, the settings, then the default", async () => {
  await using repo = await planned();
  const reviewer = async (env = {}, ...flags) => {
    const { model, model_source } = (await repo.json("roles", ...flags, { env })).reviewer;
    return `${model} ${model_source}`;
  };
  expect(await reviewer()).toBe("composer-2.5 default");
  await repo.run("config", "cursor.review.model", "gpt-1");
  expect(await reviewer()).toBe("gpt-1 config");
  const env = { CLAUDOR_CURSOR_MODEL: "gpt-2", CLAUDOR_CURSOR_BUILD_MODEL: "gpt-9" };
  expect(await reviewer(env)).toBe("gpt-2 env");
  expect(await reviewer({ ...env, CLAUDOR_CURSOR_REVIEW_MODEL: "gpt-3" })).toBe("gpt-3 env");
  expect(await reviewer(env, "--reviewer", "cursor:gpt-4")).toBe("gpt-4 argument");
});

test.each([
  [["review", "--model", "claude-opus-5-5-high"], {}, "not_independent"],
  [["review", "--host", "codex", "--with", "cursor:claude-4.6-sonnet-medium"], {}, "not_independent"],
  [["inspect"], { CLAUDOR_CURSOR_INSPECT_MODEL: "claude-fable-5-1-high" }, "not_independent"],
  [["build", "--builder", "cursor:claude-opus-5-5-high"], {}, "not_independent"],
  [["build", "--builder", "cursor", "--inspector", "cursor"], {}, "not_independent"],
  [["build", "--builder", "cursor:gpt-5.6-sol-high", "--inspector", "codex"], {}, "not_independent"],
  [["review", "--with", "claude"], {}, "not_independent"],
  [
    ["review", "--host", "cursor", "--host-model", "claude-opus-5-5-high", "--agent", "claude"],
    {},
    "not_independent",
  ],
  [["review", "--host", "cursor", "--agent", "cursor", "--model", "grok-4.7-high"], {}, "usage"],
  [["review", "--model", "auto"], {}, "unverified_model"],
  [["build", "--builder", "cursor:auto"], {}, "unverified_model"],
])("%j is refused before launch", async (args, env, code) => {
  await using repo = await approved();
  if (args[0] === "inspect") repo.write("add.js", FIXED);
  expect((await repo.json(...args, { env })).error.code).toBe(code);
  expect(repo.cursor.calls()).toHaveLength(1);
});

test("a Cursor host whose hook payload names Claude cannot use Claude as its reviewer", async () => {
  await using repo = await planned();
  const env = { CLAUDECODE: undefined, CURSOR_AGENT: "1", CURSOR_CONVERSATION_ID: "c1" };
  const payload = {
    hook_event_name: "sessionStart",
    cursor_version: "2",
    conversation_id: "c1",
    model: "claude-opus-5-5-high",
    workspace_roots: [repo.root],
  };
  await repo.run("hook", { stdin: JSON.stringify(payload), env });
  expect((await repo.json("review", { env })).error.code).toBe("not_independent");
});

test("a job fails if Cursor reports Claude although another model was asked for", async () => {
  const swapped = { reportModel: "Claude Opus 5.5", answer: APPROVED };
  await using repo = await approved([{ ...swapped, steps: [{ write: "add.js", content: FIXED }] }, swapped]);
  const build = await repo.json("build", "--builder", "cursor", "--inspector", "cursor:grok-4.7-high");
  expect(build).toMatchObject({ state: "failed", applied: false, error: { code: "not_independent" } });
  expect(await repo.json("review", "--fresh")).toMatchObject({
    state: "failed",
    review: null,
    error: { code: "not_independent" },
  });
  expect((await repo.run("check")).code).toBe(3);
});

test("auto is recorded as unverified, and check never calls it independent", async () => {
  await using repo = await planned([{ answer: APPROVED }]);
  expect((await repo.json("review", "--model", "auto", "--allow-unverified-model")).review.independence).toBe(
    "unverified",
  );
  expect((await repo.json("check")).independence).toBe("unverified");
  expect((await repo.run("check")).stdout).toContain("unverified");
  expect(repo.read(LOG)).toContain("--allow-unverified-model");
});

test("a model that cannot be identified approves nothing unless the user accepts that", async () => {
  await using repo = await planned([{ reportModel: "Mystery 1", answer: APPROVED }]);
  expect((await repo.json("review")).review.independence).toBe("unverified");
  expect(await repo.json("check")).toMatchObject({ approved: false, code: "unverified" });
  expect((await repo.json("build", "--builder", "cursor")).error.code).toBe("unverified");
  expect(await repo.json("check", "--allow-unverified-model")).toMatchObject({
    approved: true,
    independence: "unverified",
  });
});

test.skipIf(skipRealAgent("codex"))(
  "the real Codex reviews, and its model comes from its rollout file",
  async () => {
    await using repo = await planned();
    using model = withRealAgent(repo, "codex", [{ shell: "cat add.js" }, { say: APPROVED }]);
    expect(await repo.json("review", "--agent", "codex")).toMatchObject({
      model: null,
      observed_model: "gpt-6-sol",
      review: { verdict: "APPROVED", independence: "independent", files_read: null },
    });
    expect(model.requests[0].body.text.format.schema.required).toContain("coverage");
  },
);

test.each([
  ["made in place", ["--in-place"], false],
  ["whose job is pruned", ["--apply"], true],
  ["made in place and pruned", ["--in-place"], true],
])("Cursor cannot inspect its own change %s", async (_, flags, prune) => {
  await using repo = await planned([writesFix, approves]);
  await repo.commit();
  await repo.job("fix it", ...flags);
  if (prune) {
    expect((await repo.json("prune", "--all")).pruned).toHaveLength(1);
    await repo.git("gc", "-q", "--prune=now");
  }
  expect((await repo.json("inspect", "--agent", "cursor")).error?.code).toBe("not_independent");
});

test.each([
  ["without saying so", []],
  ["and says so", ["--host", "cursor"]],
])("if the user moves to the other host %s, neither approves the code alone", async (_, flags) => {
  await using repo = await approved([approves]);
  repo.write("add.js", FIXED);
  const inCursor = { env: { CLAUDECODE: undefined, CURSOR_AGENT: "1" } };
  for (const reviewer of ["claude", "cursor:composer-2.5"]) {
    const args = ["--with", reviewer, "--host-model", "composer-2.5", ...flags, inCursor];
    expect((await repo.json("inspect", ...args)).error?.code).toBe("not_independent");
  }
});
