import { expect, test } from "bun:test";
import { GH_TOKEN, noGh, standInGitHub } from "../support/github.ts";
import { sandbox } from "../support/sandbox.ts";
import { verdict } from "../support/verdicts.ts";

const URL = "http://github.localhost/acme/project";

/** A project on GitHub, whose pushes go to the disk. */
async function withGitHub(repo) {
  repo.env.GH_HOST = "github.localhost";
  await repo.sh(`git init -q --bare ../remote.git; git remote add origin ${URL}
    git config url.${repo.top}/remote.git.pushInsteadOf ${URL}; git switch -qc next; git push -qu origin next`);
  return standInGitHub(repo, URL);
}

test.skipIf(noGh)(
  "--pr pushes the commit alone, and opens it with its evidence and verdict (needs gh)",
  async () => {
    await using repo = await sandbox();
    using github = await withGitHub(repo);
    const key = `ghp_${"a".repeat(36)}`;
    repo.cursor.script([
      { steps: [{ write: "a.txt", content: "one\n" }], answer: `\`\`\`\nCloses #1\nI used ${key}` },
      { answer: verdict("APPROVED", { summary: "It is right." }) },
    ]);
    await repo.commit("not pushed yet");
    repo.write("mine.txt", "uncommitted\n");
    const checks = ["--proof", "cat a.txt", "--reviewer", "cursor:grok-4.7-high"];
    const { id } = await repo.job("--- Add a", "--model", "composer-2.5", ...checks);

    const { error } = await repo.json("apply", id, "--pr", { env: { GH_TOKEN: "expired" } });
    expect(error).toMatchObject({ code: "gh", message: expect.stringContaining(`claudor/${id}`) });
    const { stdout } = await repo.run("apply", id, "--pr", { env: { GH_TOKEN } });
    expect(stdout).toContain(`${URL}/pull/8`);

    const pushed = await repo.git("-C", "../remote.git", "rev-parse", `claudor/${id}`);
    expect(await repo.git("diff", "--name-only", "next", pushed)).toBe("a.txt");
    expect(await repo.git("status", "--short", "-b")).toBe("## next...origin/next [ahead 1]\n?? mine.txt");
    expect(stdout).toContain("1 commit of yours");
    expect(github.opened).toMatchObject([
      { baseRefName: "next", headRefName: `claudor/${id}`, title: "--- Add a" },
    ]);
    const { body } = github.opened[0];
    expect(body).toContain(pushed);
    expect(body).toContain("on this commit's files it passed: it fails without the change");
    expect(body).toMatch(
      /APPROVED by cursor .* own files, which differ from this commit's\.\n\n```text\nIt is right/,
    );
    expect(body).toContain("````text\n```\nCloses #1\n[redacted]\n````");
  },
);

test.skipIf(noGh)("--pr needs a remote first, and never moves someone else's branch (needs gh)", async () => {
  await using repo = await sandbox();
  const { id } = await repo.jobRunning("echo one > a.txt");
  using github = await withGitHub(repo);
  await repo.sh(
    "git push -q origin next:theirs; git remote rename origin a; git remote add b /nowhere; git switch -q main",
  );
  expect((await repo.json("apply", id, "--pr")).error.code).toBe("no_remote");
  expect(await repo.git("branch", "--list", "claudor/*")).toBe("");
  await repo.git("config", "remote.pushDefault", "a");
  expect((await repo.json("apply", id, "--pr", "--branch", "theirs")).error.code).toBe("git");
  expect(await repo.git("-C", "../remote.git", "diff", "next", "theirs")).toBe("");
  expect(github.opened).toEqual([]);
});

test.skipIf(noGh)("--pr pushes nothing of a change that needs uncommitted work (needs gh)", async () => {
  await using repo = await sandbox();
  using github = await withGitHub(repo);
  repo.write("draft.txt", "draft\n");
  const lines = await repo.jobRunning("echo more >> draft.txt");
  const proof = await repo.jobRunning("echo b > b.txt", "--proof", "cat draft.txt b.txt");
  for (const { id } of [lines, proof]) {
    const { code, stderr } = await repo.run("apply", id, "--pr", { env: { GH_TOKEN } });
    expect([code, stderr]).toEqual([3, expect.stringContaining("uncommitted")]);
  }
  expect(await repo.git("-C", "../remote.git", "branch", "--format=%(refname:short)")).toBe("next");
  expect(github.opened).toEqual([]);
});
