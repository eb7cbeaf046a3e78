import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { MADE_UP_KEY } from "../support/real-agents.ts";
import { bench, IN_CLAUDE, IN_CURSOR, PRIVATE_KEY, XAI } from "./bench.ts";

describe("ask", () => {
  test("keeps host, agent, harness, both models, effort, session and usage apart", async () => {
    await using t = await bench({ replies: [{ say: "Yes.", model: "grok-4.7-0115" }] });
    const job = await t.json("ask", "is it safe?", ...XAI, "--file", "a.ts", IN_CLAUDE);
    expect(job).toMatchObject({
      role: "ask",
      state: "done",
      answer: "Yes.",
      host: "claude",
      agent: "xai",
      harness: "xai-api",
      requested_model: "grok-4.7",
      observed_model: "grok-4.7-0115",
      effort: "high",
      session_id: expect.any(String),
      usage: { input_tokens: 1000, output_tokens: 50 },
      warnings: [],
    });
    expect(t.model.requests[0].body).toMatchObject({
      store: false,
      stream: true,
      reasoning: { effort: "high" },
    });
    expect(t.prompt()).toContain("export const a = 1;");
  });

  test("is read-only, and goes to the other side by default", async () => {
    await using t = await bench({ cursor: [{ steps: [{ write: "b.ts", content: "x" }], answer: "No." }] });
    const job = await t.json("ask", "-", { ...IN_CLAUDE, stdin: "why $(touch x)?" });
    expect(job).toMatchObject({ agent: "cursor", harness: "cursor-agent", answer: "No.", files: [] });
    expect(job.denied).toHaveLength(1);
    expect(t.cursor.calls()[0].prompt).toBe("why $(touch x)?");
  });

  test("continues a session by its id or its job's, on the same route", async () => {
    await using t = await bench({ replies: [{ say: "First answer." }] });
    const first = await t.json("ask", "one", ...XAI);
    const second = await t.json("ask", "two", "--session", first.session_id);
    const third = await t.json("ask", "three", "--session", first.id.slice(0, 4), "--effort", "low");
    expect(second).toMatchObject({ state: "done", session_id: first.session_id, effort: "high" });
    expect(third).toMatchObject({ resumed_from: second.id, requested_model: "grok-4.7", effort: "low" });
    expect(t.model.requests[1].text).toContain("First answer.");
    for (const flags of [
      ["--agent", "cursor"],
      ["--harness", "grok-cli"],
      ["--include", "."],
    ])
      expect((await t.run("ask", "four", "--session", first.id, ...flags)).code).toBe(2);
    expect((await t.run("ask", "four", "--session", "nosuch")).code).toBe(2);
    expect(t.model.requests).toHaveLength(3);
  });

  test("reports a swapped model and a lowered effort", async () => {
    await using t = await bench({ replies: [{ say: "Hm.", model: "grok-4.3" }] });
    const { stdout } = await t.run("ask", "q", "--agent", "xai", "--model", "grok-4.5", "--effort", "xhigh");
    expect(stdout).toContain("The model asked for was grok-4.5, but grok-4.3 ran.");
    expect(stdout).toContain("The effort asked for was xhigh, but high ran.");
    expect(stdout).toContain("Model: requested grok-4.5, observed grok-4.3");
  });

  test("refuses what the route cannot do, and strips nothing", async () => {
    await using t = await bench();
    for (const flags of [
      ["--agent", "xai", "--model", "grok-4.7", "--effort", "max"],
      ["--agent", "xai"],
      ["--agent", "cursor", "--effort", "high"],
      ["--agent", "cursor", "--harness", "xai-api"],
      ["--agent", "grok", "--harness", "xai"],
    ])
      expect((await t.run("ask", "q", ...flags)).code).toBe(2);
    expect([...t.model.requests, ...t.cursor.calls()]).toEqual([]);
  });

  test("works outside git", async () => {
    await using t = await bench({
      git: false,
      files: { "lib/b.ts": "const b = 2;\n", "lib/.env": "A=hush" },
    });
    expect((await t.json("ask", "q", ...XAI, "--include", "lib")).state).toBe("done");
    expect(t.prompt()).toContain("const b = 2;");
    expect(t.prompt()).not.toContain("hush");
  });
});

describe("Grok's routes", () => {
  const THROUGH_CURSOR = ["ask", "q", "--agent", "grok", "--harness", "cursor-agent"];

  test("with none chosen, the error names the ready ones and how to pin one", async () => {
    await using t = await bench();
    const ask = ["ask", "q", "--agent", "grok", "--model", "grok-4.7"];
    const { error } = await t.json(...ask);
    expect(error).toMatchObject({ code: "harness_required", ready: ["xai-api", "cursor-agent"] });
    expect(error.fix).toContain("--harness xai-api");
    expect((await t.json(...ask, IN_CURSOR)).error.ready).toEqual(["xai-api"]);
    await t.git("config", "claudor.grok.harness", "xai-api");
    expect(await t.json(...ask)).toMatchObject({ state: "done", harness: "xai-api" });
  });

  test("one that is not ready is never swapped for one that is", async () => {
    await using t = await bench();
    const noCli = await t.json("ask", "q", "--agent", "grok", "--harness", "grok-cli");
    const noKey = await t.json("ask", "q", ...XAI, { env: { XAI_API_KEY: undefined } });
    expect([noCli.error.code, noKey.error.code]).toEqual(["cli_missing", "auth"]);
    expect([...t.model.requests, ...t.cursor.calls()]).toEqual([]);
  });

  test("cursor-agent takes only a Grok id with the named effort, and not in Cursor", async () => {
    await using t = await bench();
    const grok = ["--model", "grok-4.7-high"];
    for (const flags of [[], ["--model", "auto"], ["--model", "composer-2.5"], [...grok, "--effort", "low"]])
      expect((await t.run(...THROUGH_CURSOR, ...flags)).code).toBe(2);
    expect((await t.json(...THROUGH_CURSOR, ...grok, IN_CURSOR)).error.message).toContain(
      "Cursor is the host",
    );
    expect(t.cursor.calls()).toEqual([]);
    expect(await t.json(...THROUGH_CURSOR, ...grok, "--effort", "high")).toMatchObject({
      state: "done",
      harness: "cursor-agent",
      effort: "high",
      observed_model: "Grok 4.7 256K High",
    });
  });

  test.each([
    ["a cut stream", { say: "Half", cut: true }, "no_result"],
    ["400", { status: 400, body: { error: `Incorrect API key provided: ${MADE_UP_KEY}` } }, "auth"],
    ["403", { status: 403, body: { error: "Your team has used all available credits" } }, "quota"],
    ["429", { status: 429, body: { error: "Slow down" } }, "rate_limit"],
  ])("xai-api fails on %s, with no fallback and its key nowhere", async (_, reply, code) => {
    await using t = await bench({ replies: [reply] });
    const { stdout, stderr, code: exit } = await t.run("ask", `is ${MADE_UP_KEY} valid?`, ...XAI, "--json");
    const { state, error } = JSON.parse(stdout);
    expect([exit, state, error.code]).toEqual([1, "failed", code]);
    expect(error.fix).not.toContain("claudor resume");
    expect(t.model.requests).toHaveLength(1);
    expect(stdout + stderr).not.toContain(MADE_UP_KEY);
    expect((await t.exec(["grep", "-rlsF", MADE_UP_KEY, t.state])).stdout).toBe("");
  });
});

describe("attachments", () => {
  test("stay inside the repository", async () => {
    await using t = await bench();
    symlinkSync(t.home, t.path("link"));
    const many = Array.from({ length: 33 }, () => ".").join(",");
    for (const include of ["..", "../home", "~", "~/x", t.root, "link", "a.ts", "missing", ".,", many])
      expect((await t.run("ask", "q", ...XAI, "--include", include)).code).toBe(2);
    for (const file of ["../home/.gitconfig", "link/.gitconfig", ".", "missing"])
      expect((await t.run("ask", "q", ...XAI, "--file", file)).code).toBe(2);
    expect(t.model.requests).toEqual([]);
  });

  test("leave out what is ignored, secret, binary or too large, and say so", async () => {
    const files = { "lib/ok.ts": "fine\n", "lib/forced.log": "tracked", "lib/.env.example": "A=\n" };
    await using t = await bench({ files });
    t.write(".gitignore", "*.log\n");
    t.write("debug.log", "hush");
    t.write("lib/.env", "A=hush");
    t.write("lib/key.ts", `${PRIVATE_KEY}export {};`);
    t.write("lib/logo.png", "hush\0");
    t.write("lib/big.txt", "hush\n".repeat(90_000));
    symlinkSync("lib/.env", t.path("innocent.txt"));
    symlinkSync("../debug.log", t.path("lib/link.txt"));
    const named = ["debug.log", "innocent.txt", ".git/config"].flatMap((path) => ["--file", path]);
    const job = await t.json("ask", "q", ...XAI, ...named, "--include", "lib");
    expect(Object.fromEntries(job.left_out.map(({ path, reason }) => [path, reason]))).toEqual({
      "debug.log": "ignored",
      ".git/config": "ignored",
      "lib/.env": "secret",
      "lib/logo.png": "binary",
      "lib/big.txt": "size",
    });
    expect(job.warnings).toContain("Left out, as over the limit of 400 KB a turn: lib/big.txt");
    expect(t.prompt()).toContain("fine\n");
    expect(t.prompt()).toContain("The file lib/.env.example");
    expect(t.prompt()).toMatch(/tracked.*export {};/s);
    expect(t.prompt()).not.toMatch(/hush|MIIEsecretbytes/);
  });

  test("are judged by their whole path outside git", async () => {
    await using t = await bench({ git: false, name: ".kube", files: { config: "hush" } });
    const { left_out } = await t.json("ask", "q", ...XAI, "--file", "config");
    expect(left_out).toEqual([{ path: "config", reason: "secret" }]);
  });

  test("files named like secrets are not in the agent's copy or its git diff", async () => {
    await using t = await bench({ files: { "a.ts": "old\n", ".env": "A=hush\n" } });
    t.write("a.ts", "new\n");
    t.write("id_rsa", "hush");
    t.cursor.script([{ steps: [{ sneak: `{ git diff HEAD; grep -r hush .; } > ${t.top}/seen` }] }]);
    expect((await t.json("ask", "q", "--agent", "cursor")).state).toBe("done");
    expect(t.read("../seen")).toContain("+new");
    expect(t.read("../seen")).not.toContain("hush");
  });
});
