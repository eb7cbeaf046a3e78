import { spendingSince } from "../../jobs/history.ts";
import { reapActiveJobs } from "../../jobs/run/reap.ts";
import { spendingText } from "../../render/spending.ts";
import { parseDuration } from "../../text/duration.ts";
import { command } from "../command.ts";

export default command({
  summary: "Sum up time, tokens and cost by agent and model",
  flags: { since: { value: "time", help: "How far back to look (default 7d)" } },
  examples: ["usage --since 30d"],
  async run({ flags: { since = "7d" } }) {
    const start = Date.now() - parseDuration(since, "--since");
    await reapActiveJobs();
    return spendingSince(start);
  },
  text: (spending, { flags: { since = "7d" } }) =>
    spending.length > 0 ? spendingText(spending) : `No job ended in the last ${since}.`,
});
