import { expect, test } from "bun:test";
import { claudeSession } from "../hooks/sessions.ts";
import { BY_CURSOR, GROK, PROOF as LOOP_PROOF, planned, writesFix } from "../loop/support.ts";
import { type Sandbox, sandbox } from "../support/sandbox.ts";
import { APPROVED } from "../support/verdicts.ts";

const FILES = { "a.txt": "old\n" };
const PROOF = ["--proof", "grep -q new a.txt && test ! -e clash"];
const writing = (write: string, content = "new\n") => ({ steps: [{ write, content }] });

/** The line of `result` that says whether to take it. */
async function decision(repo: Sandbox, id: string): Promise<string> {
  return (await repo.run("result", id)).stdout.split("\n")[1];
}

async function race(repo: Sandbox): Promise<{ id: string; winner: string; loser: string }> {
  repo.cursor.script([writing("a.txt"), { ...writing("other.txt"), repeat: true }]);
  const entrants = ["--with", "cursor:composer-2.5", "--with", GROK];
  const { id, winner, ...rest } = await repo.json("race", "do it", ...entrants, ...PROOF, "--wait");
  return { id, winner, loser: rest.entrants.find((each: { id: string }) => each.id !== winner).id };
}

test("a no under the winner's id is the race's, and the other way round", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id, winner } = await race(repo);
  await repo.run("proof", "--job", winner, "false");
  expect(await decision(repo, id)).toStartWith("Needs you: proof failed.");
  expect((await repo.run("statusline")).stdout).toStartWith("! 1 needs you");
  await repo.run("proof", "--job", id, PROOF[1]);
  expect(await decision(repo, winner)).toStartWith("Ready to apply: proved.");
  await repo.run("proof", "--job", winner, PROOF[1]);

  repo.write("clash", "");
  await repo.run("apply", winner, "--prove");
  expect(await decision(repo, id)).toStartWith("Needs you: held, merge fails.");
  expect((await repo.run("apply")).code).toBe(2);
  expect(repo.read("a.txt")).toBe("old\n");

  repo.write("a.txt", "mine\n");
  await repo.run("apply", winner);
  expect(await decision(repo, id)).toStartWith("Needs you: conflict");
});

test("a race goes on in its winner's follow-up, and is given up with its winner", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id, winner, loser } = await race(repo);
  repo.cursor.script([writing("b.txt")]);
  const next = await repo.json("resume", winner, "and b", "--wait");
  expect((await repo.run("status")).stdout).not.toContain(id);
  await repo.run("discard", next.id);
  expect(await decision(repo, id)).toStartWith("Ready to apply: proved.");

  await repo.run("discard", winner);
  expect(await decision(repo, id)).toBe("Finished: discarded.");
  expect((await repo.json("apply")).error.code).toBe("no_job");
  expect((await repo.json("apply", loser)).applied).toBe(true);
});

test("a race shows the evidence of the entrant that landed, and is open again once that is undone", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id, loser } = await race(repo);
  await repo.run("apply", loser);
  expect((await repo.run("status")).stdout).toContain("+1 -0  entrant applied, proof failed");
  expect(await decision(repo, id)).toContain(`What landed is the change of job ${loser}.`);
  expect((await repo.run("result", id)).stdout).toContain("not those that landed:\nProof passed");
  expect((await repo.json("undo")).id).toBe(loser);
  expect(await decision(repo, id)).toStartWith("Ready to apply: proved.");
  repo.cursor.script([writing("b.txt")]);
  const { files } = await repo.json("resume", id, "and b", "--wait");
  expect(files).toMatchObject([{ path: "a.txt" }, { path: "b.txt" }]);
});

test("a loop's run stands as the build that it adopted does", async () => {
  const yes = { answer: APPROVED };
  await using repo = await planned([{ answer: "# Plan\nAdd." }, yes, writesFix, yes]);
  await repo.sh("rm PLAN.md");
  const roles = ["--planner", "cursor", "--with", GROK, ...BY_CURSOR];
  const { id, winner } = await repo.json("loop", "run", "make it add", ...roles, "--proof", LOOP_PROOF);
  await repo.run("proof", "--job", winner, "false");
  expect(await decision(repo, id)).toStartWith("Needs you: proof failed");
  await repo.run("apply", winner);
  expect(await decision(repo, id)).toStartWith("Finished: applied, proof failed");
  await repo.run("undo", winner);
  expect(await decision(repo, id)).toStartWith("Needs you: proof failed");
  await repo.run("discard", winner);
  expect(await decision(repo, id)).toBe("Finished: discarded.");
});

test("what was started after a race lands once its winner has", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id, winner } = await race(repo);
  const second = await repo.jobRunning("touch b", "--after", id);
  await repo.run("apply", winner);
  expect(await decision(repo, second.id)).toStartWith("Ready to apply");
  expect((await repo.json("apply", second.id)).applied).toBe(true);
});

test("a chain is not ready while a job that it builds on needs the user, or is discarded", async () => {
  await using repo = await sandbox({ files: FILES });
  const first = await repo.jobRunning("echo new > a.txt", ...PROOF);
  const second = await repo.jobRunning("touch b", "--after", first.id);
  const third = await repo.jobRunning("touch c", "--after", second.id);
  await repo.run("proof", "--job", first.id, "false");
  expect((await repo.run("statusline")).stdout).toStartWith("! 3 needs you");
  expect(await decision(repo, third.id)).toStartWith(`Needs you: needs ${first.id}, no proof.`);
  await repo.run("proof", "--job", first.id, PROOF[1]);
  expect((await repo.run("statusline")).stdout).toStartWith("✓ 3 ready");

  await repo.run("discard", first.id);
  expect(await decision(repo, second.id)).toEndWith(`builds on job ${first.id}, which was discarded.`);
  expect((await repo.run("result", second.id)).stdout).toContain(
    `Next: claudor resume ${second.id} --rebase`,
  );
  repo.cursor.script([{ answer: "Moved." }]);
  await repo.run("resume", second.id, "--rebase", "--wait");
  expect((await repo.run("statusline")).stdout).toStartWith("✓ 2 ready");
});

test("the inbox shows the conflict that a check found, until a check finds none", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.jobRunning("echo new > a.txt");
  repo.write("a.txt", "mine\n");
  expect((await repo.run("apply", id, "--check")).code).toBe(3);
  expect(await decision(repo, id)).toStartWith("Needs you: conflict");
  expect((await repo.json("apply")).error.fix).toBe(`claudor result ${id}`);
  repo.write("a.txt", "old\n");
  expect((await repo.run("apply", id, "--check")).code).toBe(0);
  expect(await decision(repo, id)).toStartWith("Ready to apply");
});

test("undo needs the id of a change that is committed, or has a newer task after it", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id } = await repo.jobRunning("echo new > a.txt", "--apply");
  await repo.git("commit", "-qam", "mine");
  expect(await repo.run("undo")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already committed"),
  });
  await repo.git("reset", "-q", "HEAD~");
  const newer = await repo.jobRunning("touch b");
  expect(await repo.run("undo")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`older than job ${newer.id}`),
  });
  expect(repo.read("a.txt")).toBe("new\n");
  expect((await repo.run("undo", id)).code).toBe(0);
});

test("review of the branch that is checked out suggests no empty range", async () => {
  await using repo = await sandbox();
  expect((await repo.json("review", "main")).error.fix).toBe("claudor inspect");
});

test("undo does not forget that the merged files failed, and a race's table shows an entrant's later proof", async () => {
  await using repo = await sandbox({ files: FILES });
  const { id, winner, loser } = await race(repo);
  await repo.run("proof", "--job", loser, "test -e other.txt");
  expect((await repo.run("result", id)).stdout).toMatch(new RegExp(`^${loser} +\\S+ +proved`, "m"));

  repo.write("clash", "");
  await repo.run("apply", winner, "--prove");
  await repo.run("apply", winner);
  await repo.run("undo", winner);
  expect(await decision(repo, winner)).toStartWith("Needs you: held, merge fails.");
  expect(await decision(repo, id)).toStartWith("Needs you: held, merge fails.");
  await repo.sh("rm clash");
  expect((await repo.run("apply", winner, "--prove")).code).toBe(0);
});

test.each(["resume", "open"])(
  "a follower's proof is no yes once the first job is changed by %s",
  async (how) => {
    await using repo = await sandbox({ files: FILES });
    const first = await repo.jobRunning("echo x > x");
    const { id } = await repo.jobRunning(
      "echo new > a.txt",
      "--after",
      first.id,
      "--proof",
      "grep new a.txt && cat x",
    );
    expect(await decision(repo, id)).toStartWith("Ready to apply: proved.");
    repo.cursor.script([{ steps: [{ shell: "mv x y" }] }]);
    if (how === "resume") await repo.run("resume", first.id, "rename it", "--wait");
    else await repo.sh(`claudor open ${first.id} --json; claudor run ${first.id} -- mv x y`);
    expect(await decision(repo, id)).toStartWith("Ready to apply: merge untested.");
  },
);

test("a notice does not call proved what the user has edited since", async () => {
  await using repo = await sandbox({ files: FILES, cursor: [writing("a.txt")] });
  await using claude = claudeSession(repo);
  const { id } = await repo.json("delegate", "do it", ...PROOF, { env: claude.env });
  await repo.run("logs", id, "--follow");
  repo.write(`${(await repo.json("open", id)).workspace}/a.txt`, "broken\n");
  expect(await claude.hook("UserPromptSubmit")).toContain("no proof");
});
