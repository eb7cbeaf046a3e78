// Whether approvals, taken together, speak for a whole change.

import { decode } from "../../git/bytes.ts";
import { isAncestor } from "../base.ts";
import { type CodeScope, changesSince } from "../scope.ts";
import { findingKey, type Judgement } from "./record.ts";

export function approves({ review, error }: Pick<Judgement, "review" | "error">): boolean {
  return !error && review?.verdict === "APPROVED";
}

/** What still stands of all that was said of these files: the approvals since the last refusal, or else that refusal. */
export function standingOn(judgements: Judgement[], files: string): Judgement[] {
  let standing: Judgement[] = [];
  for (const next of judgements.filter(({ to }) => to === files)) {
    const [last] = standing;
    if (!last || approves(last)) standing = approves(next) ? [next, ...standing] : [next];
    else if (last.review?.verdict !== "REVISE" || overrules(next, last)) standing = [next];
  }
  return standing;
}

/** An inspection that has no verdict, or that 0.1 ran, names no findings. */
function overrules(next: Judgement, refusal: Judgement): boolean {
  return next.rechecked ? wasAnswered(refusal, [next]) : next.by === "inspection";
}

/** Whether each finding that stands in the way of approval was before one of these later reviewers. */
export function wasAnswered(earlier: Judgement, later: Judgement[]): boolean {
  const given = later.flatMap(({ rechecked = [], followed = [] }) => [...rechecked, ...followed]);
  return (earlier.review?.findings ?? []).every(
    (finding) => finding.severity === "low" || given.includes(findingKey(earlier, finding)),
  );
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
  const reachesBase = async (approval: Judgement): Promise<boolean> =>
    approval.from === start || (await outlastsBase(scope, approval));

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

/**
 * The base moves on when a part of the approved work is committed or pushed. It also does when others' commits arrive,
 * and files that lack those, as after `git reset --soft origin/main`, undo them in a way that nobody has read.
 */
async function outlastsBase(scope: CodeScope, { commit, head }: Judgement): Promise<boolean> {
  const { repo, base, tree } = scope;
  if (!commit || !base.commit || !(await isAncestor(repo, commit, base.commit))) return false;
  if (head && (await isAncestor(repo, base.commit, head))) return true;
  const { mergeTrees } = await import("../../workspace/merge.ts");
  const merged = await mergeTrees(repo, `${commit}^{tree}`, `${base.commit}^{tree}`, tree);
  // On the trunk itself, a commit may hold an earlier draft of the approved lines.
  const drafts = base.target ? [] : merged.conflicts;
  const own = new Set(scope.files.map(({ path }) => decode(path)));
  const undone = await changesSince(scope, merged.tree);
  return !undone.some((path) => own.has(path) && !drafts.includes(path));
}
