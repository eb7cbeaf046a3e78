import { findJob } from "../../jobs/find.ts";
import { worstExitCode } from "../../jobs/outcome.ts";
import { resultText } from "../../render/job.ts";
import { publicJob } from "../../render/job-json.ts";
import { parseTimeout } from "../../text/duration.ts";
import { command } from "../command.ts";
import { follow } from "../follow.ts";
import { terminalWidth } from "../output.ts";

export default command({
  summary: "Wait for jobs to end, and print their results",
  args: "<...ids>",
  flags: { timeout: { value: "time", help: "Give up after this long, with exit code 4" } },
  examples: ["wait k3f9", "wait k3f9 x7mq --timeout 10m"],
  verbatim: true,
  async run({ args, flags, cwd }) {
    const signal =
      flags.timeout === undefined ? undefined : AbortSignal.timeout(parseTimeout(flags.timeout, "--timeout"));
    const jobs = await Promise.all(args.map((id) => findJob(id, cwd)));
    return follow(
      jobs.map(({ id }) => id),
      signal,
    );
  },
  text: (jobs) => jobs.map((job) => resultText(job, { width: terminalWidth() })).join("\n\n\n"),
  json: (jobs) => (jobs.length === 1 ? jobs.map(publicJob)[0] : jobs.map(publicJob)),
  exit: worstExitCode,
});
