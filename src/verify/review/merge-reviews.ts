import type { Finding, Review } from "../../jobs/review.ts";
import { isSameFinding, isSamePlace, withUniqueIds } from "./same-finding.ts";

export interface Opinion {
  reviewer: string;
  review: Review;
}

const SEVERITIES = ["high", "medium", "low"];

/** A panel's verdict: approval needs every reviewer. */
export function mergeReviews(opinions: Opinion[]): Review {
  const reviews = opinions.map(({ review }) => review);
  const said = (verdict: Review["verdict"]): boolean => reviews.some((review) => review.verdict === verdict);
  const union = (pick: (review: Review) => string[] | null): string[] => [
    ...new Set(reviews.flatMap((review) => pick(review) ?? [])),
  ];
  return {
    verdict: said("REVISE") ? "REVISE" : said("BLOCKED") ? "BLOCKED" : "APPROVED",
    summary: opinions
      .map(({ reviewer, review }) => `${reviewer} (${review.verdict}): ${review.summary}`)
      .join("\n"),
    findings: mergeFindings(opinions),
    coverage: union((review) => review.coverage),
    limitations: union((review) => review.limitations),
    independence: reviews.every((review) => review.independence === "independent")
      ? "independent"
      : "unverified",
    files_read: reviews.some((review) => review.files_read) ? union((review) => review.files_read) : null,
    told_evidence: reviews.every((review) => review.told_evidence) ? reviews[0]?.told_evidence : undefined,
  };
}

/** The verdict on a change, from those on its parts. Findings keep their ids, which may be those of earlier ones. */
export function mergeParts(reviews: Review[]): Review {
  const findings = reviews.flatMap((review, part) => review.findings.map((finding) => ({ finding, part })));
  findings.sort((a, b) => rank(a.finding) - rank(b.finding));
  const distinct = findings.filter(
    ({ finding, part }, at) =>
      !findings
        .slice(0, at)
        .some(
          (other) =>
            other.part !== part &&
            isSamePlace(other.finding, finding) &&
            isSameFinding(other.finding, finding),
        ),
  );
  return {
    ...mergeReviews(reviews.map((review, at) => ({ reviewer: `Part ${at + 1}`, review }))),
    findings: withUniqueIds(distinct.map(({ finding }) => finding)),
  };
}

/** For a review that does not cover what it should. Its findings stand. */
export function withoutApproval(review: Review, why: string): Review {
  const verdict = review.verdict === "REVISE" ? "REVISE" : "BLOCKED";
  return { ...review, verdict, limitations: [why, ...review.limitations] };
}

/** Findings about one place become one, which keeps every reviewer's words and the highest severity. */
function mergeFindings(opinions: Opinion[]): Finding[] {
  const merged: (Finding & { raised_by: string[] })[] = [];
  for (const { reviewer, review } of opinions) {
    for (const finding of review.findings) {
      const twin = merged.find((other) => !other.raised_by.includes(reviewer) && isSamePlace(other, finding));
      if (!twin) {
        merged.push({ ...finding, raised_by: [reviewer] });
        continue;
      }
      twin.raised_by.push(reviewer);
      if (rank(finding) < rank(twin)) twin.severity = finding.severity;
      if (finding.evidence !== twin.evidence) twin.evidence += `\n${reviewer}: ${finding.evidence}`;
      if (finding.fix !== twin.fix) twin.fix += `\n${reviewer}: ${finding.fix}`;
    }
  }
  return merged.sort((a, b) => rank(a) - rank(b)).map((finding, at) => ({ ...finding, id: `F${at + 1}` }));
}

function rank({ severity }: Finding): number {
  return SEVERITIES.indexOf(severity);
}
