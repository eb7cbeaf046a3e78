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
    const options = { target: 2.5, as: "Statusline, and each hook with no news, at 0, 100 and 100,000 jobs" };
    const given = (event: string, ...args: string[]) =>
      claudor(repo, args, { stdin: hookPayload(repo, event) });
    await row(`statusline, ${size}`, given("Status", "statusline"), options);
    for (const event of EVENTS) await row(`hook ${event}, ${size}`, given(event, "hook"), options);
    await row(`hook --wait, ${size}`, given("Stop", "hook", "--wait"), options);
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
    await row(`${args.join(" ").replace(id, "ID")}, 100000 jobs`, claudor(repo, args), {
      target: 4,
      as: "`status`, `result`, `wait`, `logs`, `usage`, `route` and `config`, with 100,000 jobs and a 100 MB transcript",
    });
  }
  await row("`diff` of a finished job", claudor(repo, ["diff", id]), { target: 3 });
}
