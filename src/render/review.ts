import { describeScope, type Finding, type Review } from "../jobs/review.ts";
import { listSome } from "../text/count.ts";
import { indent, lines } from "../text/layout.ts";
import { printable, showPath } from "../text/printable.ts";
import { paint } from "./colors.ts";

export function verdictLabel({ verdict, independence }: Review): string {
  const label = verdict === "APPROVED" ? paint.green(verdict) : paint.yellow(verdict);
  return independence === "independent" ? label : `${label} (independence unverified)`;
}

export function findingText({
  id,
  severity,
  path,
  line,
  evidence,
  fix,
  missing,
  raised_by,
}: Finding): string {
  const notes = [missing && `no such ${missing}`, raised_by && `by ${raised_by.join(", ")}`].filter(Boolean);
  return lines(
    `${paint.bold(id)} ${severity} ${showPath(path)}${line ? `:${line}` : ""}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`,
    indent(evidence),
    indent(`Fix: ${fix}`),
  );
}

export function reviewText(review: Review): string {
  return lines(verdictText(review), reviewDetails(review));
}

export function verdictText(review: Review): string {
  return `${verdictLabel(review)}: ${review.summary}`;
}

export function reviewDetails(review: Review): string {
  return lines(
    ...review.findings.map(findingText),
    review.scope && `Scope: ${printable(describeScope(review.scope))}`,
    review.coverage.length > 0 && `Covered: ${listSome(review.coverage)}`,
    review.files_read?.length === 0 && "The reviewer opened no file.",
    ...review.limitations.map((limitation) => `Not checked: ${limitation}`),
  );
}
