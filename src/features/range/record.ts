// A verdict on commits is in the same record as any other, so it counts for `check --code` and is remembered.
import type { Repo } from "../../git/repo.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import type { Job } from "../../jobs/job.ts";
import type { Finding } from "../../jobs/review.ts";
import { noteJudgement, noteProof } from "../../verify/approvals/note.ts";
import { findOpenFindings, type Work } from "../../verify/approvals/open-findings.ts";
import { type Given, readApprovals } from "../../verify/approvals/record.ts";
import type { RangeParams } from "./kind.ts";

/** A pull request stays the same work. A range such as `main..HEAD` does only in one checkout, from one commit. */
export function askerOf(
  repo: Repo,
  { from, url }: { from: string; url: string | null },
  name: string,
): string {
  return url ?? `${name} ${from} ${repo.cwd}`;
}

/** What was last found in this work, however it was rewritten since, and what any command has left open on it. */
export async function openFindings(
  repo: Repo,
  asker: string,
  work: Omit<Work, "known">,
): Promise<{ findings: Finding[]; given: Given }> {
  const last = readApprovals(repo).judgements.findLast((each) => each.asker === asker);
  const known = last?.review?.verdict === "REVISE" ? last.review.findings : [];
  const { others, given } = await findOpenFindings(repo, { ...work, known });
  return { findings: [...known, ...others], given };
}

export async function noteRange(job: Job<"inspect-range">, params: RangeParams): Promise<void> {
  const { id, review, proof, result } = job;
  const { trees, asker, given, allowUnverified } = params;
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
    head: result.range?.to,
    given,
    review,
    allowUnverified,
  });
}
