import { isActive, type Job } from "../../jobs/job.ts";
import { checksFailed } from "../../jobs/outcome.ts";
import { listSome } from "../../text/count.ts";
import { lines } from "../../text/layout.ts";
import { oneLine, showPath } from "../../text/printable.ts";
import { word } from "../advice.ts";
import { changeSummary, headline, proofSummary } from "../job/facts.ts";

/** For the model of a session whose conversation went to this job. Like a notice, it leaves out the agent's words. */
export function handedOffText(job: Job): string {
  const paths = job.files.map(({ path }) => oneLine(showPath(path), 60));
  return lines(
    `claudor: this conversation's task was handed to another agent: ${headline(job)}`,
    [changeSummary(job), listSome(paths)].filter(Boolean).join(": "),
    job.proof && proofSummary(job.proof),
    whatToDo(job),
  );
}

function whatToDo(job: Job): string {
  const run = (op: "wait" | "cancel" | "result" | "diff"): string => `\`${word({ op, job: job.id })}\``;
  if (isActive(job))
    return `It is still at work. Do not do the task too: tell the user. ${run("wait")} gives the result, and ${run("cancel")} stops it if they want you to take the task back.`;
  if (job.discarded || job.state === "cancelled")
    return "The user stopped it or gave up its change, so the task is yours again.";
  if (job.applied) return `Its work is in the files. Do not do the task again: read ${run("result")}.`;
  return job.error || checksFailed(job)
    ? `It did not finish the task. Read ${run("result")} and ${run("diff")} before you go on, so that nothing is done twice.`
    : `Do not do the task again: read ${run("result")} and ${run("diff")}, and apply the change if it is right.`;
}
