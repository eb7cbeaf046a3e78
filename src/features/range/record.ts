// A verdict on commits is in the same record as any other, so it counts for `check --code` and is remembered.
import type { Repo } from "../../git/repo.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import type { Job } from "../../jobs/job.ts";
import type { Finding } from "../../jobs/review.ts";
import { standingOn } from "../../verify/approvals/coverage.ts";
import { noteJudgement, noteProof } from "../../verify/approvals/note.ts";
import { withOpenFindings } from "../../verify/approvals/open-findings.ts";
import { papersOf, readApprovals } from "../../verify/approvals/record.ts";
import { fingerprinter } from "../../verify/scope.ts";
import type { RangeParams } from "./kind.ts";

/** A pull request stays the same work. A range such as `main..HEAD` does only while it starts at the same commit. */
export function askerOf({ from, url }: { from: string; url: string | null }, name: string): string {
  return url ?? `${name} ${from}`;
}

/** What any reviewer still holds against these very files, or else what was last found in this work. */
export async function openFindings(repo: Repo, tree: string, asker: string): Promise<Finding[]> {
  const judgements = readApprovals(repo).judgements.filter(
    ({ review }) => review && review.verdict !== "BLOCKED",
  );
  const files = await fingerprinter(repo, papersOf(repo))(tree);
  const last = standingOn(judgements, files)[0] ?? judgements.findLast((each) => each.asker === asker);
  const known = last?.review?.verdict === "REVISE" ? last.review.findings : [];
  return withOpenFindings(repo, tree, known, [last?.job]);
}

export async function noteRange(job: Job<"inspect-range">, params: RangeParams): Promise<void> {
  const { id, review, proof, result } = job;
  const { trees, asker, allowUnverified } = params;
  const repo = await repoOf(job);
  if (proof) await noteProof(repo, proof, params.proof?.folder ?? job.spec.folder);
  // One that could not judge has settled nothing.
  if (!review || review.verdict === "BLOCKED") return;
  const [at, commit] = [new Date().toISOString(), result.range?.from ?? null];
  await noteJudgement(repo, {
    ...trees,
    by: "inspection",
    job: id,
    asker,
    at,
    commit,
    review,
    allowUnverified,
  });
}
