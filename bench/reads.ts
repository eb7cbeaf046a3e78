import { truncateSync } from "node:fs";
import { join } from "node:path";
import { sandbox } from "../tests/support/sandbox.ts";
import { claudor, copyJob, hookPayload, instantAgent, quiet } from "./fixtures.ts";
import type { Bench } from "./measure.ts";

const EVENTS = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"];

/** What runs on every turn, and what reads the history. Every stored job has an unapplied change. */
export default async function reads({ row }: Bench) {
  await using repo = await sandbox();
  instantAgent(repo, "echo more >> README.md");
  const everyTurn = async (size: string) => {
    await row(`statusline, ${size}`, claudor(repo, ["statusline"], { stdin: hookPayload(repo, "Status") }), {
      target: 2.5,
    });
    for (const event of EVENTS)
      await row(`hook ${event}, ${size}`, claudor(repo, ["hook"], { stdin: hookPayload(repo, event) }), {
        target: 2.5,
      });
    await row(
      `hook --wait, ${size}`,
      claudor(repo, ["hook", "--wait"], { stdin: hookPayload(repo, "Stop") }),
      { target: 2.5 },
    );
  };
  await everyTurn("0 jobs");

  const { id } = await repo.job("one line more");
  await quiet(repo);
  truncateSync(join(repo.state, "jobs", id, "transcript"), 100e6);
  for (const count of [100, 100_000]) {
    copyJob(repo, id, count);
    await everyTurn(`${count} jobs`);
  }
  for (const args of [
    ["status"],
    ["status", "--all"],
    ["status", "--json"],
    ["status", id],
    ["result", id],
    ["wait", id],
    ["logs", id],
    ["usage"],
    ["route"],
    ["config"],
  ]) {
    await row(`${args.join(" ").replace(id, "ID")}, 100000 jobs`, claudor(repo, args), { target: 4 });
  }
  await row("diff of a finished job", claudor(repo, ["diff", id]), { target: 3 });
}
