import { expect, test } from "bun:test";
import { skipRealAgent, useRealAgent } from "../support/real-agents.ts";
import { BINARY, eventually, type Sandbox, sandbox } from "../support/sandbox.ts";
import { scriptedModel } from "../support/scripted-model.ts";

const files = {
  Makefile: "test:\n\tsh tests/run.sh\n",
  "lib/answer.sh": "answer=42\n",
  "tests/run.sh": '. lib/answer.sh\n[ -z "$MARK" ] || touch "$MARK"\n[ "$answer" = 42 ]\n',
};
const OWN = ["--proof", "sh tests/run.sh"];

const saved = async (repo: Sandbox) =>
  (await repo.exec(["git", "config", "--local", "--get-regexp", "^claudor"])).stdout;

test("saves a proof that passes and can fail, and leaves no loop, notice or agent turn behind", async () => {
  await using repo = await sandbox({ files });
  const before = repo.listing();
  const { stdout, code } = await repo.run("init", "--yes", ...OWN, { cwd: "lib" });
  expect(stdout).toContain("and fails with the source broken");
  expect(code).toBe(0);
  expect(await saved(repo)).toBe(
    "claudor.proof sh tests/run.sh\nclaudor.agent cursor\nclaudor.proofattop true\n",
  );
  expect(repo.listing()).toEqual(before);
  expect(repo.cursor.calls()).toEqual([]);
  expect((await repo.run("statusline", { stdin: JSON.stringify({ cwd: repo.root }) })).stdout.trim()).toBe(
    "",
  );
  expect((await repo.run("loop", "status")).stdout).not.toContain("tests/run.sh");

  expect(await repo.json("init", "--yes")).toMatchObject({ proof_from: "your settings", changes: {} });
});

test("without a terminal or --yes, it only prints its plan", async () => {
  await using repo = await sandbox({ files });
  const { stdout, stderr, code } = await repo.run("init");
  expect(stdout).toMatch(/Proof +make test/);
  expect(stderr).toContain("--yes");
  expect(code).toBe(2);
  expect(await saved(repo)).toBe("");
  expect(await repo.json("status")).toEqual([]);
});

test.each([
  ["nothing", "n", "n", false, ""],
  ["only the run", "y", "n", true, ""],
  ["both", "y", "y", true, "claudor.proof sh tests/run.sh\nclaudor.agent cursor\nclaudor.proofattop true\n"],
])(
  "on a terminal it asks before it runs and before it saves: yes to %s",
  async (_, run, save, ran, config) => {
    await using repo = await sandbox({ files });
    const chunks = [];
    const shows = (text: string) => eventually(() => Buffer.concat(chunks).includes(text), text);
    const child = Bun.spawn([BINARY, "init", ...OWN], {
      cwd: repo.root,
      env: { ...repo.env, MARK: `${repo.env.TMPDIR}/ran` },
      terminal: { data: (_, bytes) => void chunks.push(Buffer.from(bytes)) },
    });
    await shows("Run the proof in a copy");
    expect(repo.has("../tmp/ran")).toBe(false);
    child.terminal.write(`${run}\n`);
    await shows("git config?");
    expect(await saved(repo)).toBe("");
    child.terminal.write(`${save}\n`);
    expect(await child.exited).toBe(config ? 0 : 3);
    child.terminal.close();
    expect(repo.has("../tmp/ran")).toBe(ran);
    expect(await saved(repo)).toBe(config);
  },
);

test.each([
  ["cannot fail", "sh tests/run.sh; true", "so it proves nothing"],
  ["fails everywhere", "echo no database; false", "It fails in your checkout too."],
])("a proof that %s is not saved", async (_, proof, words) => {
  await using repo = await sandbox({ files });
  const { stdout, code } = await repo.run("init", "--yes", "--proof", proof);
  expect(stdout).toContain(words);
  expect(code).toBe(3);
  expect(await saved(repo)).toBe("claudor.agent cursor\n");
});

test("says what differs when the proof passes only in the checkout", async () => {
  await using repo = await sandbox({ files: { ...files, ".gitignore": "other/\n" } });
  await repo.git("worktree", "add", "-q", "other");
  repo.write("tests/paths.txt", `${repo.root}/other\n`);
  const { stdout, code } = await repo.run("init", "--yes", "--proof", "test -d other");
  expect(stdout).toContain("It passes in your checkout.");
  expect(stdout).toContain("other/ (another worktree)");
  expect(stdout).toContain("tests/paths.txt");
  expect(code).toBe(3);
});

test.skipIf(skipRealAgent("codex"))(
  "picks a reviewer of another vendor, which --review then uses",
  async () => {
    using model = scriptedModel();
    await using repo = await sandbox({ files });
    Object.assign(repo.env, useRealAgent("codex", { ...repo, model }));
    expect(await repo.json("init", "--yes", ...OWN)).toMatchObject({
      changes: { agent: "cursor", reviewer: "codex" },
    });
    expect(model.requests).toEqual([]);

    await repo.jobRunning("echo more >> README.md", "--review");
    expect(model.requests[0].client).toBe("codex");
    // Codex cannot review itself, so the default is asked for.
    expect((await repo.run("delegate", "x", "--agent", "codex", "--review")).stderr).toContain(
      "Claude Code is not installed",
    );
  },
);
