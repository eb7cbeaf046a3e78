import { describe, expect, test } from "bun:test";
import { eventually, sandbox } from "../support/sandbox.ts";

const TMUX = Bun.which("tmux");
if (!TMUX) console.warn("Skipping the live board's tests: tmux is not installed");

async function openBoard(repo) {
  const tmux = (...args) => repo.exec([TMUX, "-u", "-S", `${repo.top}/tmux`, ...args]);
  const script =
    "stty -g > ../before; sh -c 'echo $$ > ../pid; exec claudor watch'; stty -g > ../after; echo left; exec sleep 600";
  await tmux("new-session", "-d", "-x", "80", "-y", "24", script);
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

    await board.press("d");
    await board.shows(/\+first line/);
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

  test("wide characters fit 80 columns, and the board follows a resize", async () => {
    await using repo = await sandbox();
    await repo.job("日本語のタスク🎉".repeat(20));
    await using board = await openBoard(repo);
    for (const [columns, rows] of [
      [80, 24],
      [60, 10],
      [120, 30],
    ]) {
      await board.tmux("resize-window", "-x", String(columns), "-y", String(rows));
      const lines = (await board.shows(new RegExp(`^(.*\\n)─{${columns}}\\n(.*\\n){${rows - 3}}↑↓`)))
        .trimEnd()
        .split("\n");
      expect(lines[0]).toEndWith("…");
      expect(columns - Bun.stringWidth(lines[0])).toBeWithin(0, 2);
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
