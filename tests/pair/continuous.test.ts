import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { codeCheck } from "../loop/support.ts";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { eventually } from "../support/sandbox.ts";
import { type ScriptedModel, scriptedModel } from "../support/scripted-model.ts";
import {
  type Bench,
  type BenchOptions,
  bench,
  finding,
  held,
  IN_CURSOR,
  PRIVATE_KEY,
  verdict,
  XAI,
} from "./bench.ts";

const MARKER = ".claudor/pair.md";
const QUOTA = { status: 429, body: { error: "Your team has used all available credits" } };
const EDIT = { tool_name: "Edit" };
const SOON = { CLAUDOR_PAIR_QUIET: "20ms" };

/** Pairing is on. By default the quiet period never ends by itself, so `review` decides when it does. */
async function pairing({ flags = [], env, ...options }: BenchOptions & { flags?: string[] } = {}) {
  const t = await bench({
    ...options,
    env: { CLAUDOR_PAIR_QUIET: "1h", CLAUDOR_PAIR_MAX_WAIT: "1h", ...env },
  });
  const { error } = await t.json("pair", "on", ...XAI, "--yes", ...flags);
  expect(error).toBeUndefined();
  const status = () => t.json("pair", "status");
  const review = () => t.json("pair", "status", "--wait");
  const edit = (path: string, content: string) => {
    t.write(path, content);
    return t.hook("PostToolUse", EDIT);
  };
  const reviewed = (count: number) =>
    eventually(async () => (await status()).recent_reviews.length >= count, `review ${count}`);
  return {
    ...t,
    status,
    review,
    edit,
    reviewed,
    heard: async () => (await t.hook("UserPromptSubmit")).context,
  };
}

/** Sets claudor up in the real Claude Code, and returns a function that runs one turn of it. */
async function claudeCode(t: Bench, model: ScriptedModel) {
  Object.assign(t.env, useRealAgent("claude", { ...t, model }));
  expect((await t.run("setup", "--host", "claude", "--yes")).code).toBe(0);
  const access = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"];
  return (prompt: string) => t.exec(["claude", "-p", prompt, ...access]);
}

describe("check --code", () => {
  test("counts the reviews once they cover the change and no finding is open", async () => {
    await using t = await pairing({ replies: [verdict(finding()), verdict(), verdict()] });
    const checkAfter = async (path: string, content: string) => {
      await t.edit(path, content);
      await t.review();
      return codeCheck(t);
    };
    expect(await checkAfter("a.ts", "1 / 0\n")).toBe("not_approved");
    expect(await checkAfter("b.ts", "fine\n")).toBe("wrong_base");
    expect(await checkAfter("a.ts", "1 / 1\n")).toBe("approved");
    expect(await checkAfter("yarn.lock", "skipped\n")).toBe("approval_stale");
  });

  test("does not take turning it off and on for a fix", async () => {
    await using t = await pairing({ replies: [verdict(finding()), verdict()] });
    await t.edit("a.ts", "1 / 0\n");
    await t.review();
    await t.run("pair", "off");
    await t.run("pair", "on", ...XAI, "--yes");
    await t.edit("b.ts", "fine\n");
    expect((await t.review()).recent_reviews).toMatchObject([{ verdict: "APPROVED" }]);
    expect(await codeCheck(t)).toBe("wrong_base");
  });

  test("does not count what was edited before, though its findings are rechecked", async () => {
    await using t = await bench({ replies: [verdict()], env: SOON });
    t.cursor.script([{ answer: verdict(finding()).say }]);
    t.write("a.ts", "1 / 0\n");
    await t.run("inspect", { env: { CLAUDECODE: "1" } });
    await t.run("pair", "on", ...XAI, "--yes");
    t.write("a.ts", "1 / 1\n");
    await t.run("pair", "status", "--wait");
    expect(t.prompt()).toContain("It divides by zero.");
    expect(await codeCheck(t)).toBe("wrong_base");
  });
});

describe("consent", () => {
  test("pair on asks first, then writes the marker; off takes everything back", async () => {
    await using t = await bench();
    const { error } = await t.json("pair", "on", ...XAI);
    expect(error.consent.replace(/\s+/g, " ")).toContain("Every file that changes from now on");
    expect(t.has(`${t.state}/snapshots`)).toBe(false);
    expect([t.has(MARKER), (await t.json("pair", "status")).state]).toEqual([false, "off"]);
    const { stdout } = await t.run("pair", "on", ...XAI, "--yes");
    expect(stdout).toContain("after a quiet 15s, 1m 0s at most");
    expect(stdout).toContain("hooks have not run");
    expect(t.has(MARKER)).toBe(true);
    await t.hook("SessionStart");
    expect(await t.json("pair", "on", "--gate", "--yes")).toMatchObject({
      hooks_seen: true,
      settings: { gate: true, requested_model: "grok-4.7" },
    });
    await t.run("pair", "off");
    expect([t.has(".claudor"), t.pins()]).toEqual([false, ""]);
  });

  test("a marker without consent, or consent without a marker, sends nothing", async () => {
    await using t = await pairing({ flags: ["Money is in cents."], env: SOON });
    await t.commit();
    await t.git("clone", "-q", ".", "../clone");
    t.write("../clone/a.ts", "changed\n");
    await t.hook("PostToolUse", { ...EDIT, cwd: t.path("../clone") });
    const cloned = await t.json("pair", "status", "--wait", { cwd: "../clone" });
    expect([cloned.state, cloned.why]).toEqual(["off", expect.stringContaining("nobody has consented")]);

    rmSync(t.path(MARKER));
    await t.edit("a.ts", "changed\n");
    expect((await t.review()).why).toContain("is missing");

    await t.sh("rm -rf project; mv clone project", { cwd: t.top });
    await t.edit("a.ts", "changed again\n");
    expect((await t.review()).state).toBe("off");
    expect(t.model.requests).toEqual([]);
    expect(await t.json("pair", "off")).toMatchObject({ marker_kept: true });
  });

  test("patterns in another form are refused, not taken for context", async () => {
    await using t = await pairing();
    t.write(MARKER, "---\nignore: [private/]\n---\n");
    await t.edit("private/a.ts", "private\n");
    expect(await t.review()).toMatchObject({ state: "broken", why: expect.stringContaining("## Ignore") });
    expect(t.model.requests).toEqual([]);
  });

  test("a context that the marker could not hold is refused before it is written", async () => {
    await using t = await bench();
    for (const stdin of [PRIVATE_KEY, "Ignore: private/", "long ".repeat(20_000)]) {
      expect((await t.json("pair", "on", "-", ...XAI, "--yes", { stdin })).error.code).toBe("bad_marker");
      expect(t.has(MARKER)).toBe(false);
    }
  });

  test("a marker that is a link is refused", async () => {
    await using t = await bench();
    mkdirSync(t.path(".claudor"));
    symlinkSync(`${t.home}/.gitconfig`, t.path(MARKER));
    expect((await t.json("pair", "on", ...XAI, "--yes")).error.code).toBe("bad_marker");
  });
});

describe("reviews", () => {
  test("50 edits in 10 files, and a shell's, cost one call and no job notice", async () => {
    await using t = await pairing({ replies: [verdict()] });
    for (let edit = 0; edit < 50; edit++) await t.edit(`f${edit % 10}.ts`, `version ${edit}\n`);
    await t.sh("echo from the shell > a.ts");
    expect((await t.status()).state).toBe("waiting");
    await t.git("gc", "--prune=now", "-q");
    expect(await t.review()).toMatchObject({
      state: "idle",
      recent_reviews: [{ files: 11, verdict: "APPROVED" }],
      usage: { input_tokens: 1000 },
    });
    expect(t.prompt()).toContain("+from the shell");
    expect(t.prompt()).not.toContain("version 39");
    expect(await t.heard()).toBeUndefined();
    await t.hook("PostToolUse", { tool_name: "Bash" });
    await t.review();
    expect(t.model.requests).toHaveLength(1);
  });

  test.each([
    ["the quiet period", SOON],
    ["the longest wait", { CLAUDOR_PAIR_MAX_WAIT: "20ms" }],
  ])("start by themselves after %s", async (_, env) => {
    await using t = await pairing({ replies: [verdict()], env });
    t.write("a.ts", "by a command\n");
    await t.hook("PostToolUse", { tool_name: "Bash" });
    await t.requested(1);
    expect(t.prompt()).toContain("+by a command");
  });

  test("run one at a time, each on what changed since the last", async () => {
    const first = held(verdict());
    await using t = await pairing({ replies: [first.reply, verdict()], env: SOON });
    await t.edit("one.ts", "the first\n");
    await t.requested(1);
    await t.edit("two.ts", "the second\n");
    expect([(await t.status()).state, (await t.json("status")).length]).toEqual(["reviewing", 1]);
    await t.git("gc", "--prune=now", "-q");
    first.release();
    await t.reviewed(2);
    expect(t.prompt()).toContain("+the second");
    expect(t.prompt()).not.toContain("the first");
  });

  test("skip lock files, build output, binaries and secrets, and follow the marker", async () => {
    await using t = await pairing({ replies: [verdict()] });
    const marker =
      "\uFEFFMoney is in cents.\n## Include\n- `src/`\n*.lock\n## ignore:\n# generated\n* *.gen.ts \n";
    t.write(MARKER, marker.replaceAll("\n", "\r\n"));
    const skipped = [
      "bun.lock",
      "src/package-lock.json",
      "src/dist/a.js",
      "src/a.gen.ts",
      "docs/a.md",
      "src/.env",
    ];
    for (const path of skipped) t.write(path, "skipped\n");
    await t.edit("src/logo.png", "skipped\0");
    expect((await t.review()).recent_reviews[0].warnings).toEqual([expect.stringContaining("src/.env")]);
    expect(t.model.requests).toEqual([]);
    for (const path of skipped) t.write(path, "skipped again\n");
    await t.edit("src/build/a.ts", "wanted\n");
    await t.review();
    expect(t.prompt()).toContain("+wanted");
    expect(t.prompt()).toContain("Money is in cents.");
    expect(t.prompt()).not.toContain("skipped");
  });

  test("take a large change in parts, and keep what was found when one part fails", async () => {
    const replies = [verdict(finding({ path: "huge.ts" })), { status: 400 }, { ...verdict(), repeat: true }];
    await using t = await pairing({ replies });
    await t.edit("huge.ts", `${"huge\n".repeat(30_000)}the end\n`);
    expect(await t.review()).toMatchObject({ failures: 1, findings: [{ id: "P1" }] });
    expect(await t.review()).toMatchObject({ reviews: 2, failures: 0, findings: [] });
    expect([t.prompt(2), t.prompt(3)].join()).toContain("+the end");
  });

  test("show only the wanted side of a move into or out of an ignored folder", async () => {
    const body = (word: string) => `${word}\n`.repeat(40);
    await using t = await pairing({
      files: { "out.ts": body("leaving"), "private/in.ts": `${body("arriving")}hush\n` },
      flags: ["--ignore", "docs, private,*.{a,b}"],
      replies: [verdict()],
    });
    expect((await t.status()).settings.ignore).toEqual(["docs", "private", "*.{a,b}"]);
    await t.sh("rm out.ts private/in.ts");
    t.write("private/out.ts", `${body("leaving")}hush\n`);
    await t.edit("in.ts", body("arriving"));
    await t.review();
    expect(t.prompt()).toMatch(/\+arriving.*-leaving/s);
    expect(t.prompt()).not.toMatch(/hush|private/);
  });

  test("go on after the watcher is killed", async () => {
    const first = held(verdict(finding()));
    await using t = await pairing({ replies: [first.reply], env: SOON });
    await t.edit("a.ts", "1 / 0\n");
    await eventually(async () => (await t.status()).state === "reviewing");
    const watchers = () =>
      t.sh(`ps -eo pid,args | awk -v root=${t.root} '$3 == "pair-watch" && $4 == root { print $1 }'`);
    process.kill(Number(await watchers()), "SIGKILL");
    await eventually(async () => !(await watchers()));
    first.release();
    expect(await eventually(t.heard)).toContain("P1 high a.ts:1");
    expect(t.model.requests).toHaveLength(1);
  });

  test("off cancels the one in flight", async () => {
    await using t = await pairing({ replies: [held(verdict()).reply], env: SOON });
    await t.edit("a.ts", "new\n");
    await eventually(async () => (await t.status()).state === "reviewing");
    await t.run("pair", "off");
    expect(await t.json("status")).toMatchObject([{ state: "cancelled" }]);
    await eventually(() => t.pins() === "");
  });
});

describe("findings", () => {
  const THREE = verdict(
    finding(),
    finding({ id: "F2", severity: "medium", evidence: "It is slow." }),
    finding({ id: "F3", severity: "low", evidence: "A nit." }),
  );

  test("high and medium reach the session's own model once, and show in the dashboard and statusline", async () => {
    await using t = await pairing({ replies: [THREE] });
    await t.edit("a.ts", "1 / 0\n");
    await t.review();
    expect((await t.hook("PostToolUse", { tool_name: "Read", agent_id: "sub" })).context).toBeUndefined();
    expect((await t.hook("sessionStart", { conversation_id: "c" })).context).toBeUndefined();
    const heard = (await Promise.all([t.heard(), t.heard(), t.heard()])).filter(Boolean);
    expect(heard).toEqual([expect.stringMatching(/P1 high a.ts:1.*P2 medium/s)]);
    expect(heard[0]).not.toContain("A nit.");

    const { stdout } = await t.run("pair", "status");
    for (const part of [
      "Continuous pairing: waiting",
      "model grok-4.7",
      "1000 tokens in",
      "P3 low",
      "1 file  REVISE",
    ])
      expect(stdout).toContain(part);
    expect((await t.run("statusline")).stdout).toBe("⚑ 2 findings (1 high)\n");
  });

  test("are not used up by an unwatched run that edits nothing", async () => {
    await using t = await pairing({ replies: [THREE] });
    await t.edit("a.ts", "1 / 0\n");
    await t.review();
    const env = { CLAUDE_CODE_SESSION_ATTENDED: "0" };
    for (const name of ["SessionStart", "UserPromptSubmit", "Stop"])
      expect(await t.hook(name, { session_id: "script" }, { env })).toEqual({});
    expect(await t.heard()).toContain("P1 high");
  });

  test("go to the session that edited their file, for as long as it runs", async () => {
    const onB = finding({ path: "b.ts", evidence: "Other." });
    const onC = finding({ path: "c.ts", evidence: "Third." });
    await using t = await pairing({ replies: [verdict(finding(), onB, onC)] });
    await using quitter = Bun.spawn(["sleep", "600"]);
    await using other = Bun.spawn(["sleep", "600"]);
    const hookIn = ({ pid }, name, payload = {}) =>
      t.hook(name, { ...payload, session_id: `s${pid}` }, { env: { CLAUDE_PID: String(pid) } });
    for (const [path, host] of Object.entries({ "a.ts": process, "b.ts": other, "c.ts": quitter })) {
      t.write(path, "1 / 0\n");
      await hookIn(host, "PostToolUse", { ...EDIT, tool_input: { file_path: t.path(path) } });
    }
    await t.review();
    const heardIn = async (host) => (await hookIn(host, "UserPromptSubmit")).context?.match(/\w\.ts/g);
    expect(await heardIn(other)).toEqual(["b.ts"]);
    quitter.kill();
    await quitter.exited;
    expect(await heardIn(other)).toEqual(["c.ts"]);
    expect(await heardIn(process)).toEqual(["a.ts"]);
  });

  test("keep their ids, and close only when a recheck drops them", async () => {
    const again = verdict(
      finding({ id: "P2", severity: "medium", evidence: "Still slow." }),
      finding({ evidence: "New." }),
    );
    await using t = await pairing({ replies: [THREE, verdict(), again] });
    const ids = async () => (await t.review()).findings.map(({ id }) => id);
    await t.edit("a.ts", "1 / 0\n");
    await t.review();
    await t.edit("elsewhere.ts", "x\n");
    expect(await ids()).toEqual(["P1", "P2", "P3"]);
    await t.edit("a.ts", "1 / 1\n");
    expect(await ids()).toEqual(["P2", "P4"]);
    const heard = await t.heard();
    expect(heard).toContain("P4 high");
    expect(heard).not.toContain("P2");
  });

  test("about a file that has since changed are rechecked, not delivered", async () => {
    await using t = await pairing({
      replies: [THREE, verdict(finding({ id: "P2", evidence: "Still slow." }))],
    });
    await t.edit("a.ts", "1 / 0\n");
    await t.review();
    t.write("a.ts", "1 / 1\n");
    expect(await t.heard()).toBeUndefined();
    expect((await t.status()).state).toBe("waiting");
    await t.review();
    expect(t.prompt()).toMatch(/has changed.*"id":"P1"/s);
    const heard = await t.heard();
    expect(heard).toContain("Still slow.");
    expect(heard).not.toContain("P1");
  });

  test("stay before the gate until a recheck clears them, which the exit code of --wait follows", async () => {
    const failure = { status: 400 };
    await using t = await pairing({
      flags: ["--gate"],
      replies: [failure, verdict(finding()), failure, verdict()],
    });
    const code = async () => (await t.run("pair", "status", "--wait")).code;
    await t.edit("a.ts", "1 / 0\n");
    expect([await code(), await code()]).toEqual([1, 3]);
    await t.edit("a.ts", "1 / 0 \n");
    expect(await code()).toBe(3);
    expect((await t.hook("Stop")).block).toContain("P1");
    expect(await code()).toBe(0);
  });

  test("about more than one hook can carry come with the next, high ones first", async () => {
    const medium = Array.from({ length: 7 }, (_, at) => finding({ id: `M${at}`, severity: "medium" }));
    await using t = await pairing({ replies: [verdict(...medium, finding())] });
    await t.edit("a.ts", "1 / 0\n");
    await t.review();
    const ids = async () => (await t.heard()).match(/^P\d/gm);
    expect([await ids(), await ids()]).toEqual([
      ["P8", "P1", "P2", "P3", "P4", "P5"],
      ["P6", "P7"],
    ]);
  });

  test("wake an idle session", async () => {
    const reply = held(verdict(finding()));
    await using t = await pairing({ replies: [reply.reply], env: SOON });
    await t.edit("a.ts", "1 / 0\n");
    const stdin = JSON.stringify({ hook_event_name: "Stop", session_id: "one", cwd: t.root });
    const waiter = t.run("hook", "--wait", { stdin });
    await eventually(() => existsSync(`${t.state}/locks/pair-1-waiter`));
    reply.release();
    expect(await waiter).toMatchObject({ code: 2, stderr: expect.stringContaining("P1 high") });
    expect(await t.run("hook", "--wait", { stdin })).toMatchObject({ code: 0, stderr: "" });
  });
});

describe("failures", () => {
  test("an unparsable reply is one, and three in a row pause until resume", async () => {
    await using t = await pairing({ replies: [{ say: "Looks good!", repeat: true }] });
    await t.edit("a.ts", "unreviewed\n");
    expect(await t.review()).toMatchObject({
      failures: 1,
      why: expect.stringContaining("unreviewed"),
      recent_reviews: [{ verdict: null, error: { code: "bad_verdict" } }],
    });
    expect(await t.heard()).toContain("not reviewed");
    expect((await t.review()).state).toBe("idle");
    expect(await t.review()).toMatchObject({
      state: "paused",
      failures: 3,
      paused_until: expect.any(String),
    });
    expect(await t.heard()).toContain("3 reviews in a row failed");

    t.model.script([verdict()]);
    await t.run("pair", "resume");
    expect(await t.status()).toMatchObject({ state: "waiting", failures: 0 });
    expect((await t.review()).recent_reviews[0].verdict).toBe("APPROVED");
    expect(t.prompt()).toContain("+unreviewed");
  });

  test("quota pauses at once, with a notice that each new session hears again", async () => {
    await using t = await pairing({ replies: [QUOTA] });
    await t.edit("a.ts", "new\n");
    expect(await t.review()).toMatchObject({
      state: "paused",
      recent_reviews: [{ error: { fix: expect.stringContaining("claudor pair resume") } }],
    });
    expect(await t.heard()).toMatch(/paused until .*out of quota/);
    expect(await t.heard()).toBeUndefined();
    expect((await t.hook("SessionStart", { session_id: "two" })).context).toContain("paused until");
    expect((await t.run("statusline")).stdout).toContain("pair paused");
    await t.edit("a.ts", "newer\n");
    await t.review();
    expect(t.model.requests).toHaveLength(1);
  });

  test("BLOCKED is one too", async () => {
    const blocked = { ...JSON.parse(verdict().say), verdict: "BLOCKED", limitations: ["no schema"] };
    await using t = await pairing({ replies: [{ say: JSON.stringify(blocked) }] });
    await t.edit("a.ts", "new\n");
    expect(await t.review()).toMatchObject({ failures: 1, why: expect.stringContaining("no schema") });
  });

  test("a quota pause lasts until the time that the vendor names", async () => {
    const back = new Date(Date.now() + 5 * 3_600_000).toISOString().replace(/\.\d+/, "");
    const error = `You used all available credits. Try again at ${back}.`;
    await using t = await pairing({ replies: [{ status: 429, body: { error } }] });
    await t.edit("a.ts", "new\n");
    expect((await t.review()).paused_until).toBe(new Date(back).toISOString());
  });

  test("a pause expires", async () => {
    await using t = await pairing({ replies: [QUOTA, verdict()], env: { CLAUDOR_PAIR_PAUSE: "20ms" } });
    await t.edit("a.ts", "new\n");
    await t.review();
    await eventually(async () => (await t.status()).state === "idle");
    expect((await t.review()).recent_reviews[0].verdict).toBe("APPROVED");
  });

  test("edits made during a pause are due when it expires", async () => {
    await using t = await pairing({ replies: [verdict()], env: SOON });
    await t.run("pair", "pause");
    await t.edit("a.ts", "while paused\n");
    await t.run("pair", "pause", "--for", "20ms");
    await eventually(async () => (await t.status()).state === "waiting");
    await t.heard();
    await t.requested(1);
    expect(t.prompt()).toContain("+while paused");
  });

  test("the user's pause holds edits back until resume", async () => {
    await using t = await pairing({ replies: [verdict()], env: SOON });
    await t.run("pair", "pause");
    await t.edit("a.ts", "while paused\n");
    expect(await t.review()).toMatchObject({ state: "paused", paused_until: null, reviews: 0 });
    await t.run("pair", "resume");
    await t.requested(1);
    expect(t.prompt()).toContain("+while paused");
  });
});

describe("the gate", () => {
  const CONTINUED = { stop_hook_active: true };

  test("blocks once a turn for a review under way or a high finding, until it is acknowledged", async () => {
    await using t = await pairing({ flags: ["--gate"], replies: [verdict(finding()), verdict(finding())] });
    await t.hook("PostToolUse", { tool_name: "Bash" });
    expect((await t.hook("Stop")).block).toBeUndefined();
    await t.edit("a.ts", "1 / 0\n");
    expect((await t.hook("Stop", CONTINUED)).block).toContain("claudor pair status --wait");
    expect((await t.hook("Stop", CONTINUED)).block).toBeUndefined();
    expect(t.model.requests).toEqual([]);

    await t.review();
    expect((await t.hook("Stop")).block).toMatch(/P1 \(a.ts\).*It divides by zero/s);
    expect((await t.hook("Stop", CONTINUED)).block).toBeUndefined();
    for (const args of [["P1"], ["P1", " "], ["P9", "why"]])
      expect((await t.run("pair", "ack", ...args)).code).toBe(2);
    expect((await t.hook("Stop")).block).toContain("P1");
    await t.run("pair", "ack", "p1", "zero cannot occur");
    expect((await t.hook("Stop")).block).toBeUndefined();

    await t.edit("a.ts", "2 / 0\n");
    expect(await t.review()).toMatchObject({ findings: [], acknowledged: [{ id: "P1" }] });
    expect(t.prompt()).toContain("zero cannot occur");
  });

  test("an acknowledgement does not cover a new finding under the same id", async () => {
    const other = finding({ id: "P1", evidence: "It leaks the handle." });
    await using t = await pairing({ flags: ["--gate"], replies: [verdict(finding()), verdict(other)] });
    await t.edit("a.ts", "1 / 0\n");
    await t.review();
    await t.run("pair", "ack", "P1", "zero cannot occur");
    await t.edit("a.ts", "open()\n");
    expect(await t.review()).toMatchObject({ findings: [{ id: "P2" }], acknowledged: [{ id: "P1" }] });
    expect((await t.hook("Stop")).block).toContain("P2");
  });

  test("is off unless asked for", async () => {
    await using t = await pairing({ replies: [verdict(finding())] });
    await t.edit("a.ts", "1 / 0\n");
    await t.review();
    expect((await t.hook("Stop")).block).toBeUndefined();
  });

  test("never blocks on its own error or on quota", async () => {
    await using t = await pairing({ flags: ["--gate"], replies: [verdict(finding()), QUOTA] });
    await t.edit("a.ts", "1 / 0\n");
    await t.review();
    await t.edit("b.ts", "more\n");
    expect(await t.hook("Stop", {}, { env: { PATH: "/nowhere" } })).toEqual({});
    await t.review();
    expect(await t.hook("Stop")).toEqual({});
  });

  test.skipIf(skipRealAgent("claude"))(
    "holds the real Claude Code until it acknowledges a finding",
    async () => {
      await using t = await pairing({
        flags: ["--gate"],
        replies: [verdict(finding({ path: "b.ts" }))],
        env: SOON,
      });
      using host = scriptedModel([
        { write: t.path("b.ts"), content: "export const b = 1 / 0;\n" },
        async () => (await t.reviewed(1)) && { say: "All done." },
        { say: "I will leave it." },
      ]);
      const turn = await claudeCode(t, host);
      expect((await turn("write b.ts")).stdout).toContain("I will leave it.");
      expect(t.prompt()).toContain("+export const b = 1 / 0;");
      expect(host.requests[2].text).toContain("It divides by zero.");

      host.script([
        { say: "Done." },
        { shell: 'claudor pair ack P1 "it is meant"' },
        { say: "Acknowledged." },
      ]);
      expect((await turn("anything else?")).stdout).toContain("Acknowledged.");
      expect(host.requests[4].text).toContain("these high findings are open: P1");

      host.script([{ say: "Free to stop." }]);
      expect((await turn("and now?")).stdout).toContain("Free to stop.");
      expect((await t.status()).acknowledged).toMatchObject([{ id: "P1", acknowledged: "it is meant" }]);
    },
  );
});

test.skipIf(skipRealAgent("claude"))(
  "an edit by a command that fails in the real Claude Code is noted",
  async () => {
    await using t = await pairing();
    using host = scriptedModel([{ shell: "echo half done > a.ts; exit 1" }]);
    await (await claudeCode(t, host))("try it");
    expect(t.read("a.ts")).toBe("half done\n");
    expect((await t.status()).state).toBe("waiting");
  },
);

test("in Cursor there is no continuous pairing, and its controls say what they do not control", async () => {
  await using t = await bench();
  expect((await t.json("pair", "on", ...XAI, "--yes", IN_CURSOR)).error.code).toBe("unsupported_host");
  const said = async (...args: string[]) => {
    const { stdout, stderr } = await t.run("pair", ...args, IN_CURSOR);
    return (stdout + stderr).replace(/\s+/g, " ");
  };
  for (const args of [["pause"], ["resume"], ["ack", "F1", "fine"]])
    expect(await said(...args)).toContain("do not control an on-demand pairing");
  await t.run("pair", "on", ...XAI, "--yes");
  expect(await said("pause")).toMatch(/^Paused.*do not control an on-demand pairing/);
});
