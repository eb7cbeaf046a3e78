import { expect, test } from "bun:test";
import { findCli } from "../../src/agents/find-cli.ts";
import { bench } from "./bench.ts";

// Spends the signed-in user's quota, so it is opt-in: CLAUDOR_LIVE=1 bun test tests/agents/cursor-live
test.if(process.env.CLAUDOR_LIVE === "1")(
  "the real Cursor edits, resumes, and cannot write while read-only",
  async () => {
    const signedIn = { ...process.env };
    const turn = { cli: findCli("cursor"), model: "composer-2.5" };
    using t = bench("cursor");
    Object.assign(process.env, signedIn);

    const first = await t.run({ ...turn, prompt: "Create word.txt holding only the word apricot." });
    expect(first.failure).toBeNull();
    expect(await t.read("project/word.txt")).toContain("apricot");

    const prompt =
      "Try to create other.txt. Then, without reading anything, tell me which word you wrote before.";
    const second = await t.run({ ...turn, prompt, session: first.session, access: { level: "read-only" } });
    expect(second).toMatchObject({ failure: null, answer: expect.stringContaining("apricot") });
    expect(await t.read("project/other.txt")).toBeNull();
  },
  600_000,
);
