import type { Finding, Review } from "../../jobs/review.ts";
import { isSamePlace } from "./same-finding.ts";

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
