import { expect, test } from "bun:test";
import { connect } from "../mcp/connect.ts";
import { eventually } from "../support/sandbox.ts";
import { bench, finding, held, verdict } from "./bench.ts";

const ROUTE = { agent: "grok", harness: "xai-api", model: "grok-4.7", effort: "high" };

test("the ask tool answers, continues, and takes no key, program or unknown option", async () => {
  await using t = await bench({ replies: [{ say: "Because." }] });
  await using mcp = await connect(t);
  const { text, id } = await mcp.call("ask", { question: "why?", ...ROUTE, files: ["a.ts"] });
  expect(text).toContain("Because.");
  expect(text).toContain("Route: host claude, agent xai, harness xai-api, effort high");
  await mcp.call("ask", { question: "and?", session: id });
  expect(t.model.requests[1].text).toContain("Because.");
  for (const extra of [{ api_key: "k" }, { cli: "/bin/true" }, { effort: "ultra" }])
    expect((await mcp.call("ask", { question: "why?", ...ROUTE, ...extra })).isError).toBe(true);

  const { tools } = await mcp.client.listTools();
  const ours = tools.filter(({ name }) => ["ask", "pair"].includes(name));
  expect(ours.map(({ annotations }) => annotations?.readOnlyHint)).toEqual([undefined, undefined]);
  expect(JSON.stringify(ours).length).toBeLessThan(1700);
});

test("a project's .env gives the server no key", async () => {
  await using t = await bench();
  t.write(".env", `XAI_API_KEY=${t.env.XAI_API_KEY}\n`);
  await using mcp = await connect(t, { env: { XAI_API_KEY: "" } });
  expect((await mcp.call("ask", { question: "why?", ...ROUTE })).text).toStartWith("auth:");
});

test("the pair tool asks for consent, holds a pairing in Cursor, and a cancelled call cancels its turn", async () => {
  await using t = await bench({ replies: [verdict(finding()), held(verdict()).reply] });
  await using mcp = await connect(t, { args: ["--host", "cursor"] });
  const start = { action: "start", text: "review", ...ROUTE };
  expect((await mcp.call("pair", start)).text).toMatch(/Can read.*repeat with yes: true/s);
  expect(t.model.requests).toEqual([]);
  expect((await mcp.call("pair", { ...start, yes: true })).text).toContain("It divides by zero.");
  for (const extra of [{ include: ["."] }, { gate: true }, { harness: "grok-cli" }])
    expect((await mcp.call("pair", { action: "send", ...extra })).isError).toBe(true);

  const cancel = new AbortController();
  const sending = mcp.call("pair", { action: "send", text: "again" }, cancel.signal).catch(() => null);
  await t.requested(2);
  cancel.abort();
  await sending;
  await eventually(async () => (await t.json("status"))[0].state === "cancelled");
  expect((await mcp.call("pair", { action: "end" })).text).toMatch(
    /cancelled after 2 turns.*divides by zero/s,
  );
});

test("the pair tool controls continuous pairing", async () => {
  await using t = await bench({ replies: [verdict(finding())] });
  await using mcp = await connect(t);
  const call = async (action: string, more = {}) => (await mcp.call("pair", { action, ...more })).text;
  expect(await call("on", { ...ROUTE, yes: true })).toContain("idle");
  t.write("a.ts", "1 / 0\n");
  expect(await call("status", { wait: true })).toContain("P1 high");
  expect((await t.hook("UserPromptSubmit")).context).toBeUndefined();
  expect(await call("ack", { id: "P1", text: "meant" })).toBe("Acknowledged P1.");
  expect(await call("pause")).toStartWith("Paused");
  expect(await call("pause", { for: "30m" })).toMatch(/^Paused until /);
  expect(await call("ack", { text: "meant" })).toContain("The action ack needs id.");
  expect(await call("resume")).toStartWith("Resumed");
  expect(await call("off")).toBe("Continuous pairing is off.");
});
