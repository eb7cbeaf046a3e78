// `proof --job`: an ended job's proof once more, with no agent turn.
import { loadSettings } from "../../../config/settings.ts";
import { ClaudorError, usageError } from "../../../errors.ts";
import { decode } from "../../../git/bytes.ts";
import { presentState } from "../../../jobs/change/capture.ts";
import { withSavedChange } from "../../../jobs/change/diff.ts";
import { readReadiness, repoOf } from "../../../jobs/change/job-workspace.ts";
import { lockCopy } from "../../../jobs/change/opened-copy.ts";
import { findJob, requireEnded } from "../../../jobs/find.ts";
import { hasUnappliedChange, type Job, type JobPatch, treesOf } from "../../../jobs/job.ts";
import { isYes, type Proof, type ProofOrder } from "../../../jobs/proof.ts";
import { getJob, makerOf, updateJob } from "../../../jobs/records.ts";
import type { JobRunner } from "../../../jobs/run/context.ts";
import { startJob } from "../../../jobs/run/start.ts";
import { listSome } from "../../../text/count.ts";
import { showPath } from "../../../text/printable.ts";
import { noteProof } from "../../../verify/approvals/note.ts";
import { mostProofRuns, proofOrder } from "../../../verify/proof/order.ts";
import { changedEntries } from "../../../workspace/changes.ts";
import { snapshotCheckout } from "../../../workspace/snapshot.ts";
import type { DelegateParams } from "../../delegate/kind.ts";
import { announceBudget, chooseLimits, type TurnFlags } from "../../delegate/options.ts";
import { isTask } from "../../delegate/work.ts";
import type { BuildParams } from "../kind.ts";

export async function proveJob(id: string, options: TurnFlags & { command?: string }): Promise<Job> {
  const job = await withSavedChange(requireEnded(await findJob(id, options.cwd)), options.cwd);
  if (!job.base || job.files.length === 0)
    throw new ClaudorError("no_change", `Job ${job.id} has no change to prove.`, {
      fix: { op: "result", job: job.id },
    });
  const repo = await repoOf(job, options.cwd);
  const settings = await loadSettings(repo.cwd);
  const proof = proofOrder(
    options.command ?? job.proof?.command ?? checksOf(job).proof?.command ?? settings.get("proof"),
    settings,
  );
  if (!proof)
    throw usageError(`Job ${job.id} has no proof to run again.`, {
      op: "proof",
      job: job.id,
      example: "npm test",
    });
  const limits = chooseLimits(options, settings);
  const result = { proof_of: job.id, ...announceBudget(0, limits, options, mostProofRuns(proof)) };
  return startJob({
    cwd: repo.cwd,
    host: options.host,
    role: "proof",
    task: proof.command,
    kind: "prove-job",
    params: { job: job.id, proof },
    worker: null,
    source: { repo, snapshot: { ...treesOf(job).snapshot, tree: treesOf(job).tree } },
    place: "none",
    settings,
    limits,
    folder: job.spec.folder,
    setup: job.spec.setup ?? settings.get("setup"),
    result,
  });
}

function checksOf(job: Job): Partial<DelegateParams & BuildParams> {
  return isTask(job) ? job.params : {};
}

export const proveJobWork: JobRunner<"prove-job"> = async (run, params) => {
  const { proveAgain } = await import("../../../verify/proof/prove.ts");
  const job = getJob(params.job);
  const proof = await proveAgain(
    run,
    params.proof,
    { base: job.proof?.base ?? treesOf(job).base, tree: treesOf(job).tree },
    job.proof,
  );
  run.update({ proof });
  updateJob(job.id, (latest) => withProof(latest, params.proof, proof));
  const { loop, reviewer } = checksOf(job);
  if (reviewer) await noteProof(await repoOf(job), proof, params.proof.folder ?? job.spec.folder);
  if (loop) await (await import("./proof-work.ts")).recordProof(run, loop, proof);
  const edited = await editsOnlyInCopy(job);
  if (edited.length > 0)
    run.warn(
      `This proves the job's change, without the edits made since in its copy: ${listSome(edited.map(showPath))}. Only edits made after \`open\` join the change.`,
    );
  const moved =
    proof.passed &&
    hasUnappliedChange(job) &&
    (await snapshotCheckout(await repoOf(job))).tree !== treesOf(job).snapshot.tree;
  if (moved)
    run.warn("This proves the job's own files, not those that would land: your checkout has changed since.");
  run.report({ next: moved ? { op: "apply", job: job.id, prove: true } : { op: "result", job: job.id } });
};

/** What a command given to `run` has changed, for one. */
async function editsOnlyInCopy(named: Job): Promise<string[]> {
  const job = makerOf(named);
  if (!job.workspace || job.resumed_by || job.runtime.resetToTree || !readReadiness(job)) return [];
  const repo = await repoOf(job);
  using _only = await lockCopy(job);
  const { tree } = await presentState(job, repo);
  return (await changedEntries(repo, treesOf(job).tree, tree)).map(({ path }) => decode(path));
}

/** A failed proof cancels the inspection, so a pass now must not read as if that had been held. */
function withProof(job: Job, order: ProofOrder, proof: Proof): JobPatch {
  const checks = checksOf(job);
  const uninspected =
    !!checks.reviewer && !job.review && "It was to be inspected too, and no reviewer has read these files.";
  const wasHeld = job.proof?.evidence === "altered" && isYes(proof, job.review);
  const stopped = uninspected || (wasHeld ? undefined : job.result.stopped);
  return { proof, result: { stopped }, ...(isTask(job) && { params: { ...job.params, proof: order } }) };
}
