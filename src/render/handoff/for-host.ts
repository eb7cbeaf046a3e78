import type { Standing } from "../../features/handoff/standing.ts";
import { describeGap } from "../../jobs/applied/still-applied.ts";
import { isActive, isOnBranch, type Job } from "../../jobs/job.ts";
import { checksFailed, needsAnswer } from "../../jobs/outcome.ts";
import { listSome } from "../../text/count.ts";
import { lines } from "../../text/layout.ts";
import { oneLine, showPath } from "../../text/printable.ts";
import { word } from "../advice.ts";
import { changeSummary, headline, proofSummary } from "../job/facts.ts";

/** For the model of a session whose conversation went to this job. Like a notice, it leaves out the agent's words. */
export function handedOffText(standing: Standing): string {
  const { job, earlier, gaps } = standing;
  return lines(
    `claudor: this conversation's task was handed to another agent: ${headline(job)}`,
    [changeSummary(job), pathsOf(job)].filter(Boolean).join(": "),
    job.proof && proofSummary(job.proof),
    earlier && `An earlier part, from job ${earlier.id}, was applied: ${pathsOf(earlier)}`,
    ...(gaps?.map(describeGap) ?? ["Whether the checkout still has what was applied could not be checked."]),
    whatToDo(standing),
  );
}

function pathsOf({ files }: Job): string {
  return listSome(files.map(({ path }) => oneLine(showPath(path), 60)));
}

function whatToDo({ job, earlier, gaps }: Standing): string {
  const run = (op: "wait" | "cancel" | "result" | "diff"): string => `\`${word({ op, job: job.id })}\``;
  const read = `${run("result")} and ${run("diff")}`;
  if (isActive(job))
    return `It is still at work. Do not do the task too: tell the user. ${run("wait")} gives the result, and ${run("cancel")} stops it if they want you to take the task back.`;
  if (gaps?.length !== 0)
    return `Do not take the task for done. Compare the files with ${run("diff")}, and ask the user before you do again what they may have taken out.`;
  const hasLanded = job.applied && job.files.length > 0;
  const isUntouched = !earlier && !hasLanded && !job.runtime.landed;
  if (isUntouched && (job.discarded || (job.state === "cancelled" && job.files.length === 0)))
    return "The user stopped it or gave up its change, so the task is yours again.";
  if (needsAnswer(job))
    return `It did not finish the task: it asked the user a question. Read ${read} before you go on.`;
  if (job.error || checksFailed(job))
    return `It did not finish the task${hasLanded ? ", though what it did is in the files" : ""}. Read ${read} before you go on, so that nothing is done twice.`;
  if (hasLanded) return `Its work is in the files. Do not do the task again: read ${run("result")}.`;
  if (job.files.length === 0) return `Read ${run("result")} to see whether anything is left to do.`;
  if (job.runtime.landed) return `Only a part of its change was applied. Read ${read} before you go on.`;
  if (isOnBranch(job))
    return `Its work was committed to a branch of its own. Do not do the task again: read ${run("result")}.`;
  return `Its change is not in the files. Do not do the task again: read ${read}, and apply the change if it is right and the user has not undone it.`;
}
