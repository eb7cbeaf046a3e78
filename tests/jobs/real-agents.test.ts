import { describe, expect, test } from "bun:test";
import { kill, supervisorOf, userState } from "../support/inside.ts";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { type ScriptedModel, scriptedModel } from "../support/scripted-model.ts";

const QUOTA = {
  claude: {
    status: 429,
    headers: { "retry-after": "3600" },
    body: { type: "error", error: { message: "You've hit your limit" } },
  },
  codex: { status: 429, body: { error: { type: "usage_limit_reached", resets_at: 4102444800 } } },
};

for (const agent of ["claude", "codex"] as const) {
  async function sandboxWith(model: ScriptedModel) {
    const repo = await sandbox();
    Object.assign(repo.env, useRealAgent(agent, { ...repo, model }), { CLAUDOR_AGENT: agent });
    return repo;
  }
  /** The model learns where the copy is from the prompt, as a real one does. */
  const write = (name: string) => (request) => ({
    write: `${request.text.match(/You are in (\S+), a copy/)[1]}/${name}`,
    content: `${name}\n`,
  });

  describe.skipIf(skipRealAgent(agent))(`the real ${agent}`, () => {
    test("builds on another job's result, and both land as commits", async () => {
      using model = scriptedModel();
      await using repo = await sandboxWith(model);
      model.script([write("a.txt"), { say: "Added a." }, write("b.txt"), { say: "Added b." }]);
      const first = await repo.json("delegate", "add a");
      const second = await repo.job("add b", "--after", first.id, "--proof", "cat a.txt b.txt");
      await repo.run("apply", first.id, second.id, "--commit");
      expect(await repo.git("log", "-2", "--format=%s", "--name-only")).toBe(
        "add b\n\nb.txt\nadd a\n\na.txt",
      );
    });

    test("is told of an empty folder and a nested repository's work, and of nothing that its sandbox made", async () => {
      using model = scriptedModel();
      await using repo = await sandboxWith(model);
      const nested = "git init -q new && cd new && echo only > m && git add m && git commit -qm m";
      model.script([{ shell: `mkdir logs && ${nested}` }, { say: "Done." }]);
      const { id, warnings } = await repo.job("do it");
      expect(warnings).toEqual([expect.stringContaining("lack logs/. ")]);
      expect((await repo.json("apply", id)).saved).toMatchObject([{ what: "repository", repository: "new" }]);
    });

    test("carries a job from delegate through a resume to apply", async () => {
      using model = scriptedModel();
      await using repo = await sandboxWith(model);
      repo.write("mine.txt", "draft\n");
      const before = await userState(repo);
      model.script([write("a.txt"), { say: "Added a." }, write("b.txt"), { say: "Added b." }]);

      const first = await repo.json("wait", (await repo.run("delegate", "add a")).stdout.trim());
      expect(first).toMatchObject({
        agent,
        error: null,
        answer: "Added a.",
        files: [{ path: "a.txt", status: "added" }],
        ignored_files: [],
        usage: { input_tokens: 2000, output_tokens: 100 },
      });
      const second = await repo.json("resume", first.id, "add b", "--wait");
      expect(second).toMatchObject({ error: null, answer: "Added b.", session_id: first.session_id });
      expect(await userState(repo)).toEqual(before);

      expect((await repo.run("apply", second.id)).code).toBe(0);
      expect(repo.listing()).toEqual({ ...before.files, "a.txt": "a.txt\n", "b.txt": "b.txt\n" });

      model.script([{ shell: "cat a.txt b.txt > c.txt" }]);
      const third = await repo.json("resume", second.id, "join them", "--wait", "--apply", "--allow-all");
      expect(third).toMatchObject({ error: null, applied: true, session_id: first.session_id });
      expect(repo.read("c.txt")).toBe("a.txt\nb.txt\n");
      // What its sandbox puts in the copy is nobody's work.
      expect(repo.has(`${repo.state}/saved`)).toBe(false);
    });

    test("is stopped from writing by --read-only, and the result names what was refused", async () => {
      using model = scriptedModel();
      await using repo = await sandboxWith(model);
      model.script([write("a.txt"), { shell: "echo x > b.txt" }]);
      const job = await repo.job("look", "--read-only");
      expect(job).toMatchObject({ error: null, files: [] });
      expect(job.denied).toEqual(["write a.txt", "echo x > b.txt"]);
    });

    test("is not retried when it is out of quota", async () => {
      using model = scriptedModel();
      await using repo = await sandboxWith(model);
      model.script([{ ...QUOTA[agent], repeat: true }]);
      expect(await repo.job("do it", "--retry", "2")).toMatchObject({
        attempts: 1,
        error: { code: "quota" },
      });
    });

    test.each(["cancelled", "crashed"])(
      "leaves only its own work in a job that is %s during a command",
      async (state) => {
        using model = scriptedModel();
        await using repo = await sandboxWith(model);
        model.script([{ shell: "touch started; sleep 600" }]);
        const { id, workspace } = await repo.json(
          "delegate",
          "do it",
          ...(agent === "claude" ? ["--allow-run", "touch", "sleep"] : []),
        );
        await eventually(() => repo.has(`${workspace}/started`));
        await (state === "crashed" ? kill(await supervisorOf(repo, id)) : repo.run("cancel", id));
        expect(await repo.json("wait", id)).toMatchObject({
          state,
          files: [{ path: "started", status: "added" }],
        });
      },
    );
  });
}

test.skipIf(skipRealAgent("claude"))(
  "the files that Claude Code's sandbox puts up are never the job's change",
  async () => {
    using model = scriptedModel();
    await using repo = await sandbox();
    Object.assign(repo.env, useRealAgent("claude", { ...repo, model }));
    model.script([{ shell: "echo work > a.txt; sleep 600" }]);
    const { id, workspace } = await repo.json("delegate", "work", "--agent", "claude");
    await eventually(() => repo.has(`${workspace}/a.txt`));
    const only = [{ path: "a.txt", status: "added" }];
    expect((await repo.json("diff", id)).files).toEqual(only);

    await kill(await supervisorOf(repo, id));
    expect(await repo.json("wait", id)).toMatchObject({ state: "crashed", files: only });
    expect((await repo.json("resume", id, "--wait")).files).toEqual(only);
  },
);
