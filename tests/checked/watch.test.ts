import { describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { skipRealAgent } from "../support/real-agents.ts";
import { eventually, sandbox } from "../support/sandbox.ts";
import { revise, withRealAgent } from "../support/verdicts.ts";

const TMUX = Bun.which("tmux");
if (!TMUX) console.warn("Skipping the live board's tests: tmux is not installed");

async function openBoard(repo, columns = 80) {
  const tmux = (...args) => repo.exec([TMUX, "-u", "-S", `${repo.top}/tmux`, ...args]);
  const script =
    "stty -g > ../before; sh -c 'echo $$ > ../pid; exec claudor watch'; stty -g > ../after; echo left; exec sleep 600";
  await tmux("new-session", "-d", "-x", String(columns), "-y", "24", script);
  const screen = async () => (await tmux("capture-pane", "-p")).stdout;
  return {
    tmux,
    screen,
    press: (...keys) => tmux("send-keys", ...keys),
    shows: (pattern: RegExp) =>
      eventually(async () => (await screen()).match(pattern)?.input, `the board shows ${pattern}`),
    [Symbol.asyncDispose]: () => tmux("kill-server"),
  };
}

describe.skipIf(!TMUX)("under tmux", () => {
  test("the board follows jobs, and its keys show the diff, cancel, apply and discard", async () => {
    await using repo = await sandbox();
    const gate = repo.gate();
    repo.cursor.script([
      { steps: [{ write: "a.txt", content: "first \x1b]0;title\x07line\n" }] },
      { steps: [{ write: "b.txt", content: "b" }, { say: "thinking hard" }, ...gate.steps] },
    ]);
    await using board = await openBoard(repo);
    await board.shows(/No jobs yet/);
    const done = await repo.job("first");
    await board.shows(new RegExp(`› ${done.id} +first`));
    const running = await repo.json("delegate", "second");
    await board.shows(/second .*running/);
    await gate.reached();

    await board.press("d");
    await board.shows(/\+first <U\+001B>\]0;title<U\+0007>line/);
    await board.press("q", "a");
    await board.shows(/Applied/);
    expect(repo.has("a.txt")).toBe(true);

    await board.press("Up");
    await board.shows(/thinking hard/);
    await board.press("c", "n", "c");
    await board.shows(/Cancel \w+\? y\/n/);
    expect((await repo.json("status", running.id)).state).toBe("running");
    await board.press("y");
    await board.shows(/Cancelled/);
    await board.press("x", "y");
    await board.shows(/Discarded/);
    expect((await repo.json("status", running.id)).discarded).toBe(true);
  });

  test("a proof's output is live, and A proves the merged files before it applies", async () => {
    await using repo = await sandbox({
      files: { "a.sh": "exit 1\n" },
      env: { CLAUDOR_PROOF_SANDBOX: "false" },
    });
    const gate = repo.gate();
    repo.write("../proof", `sh a.sh && test ! -e bad || exit 1; echo 12 of 40 tests; ${gate.command}`);
    repo.cursor.script([{ steps: [{ write: "a.sh", content: "exit 0\n" }] }]);
    await repo.run("delegate", "fix", "--proof", `sh ${repo.top}/proof`);
    await using board = await openBoard(repo);
    await board.shows(/running the proof[\s\S]*12 of 40 tests/);
    gate.open();
    await board.shows(/Ready to apply/);
    repo.write("bad", "");
    await board.press("A");
    await board.shows(/merge fails/);
    expect(repo.read("a.sh")).toBe("exit 1\n");
  });

  test("what needs the user stays in view while the selection fits below it", async () => {
    await using repo = await sandbox({ cursor: [{ answer: "<question>Which?</question>" }] });
    await repo.job("asking");
    const done = [];
    for (let at = 0; at < 9; at++) done.unshift(await repo.job(`task ${at}`));
    await using board = await openBoard(repo);
    await board.shows(/› \w+ +asking/);
    await board.press("j", "j", "j", "j", "j");
    expect(await board.shows(new RegExp(`› ${done[4].id}`))).toMatch(/Needs you\n.*asking/);
  });

  test.each([80, 160])(
    "at %i columns, a finding is at its line, and a no is taken only on purpose",
    async (columns) => {
      const text = Array.from({ length: 60 }, (_, at) => `line ${at + 1}\n`).join("");
      await using repo = await sandbox({ files: { "b.txt": text } });
      const reviewer = "gpt-5.6-sol-high";
      repo.cursor.script([
        { model: reviewer, steps: [{ read: "b.txt" }], answer: revise({ path: "b.txt", line: 50 }) },
        {
          steps: [
            { write: "a.txt", content: text },
            { write: "b.txt", content: text.replace("line 50", "fifty") },
          ],
        },
      ]);
      const { id } = await repo.job("edit", "--reviewer", `cursor:${reviewer}`);
      await using board = await openBoard(repo, columns);
      await board.shows(/Do not take it yet/);
      await board.press("Enter");
      await board.shows(/› A a\.txt \+60 -0.*\n {2}M b\.txt \+1 -1 ⚑1[\s\S]*n p file {2}f finding/);
      await board.press("f");
      await board.shows(/ 50 \+fifty\n.*┃ F1 high b\.txt:50\n.*It loses data/);
      await board.press("a");
      await board.shows(new RegExp(`Apply ${id}, despite: no proof, revise\\? y/n`));
      await board.press("n", "C");
      await board.shows(/Subject/);
      expect(repo.has("a.txt")).toBe(false);
      await board.press("Say fiftz", "BSpace", "y", "Enter");
      await board.shows(/Committed/);
      expect(await repo.git("log", "-1", "--format=%s")).toBe("Say fifty");
    },
  );

  test("s steers a running job and answers a question, and a paste presses no key", async () => {
    await using repo = await sandbox();
    const { id } = await repo.pausedJob([{ write: "a.txt", content: "a" }]);
    repo.cursor.script([{ answer: "<question>Tabs or spaces?</question>" }, { answer: "Spaces it is." }]);
    await using board = await openBoard(repo);
    await board.shows(/s steer/);
    await board.tmux("set-buffer", "cy and\nq");
    await board.tmux("paste-buffer", "-p");
    await board.press("s");
    await board.shows(/Correction for/);
    await board.tmux("paste-buffer", "-p");
    await board.press("Enter");
    await board.shows(new RegExp(`› ${id} +do it .*question[^]*s answer`));
    expect(repo.cursor.calls()[1].prompt).toContain("cy and\nq");

    await board.press("s", "spaces", "Enter");
    await board.shows(/Ready to apply\n› \w+ +do it [\s\S]*Spaces it is/);
    expect(repo.cursor.calls()[2].prompt).toContain("spaces");
  });

  test("a key acts on the row and the files that were seen", async () => {
    await using repo = await sandbox();
    repo.env.EDITOR = `${repo.top}/editor`;
    repo.write("../editor", '#!/bin/sh\necho type now; read line; echo "$line" >> "$1/a.txt"\n');
    chmodSync(repo.path("../editor"), 0o755);
    const seen = await repo.jobRunning("echo a > a.txt");
    await using board = await openBoard(repo);
    await board.shows(new RegExp(`› ${seen.id}`));
    const newer = await repo.jobRunning("echo b > b.txt");
    await board.shows(new RegExp(`  ${newer.id} .*no proof\n› ${seen.id}`));

    await board.press("d");
    await board.shows(/1 \+a/);
    await board.press("o");
    await board.shows(/type now/);
    await board.press("by hand", "Enter");
    await board.shows(/has changed since; d[\s\S]*Opened/);
    await board.press("a");
    await board.shows(/has changed since you saw it/);
    expect(repo.has("a.txt")).toBe(false);
    await board.press("d");
    await board.shows(/2 \+by hand/);
    await board.press("a");
    await board.shows(/Applied/);
    expect([repo.read("a.txt"), repo.has("b.txt")]).toEqual(["a\nby hand\n", false]);

    // Its row stays selected after a follow-up from elsewhere has taken its place.
    await board.press("k");
    await board.shows(new RegExp(`› ${newer.id}`));
    repo.cursor.script([{ steps: [{ write: "c.txt", content: "c" }] }]);
    await repo.run("resume", newer.id, "more", "--wait");
    await board.shows(new RegExp(`› ${newer.id} .*resumed`));
  });

  test("a race's entrants stand side by side, and the selected one is applied", async () => {
    await using repo = await sandbox();
    const other = "grok-4.7-high";
    repo.cursor.script([
      { model: other, steps: [{ write: "a.txt", content: "right\n" }] },
      { steps: [{ write: "a.txt", content: "left\n" }] },
    ]);
    await repo.run("race", "either", "--with", "cursor", "--with", `cursor:${other}`, "--wait");
    await using board = await openBoard(repo, 160);
    await board.shows(/e entrants/);
    await board.press("e");
    await board.shows(/\+left +│ +1 \+right/);
    await board.press("Down", "a");
    await board.shows(/Applied/);
    expect(repo.read("a.txt")).toBe("right\n");
  });

  for (const agent of ["claude", "codex"] as const)
    test.skipIf(skipRealAgent(agent))(`the real ${agent} is followed, steered and applied`, async () => {
      await using repo = await sandbox();
      const gate = repo.gate();
      using model = withRealAgent(repo, agent, [
        { shell: `echo a > a.txt; ${gate.command}` },
        { say: "With tabs." },
      ]);
      const { id } = await repo.json(
        "delegate",
        "add a",
        "--agent",
        agent,
        "--allow-all",
        "--proof",
        "test -f a.txt",
      );
      await using board = await openBoard(repo);
      await board.shows(/shell .*echo a > a\.txt/);
      await gate.reached();
      await board.press("s", "use tabs", "Enter");
      await board.shows(/Sent the correction/);
      await eventually(async () => agent === "claude" || model.requests.length > 1);
      gate.open();
      await board.shows(new RegExp(`Ready to apply\n› ${id} +add a +${agent} .*proved`));
      expect(JSON.stringify(model.requests.at(-1))).toContain("use tabs");
      await board.press("a");
      await board.shows(/Applied/);
      expect(repo.read("a.txt")).toBe("a\n");
    });

  test("wide characters fit, and the board follows a resize", async () => {
    await using repo = await sandbox();
    await repo.job("日本語のタスク🎉".repeat(20));
    await using board = await openBoard(repo);
    for (const [columns, rows] of [
      [80, 24],
      [60, 10],
      [120, 30],
    ]) {
      await board.tmux("resize-window", "-x", String(columns), "-y", String(rows));
      const drawn = new RegExp(`^(.*\\n){2}─{${columns}}\\n(.*\\n){${rows - 4}}.*q quit`);
      const [, row] = (await board.shows(drawn)).split("\n");
      expect(row).toMatch(/….* no change$/);
      expect(columns - Bun.stringWidth(row)).toBeWithin(0, 2);
    }
  });

  test.each(["q", "C-c", "SIGTERM"])("%s restores the terminal", async (how) => {
    await using repo = await sandbox();
    await using board = await openBoard(repo);
    await board.shows(/q quit/);
    if (how === "SIGTERM") process.kill(Number(repo.read("../pid")), how);
    else await board.press(how);
    await board.shows(/^left/);
    expect(repo.read("../after")).toBe(repo.read("../before"));
    expect((await board.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}")).stdout).toBe(
      "0 1 1\n",
    );
  });
});

test("without a terminal, watch points to status", async () => {
  await using repo = await sandbox();
  expect(await repo.run("watch")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("claudor status"),
  });
});
