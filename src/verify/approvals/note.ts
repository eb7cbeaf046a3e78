// How a verdict or a proof on two trees enters the record.

import type { Vendor } from "../../agents/vendor.ts";
import type { Repo } from "../../git/repo.ts";
import { type Job, writes } from "../../jobs/job.ts";
import type { Proof } from "../../jobs/proof.ts";
import { childrenOf, storedJob } from "../../jobs/records.ts";
import { observedVendor } from "../review/independence.ts";
import { type CodeScope, fingerprinter } from "../scope.ts";
import { trackFindings } from "./open-findings.ts";
import { type Given, type Judgement, papersOf, saveJudgement, saveProofRun } from "./record.ts";

/** A judgement, with the tree that its change starts from in place of fingerprints. */
export type Finished = Omit<Judgement, "from" | "to" | keyof Given> & { base: string; given?: Given };

export async function judgementOf(
  fingerprint: CodeScope["fingerprint"],
  { base, given, ...finished }: Finished,
): Promise<Judgement> {
  const [from, to] = await Promise.all([fingerprint(base), fingerprint(finished.tree)]);
  const hasJudged = !finished.error && finished.review && finished.review.verdict !== "BLOCKED";
  const job = storedJob(finished.job);
  return { ...finished, ...(hasJudged && given), from, to, reviewers: job && [...new Set(reviewersIn(job))] };
}

function reviewersIn(job: Job): Vendor[] {
  const own = writes(job) ? null : observedVendor(job);
  return [...(own ? [own] : []), ...childrenOf(job).flatMap(reviewersIn)];
}

export async function noteJudgement(repo: Repo, finished: Finished): Promise<void> {
  const judgement = await judgementOf(fingerprinter(repo, papersOf(repo)), finished);
  saveJudgement(repo, await trackFindings(repo, judgement, finished.base));
}

export async function noteProof(repo: Repo, proof: Proof, folder: string): Promise<void> {
  const fingerprint = fingerprinter(repo, papersOf(repo));
  const [from, to] = await Promise.all([proof.base && fingerprint(proof.base), fingerprint(proof.tree)]);
  saveProofRun(repo, { from, to, folder, proof });
}
