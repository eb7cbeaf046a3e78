import { describe, expect, test } from "bun:test";
import { existsSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { skipRealAgent } from "../support/real-agents.ts";
import { BINARY, eventually } from "../support/sandbox.ts";
import {
  type Bench,
  bench,
  finding,
  held,
  IN_CLAUDE,
  IN_CURSOR,
  PRIVATE_KEY,
  verdict,
  XAI,
} from "./bench.ts";

const START = ["pair", "start", "review this migration", ...XAI];
const flat = (text: string): string => text.replace(/\s+/g, " ");

async function answerOnTerminal(t: Bench, answer: string): Promise<number> {
  const screen: string[] = [];
  const child = Bun.spawn([BINARY, ...START], {
    cwd: t.root,
    env: t.env,
    terminal: { data: (_, bytes) => void screen.push(Buffer.from(bytes).toString()) },
  });
  await eventually(() => screen.join("").includes("Go ahead? [y/N]"));
  child.terminal.write(`${answer}\n`);
  const code = await child.exited;
  child.terminal.close();
  return code;
}

describe("starting", () => {
  test("without a model or an effort, stops before reading anything or asking for consent", async () => {
    await using t = await bench();
    const unread = ["pair", "start", "-", "--file", "missing", "--agent", "xai"];
    const env = { CLAUDOR_XAI_MODEL: "grok-4.7" };
    const noModel = await t.run(...unread, "--effort", "high", { env, stdin: new Uint8Array([0]) });
    const noEffort = await t.run(...unread, "--model", "grok-4.7");
    expect(noModel).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^claudor: .*exact --model.*\n$/),
    });
    expect(noEffort).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^claudor: .*exact --effort.*\n$/),
    });
    expect((await t.run(...START.slice(0, -1), "max", "--yes")).stderr).toContain("low, medium, high, xhigh");
  });

  test("shows the terms, and without consent leaves no trace", async () => {
    await using t = await bench({ files: { "a.ts": "a", "api/b.ts": "b", ".env": "A=1" } });
    t.write("a.ts", "changed");
    const before = t.listing(t.path(".git"));
    const named = ["--file", "a.ts", "--file", ".env", "--include", "api"];
    const { stdout, stderr, code } = await t.run(...START, ...named, "--json");
    const { error } = JSON.parse(stdout);
    expect([code, error.code]).toEqual([1, "consent_required"]);
    expect(stderr).toContain(error.consent);
    for (const term of [
      "Route xAI API (xai-api)",
      "Model grok-4.7 Effort high Files a.ts, .env Left out, as likely to hold a secret: .env Include api",
      "Quota Your API key for xAI API",
      "400 KB",
      "Can read Only what is sent.",
    ])
      expect(flat(error.consent)).toContain(term);
    expect(await answerOnTerminal(t, "n")).toBe(1);
    expect(t.model.requests).toEqual([]);
    expect(existsSync(t.state)).toBe(false);
    expect(t.listing(t.path(".git"))).toEqual(before);
  });

  test("says that a CLI can read beyond what is sent", async () => {
    await using t = await bench();
    const route = ["--harness", "cursor-agent", "--model", "grok-4.7-high", "--effort", "high"];
    const { error } = await t.json("pair", "start", "review", ...route);
    expect(flat(error.consent)).toContain("Can read Any file that your account can read");
    expect(flat(error.consent)).toContain("Quota Your subscription for Cursor");
  });

  test("a yes on the terminal starts it", async () => {
    await using t = await bench({ replies: [verdict()] });
    expect(await answerOnTerminal(t, "y")).toBe(0);
    expect(t.prompt()).toContain("review this migration");
  });
});

describe("follow-ups", () => {
  test("resume the thread with the pinned options and only what changed, even after git gc", async () => {
    await using t = await bench({ replies: [verdict(finding()), verdict()] });
    t.write("a.ts", "first draft\n");
    t.write("b.ts", "never touched again\n");
    const first = await t.json(...START, "--yes", IN_CLAUDE);
    expect(first.review).toMatchObject({ verdict: "REVISE", independence: "independent" });
    expect(t.prompt()).toContain("+never touched again");

    t.write("a.ts", "second draft\n");
    await t.git("gc", "--prune=now", "-q");
    const second = await t.json("pair", "send", "fixed F1", { env: { CLAUDOR_XAI_MODEL: "grok-4.3" } });
    expect(second).toMatchObject({ state: "done", session_id: first.session_id, thread: first.id });
    expect(t.model.requests[1].body).toMatchObject({ model: "grok-4.7", reasoning: { effort: "high" } });
    expect(t.prompt()).toContain("-first draft\n+second draft");
    expect(t.prompt()).not.toContain("never touched again");
    expect((await t.json("pair", "status")).on_demand).toMatchObject([{ id: first.id, turns: 2 }]);

    const report = await t.json("pair", "end");
    expect(report).toMatchObject({ id: first.id, outcome: "completed", usage: { input_tokens: 2000 } });
    expect(report.turns.map(({ review }) => review.verdict)).toEqual(["REVISE", "APPROVED"]);
    expect(t.pins()).toBe("");
    expect((await t.json("pair", "end")).error.code).toBe("no_pairing");
    expect((await t.json("pair", "send", "more")).error.code).toBe("no_pairing");
  });

  test("keep the include directories, and refuse new ones or another model", async () => {
    const files = { "api/a.ts": "api code\n", "web/b.ts": "web code\n" };
    await using t = await bench({ files, replies: [{ ...verdict(), repeat: true }] });
    await t.json(...START, "--include", "api", "--yes", IN_CURSOR);
    expect(t.prompt()).toContain("api code");
    for (const flags of [
      ["--include", "web"],
      ["--include", "api"],
      ["--model", "grok-4.6"],
      ["--effort", "low"],
    ])
      expect((await t.run("pair", "send", "more", ...flags)).code).toBe(2);
    for (const path of Object.keys(files)) t.write(path, `new ${path}\n`);
    await t.json("pair", "send", IN_CURSOR);
    expect(t.prompt()).toContain("+new api/a.ts");
    expect(t.model.requests[1].text).not.toContain("web/");
  });

  test("never carry a secret or an ignored file in a diff", async () => {
    const files = { ".env": "A=hush\n", "notes.log": "old\n", kind: "file\n", "d/x": "x\n", "z.ts": "1\n" };
    await using t = await bench({ files, replies: [verdict(), verdict()] });
    t.write("local.json", "hush");
    await t.json(...START, "--yes");
    t.write(".gitignore", "*.log\nlocal.json\n");
    t.write("notes.log", "tracked\n");
    t.write("local.json", "hush");
    t.write("key.ts", `${PRIVATE_KEY}export {};`);
    renameSync(t.path(".env"), t.path("settings.txt"));
    for (const path of ["kind", "d"]) {
      rmSync(t.path(path), { recursive: true });
      symlinkSync("z.ts", t.path(path));
    }
    t.write("z.ts", "diff --git a/x b/x\nlast change\n");
    const { left_out } = await t.json("pair", "send", "again");
    expect(left_out.map(({ path }) => path)).toEqual(["settings.txt"]);
    expect(t.prompt()).toContain("+last change");
    expect(t.prompt()).toMatch(/\+export {};.*\+tracked/s);
    expect(t.prompt()).not.toMatch(/hush|MIIEsecretbytes/);
  });

  test("follow a turn that took several parts, with the findings of all", async () => {
    const found = verdict(finding({ path: "two.ts" }));
    const reply = () => (t.prompt().includes("+two ") ? found : verdict());
    await using t = await bench({ replies: [reply, reply, verdict()], env: { CLAUDOR_REVIEW_PARTS: "1" } });
    for (const name of ["one", "two"]) t.write(`${name}.ts`, `${name} ${"x".repeat(99)}\n`.repeat(700));
    expect((await t.json(...START, "--yes")).review.verdict).toBe("BLOCKED");
    const second = await t.json("pair", "send", "again", { env: { CLAUDOR_REVIEW_PARTS: "2" } });
    expect(second).toMatchObject({ left_out: [], review: { verdict: "REVISE" } });
    expect((await t.json("pair", "send", "it is meant")).session_id).toBe(second.session_id);
    expect(t.prompt()).toMatch(/divides by zero.*it is meant/s);
    expect((await t.json("pair", "end")).turns).toHaveLength(3);
  });

  test("answer, but do not approve, when nothing of the change may be sent", async () => {
    await using t = await bench({ replies: [verdict()] });
    t.write(".env", "A=hush\n");
    expect((await t.json(...START, "--yes")).review).toMatchObject({
      verdict: "BLOCKED",
      summary: "Summary of APPROVED.",
    });
  });

  test("reach a running session's pairing from another only by its id, and after /clear without", async () => {
    await using t = await bench({ replies: [{ ...verdict(), repeat: true }] });
    const session = (id: string, pid: number) => ({
      env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: id, CLAUDE_PID: String(pid) },
    });
    const { id } = await t.json(...START, "--yes", session("one", process.pid));
    const other = session("two", process.ppid);
    for (const args of [["send", "hi"], ["end"]])
      expect((await t.json("pair", ...args, other)).error.fix).toContain(`--id ${id}`);
    expect((await t.json("pair", "send", "hi", session("cleared", process.pid))).thread).toBe(id);
    expect((await t.json("pair", "end", "--id", id, other)).outcome).toBe("completed");
  });

  test("with two pairings open, need an id", async () => {
    await using t = await bench({ replies: [{ ...verdict(), repeat: true }] });
    const [one, two] = [await t.json(...START, "--yes"), await t.json(...START, "--yes")];
    expect((await t.json("pair", "send", "hi")).error.code).toBe("ambiguous_pairing");
    expect((await t.json("pair", "end", "--id", two.id)).id).toBe(two.id);
    expect((await t.json("pair", "send", "hi")).thread).toBe(one.id);
  });
});

describe("the report", () => {
  test("keeps earlier feedback when a later turn fails", async () => {
    await using t = await bench({ replies: [verdict(finding()), { status: 429 }] });
    const first = await t.run(...START, "--yes");
    expect([first.code, first.stdout.match(/divides by zero/g).length]).toEqual([3, 1]);
    expect(first.stdout).not.toContain('"verdict"');
    expect((await t.run("pair", "send", "again")).code).toBe(1);
    const { stdout, code } = await t.run("pair", "end");
    expect(code).toBe(1);
    expect(stdout).toMatch(/^Pairing \w+ failed after 2 turns/);
    expect(stdout).toContain("It divides by zero.");
    expect(stdout).toContain("rate limited");
  });

  test("a turn that failed is made up for by the next", async () => {
    await using t = await bench({ replies: [{ status: 500 }, verdict(), { status: 500 }, verdict()] });
    await t.run(...START, "--yes");
    await t.run("pair", "send", "try again");
    expect(t.prompt()).toContain("review this migration");
    t.write("a.ts", "unseen\n");
    await t.run("pair", "send");
    await t.run("pair", "send");
    expect(t.prompt()).toContain("+unseen");
    expect((await t.json("pair", "end")).outcome).toBe("completed");
  });

  test("says cancelled after an interrupt, or when it ends during a turn", async () => {
    await using t = await bench({
      replies: [verdict(finding()), held(verdict()).reply, held(verdict()).reply],
    });
    await t.run(...START, "--yes");
    const sending = t.start("pair", "send", "again");
    await t.requested(2);
    sending.kill("SIGINT");
    expect(await sending.exited).toBe(1);
    await t.run("pair", "send", "once more", "--background");
    await t.requested(3);
    expect((await t.json("pair", "send", "too soon")).error.code).toBe("still_running");
    const { outcome, turns } = await t.json("pair", "end");
    expect([outcome, ...turns.map(({ state }) => state)]).toEqual([
      "cancelled",
      "done",
      "cancelled",
      "cancelled",
    ]);
    expect(turns[0].review.findings).toHaveLength(1);
  });
});

for (const [agent, ...route] of [
  ["codex", "--model", "gpt-6-sol"],
  ["grok", "--model", "grok-4.6", "--harness", "grok-cli"],
] as const) {
  test.skipIf(skipRealAgent(agent))(
    `the real ${agent} holds two turns, and its writes are stopped`,
    async () => {
      await using t = await bench({ agent, replies: [verdict(finding())] });
      const first = await t.json(
        "pair",
        "start",
        "review a.ts",
        "--agent",
        agent,
        ...route,
        "--effort",
        "medium",
        "--yes",
      );
      expect(first).toMatchObject({ state: "done", observed_model: route[1], review: { verdict: "REVISE" } });

      t.write("a.ts", "export const a = 2;\n");
      const before = t.listing();
      t.model.script([
        { write: `${first.workspace}/planted`, content: "x" },
        { shell: `echo x > ${t.root}/planted; echo x > a.ts` },
        verdict(),
      ]);
      const second = await t.json("pair", "send", "fixed");
      expect(second).toMatchObject({ state: "done", session_id: first.session_id, files: [] });
      expect(second.denied.length).toBeGreaterThan(0);
      expect(t.listing()).toEqual(before);
      const { text, body } = t.model.requests.at(-1);
      expect(body).toMatchObject({ model: route[1], reasoning: { effort: "medium" } });
      expect(text).toContain("It divides by zero.");
      expect(text).toContain("+export const a = 2;");
      expect((await t.json("pair", "end")).outcome).toBe("completed");
    },
  );
}
