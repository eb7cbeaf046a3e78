import { expect, test } from "bun:test";
import { BINARY } from "../support/sandbox.ts";

// Skipped by default, since it spends the signed-in user's quota: CLAUDOR_LIVE=1 bun test cursor-live
test.if(process.env.CLAUDOR_LIVE === "1")(
  "the real Cursor edits, runs a command in its sandbox, resumes, keeps to reading and gives a verdict",
  async () => {
    const { checks } = await Bun.$`${BINARY} doctor --live --agent cursor --yes --json`.nothrow().json();
    const steps = ["edit", "command", "resume", "read-only", "verdict"];
    expect(checks.slice(-steps.length)).toMatchObject(
      steps.map((step) => ({ name: `cursor ${step}`, status: "ok" })),
    );
  },
  1_800_000,
);
