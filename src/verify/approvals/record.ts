// What reviewers and proofs have said of a repository's code, whichever command asked them, in whichever worktree.
// It names files by fingerprint, so it outlives loops, jobs and their git objects.

import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Vendor } from "../../agents/vendor.ts";
import { Failure } from "../../errors.ts";
import type { Repo } from "../../git/repo.ts";
import { Proof } from "../../jobs/proof.ts";
import { type Finding, Review } from "../../jobs/review.ts";
import * as s from "../../schema.ts";
import { transaction } from "../../store/database.ts";
import { documents } from "../../store/documents.ts";
import { fileIdentity } from "../../store/files.ts";
import { PAIR_MARKER } from "../../store/paths.ts";
import { ensureProject, findProject, identityOf } from "../../store/projects.ts";

export const DEFAULT_LOG = "PLAN-REVIEW-LOG.md";
const REMEMBERED = { byCheckout: 50, inAll: 200 };

/** What an approval names. */
export const PlanVersion = s.object({ path: s.string, sha256: s.string });
export type PlanVersion = s.Infer<typeof PlanVersion>;

/** The earlier findings that a reviewer has before it, each by its `findingKey`. */
export const Given = s.object({
  /** Their files are as they were judged, so its verdict settles them for good. */
  rechecked: s.strings,
  /** Their files were edited, so they are open again if that is undone. */
  followed: s.strings,
});
export type Given = s.Infer<typeof Given>;

export function findingKey({ job }: Judgement, { id }: Finding): string {
  return `${job}-${id}`;
}

/** The end of one review of code. */
export const Judgement = s.object({
  job: s.string,
  at: s.string,
  by: s.oneOf("inspection", "job", "pairing"),
  /** Fingerprints of the files before and after the change. */
  from: s.string,
  to: s.string,
  /** The commit that had the files before, if one did. */
  commit: s.nullable(s.string),
  /** Only to say what has changed since. */
  tree: s.string,
  /** The project in whose checkout it was asked for. */
  project: s.optional(s.number),
  /** Those of its reviewers that were identified. */
  reviewers: s.optional(s.array(Vendor)),
  /** Absent if there was no verdict. */
  review: s.optional(Review),
  error: s.optional(Failure),
  allowUnverified: s.boolean,
  /** The loop, job thread or pairing that asked, and so knows its own earlier findings. */
  asker: s.string,
  /** The plan that a loop's inspector had, and the proof that a flag had agreed there. */
  plan: s.optional(PlanVersion),
  proof: s.optional(s.string),
  /** The files that a REVISE's findings are about, as they were judged. A deleted one has no object. `lines` are some of its `changedLines`. */
  subjects: s.optional(
    s.array(s.object({ path: s.string, object: s.nullable(s.string), lines: s.optional(s.strings) })),
  ),
  /** The commit that the files were made on. Absent for a job's, which may never reach the checkout. */
  head: s.optional(s.nullable(s.string)),
  /** As in `Given`. Absent without a verdict. */
  rechecked: s.optional(s.strings),
  followed: s.optional(s.strings),
});
export type Judgement = s.Infer<typeof Judgement>;

const ProofRun = s.object({
  from: s.nullable(s.string),
  to: s.string,
  folder: s.string,
  proof: Proof,
  project: s.optional(s.number),
});
export type ProofRun = s.Infer<typeof ProofRun>;

const Shared = s.object({
  /** Oldest first, as the proofs are. */
  judgements: s.array(Judgement),
  proofs: s.array(ProofRun),
  /** By `targetKey`, what `--base` said that it will merge into. */
  targets: s.record(s.string),
});

const Papers = s.object({
  /** Tells the checkout from another clone at its path. */
  checkout: s.nullable(s.string),
  /** Relative to the checkout, as the plan's path is. */
  logs: s.strings,
  /** The latest loop's. It has no hash while that is open. */
  plan: s.nullable(s.object({ path: s.string, sha256: s.nullable(s.string) })),
});
export type Approvals = s.Infer<typeof Shared> & s.Infer<typeof Papers>;

const records = documents("approvals", Shared, "Its approvals no longer count. Inspect the code again.");
const papers = documents("papers", Papers, "The plan and its log count as code until the next loop.");

/** It follows a move, and another clone at the same path has its own. */
function repositoryKey({ commonDir }: Repo): string {
  return fileIdentity(commonDir) ?? commonDir;
}

export function targetKey(repo: Repo, branch: string | null): string {
  return branch ?? repo.cwd;
}

export function readApprovals(repo: Repo): Approvals {
  const [checkout, own] = [identityOf(repo.cwd), papers.get(String(findProject(repo.cwd)))];
  return {
    ...(records.get(repositoryKey(repo)) ?? { judgements: [], proofs: [], targets: {} }),
    ...(own?.checkout === checkout ? own : { checkout, logs: [], plan: null }),
  };
}

export function changeApprovals(
  repo: Repo,
  change: (record: Approvals, project: number) => Partial<Approvals>,
): void {
  const project = ensureProject(repo.cwd);
  transaction(() => {
    const record = readApprovals(repo);
    const { checkout, logs, plan, ...shared } = { ...record, ...change(record, project) };
    records.set(repositoryKey(repo), shared);
    papers.set(String(project), { checkout, logs, plan });
  });
}

export function saveJudgement(repo: Repo, judgement: Judgement): void {
  changeApprovals(repo, ({ judgements }, project) => ({
    judgements: latest(inOrder(withJudgement(judgements, { ...judgement, project }))),
  }));
}

/** In place of an earlier entry of its job, which may know reviewers that have since been pruned. */
export function withJudgement(judgements: Judgement[], judgement: Judgement): Judgement[] {
  const reviewers = judgement.reviewers ?? judgements.find(({ job }) => job === judgement.job)?.reviewers;
  return [...judgements.filter(({ job }) => job !== judgement.job), { ...judgement, reviewers }];
}

export function saveProofRun(repo: Repo, run: ProofRun): void {
  const kept = { ...run, proof: { ...run.proof, output: "", excerpt: "" } };
  changeApprovals(repo, ({ proofs }, project) => ({ proofs: latest([...proofs, { ...kept, project }]) }));
}

/** One busy worktree does not push out what the others know. */
function latest<T extends { project?: number }>(entries: T[]): T[] {
  const byCheckout = [...Map.groupBy(entries, ({ project }) => project).values()];
  const kept = new Set(byCheckout.flatMap((own) => own.slice(-REMEMBERED.byCheckout)));
  return entries.filter((entry) => kept.has(entry)).slice(-REMEMBERED.inAll);
}

export function inOrder(judgements: Judgement[]): Judgement[] {
  return judgements.toSorted((a, b) => a.at.localeCompare(b.at));
}

/** The files that are about the work, not part of it. A plan that is edited after its loop is a file like any other. */
export function papersOf(repo: Repo, { logs, plan } = readApprovals(repo)): string[] {
  const file = plan && resolve(repo.cwd, plan.path);
  const isEdited = file && plan.sha256 && existsSync(file) && sha256(readFileSync(file)) !== plan.sha256;
  return [DEFAULT_LOG, PAIR_MARKER, ...logs, ...(plan && !isEdited ? [plan.path] : [])];
}

export function sha256(content: string | Uint8Array): string {
  return Bun.CryptoHasher.hash("sha256", content, "hex");
}
