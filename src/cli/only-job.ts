import { ClaudorError, EXIT } from "../errors.ts";
import { jobsThatFit } from "../jobs/fitting.ts";
import { tasksOf } from "../jobs/inbox.ts";
import { exitCodeOf } from "../jobs/outcome.ts";
import type { Fit } from "../operations/operation.ts";
import { taskRows } from "../render/job/inbox.ts";
import { oneLine } from "../text/printable.ts";
import { tell, terminalWidth, writeError } from "./output.ts";

const NONE: Record<Fit, string> = {
  active: "No job of this repository is running.",
  applied: "No job's change is applied in this repository.",
  change: "No job of this repository has a change that is pending.",
  awaited: "This repository has no jobs.",
  continued: "This repository has no jobs.",
  shown: "This repository has no jobs.",
};

/** The id that a command was typed without, which is told to the user. It throws unless exactly one job fits. */
export async function onlyJob(name: string, fit: Fit, cwd: string): Promise<string> {
  const jobs = await jobsThatFit(fit, cwd);
  const [job] = jobs;
  if (!job) throw new ClaudorError("no_job", NONE[fit], { fix: { op: "status" }, exit: EXIT.usage });
  // A person can always overrule a no, but only by naming the job.
  const overrules = name === "apply" && ![EXIT.ok, EXIT.running].some((code) => code === exitCodeOf(job));
  if (jobs.length === 1 && !overrules) {
    tell(oneLine(`Job ${job.id}: ${job.title}`, 80));
    return job.id;
  }
  writeError(`${taskRows(tasksOf(jobs), { width: terminalWidth() }).join("\n")}\n`);
  throw new ClaudorError(
    "ambiguous_job",
    jobs.length > 1 ? `${name} fits several jobs.` : "The only pending change did not pass.",
    {
      fix: `${jobs.length > 1 ? "Name one" : "To apply it all the same, name it"}: claudor ${name} ${job.id}${name === "wait" ? ", or claudor wait --all" : ""}`,
      exit: EXIT.usage,
      extra: { jobs: jobs.map(({ id }) => id) },
    },
  );
}
