// Each rule about reviews has one home, so it must hold alike in every feature.
import { describe, expect, test } from "bun:test";
import { isSameFinding } from "../../src/verify/review/same-finding.ts";
import { approves, codeCheck } from "../loop/support.ts";
import { bench, IN_CLAUDE, IN_CURSOR, PRIVATE_KEY, verdict, XAI } from "../pair/bench.ts";
import { sandbox } from "../support/sandbox.ts";
import { APPROVED, finding, revise } from "../support/verdicts.ts";

const GROK = "cursor:grok-4.7-high";
const inClaude = (options = {}) => sandbox({ ...IN_CLAUDE, ...options });

describe("what may be sent", () => {
  const CHANGE = `echo PASSWORD=made-up > .env; printf %s '${PRIVATE_KEY}' > deploy.sh; echo fine > new.js`;
  const reviewer = (repo) => ({
    ...approves,
    when: "independent reviewer",
    steps: [{ sneak: `{ ls -A; cat deploy.sh; } >> ${repo.top}/seen` }],
  });
  const builder = { when: "the task", steps: [{ shell: CHANGE }], repeat: true };

  const features = {
    async inspect(repo) {
      await repo.sh(CHANGE);
      return (await repo.json("inspect")).review;
    },
    async "a panel"(repo) {
      await repo.sh(CHANGE);
      return (await repo.json("inspect", "--with", "cursor", "--with", GROK)).review;
    },
    "--review": async (repo) => (await repo.job("the task", "--reviewer", GROK)).review,
    async "a race"(repo) {
      const entrants = ["--with", "cursor", "--with", "cursor:composer-2.5"];
      const race = await repo.json("race", "the task", ...entrants, "--reviewer", GROK, "--wait");
      return (await repo.json("result", race.entrants[0].id)).review;
    },
  };

  test.each(Object.keys(features))(
    "%s keeps secrets out of the diff and the copy, and says so",
    async (name) => {
      await using repo = await inClaude();
      repo.cursor.script([reviewer(repo), builder]);
      const review = await features[name](repo);
      const note = "Left out, as likely to hold a secret: .env";
      const hidden = "What looks like a secret reads [redacted] in: deploy.sh";
      expect(review).toMatchObject({ verdict: "APPROVED", limitations: [note, hidden] });
      const prompts = repo.cursor.calls().map(({ prompt }) => prompt);
      expect(prompts.join()).not.toMatch(/made-up|MIIEsecretbytes/);
      expect(prompts.at(-1)).toContain("+fine");
      expect(prompts.at(-1)).toContain(note);
      expect(repo.read("../seen")).toContain("new.js");
      expect(repo.read("../seen")).not.toMatch(/\.env|MIIEsecretbytes/);
    },
  );

  test("a plan's reviewer gets no secret in its copy", async () => {
    await using repo = await inClaude();
    repo.cursor.script([reviewer(repo)]);
    await repo.sh(`${CHANGE}; echo plan > PLAN.md`);
    expect((await repo.run("review")).code).toBe(0);
    expect(repo.read("../seen")).toContain("new.js");
    expect(repo.read("../seen")).not.toMatch(/\.env|MIIEsecretbytes/);
  });

  test("a key that the branch has committed is not in the copy's HEAD either", async () => {
    await using repo = await inClaude();
    repo.cursor.script([{ ...approves, steps: [{ sneak: `git show HEAD > ${repo.top}/seen` }] }]);
    await repo.sh(`git switch -qc work; ${CHANGE}`);
    await repo.commit();
    expect((await repo.run("inspect")).stdout).toContain("Not checked: Left out");
    expect(repo.read("../seen")).toContain("new.js");
    expect(repo.read("../seen")).not.toMatch(/\.env|MIIEsecretbytes/);
  });

  test("the proof beside an inspection still has every file, and both count for them", async () => {
    await using repo = await inClaude({ cursor: [approves] });
    await repo.sh(CHANGE);
    const job = await repo.json(
      "inspect",
      "--proof",
      "test -e .env && test -e deploy.sh && grep -qx fine new.js",
    );
    expect(job.proof.passed).toBe(true);
    expect(await codeCheck(repo)).toBe("approved");
  });

  test("a change of which nothing may be sent is not approved, and costs no turn", async () => {
    await using repo = await inClaude({ cursor: [approves] });
    repo.write(".env", "PASSWORD=made-up\n");
    expect((await repo.json("inspect")).review.verdict).toBe("BLOCKED");
    expect(repo.cursor.calls()).toEqual([]);
    const job = await repo.jobRunning("echo A=1 > .npmrc", "--reviewer", GROK, "--apply");
    expect(job).toMatchObject({ state: "done", applied: false, review: { verdict: "BLOCKED" } });
  });
});

describe("the choice of a reviewer", () => {
  test("the setting holds for inspect, unless it names an author", async () => {
    await using repo = await inClaude({ cursor: [approves] });
    repo.write("new.js", "x\n");
    const env = { CLAUDOR_REVIEWER: GROK };
    expect((await repo.json("roles", { env })).inspector.model).toBe("grok-4.7-high");
    expect((await repo.json("inspect", { env })).model).toBe("grok-4.7-high");
    expect((await repo.json("inspect", { env: { CLAUDOR_REVIEWER: "claude" } })).model).toBe("composer-2.5");
  });

  test("--review refuses the author's vendor before it misses that reviewer's CLI", async () => {
    await using repo = await inClaude();
    const { error } = await repo.job("x", "--model", "grok-4.7-high", "--reviewer", "grok");
    expect(error.code).toBe("not_independent");
  });
});

describe("authorship", () => {
  test("a resume refuses a reviewer who wrote an earlier turn, before it spends one", async () => {
    await using repo = await inClaude();
    const { id } = await repo.jobRunning("echo x > new.js", "--model", "grok-4.7-high");
    const { error } = await repo.json("resume", id, "more", "--model", "composer-2.5", "--reviewer", GROK);
    expect(error.code).toBe("not_independent");
    expect(repo.cursor.calls()).toHaveLength(1);
  });

  test("a pairing does not call its review of its own vendor's job independent", async () => {
    await using t = await bench({ replies: [verdict(), verdict()] });
    const start = () => t.json("pair", "start", "look", ...XAI, "--yes", IN_CLAUDE);
    t.write("mine.ts", "x\n");
    expect((await start()).review.independence).toBe("independent");
    await t.jobRunning("echo x > new.ts", "--model", "grok-4.7-high", "--apply");
    expect(await start()).toMatchObject({
      review: { independence: "unverified" },
      warnings: [expect.stringContaining("own vendor, xai")],
    });
  });

  test("a pairing refuses the vendor that a Cursor host is known to run", async () => {
    await using t = await bench();
    await t.hook(
      "sessionStart",
      { cursor_version: "2", conversation_id: "one", model: "grok-4.7-high" },
      IN_CURSOR,
    );
    const env = { ...IN_CURSOR.env, CURSOR_CONVERSATION_ID: "one" };
    const { error } = await t.json("pair", "start", "look", ...XAI, "--yes", { env });
    expect(error.code).toBe("not_independent");
  });
});

test("a finding is the same by its file and its words, whatever its id and line", () => {
  const first = finding({
    evidence: "The loop never ends when the list is empty, as nothing breaks out of it.",
  });
  expect(isSameFinding(first, { ...first, id: "F9", line: 40, evidence: `So: ${first.evidence}` })).toBe(
    true,
  );
  expect(isSameFinding(first, { ...first, evidence: "It leaks a handle." })).toBe(false);
  expect(isSameFinding(first, { ...first, path: "other.js" })).toBe(false);
});

describe("a proof that turns out to be in doubt", () => {
  const BLIND = ["--proof", "sh -c true"];
  const features = {
    async inspect(repo) {
      await repo.sh("echo 'echo new' > a.sh");
      return repo.json("inspect", ...BLIND);
    },
    "--review": (repo) => repo.job("the task", "--reviewer", GROK, ...BLIND),
  };
  const start = (first) =>
    inClaude({
      files: { "a.sh": "echo old\n" },
      cursor: [
        { when: "is in doubt", answer: APPROVED },
        { when: "independent reviewer", answer: first },
        { steps: [{ write: "a.sh", content: "echo new\n" }] },
      ],
    });

  test.each(Object.keys(features))("has %s ask again after an approval", async (name) => {
    await using repo = await start(APPROVED);
    expect((await features[name](repo)).review).toMatchObject({
      verdict: "APPROVED",
      told_evidence: "blind",
    });
  });

  test.each(Object.keys(features))("leaves the findings of %s standing", async (name) => {
    await using repo = await start(revise({ path: "a.sh" }));
    expect(await features[name](repo)).toMatchObject({
      proof: { evidence: "blind" },
      review: { verdict: "REVISE" },
    });
  });
});
