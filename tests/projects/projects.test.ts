import { describe, expect, test } from "bun:test";
import { shellQuote } from "../../src/text/shell-quote.ts";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { skipToolchain } from "../support/toolchains.ts";
import { checkoutOf, computing, PROJECTS, SERVER } from "./projects.ts";

for (const project of PROJECTS) {
  const { source, proof } = project;
  const [good, broken] = [computing(project, "n + n"), computing(project, "n * 3")];

  describe.skipIf(skipToolchain(...project.needs))(project.name, () => {
    test("init finds the proof, which refuses a broken change and lands a good one", async () => {
      await using repo = await checkoutOf(project);
      const before = repo.listing();
      expect(await repo.json("init", "--yes")).toMatchObject({
        proof,
        copy: { passed: true, can_fail: true },
        saved: true,
      });

      repo.cursor.script([{ steps: [{ write: source, content: broken }] }]);
      const refused = await repo.job("break it", "--apply");
      expect(refused).toMatchObject({ applied: false, proof: { passed: false, base_passed: true } });
      expect(refused.proof.output).toContain("double gave 63");
      expect(repo.listing()).toEqual(before);

      repo.cursor.script([{ steps: [{ write: source, content: good }] }]);
      expect(await repo.job("refactor it", "--apply")).toMatchObject({
        applied: true,
        proof: { passed: true, evidence: "keeps", exercised: true },
      });
      expect(repo.listing()).toEqual({ ...before, [source]: good });
    });

    for (const agent of ["claude", "codex"] as const) {
      test.skipIf(skipRealAgent(agent))(
        `the real ${agent} runs the tests on its own copy, and its work lands`,
        async () => {
          using model = scriptedModel();
          await using repo = await checkoutOf(project);
          Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
          const write = (content: string) => ({ shell: `printf %s ${shellQuote(content)} > ${source}` });
          const runTests = { shell: project.agentRuns };
          // Python keeps its compiled file when an edit changes neither the size nor the second.
          model.script([write(`${broken}\n`), runTests, write(good), runTests, { say: "Refactored." }]);

          const job = await repo.job("refactor it", "--agent", agent, "--proof", proof);
          expect(job).toMatchObject({ error: null, denied: [], files: [{ path: source }] });
          const heard = model.requests.map(({ body }) =>
            JSON.stringify((body.messages ?? body.input).slice(-2)),
          );
          expect(heard[2]).toContain("double gave 63");
          expect(heard[4]).toContain("double gave 42");
          expect(job.proof).toMatchObject({ passed: true, evidence: "keeps" });

          expect((await repo.run("apply", job.id)).code).toBe(0);
          expect(repo.read(source)).toBe(good);
        },
      );
    }
  });
}

test.skipIf(skipToolchain(...SERVER.needs))(
  "five jobs at once share one port, and none sees the secret",
  async () => {
    await using repo = await checkoutOf(SERVER);
    const gates = [0, 1, 2, 3, 4].map(() => repo.gate());
    const edit = (n: number) =>
      n === 4
        ? { write: SERVER.source, content: computing(SERVER, "n * 3") }
        : { write: `routes/${n}.js`, content: `exports.route = ${n};\n` };
    repo.cursor.script(gates.map((gate, n) => ({ when: `task ${n}`, steps: [edit(n), ...gate.steps] })));

    const ended = Promise.all(gates.map((_, n) => repo.job(`task ${n}`, "--proof", SERVER.proof, "--apply")));
    await Promise.all(gates.map((gate) => gate.reached()));
    for (const gate of gates) gate.open();
    const jobs = await ended;

    expect(jobs.map(({ proof }) => proof.passed)).toEqual([true, true, true, true, false]);
    expect(jobs.map(({ applied }) => applied)).toEqual([true, true, true, true, false]);
    const prompts = repo.cursor
      .calls()
      .map(({ prompt }) => prompt)
      .join("\n");
    expect(prompts).toContain("double gave 63");
    expect(prompts).not.toContain("secret-token-5f3a9c");
  },
);
