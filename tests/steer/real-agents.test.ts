import { describe, expect, test } from "bun:test";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const never = new Promise(() => {});
const times = (phrase: string, { text }) => text.split(phrase).length - 1;

async function bench(agent) {
  const model = scriptedModel();
  const repo = await sandbox();
  Object.assign(repo.env, useRealAgent(agent, { ...repo, model }), { CLAUDOR_AGENT: agent });
  return {
    repo,
    model,
    asked: (count: number) => eventually(() => model.requests.length >= count),
    /** Returns once Claude Code says that it holds the message. */
    async queue(id: string, text: string) {
      await repo.run("steer", id, text);
      await eventually(() => repo.read(`${repo.state}/jobs/${id}/transcript`).includes('"state":"queued"'));
    },
    async [Symbol.asyncDispose]() {
      await repo[Symbol.asyncDispose]();
      model[Symbol.dispose]();
    },
  };
}

describe.skipIf(skipRealAgent("claude"))("the real claude", () => {
  test("takes a correction in mid-turn, and its command runs on", async () => {
    await using it = await bench("claude");
    const { repo, model } = it;
    const gate = repo.gate();
    model.script([{ shell: `${gate.command}; echo whole > a.txt` }, { say: "With tabs." }]);
    const { id } = await repo.json("delegate", "add a", "--allow-all");
    await gate.reached();
    await it.queue(id, "/clear and use tabs");
    gate.open();

    const job = await repo.json("wait", id);
    expect(job).toMatchObject({ id, error: null, answer: "With tabs.", files: [{ path: "a.txt" }] });
    expect(job.steers).toMatchObject([{ text: "/clear and use tabs", delivered: true }]);
    expect(model.requests.map((request) => times("use tabs", request))).toEqual([0, 1]);
  });

  test("gives a second result for a correction that comes during its last reply, whose question stays", async () => {
    await using it = await bench("claude");
    const { repo, model } = it;
    const reply = Promise.withResolvers();
    // The second round outlasts the time that a finished agent is given to exit.
    model.script([
      { say: "<question>Which file?</question>", gate: reply.promise },
      { shell: "sleep 1" },
      { say: "With tabs." },
    ]);
    const { id } = await repo.json("delegate", "add a");
    await it.asked(1);
    await it.queue(id, "use tabs");
    reply.resolve();

    const job = await repo.json("wait", id);
    expect(job).toMatchObject({
      error: null,
      answer: "With tabs.",
      question: "Which file?",
      usage: { output_tokens: 150 },
    });
    expect(model.requests.map((request) => times("use tabs", request))).toEqual([0, 1, 1]);
  });

  test("is resumed for a correction that comes while it waits for a background command", async () => {
    await using it = await bench("claude");
    const { repo, model } = it;
    const server = { tool: "Bash", input: { command: "sleep 600", run_in_background: true } };
    model.script([server, { say: "It runs." }, { say: "With tabs.", repeat: true }]);
    const { id } = await repo.json("delegate", "add a");
    await eventually(async () => (await repo.json("status", id)).phase?.includes("background command"));
    await repo.run("steer", id, "use tabs");
    const job = await repo.json("wait", id);
    expect(job).toMatchObject({ error: null, answer: "With tabs.", steers: [{ delivered: true }] });
    expect(times("use tabs", model.requests.at(-1))).toBe(1);
  });

  test("has not got a correction that it only queued before a cancel, so resume brings it", async () => {
    await using it = await bench("claude");
    const { repo, model } = it;
    model.script([{ shell: "true" }, { gate: never }]);
    const { id } = await repo.json("delegate", "add a");
    await it.asked(2);
    await it.queue(id, "use tabs");
    expect((await repo.json("cancel", id)).steers).toMatchObject([{ delivered: false }]);
    await repo.run("resume", id, "--wait");
    expect(times("use tabs", model.requests.at(-1))).toBe(1);
  });
});

for (const agent of ["codex", "grok"] as const) {
  describe.skipIf(skipRealAgent(agent))(`the real ${agent}`, () => {
    test("is interrupted in a command and in a reply, and has each correction once", async () => {
      await using it = await bench(agent);
      const { repo, model } = it;
      const gate = repo.gate();
      model.script([{ shell: `echo a > a.txt; ${gate.command}` }, { gate: never }, { say: "Both done." }]);
      const { id } = await repo.json("delegate", "add a", "--allow-all");
      await gate.reached();
      const { session_id } = await eventually(async () => {
        const job = await repo.json("status", id);
        return job.tool_calls > 0 && job;
      });
      await repo.run("steer", id, "use tabs");
      await it.asked(2);
      await repo.run("steer", id, "no semicolons");

      const job = await repo.json("wait", id);
      expect(job).toMatchObject({ id, session_id, error: null, attempts: 1, answer: "Both done." });
      expect(job.files).toMatchObject([{ path: "a.txt" }]);
      expect(job.steers).toMatchObject([{ delivered: true }, { delivered: true }]);
      const phrases = ["add a", "use tabs", "no semicolons"];
      expect(phrases.map((phrase) => times(`\\n${phrase}`, model.requests.at(-1)))).toEqual([1, 1, 1]);
      // Only Codex reports later what an interrupted turn used.
      expect(job).toMatchObject(
        agent === "codex" ? { usage: { output_tokens: 100 } } : { usage_incomplete: true },
      );
    });

    test("is corrected before its first word", async () => {
      await using it = await bench(agent);
      const { repo, model } = it;
      model.script([{ gate: never }]);
      const { id } = await repo.json("delegate", "add a");
      await it.asked(1);
      await repo.run("steer", id, "use tabs");
      expect(await repo.json("wait", id)).toMatchObject({ error: null, steers: [{ delivered: true }] });
      expect(["\\nadd a", "use tabs"].map((phrase) => times(phrase, model.requests.at(-1)))).toEqual([1, 1]);
    });
  });
}
