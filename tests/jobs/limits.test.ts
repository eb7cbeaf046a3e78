import { expect, test } from "bun:test";
import { MADE_UP_KEY, skipRealAgent } from "../support/real-agents.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { APPROVED, structured, withRealAgent } from "../support/verdicts.ts";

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

real("a job that waits for quota goes on after the reset, and its deadline stands still", async () => {
  await using repo = await sandbox();
  const limited = () => ({
    status: 429,
    body: { type: "error", error: { type: "rate_limit_error", message: "Rate limited" } },
    headers: {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
      // Odd, so never a whole minute, which would be waited out.
      "anthropic-ratelimit-unified-reset": String((Math.ceil(Date.now() / 1000) + 21) | 1),
    },
  });
  using _claude = withRealAgent(repo, "claude", [limited, { say: "Back." }]);
  Object.assign(repo.env, { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: MADE_UP_KEY });
  expect(await repo.job("look", "--agent", "claude", "--wait-for-quota", "--timeout", "20s")).toMatchObject({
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

test("refused commands are offered as a resume that allows them, and that works", async () => {
  await using repo = await sandbox();
  repo.cursor.set({ sandbox: false, signedIn: true });
  repo.cursor.script([{ steps: [{ shell: "mkdir -p out && touch 'out/a'" }], repeat: true }]);
  const { id } = await repo.job("make it", "--allow-run", "mkdir");
  const offer = (await repo.run("result", id)).stdout.match(/A person can allow that: (.*)/)[1];
  expect(offer).toEndWith("--allow-run mkdir --allow-run touch");
  expect(JSON.parse(await repo.sh(`${offer} --wait --json`))).toMatchObject({
    denied: [],
    files: [{ path: "out/a" }],
  });
});

real("a reviewer that is out of quota falls back to a third vendor, whose approval counts", async () => {
  await using repo = await sandbox();
  repo.cursor.script([{ steps: [{ write: "a.txt", content: "a\n" }] }]);
  using _codex = withRealAgent(repo, "codex", [codexLimit]);
  using _claude = withRealAgent(repo, "claude", [structured(APPROVED)]);
  const job = await repo.job("add a", "--reviewer", "codex", "--fallback", "claude", "--apply");
  expect(job).toMatchObject({
    applied: true,
    inspector: { agent: "claude" },
    review: { verdict: "APPROVED", independence: "independent" },
  });
  expect((await repo.run("result", job.id)).stdout).toMatch(
    /Claude Code took over the review, because Codex is out of quota/,
  );
});

real(
  "the fallback setting answers a plan error, keeps read-only access, and is named in the result",
  async () => {
    await using repo = await sandbox({ cursor: [{ answer: "Looked." }] });
    await repo.git("config", "claudor.fallback", "codex cursor");
    const unpaid = {
      status: 429,
      body: { error: { type: "insufficient_quota", code: "insufficient_quota" } },
    };
    using _codex = withRealAgent(repo, "codex", [{ ...unpaid, repeat: true }]);
    const alone = await repo.job("look", "--agent", "codex", "--fallback", "", "--wait-for-quota");
    expect(alone.error.code).toBe("plan");
    const job = await repo.job("look", "--agent", "codex", "--read-only");
    expect(job).toMatchObject({ agent: "cursor", answer: "Looked.", access: { level: "read-only" } });
    expect((await repo.run("result", job.id)).stdout).toMatch(
      /Cursor.* took over, because Codex was refused/,
    );
  },
);

real(
  "whoever takes over hears the later instructions and the proof, and both vendors are authors",
  async () => {
    await using repo = await sandbox({ files: { ".gitignore": ".env\n" } });
    repo.write(".env", "DB_PASSWORD=hunter2-hunter2\n");
    const leaks = { steps: [{ write: "a.txt", content: "a\n" }, { say: "It is hunter2-hunter2." }] };
    repo.cursor.script([leaks, {}, { fail: "quota" }]);
    using codex = withRealAgent(repo, "codex", [{ shell: "echo b > b.txt" }]);
    const first = await repo.job("add two files", "--proof", "cat a.txt b.txt");
    const second = await repo.json("resume", first.id, "in lower case", "--wait");
    const third = await repo.json("resume", second.id, "--agent", "codex", "--wait");
    expect(third.proof.passed).toBe(true);
    expect(codex.requests[0].text).toMatch(/add two files.*When it last ran, the check.*in lower case/);
    expect(codex.requests[0].text).not.toContain("hunter2");
    for (const reviewer of ["cursor", "codex"])
      expect((await repo.json("resume", third.id, "more", "--reviewer", reviewer)).error.code).toBe(
        "not_independent",
      );
  },
);

real("the use that Codex reports is recorded, shown by usage and doctor, and heeded by route", async () => {
  await using repo = await sandbox();
  const reports = (percent: number) => ({
    say: "Done.",
    headers: {
      "x-codex-primary-used-percent": String(percent),
      "x-codex-primary-window-minutes": "300",
      "x-codex-primary-reset-at": "4102444800",
    },
  });
  using _codex = withRealAgent(repo, "codex", [reports(42), reports(95), reports(100)]);
  const look = () => repo.job("look", "--agent", "codex");
  const route = async () =>
    (await repo.run("route", "a task", "--priority", "depth", "--host", "claude")).stdout;
  expect(JSON.stringify((await look()).quota)).toContain("42");
  const bar = /codex quota +5h [█▓░▒■□]+ 42% used \(\w+ ago\)/;
  expect((await repo.run("usage")).stdout).toMatch(bar);
  const { stdout } = await repo.run("doctor");
  expect(stdout).toMatch(bar);
  expect(stdout).toMatch(/cursor quota +unknown: Cursor does not report it/);
  expect(await route()).toMatch(/--agent codex .*\n +42% of its quota is used/);
  await look();
  expect(await route()).not.toContain("codex");
  await look();
  expect(await route()).toContain("has used up its quota");
});

test("a follow-up keeps a fallback that a flag named, but not one from a setting that was taken back", async () => {
  await using repo = await sandbox({ cursor: [{}, { fail: "quota" }, {}, { fail: "quota" }, {}] });
  const other = "cursor:grok-4.7-high";
  expect((await repo.run("config", "fallback", "codx")).code).toBe(2);
  await repo.run("config", "fallback", other);
  const bySetting = await repo.job("do it");
  await repo.run("config", "fallback", "");
  expect((await repo.json("resume", bySetting.id, "more", "--wait")).error.code).toBe("quota");
  const byFlag = await repo.job("do it", "--fallback", other);
  expect(await repo.json("resume", byFlag.id, "more", "--wait")).toMatchObject({ model: "grok-4.7-high" });
});
