import { test } from "bun:test";
import { BINARY, eventually, type Sandbox, sandbox } from "../support/sandbox.ts";

const shows = (repo: Sandbox, id: string, pattern: RegExp) =>
  eventually(async () => pattern.test((await repo.run("status", id)).stdout), `the card shows ${pattern}`);

/** Waits until a command on a terminal has written this. */
async function writes(repo: Sandbox, args: string[], pattern: RegExp): Promise<void> {
  const written: Buffer[] = [];
  const child = Bun.spawn([BINARY, ...args], {
    cwd: repo.root,
    env: { ...repo.env, TERM: "xterm" },
    terminal: { cols: 100, data: (_, bytes) => written.push(Buffer.from(bytes)) },
  });
  try {
    await eventually(() => pattern.test(Buffer.concat(written).toString()), `the terminal shows ${pattern}`);
  } finally {
    child.kill();
    child.terminal.close();
  }
}

test("the card and wait show each proof run, what it is for and prints, and who waits for the copy", async () => {
  await using repo = await sandbox({ files: { "a.sh": "exit 1\n" } });
  const [early, real] = [repo.gate(), repo.gate()];
  const proof = `if grep -q 0 a.sh; then echo 12 of 40 tests; ${real.command}; else ${early.command}; false; fi`;
  const options = ["--proof", proof, { env: { CLAUDOR_PROOF_SANDBOX: "false" } }];
  const edit = { write: "a.sh", content: "exit 0\n" };
  const { id, open } = await repo.pausedJob([edit], ...options);
  await shows(repo, id, /Meanwhile: running the proof without the change \(run 1, \d+s\)/);
  early.open();
  await shows(repo, id, /Run 1, running the proof without the change: failed \(\d+s\)/);
  open();
  await shows(repo, id, /Now: running the proof \(run 2, \d+s\)\n {2}12 of 40 tests\n/);
  await writes(repo, ["wait", id], /running the proof \(run 2, \d+s\)/);

  repo.cursor.script([{ steps: [edit], repeat: true }]);
  const race = await repo.json("race", "x", "--with", "cursor", "--with", "cursor:grok-4.7-high", ...options);
  await shows(repo, race.id, /(\w+ cursor: waiting for the proving copy\n){2}/);
  await writes(repo, ["wait", id, race.id], /2 of 2 left · \w+ \d+s cursor: waiting for the proving copy/);
});
