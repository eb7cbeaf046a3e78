// Proves any tree on behalf of a job. A child job runs it, so that it is stopped, logged and recovered like any other.
import { loadSettings } from "../../config/settings.ts";
import { adviceOf, ClaudorError, EXIT } from "../../errors.ts";
import type { Repo } from "../../git/repo.ts";
import { unprovedFiles } from "../../jobs/change/apply.ts";
import { isActive, type Job, treesOf } from "../../jobs/job.ts";
import { isEarlyPass, type Proof, type ProofOrder, standingOf } from "../../jobs/proof.ts";
import { childrenOf, getJob, makerOf } from "../../jobs/records.ts";
import { cancelJob } from "../../jobs/run/cancel.ts";
import { LONGEST_DEADLINE_MS } from "../../jobs/run/children.ts";
import type { JobRunner } from "../../jobs/run/context.ts";
import { SANDBOX_ADVICE } from "../../jobs/run/run-command.ts";
import { startJob } from "../../jobs/run/start.ts";
import { waitForJob } from "../../jobs/run/wait.ts";
import { proofOrder } from "../../verify/proof/order.ts";
import type { Snapshot } from "../../workspace/change-types.ts";

/** The files with a change, and the checkout or commit that they would replace. */
export interface Candidate {
  before: Snapshot;
  after: string;
}

export interface Waiting {
  /** Stops the proof. */
  signal?: AbortSignal;
  /** Stops only the waiting. The same request takes it up again. */
  over?: AbortSignal;
  onPhase?(text: string): void;
}

export interface TreeProofOptions extends Waiting {
  order: ProofOrder;
  /** The job's side of the merge. */
  change: string;
  /** Run the controls too, although the job's own proof had them, for evidence that is of this very tree. */
  withEvidence?: boolean;
  /** Run it although the job passed on this tree, since what it reads outside the checkout may have changed. */
  asItIsNow?: boolean;
}

/** The proof that the job last ran or was given, and otherwise the repository's. */
export async function proofOrderOf(job: Job): Promise<ProofOrder | null> {
  const maker = makerOf(job);
  const own = maker.kind === "delegate" || maker.kind === "build" ? maker.params.proof : null;
  if (own && (!job.proof || job.proof.command === own.command))
    return own.controls === "all" ? { ...own, controls: "needed" } : own;
  const settings = await loadSettings(job.repo);
  return proofOrder(job.proof?.command ?? settings.get("proof"), settings);
}

/** Whether the command passed on the very files that it was given, whatever that is worth. */
export function isPass(proof: Proof): boolean {
  return ["passed", "doubted"].includes(standingOf(proof)) && !isEarlyPass(proof);
}

const PROVING = "proving the merged files";

/** Long enough to repeat a call whose wait was cut short. */
const OPEN_MS = 10 * 60_000;

/** The proofs of a landing that has not come to its end yet, oldest first. */
export function openProofs(job: Job, { command }: ProofOrder, change: string): Job<"prove-tree">[] {
  return childrenOf(job)
    .filter((child) => child.kind === "prove-tree")
    .filter(({ params }) => params.proof.command === command && params.change === change)
    .filter(
      ({ runtime, error, ended_at }) =>
        !runtime.read && !error && (!ended_at || Date.now() - Date.parse(ended_at) < OPEN_MS),
    );
}

/** Returns the job's own proof if that passed on this tree. */
export async function proveTree(
  job: Job,
  repo: Repo,
  { before, after: merged }: Candidate,
  { order, change, withEvidence, asItIsNow, signal, over, onPhase }: TreeProofOptions,
): Promise<Proof> {
  const passed = job.proof?.command === order.command && isPass(job.proof) ? job.proof : null;
  const covers = async (proof: Proof): Promise<boolean> =>
    (proof.tree === merged || !withEvidence) && (await unprovedFiles(job, repo, proof, merged)).length === 0;
  const own = passed && (await covers(passed)) ? passed : null;
  if (own && !asItIsNow) return own;
  const after = own?.tree ?? merged;
  const passIsEnough = !!own || (!!passed && !withEvidence);
  signal?.throwIfAborted();
  onPhase?.(PROVING);
  const settings = await loadSettings(repo.cwd);
  const { id } =
    openProofs(job, order, change).findLast(
      ({ tree, params }) => tree === after && params.passIsEnough === passIsEnough,
    ) ??
    (await startJob({
      cwd: repo.cwd,
      kind: "prove-tree",
      role: "proof",
      task: order.command,
      params: { proof: order, change, passIsEnough },
      worker: null,
      source: { repo, snapshot: { ...before, tree: after } },
      carried: { base: before.tree },
      place: "none",
      parent: job,
      settings,
      // Each run has the proof's own deadline.
      limits: { timeoutMs: LONGEST_DEADLINE_MS },
      folder: job.spec.folder,
      setup: makerOf(job).spec.setup ?? settings.get("setup"),
      result: {},
    }));
  const child = await waitForJob(id, {
    signal: AbortSignal.any([signal, over].filter((each) => !!each)),
    enough(jobs) {
      const phase = jobs[0]?.phase;
      if (phase) onPhase?.(phase === "running the proof" ? PROVING : `${PROVING}: ${phase}`);
      return !jobs.some(isActive);
    },
  });
  if (signal?.aborted) await cancelJob(id);
  signal?.throwIfAborted();
  if (isActive(child)) throw stillProving(job);
  const { proof, error } = child;
  if (!error) return own && proof?.passed ? own : (proof as Proof);
  throw new ClaudorError(error.code, `The merged files of job ${job.id} were not proved. ${error.message}`, {
    fix: adviceOf(error),
  });
}

export function stillProving({ id }: Job): ClaudorError {
  return new ClaudorError("still_running", `The merged files of job ${id} are not proved yet.`, {
    fix: { op: "apply", job: id, prove: true },
    exit: EXIT.running,
  });
}

export const proveTreeWork: JobRunner<"prove-tree"> = async (run, { proof: order, passIsEnough }) => {
  const { proveAgain } = await import("../../verify/proof/prove.ts");
  const { base, tree } = treesOf(run.job);
  const { proof: own, result } = getJob(run.job.parent as string);
  const earlier = [result.landing?.proof, own].find((proof) => proof?.tree === tree) ?? null;
  const proof = await proveAgain(run, order, { base, tree, passIsEnough }, earlier);
  // The sandbox is not to blame where the job has passed the same command.
  const canPass = own?.passed && own.command === order.command;
  run.update({
    proof: { ...proof, notes: proof.notes.filter((note) => !canPass || note !== SANDBOX_ADVICE) },
  });
};
