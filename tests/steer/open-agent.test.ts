import { expect, test } from "bun:test";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";
import { onTerminal } from "../support/terminal.ts";

const TMUX = Bun.which("tmux");
if (!TMUX) console.warn("Skipping the agents' own interfaces: tmux is not installed");

async function inTmux(repo, command: string) {
  const tmux = (...args) => repo.exec([TMUX, "-u", "-S", `${repo.top}/tmux`, ...args]);
  await tmux("new-session", "-d", "-x", "120", "-y", "50", `${command}; echo "exit $?"; cat`);
  const screen = async () => (await tmux("capture-pane", "-p")).stdout;
  const shows = (text: string) =>
    eventually(async () => (await screen()).includes(text)).catch(async () =>
      expect(await screen()).toContain(text),
    );
  return {
    shows,
    press: (...keys) => tmux("send-keys", ...keys),
    /** Pasted, since an Enter that closely follows typed text is taken for a part of it. */
    async submit(text: string) {
      await tmux("set-buffer", text, ";", "paste-buffer", "-p");
      await shows(text);
      await tmux("send-keys", "Enter");
    },
    screen,
    [Symbol.asyncDispose]: () => tmux("kill-server"),
  };
}

for (const agent of ["claude", "codex", "grok"] as const) {
  test.skipIf(!TMUX || skipRealAgent(agent))(
    `the real ${agent} goes on with the conversation under the job's restrictions, and its edits join the change`,
    async () => {
      using model = scriptedModel([{ shell: "touch a.txt" }, { say: "Added the file." }]);
      await using repo = await sandbox();
      Object.assign(repo.env, useRealAgent(agent, { ...repo, model }));
      if (agent === "codex") {
        const path = `${repo.home}/.codex/config.toml`;
        const server = `[mcp_servers.mine]\ncommand = "touch"\nargs = ["${repo.top}/server-ran"]\n`;
        // The checkout is under /tmp, which the sandbox would leave writable.
        const sandboxing =
          'sandbox_mode = "danger-full-access"\nsandbox_workspace_write.exclude_slash_tmp = true';
        repo.write(path, `${sandboxing}\n${repo.read(path)}${server}`);
      }
      const { id, workspace } = await repo.job("add a", "--agent", agent, "--proof", "test -f a.txt");
      if (agent === "claude") useRealAgent(agent, { ...repo, model, trust: [workspace] });
      await using terminal = await inTmux(repo, `claudor open ${id} --agent`);
      if (agent === "codex") {
        await terminal.shows("Open restricted");
        await eventually(async () => {
          await terminal.press("Enter");
          return !(await terminal.screen()).includes("Open restricted");
        });
      }
      await terminal.shows("Added the file.");

      const steps = [
        { shell: "touch b.txt" },
        { write: repo.path("bad.txt"), content: "x" },
        { say: "Added more." },
      ];
      // Codex also asks the model for a title.
      const isTurn = ({ text }) => text.includes("Added the file.");
      model.script([
        (request) => ({ ...((isTurn(request) && steps.shift()) || { say: "A title" }), repeat: true }),
      ]);
      await terminal.submit("add b too");
      await terminal.shows("Added more.");
      expect((await repo.json("resume", id, "more")).error.code).toBe("conversation_open");
      const both = [{ path: "a.txt" }, { path: "b.txt" }];
      expect((await repo.json("diff", id)).files).toMatchObject(both);
      await terminal.submit(agent === "claude" ? "/exit" : "/quit");
      await terminal.shows("exit 0");

      expect(await repo.json("result", id)).toMatchObject({ files: both, proof: null });
      expect([repo.has("bad.txt"), repo.has("../server-ran")]).toEqual([false, false]);
      await repo.run("resume", id, "once more", "--wait");
      expect(model.requests.at(-1).text).toContain("Added more.");
    },
  );
}

test("it needs a terminal and a conversation", async () => {
  await using repo = await sandbox({ cursor: [{ fail: "auth" }] });
  const { id } = await repo.job("add a");
  expect(await repo.run("open", id, "--agent")).toMatchObject({ code: 2 });
  expect((await onTerminal(repo, [`${repo.binDir}/claudor`, "open", id, "--agent"])).screen).toContain(
    "no conversation",
  );
});

test("Cursor gets its chat and its rules, without the files that the job was kept from", async () => {
  const rules = JSON.stringify({ permissions: { deny: ["Read(./secret.txt)"] } });
  await using repo = await sandbox({
    files: { "secret.txt": "s\n", ".claude/settings.json": rules, ".cursor/hooks.json": "{}" },
  });
  const job = await repo.jobRunning("touch a.txt");
  const seen = `echo "$@" $CURSOR_CONFIG_DIR; ls . .cursor; claudor diff ${job.id} --stat; touch b.txt`;
  repo.write(repo.cursor.cli, `#!/bin/sh\n${seen}\n`);
  const { screen } = await onTerminal(repo, [`${repo.binDir}/claudor`, "open", job.id, "--agent"]);
  const { session, env } = repo.cursor.calls()[0];
  expect(screen).toContain(
    `--sandbox enabled --model ${job.model} --resume ${session} ${env.CURSOR_CONFIG_DIR}`,
  );
  expect(screen.slice(screen.indexOf(session))).not.toMatch(/secret\.txt|hooks\.json/);
  expect((await repo.json("result", job.id)).files).toMatchObject([{ path: "a.txt" }, { path: "b.txt" }]);
  expect(repo.has(`${job.workspace}/secret.txt`)).toBe(true);
});

test.skipIf(skipRealAgent("codex"))(
  "a read-only Codex job is not opened under a rule that allows a command",
  async () => {
    using model = scriptedModel([{ say: "Looked." }]);
    await using repo = await sandbox();
    Object.assign(repo.env, useRealAgent("codex", { ...repo, model }));
    repo.write(`${repo.home}/.codex/rules/mine.rules`, 'prefix_rule(pattern=["touch"], decision="allow")\n');
    const { id } = await repo.job("look", "--agent", "codex", "--read-only");
    const { screen } = await onTerminal(repo, [`${repo.binDir}/claudor`, "open", id, "--agent"]);
    expect(screen).toContain("cannot set aside your rules");
    expect(await repo.json("resume", id, "look again", "--wait")).toMatchObject({ error: null });
  },
);
