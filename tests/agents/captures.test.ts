import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { AgentName } from "../../src/agents/types.ts";
import { shellQuote } from "../../src/text/shell-quote.ts";
import { bench } from "./bench.ts";

// Recordings of the real CLIs, kept beside the repository because they are other people's work.
const CAPTURES = process.env.CLAUDOR_CAPTURES ?? join(import.meta.dir, "../../../shared/captures");
const absent = !existsSync(CAPTURES);
if (absent) console.warn(`Skipping: there are no recorded agent runs in ${CAPTURES}`);

const starting = (start: string) => expect.stringMatching(new RegExp(`^${RegExp.escape(start)}`));
const tool = (kind: string, outcome: string, target = "") =>
  expect.stringMatching(new RegExp(`^${kind} .*${target}: ${outcome}$`));
const used = (input_tokens: number, output_tokens: number, cache_read_tokens: number) => ({
  input_tokens,
  output_tokens,
  cache_read_tokens,
  cache_write_tokens: 0,
});
const failed = (code: string, retryable: boolean) => ({
  failure: { code },
  retryable,
  answer: null,
  tools: [],
});

const READINGS: Record<string, object> = {
  "cursor/composer-shell-and-edit.ndjson": {
    session: starting("e31420b7"),
    model: "Composer 2.5",
    answer: starting("Both tasks are done:"),
    tools: [tool("shell", "ok"), tool("write", "ok", "/write.txt")],
    usage: used(13078, 237, 24322),
  },
  "cursor/composer-all-rejected.ndjson": {
    session: starting("142d3a45"),
    tools: [tool("shell", "denied"), tool("write", "denied", "/write.txt")],
    usage: used(13039, 298, 24323),
  },
  "cursor/grok-partial-output.ndjson": {
    model: "Grok 4.7 256K Extra High",
    messages: [starting("I'll run"), starting("The command printed:")],
    answer: starting("The command printed:"),
    tools: [tool("shell", "ok")],
    usage: used(10963, 115, 22016),
  },
  "cursor/grok-retries-no-result.ndjson": {
    failure: { code: "agent_error", message: expect.stringContaining("--system-prompt") },
    session: starting("7b710922"),
    answer: null,
    usage: null,
  },
  "cursor/gpt-question-skipped.ndjson": {
    model: "GPT-5 Mini",
    answer: expect.stringMatching(/\?$/),
    tools: ["other askQuestion: error"],
    usage: used(16320, 335, 27648),
  },
  "cursor/gpt-read-partial-output.ndjson": {
    messages: ["READ-OK"],
    answer: "READ-OK",
    tools: [tool("read", "ok", "/notes.txt")],
    usage: used(7120, 354, 36864),
  },
  "cursor/auto-parallel-no-usage.ndjson": {
    model: "Auto",
    answer: "done",
    tools: ["shell sleep 4: ok", "shell sleep 6: ok"],
    usage: null,
  },
  "claude/success-edits.jsonl": {
    cliVersion: "2.1.358",
    tools: [
      tool("read", "ok"),
      tool("write", "ok", "/math.js"),
      tool("write", "ok", "/math.test.js"),
      tool("shell", "ok"),
    ],
    usage: { ...used(6000, 400, 1500), cost_usd: expect.closeTo(0.0323, 6) },
  },
  "claude/structured-review.jsonl": {
    answer: starting('{"verdict":"revise"'),
    tools: [tool("read", "ok"), tool("write", "denied")],
  },
  "claude/denied-tool.jsonl": { tools: ["shell npm test: denied"] },
  "claude/auth-error.jsonl": { ...failed("auth", false), model: "claude-opus-5-6", messages: [] },
  "claude/rate-limit.jsonl": failed("rate_limit", true),
  "codex/01-review-with-schema.jsonl": {
    model: null,
    answer: starting('{"verdict":'),
    tools: ["shell cat add.js: ok"],
    usage: used(1200, 100, 800),
  },
  "codex/02-resume-writes-refused.jsonl": { answer: "I fixed it.", tools: [], usage: used(1800, 150, 1200) },
  "codex/03-stream-cut-then-success.jsonl": { answer: "add.js:1 subtracts instead of adding." },
  "codex/04-usage-limit.jsonl": {
    ...failed("quota", false),
    failure: { code: "quota", resets_at: new Date(2027, 0, 3, 18).toISOString() },
    usage: null,
  },
};

describe.skipIf(absent)("recorded runs", () => {
  test("every recording has a reading", () => {
    const files = readdirSync(CAPTURES, { recursive: true, encoding: "utf8" }).filter((file) =>
      /json/.test(file),
    );
    expect(files.sort()).toEqual(Object.keys(READINGS).sort());
  });

  test.each(Object.entries(READINGS))("%s", async (file, reading) => {
    using t = bench(file.split("/")[0] as AgentName);
    const replay = (name: string, session: string | null) => {
      t.write(
        "bin/replay",
        `#!/bin/sh\ncat ${shellQuote(join(CAPTURES, name))}\nexit ${Number("failure" in reading)}\n`,
        0o755,
      );
      return t.run({ cli: join(t.binDir, "replay"), session });
    };
    const earlier = file.includes("resume") ? await replay("codex/01-review-with-schema.jsonl", null) : null;
    expect(await replay(file, earlier?.session ?? null)).toMatchObject({ failure: null, ...reading });
  });
});
