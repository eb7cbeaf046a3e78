// `proof --job`: an ended job's proof once more, with no agent turn.
import { loadSettings } from "../../../config/settings.ts";
import { ClaudorError, usageError } from "../../../errors.ts";
import { withSavedChange } from "../../../jobs/change/diff.ts";
import { repoOf } from "../../../jobs/change/job-workspace.ts";
import { findJob, requireEnded } from "../../../jobs/find.ts";
import type { Job, JobPatch } from "../../../jobs/job.ts";
import { isYes, type Proof, type ProofOrder } from "../../../jobs/proof.ts";
import { getJob, updateJob } from "../../../jobs/records.ts";
import type { JobRunner } from "../../../jobs/run/context.ts";
import { startJob } from "../../../jobs/run/start.ts";
import { mostProofRuns, proofOrder } from "../../../verify/proof/order.ts";
import type { Snapshot } from "../../../workspace/snapshot.ts";
import { announceBudget, chooseLimits, type TurnFlags } from "../../delegate/options.ts";
import type { DelegateParams } from "../../delegate/work.ts";
import type { BuildParams } from "./build-work.ts";

interface ProveJobParams {
  job: string;
  proof: ProofOrder;
}

export async function proveJob(id: string, options: TurnFlags & { command?: string }): Promise<Job> {
  const job = await withSavedChange(requireEnded(await findJob(id, options.cwd)), options.cwd);
  if (!job.base || job.files.length === 0)
    throw new ClaudorError("no_change", `Job ${job.id} has no change to prove.`, {
      fix: `claudor result ${job.id}`,
    });
  const repo = await repoOf(job, options.cwd);
  const settings = await loadSettings(repo.cwd);
  const proof = proofOrder(
    options.command ?? job.proof?.command ?? checksOf(job).proof?.command ?? settings.get("proof"),
    settings,
  );
  if (!proof)
    throw usageError(`Job ${job.id} has no proof to run again.`, `claudor proof --job ${job.id} "npm test"`);
  const limits = chooseLimits(options, settings);
  const details = { proof_of: job.id, ...announceBudget(0, limits, options, mostProofRuns(proof)) };
  return startJob({
    ...options,
    cwd: repo.cwd,
    role: "proof",
    task: proof.command,
    work: { name: "prove-job", params: { job: job.id, proof } satisfies ProveJobParams },
    worker: null,
    source: { repo, snapshot: { ...(job.inner.snapshot as Snapshot), tree: job.tree as string } },
    place: "none",
    settings,
    patch: {
      inner: {
        ...limits,
        folder: job.inner.folder,
        setup: job.inner.setup ?? settings.get("setup"),
        details,
      },
    },
  });
}

function checksOf(job: Job): Partial<DelegateParams & BuildParams> {
  return job.role === "delegate" || job.role === "build" ? job.inner.work.params : {};
}

export const proveJobWork: JobRunner<ProveJobParams> = async (run, params) => {
  const { proveAgain } = await import("../../../verify/proof/prove.ts");
  const job = getJob(params.job);
  const proof = await proveAgain(
    run,
    params.proof,
    { base: job.proof?.base ?? (job.base as string), tree: job.tree as string },
    job.proof,
  );
  run.update({ proof });
  updateJob(job.id, (latest) => withProof(latest, params.proof, proof));
  const { loop } = checksOf(job);
  if (loop) await (await import("./proof-work.ts")).recordProof(run, loop, proof);
  run.report({ next: `claudor result ${job.id}` });
};

/** A failed proof cancels the inspection, so a pass now must not read as if that had been held. */
function withProof(job: Job, order: ProofOrder, proof: Proof): JobPatch {
  const checks = checksOf(job);
  const uninspected = !!checks.reviewer && !job.review && "Its inspection has not been held.";
  const wasHeld = job.proof?.evidence === "altered" && isYes(proof, job.review);
  const stopped = uninspected || (wasHeld ? undefined : job.inner.details.stopped);
  const work =
    "proof" in checks ? { ...job.inner.work, params: { ...checks, proof: order } } : job.inner.work;
  return { proof, inner: { work, details: { ...job.inner.details, stopped } } };
}
