// Whether approvals, taken together, speak for a whole change.

import { isAncestor } from "../base.ts";
import type { CodeScope } from "../scope.ts";
import type { Judgement } from "./record.ts";

export function approves({ review, error }: Pick<Judgement, "review" | "error">): boolean {
  return !error && review?.verdict === "APPROVED";
}

/**
 * What still stands of all that was said of these files: the approvals since the last refusal, or else
 * that refusal. Only an inspection is given another command's findings, so no other can settle them.
 */
export function standingOn(judgements: Judgement[], files: string): Judgement[] {
  let standing: Judgement[] = [];
  for (const next of judgements.filter(({ to }) => to === files)) {
    const [last] = standing;
    if (!last || approves(last)) standing = approves(next) ? [next, ...standing] : [next];
    else if (next.by === "inspection" || next.asker === last.asker || last.review?.verdict !== "REVISE")
      standing = [next];
  }
  return standing;
}

/** Of several approvals of the same files, a later and weaker one takes nothing away. */
function weight({ review }: Judgement): number {
  return Number(review?.independence === "independent") * 2 + Number(!!review?.told_evidence);
}

/** Approvals that lead without a gap from the scope's base, or from before it, to its files. Latest first. */
export async function coveringApprovals(
  scope: CodeScope,
  judgements: Judgement[],
): Promise<Judgement[] | null> {
  const [start, present] = await Promise.all([
    scope.fingerprint(scope.base.tree),
    scope.fingerprint(scope.tree),
  ]);
  const seen = new Set<string>();
  const reachesBase = async ({ from, commit }: Judgement): Promise<boolean> =>
    from === start ||
    (!!commit && !!scope.base.commit && (await isAncestor(scope.repo, commit, scope.base.commit)));

  async function chainTo(files: string): Promise<Judgement[] | null> {
    if (seen.has(files)) return null;
    seen.add(files);
    for (const approval of standingOn(judgements, files)
      .filter(approves)
      .sort((a, b) => weight(b) - weight(a))) {
      const before = present === start || (await reachesBase(approval)) ? [] : await chainTo(approval.from);
      if (before) return [approval, ...before];
    }
    return null;
  }
  return chainTo(present);
}
