import type { Finding } from "../../jobs/review.ts";

const SHARED_WORDS = 0.85;
/** Reviewers who mean the same place seldom name the same line. */
const NEARBY_LINES = 2;

/** Reviewers reuse ids for new findings and reword old ones, and edits move lines. So this goes by most of the words. */
export function isSameFinding(a: Finding, b: Finding): boolean {
  const [first, second] = [wordsOf(a), wordsOf(b)];
  return a.path === b.path && first.intersection(second).size >= SHARED_WORDS * first.union(second).size;
}

/** Enough to show two findings together, with the words of both. Never enough to drop one. */
export function isSamePlace(a: Finding, b: Finding): boolean {
  if (a.path !== b.path) return false;
  return a.line === null || b.line === null ? a.line === b.line : Math.abs(a.line - b.line) <= NEARBY_LINES;
}

/** A finding keeps its id, unless one before it has taken that. */
export function withUniqueIds(findings: Finding[]): Finding[] {
  const taken = new Set(findings.map(({ id }) => id));
  let number = 0;
  return findings.map((finding, at) => {
    if (findings.findIndex(({ id }) => id === finding.id) === at) return finding;
    do number++;
    while (taken.has(`F${number}`));
    return { ...finding, id: `F${number}` };
  });
}

function wordsOf({ evidence }: Finding): Set<string> {
  return new Set(evidence.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}
