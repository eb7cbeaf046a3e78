import { hasUnappliedChange, type Job } from "../../jobs/job.ts";
import { type News, startedBy } from "../../jobs/notify/notices.ts";
import type { Session } from "../../jobs/notify/sessions.ts";
import { testsToLookAt } from "../../jobs/outcome.ts";
import { firstTitle } from "../../jobs/records.ts";
import { listSome, plural } from "../../text/count.ts";
import { lines } from "../../text/layout.ts";
import { oneLine, showPath } from "../../text/printable.ts";
import { failureText } from "../advice.ts";
import { verdictLabel } from "../review.ts";
import { decisionText } from "./decision.ts";
import { changeSummary, headline, proofSummary, refusedLabel, usageSummary } from "./facts.ts";
import { landingNotes } from "./landing.ts";
import { nextActionsText } from "./next.ts";

/** For the host's model. It leaves out the agent's answer, which must not arrive as if the user had said it. */
export function newsText({ jobs, more }: News, session: Session): string {
  const rest =
    more.length > 0 && `claudor: ${plural(more.length, "earlier job")} also ended: ${listSome(more, 40)}`;
  return [...jobs.map((job) => noticeText(job, session)), rest].filter(Boolean).join("\n\n");
}

function noticeText(job: Job, session: Session): string {
  const change = changeSummary(job);
  const paths = job.files.slice(0, 5).map(({ path }) => oneLine(showPath(path), 60));
  const { origin } = job.spec;
  return lines(
    `claudor: job ${headline(job)}`,
    `Task: ${firstTitle(job)}`,
    decisionText(job),
    !startedBy(session, origin) &&
      "It may not be from this conversation: tell the user before you act on it.",
    change && paths.length > 0
      ? `${change}: ${paths.join(", ")}${job.files.length > 5 ? ", …" : ""}`
      : change,
    job.proof && proofSummary(job.proof),
    job.review && `Review: ${verdictLabel(job.review)}, ${plural(job.review.findings.length, "finding")}`,
    testsToLookAt(job).length > 0 && "It changed or deleted existing tests.",
    job.question && "The agent has a question for the user; the result has it.",
    job.denied.length > 0 && `${refusedLabel(job)}: ${plural(job.denied.length, "action")}`,
    ...(job.runtime.landed ? landingNotes(job) : []).map((note) => oneLine(note, 400)),
    job.result.stopped && oneLine(job.result.stopped),
    job.error && oneLine(failureText(job.error), 400),
    `Usage: ${usageSummary(job.usage)}`,
    nextActionsText({
      next: { op: "result", job: job.id },
      after: hasUnappliedChange(job) ? { op: "diff", job: job.id } : undefined,
    }),
  );
}
