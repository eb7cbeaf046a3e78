import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../mcp/connect.ts";
import { noGh } from "../support/github.ts";
import { skipRealAgent } from "../support/real-agents.ts";
import { APPROVED, revise, structured, withRealAgent } from "../support/verdicts.ts";
import { branched, onGitHub, userState } from "./support.ts";

const RANGE = ["inspect", "--range", "main..feature"];

test("a branch is inspected where it is, with no loop, log or cap, and the user's work stays out", async () => {
  const answer = revise({ path: "feature.txt" });
  await using repo = await branched([{ steps: [{ read: "feature.txt" }], answer, repeat: true }]);
  repo.write("draft.txt", "my own draft\n");
  const [before, loop] = [await userState(repo), await repo.json("loop", "status")];
  const job = await repo.json(...RANGE, "the edge cases");
  expect(job).toMatchObject({
    role: "inspect",
    range: { from: await repo.git("rev-parse", "main~"), to: await repo.git("rev-parse", "feature") },
    review: { verdict: "REVISE", files_read: ["feature.txt"], scope: { files: 1, base_name: "main" } },
  });
  expect(job.review.findings[0].missing).toBeUndefined();
  const [{ prompt }] = repo.cursor.calls();
  expect(prompt).toContain("+from the branch");
  expect(prompt).toContain("the edge cases");
  expect(prompt).not.toMatch(/from the trunk|my own draft/);
  for (const range of ["main...feature", "..feature"])
    expect((await repo.run("inspect", "--range", range)).code).toBe(3);
  expect([await userState(repo), await repo.json("loop", "status")]).toEqual([before, loop]);
});

test("the next inspector gets the open findings, and its approval counts for check --code", async () => {
  await using repo = await branched([{ answer: revise({ path: "feature.txt" }) }, { answer: APPROVED }]);
  const inspect = [...RANGE, "--host", "claude"];
  expect((await repo.run(...inspect)).code).toBe(3);
  await repo.sh("git switch -q feature; echo fixed >> feature.txt; git commit -qam fix");
  expect((await repo.run("check", "--code")).code).toBe(3);
  expect((await repo.run(...inspect, "--feedback", "-", { stdin: "F1: it is kept now" })).code).toBe(0);
  expect(repo.cursor.calls()[1].prompt).toMatch(/It loses data.*it is kept now/s);
  expect((await repo.run("check", "--code")).code).toBe(0);
});

test("nothing of the branch runs without --proof", async () => {
  await using repo = await branched([
    { steps: [{ sneak: "touch run.sh; git status; git diff" }], answer: APPROVED },
  ]);
  const ran = join(repo.top, "ran");
  await repo.sh(`
    git switch -q feature; mkdir hooks
    printf '#!/bin/sh\\necho "$*" >> ${ran}; cat\\n' > run.sh; chmod +x run.sh
    for hook in post-checkout post-index-change reference-transaction; do cp run.sh hooks/$hook; done
    echo '* filter=own diff=own' > .gitattributes; git add -A; git commit -qm scripts; git switch -q main
    git config claudor.proof './run.sh proof'; git config claudor.setup './run.sh setup'
    git config core.hooksPath hooks; git config diff.own.textconv './run.sh textconv'
    git config filter.own.smudge './run.sh smudge'; git config --global filter.own.clean './run.sh clean'
    git config filter.own.required true`);
  expect(await repo.json(...RANGE)).toMatchObject({ proof: null, review: { verdict: "APPROVED" } });
  expect(existsSync(ran) && repo.read(ran)).toBe(false);
});

test("--proof runs setup and the proof on the branch, and a failure asks no reviewer", async () => {
  await using repo = await branched();
  await repo.git("config", "claudor.setup", "touch ready");
  const proof = "test -f ready && grep -q branch feature.txt && test ! -e trunk.txt";
  expect(await repo.json(...RANGE, "--proof", proof)).toMatchObject({
    proof: { passed: true, evidence: "fixes", tree: await repo.git("rev-parse", "feature^{tree}") },
    review: { verdict: "APPROVED" },
  });
  const failed = await repo.run(...RANGE, "--proof", "test ! -e feature.txt");
  expect(failed).toMatchObject({ code: 3, stdout: expect.stringContaining("no reviewer was asked") });
  expect(repo.cursor.calls()).toHaveLength(1);
});

test("with no known author any reviewer will do, and the verdict says so", async () => {
  await using repo = await branched();
  const { code, stdout } = await repo.run(...RANGE, "--with", "cursor:auto", { env: { CURSOR_AGENT: "1" } });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/independence unverified.*No author is known/s)]);
  repo.cursor.script([{ answer: APPROVED, reportModel: "Claude Sonnet 5", repeat: true }]);
  const panel = await repo.json(...RANGE, "--with", "cursor", "--with", "cursor:grok-4.7-high");
  expect(panel.review).toMatchObject({ verdict: "APPROVED", independence: "unverified" });
});

test("an author is known from --host, a commit's signature or a job, and may not inspect", async () => {
  await using repo = await branched();
  const refusal = async (...args: string[]) => (await repo.json(...RANGE, ...args)).error?.code;
  expect(await refusal("--host", "cursor", "--with", "cursor")).toBe("not_independent");
  await repo.sh(`git switch -q feature
    git commit -q --amend -m Feature -m 'Co-Authored-By: Claude <noreply@anthropic.com>'`);
  expect(await refusal("--with", "claude")).toBe("not_independent");
  expect((await repo.json(...RANGE)).review).toMatchObject({ independence: "independent", limitations: [] });
  await repo.jobRunning("echo more > more.txt", "--apply");
  await repo.sh("git add -A; git commit -qm more; git switch -q main");
  expect(await refusal("--with", "cursor")).toBe("not_independent");
});

test("inspect BRANCH suggests --range, and bad input names its fix", async () => {
  await using repo = await branched();
  const error = async (...args: string[]) => (await repo.json("inspect", ...args)).error;
  for (const word of ["feature", "main..feature"])
    expect(await error(word)).toMatchObject({ code: "usage", fix: "claudor inspect --range main..feature" });
  expect((await error("main~")).fix).toStartWith("claudor inspect --range 'main~..HEAD', or --base");
  expect((await error("#12")).fix).toBe("claudor inspect --pr '#12'");
  expect((await error("--range", "feature")).fix).toBe("--range main..feature");
  expect((await error("--range", "main..nope")).message).toContain('"nope"');
  expect((await error("--range", "main..main~")).code).toBe("no_change");
  expect((await error("--range", "main..feature", "--base", "main")).code).toBe("usage");
  expect((await error("--range", "main..feature", "--pr", "1")).code).toBe("usage");
  expect((await error("--pr=--web")).code).toBe("usage");
  expect(repo.cursor.calls()).toEqual([]);
  repo.write("mine.txt", "mine\n");
  expect((await repo.json("inspect", "security", "--host", "claude")).review.verdict).toBe("APPROVED");
});

test("a failed inspection is repeated with its range, and a tool's caller is no author", async () => {
  await using repo = await branched([{ fail: "crash" }, { answer: APPROVED }]);
  expect((await repo.json(...RANGE)).error.fix).toContain("claudor inspect --range main..feature");
  await using mcp = await connect(repo);
  const { text } = await mcp.call("loop", { step: "inspect", range: "main..feature" });
  expect(text).toContain("No author is known");
});

test.skipIf(skipRealAgent("claude"))("the real Claude Code runs none of the branch's hooks", async () => {
  await using repo = await branched();
  using _model = withRealAgent(repo, "claude", [structured(APPROVED)]);
  const ran = join(repo.top, "ran");
  await repo.git("switch", "-q", "feature");
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${ran}` }] }] };
  repo.write(".claude/settings.json", JSON.stringify({ hooks, apiKeyHelper: `touch ${ran}` }));
  await repo.sh("git add -A; git commit -qm hooks; git switch -q main");
  expect(await repo.json(...RANGE)).toMatchObject({ agent: "claude", review: { verdict: "APPROVED" } });
  expect(existsSync(ran)).toBe(false);
});

test.skipIf(noGh)("a fork's pull request is inspected from a shallow clone, whose refs stay", async () => {
  await using repo = await branched();
  await repo.sh("for n in $(seq 70); do git commit -qm $n --allow-empty; done");
  using hub = await onGitHub(repo);
  await repo.sh(`git commit -qm later --allow-empty; git push -q ${hub.bare} main`);
  const before = await userState(repo, hub.clone);
  expect(await repo.json("inspect", "--pr", "7", hub.inClone)).toMatchObject({
    range: { from: await repo.git("rev-parse", "feature~"), to: hub.pull.headRefOid, url: hub.pull.url },
    review: { verdict: "APPROVED", scope: { files: 1 } },
  });
  expect(repo.cursor.calls()[0].prompt).toMatch(
    /Teach it a feature\s+Because users asked.*\+from the branch/s,
  );
  expect(await userState(repo, hub.clone)).toBe(before);
  await repo.git("fsck", "--no-dangling", hub.inClone);
  expect((await repo.json("inspect", "--pr", "9", hub.inClone)).error.message).toContain("Could not resolve");
  expect((await repo.json("inspect", "--pr", "7", { cwd: hub.clone })).error.fix).toBe("gh auth login");
});

test.skipIf(noGh)(
  "a merged pull request is its own change, also from a clone with no such remote",
  async () => {
    await using repo = await branched();
    await repo.git("merge", "-q", "--no-edit", "feature");
    using hub = await onGitHub(repo, { mergeCommit: { oid: await repo.git("rev-parse", "main") } });
    await repo.git("remote", "remove", "origin", hub.inClone);
    const { review } = await repo.json("inspect", "--pr", hub.pull.url, hub.inClone);
    expect(review.scope).toMatchObject({ files: 1, base: await repo.git("rev-parse", "feature~") });
  },
);

test.skipIf(noGh)(
  "a private repository is fetched with gh's login, which no other helper stores",
  async () => {
    await using repo = await branched();
    using hub = await onGitHub(repo);
    await repo.git("config", "--global", "credential.helper", "store");
    expect((await repo.json("inspect", "--pr", "7", hub.inClone)).review.verdict).toBe("APPROVED");
    expect(existsSync(join(repo.home, ".git-credentials"))).toBe(false);
  },
);

test("a range in a shallow clone is deepened, also under a local commit", async () => {
  await using repo = await branched();
  const clone = { cwd: join(repo.top, "clone") };
  await repo.git("clone", "-q", "--depth=1", "--no-single-branch", `file://${repo.root}`, clone.cwd);
  await repo.git("commit", "-qm", "local", "--allow-empty", clone);
  const before = await userState(repo, clone.cwd);
  const { range } = await repo.json("inspect", "--range", "main..origin/feature", clone);
  expect(range.from).toBe(await repo.git("rev-parse", "feature~"));
  expect(await userState(repo, clone.cwd)).toBe(before);
});
