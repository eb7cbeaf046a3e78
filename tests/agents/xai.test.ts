import { expect, test } from "bun:test";
import { MADE_UP_KEY } from "../support/real-agents.ts";
import { READ_ONLY, realBench, SCHEMA, TRICKY_PROMPT } from "./real-bench.ts";

const TURN = { ...READ_ONLY, cli: null, model: "grok-4.7" };

test("a follow-up sends the history again, and asks xAI to store nothing", async () => {
  using t = realBench("xai");
  t.script([{ say: "First.", model: "grok-4.7-0110" }, { say: "Second." }]);
  const first = await t.run({ ...TURN, prompt: TRICKY_PROMPT, effort: "xhigh", schema: SCHEMA });
  expect(first).toMatchObject({
    failure: null,
    answer: "First.",
    model: "grok-4.7-0110",
    usage: { input_tokens: 1000, cache_read_tokens: 400, output_tokens: 50, cost_usd: 0.0025 },
    warnings: [],
  });
  expect(t.requests[0]?.headers.get("authorization")).toBe(`Bearer ${MADE_UP_KEY}`);
  expect(t.requests[0]?.body).toMatchObject({
    store: false,
    reasoning: { effort: "xhigh" },
    text: { format: { schema: SCHEMA } },
  });

  expect((await t.run({ ...TURN, session: first.session, prompt: "And?" })).answer).toBe("Second.");
  expect(t.requests[1]?.body.input).toMatchObject([
    { content: TRICKY_PROMPT },
    { content: [{ text: "First." }] },
    { content: "And?" },
  ]);
  expect((await t.run({ ...TURN, session: "unknown" })).failure?.code).toBe("session_lost");
});

test.each([
  [{ say: "Half an ans", cut: true }, "no_result", true],
  [{ say: "" }, "no_result", true],
  [{ status: 400, body: { error: `Incorrect API key provided: ${MADE_UP_KEY}` } }, "auth", false],
  [{ status: 400, body: { error: "Argument not supported" } }, "agent_error", false],
  [{ status: 403, body: { error: "Blocked" } }, "policy", false],
  [{ status: 403, body: { error: "Your team has used all available credits" } }, "quota", false],
  [{ status: 429, body: { error: "Your team reached its monthly spending limit" } }, "quota", false],
  [{ status: 429, headers: { "retry-after": "2" } }, "rate_limit", true],
  [{ status: 404 }, "model", false],
  [{ status: 529 }, "server", true],
] as const)("case %# is a named failure, with no answer and no key", async (reply, code, retryable) => {
  using t = realBench("xai");
  t.script([reply]);
  const result = await t.run(TURN);
  expect(result).toMatchObject({ failure: { code }, retryable, answer: null, session: null });
  expect(JSON.stringify(result) + t.transcript()).not.toContain(MADE_UP_KEY);
});

test("a swapped model and a lowered effort are warnings", async () => {
  using t = realBench("xai");
  t.script([{ say: "Hi.", model: "grok-4.5" }]);
  expect((await t.run({ ...TURN, effort: "xhigh" })).warnings).toEqual([
    "The model asked for was grok-4.7, but grok-4.5 ran.",
    "The effort asked for was xhigh, but high ran.",
  ]);
});

test("an abort ends a request that is waiting; a server that has gone is a passing fault", async () => {
  using t = realBench("xai");
  const stop = new AbortController();
  t.script([
    () => {
      stop.abort();
      return { gate: new Promise(() => {}) };
    },
  ]);
  expect((await t.run(TURN, { signal: stop.signal })).failure?.code).toBe("aborted");

  const gone = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  process.env.CLAUDOR_XAI_BASE_URL = gone.url.href;
  await gone.stop(true);
  expect(await t.run(TURN)).toMatchObject({ failure: { code: "server" }, retryable: true });
});
