// What a supervisor does for each step. It records the outcome itself, so nobody has to be waiting.
import { applyIfPassed, type DelegateParams, makeChange } from "../delegate/work.ts";
import { ClaudorError } from "../errors.ts";
import { pin } from "../git/pins.ts";
import type { Job, Proof } from "../jobs/job.ts";
import { repoOf } from "../jobs/job-workspace.ts";
import { partRequest, waitForParts } from "../jobs/parts.ts";
import { type ProofOrder, prove } from "../jobs/prove.ts";
import type { Review } from "../jobs/review.ts";
import { type Run, type Work, withSignal } from "../jobs/run.ts";
import { checkObservedModel } from "../review/independence.ts";
import { obtainReview, type ReviewParams } from "../review/review-job.ts";
import { listSome } from "../text/count.ts";
import type { Source } from "../workspace/snapshot.ts";
import { noteContributions } from "./authorship.ts";
import { inspectionStop, reviewStop } from "./caps.ts";
import { proofLine, reviewLines, workerLines } from "./log.ts";
import {
  type BuildRound,
  type InspectionRound,
  type Loop,
  type LoopRef,
  loops,
  type PlanRound,
  type Round,
} from "./loop.ts";
import { afterApproval, afterFindings } from "./next-step.ts";
import { startProof } from "./proof.ts";
import { changeLoop, saveRound } from "./records.ts";
import { logFromJob, recording, type Stop } from "./step.ts";

interface RoundParams<R extends Round> {
  loop: LoopRef;
  round: Omit<R, "job" | "state">;
}

export type PlanReviewParams = ReviewParams & RoundParams<PlanRound> & { feedback: string | null };
export type InspectionParams = ReviewParams & RoundParams<InspectionRound> & { proof: ProofOrder | null };
export type BuildParams = DelegateParams & RoundParams<BuildRound> & { feedback: string | null };
export type ProofParams = { loop: LoopRef; proof: ProofOrder };

export const planReviewWork: Work<PlanReviewParams> = (run, params) =>
  recording(
    async () => void run.update({ review: await obtainReview(run, params) }),
    async (ending) => {
      const { job } = run;
      const { round, feedback } = params;
      const review = job.review ?? undefined;
      const approved = ending.state === "completed" && review?.verdict === "APPROVED";
      if (approved && !loops.get(params.loop.key)?.base) await fixBase(job, params.loop, round.tree);
      const loop = saveRound(params.loop, "reviews", { ...round, ...ending, job: job.id, review });
      if (!loop) return;
      logVerdict(run, loop, "Plan review", ending, [
        `Plan: ${(job.inner.details.plan as { path: string }).path}, SHA-256 ${round.sha256}`,
        feedback && `Dispositions:\n${feedback}`,
        round.allowUnverified && "Opt-out: an unverified model is accepted (--allow-unverified-model).",
      ]);
      if (ending.state === "completed")
        pointOnward(
          run,
          approved ? null : reviewStop(loop),
          approved ? afterApproval(loop) : "claudor review --feedback <file>",
        );
    },
  );

async function fixBase(job: Job, ref: LoopRef, tree: string): Promise<void> {
  await pin(await repoOf(job), ref.id, { base: tree });
  changeLoop(ref, ({ base }) => ({ base: base ?? { tree, at: job.created_at } }));
}

const PROOF_FAILED = {
  code: "proof_failed",
  message: "The proof failed, so the inspection was dropped and does not count.",
  fix: "claudor proof",
};

export const inspectionWork: Work<InspectionParams> = (run, params) =>
  recording(
    async () => void run.update({ review: await inspectBesideProof(run, params) }),
    async (result) => {
      const { job } = run;
      const dropped = result.state === "completed" && !job.review;
      const ending = dropped ? ({ state: "failed", error: PROOF_FAILED } as const) : result;
      await pin(await repoOf(job), params.loop.id, { inspected: params.round.tree });
      const loop = saveRound(params.loop, "inspections", {
        ...params.round,
        ...ending,
        job: job.id,
        review: job.review ?? undefined,
      });
      if (dropped) run.report({ stopped: PROOF_FAILED.message });
      if (!loop) return;
      logVerdict(run, loop, "Inspection", ending, [
        `From tree ${params.round.base} to ${params.round.tree}`,
        params.round.allowUnverified &&
          "Opt-out: an unverified model is accepted (--allow-unverified-model).",
      ]);
      const approved = job.review?.verdict === "APPROVED";
      if (ending.state === "completed")
        pointOnward(
          run,
          approved ? null : inspectionStop(loop),
          approved ? "claudor check --code" : afterFindings(loop),
        );
    },
  );

/** Null if the proof failed, which stops the reviewer at once. */
async function inspectBesideProof(run: Run, params: InspectionParams): Promise<Review | null> {
  const loop = loops.get(params.loop.key);
  if (!params.proof || !loop) return await obtainReview(run, params);
  const { source, settings } = await partRequest(run);
  const { retries, timeoutMs } = run.job.inner;
  const started = await startProof(
    { loop, source: source as Source, settings, limits: { retries, timeoutMs }, parent: run.job },
    params.proof,
  );

  const stop = new AbortController();
  const side = withSignal(run, stop.signal);
  const [review, proof] = await Promise.allSettled([
    obtainReview(side, params).catch((error) => {
      stop.abort(error);
      throw error;
    }),
    waitForParts(side, [started]).then(([job]) => {
      run.update({ proof: job?.proof });
      if (!job?.proof?.passed) stop.abort(ClaudorError.from(job?.error ?? PROOF_FAILED));
    }),
  ]);
  if (run.job.proof?.passed === false) return null;
  if (review.status === "rejected") throw review.reason;
  if (proof.status === "rejected") throw proof.reason;
  stop.signal.throwIfAborted();
  return review.value;
}

export const buildWork: Work<BuildParams> = (run, params) =>
  recording(
    async () => {
      await makeChange(run, params, checkObservedModel);
      if (params.apply) await applyIfPassed(run);
    },
    async (ending) => {
      const { job } = run;
      const fixes = params.round.fixes + Number(job.inner.details.fix_rounds ?? 0);
      if (job.proof) await recordProof(job, params.loop, job.proof);
      const loop = saveRound(params.loop, "builds", { ...params.round, ...ending, job: job.id, fixes });
      if (!loop) return;
      if (job.applied) await noteContributions(await repoOf(job), loop);
      logFromJob(run, loop, `Build: ${ending.error ? "failed" : job.applied ? "applied" : "not applied"}`, [
        ...workerLines(job, "Builder"),
        params.feedback && `Dispositions:\n${params.feedback}`,
        `Changed: ${
          listSome(
            job.files.map(({ path }) => path),
            50,
          ) || "nothing"
        }`,
        fixes > 0 && `Fix rounds: ${fixes}`,
        job.proof ? proofLine(job.proof) : "Uncertain: no proof was run.",
        job.conflicts.length > 0 && `Conflicts: ${job.conflicts.join(", ")}`,
        ending.error?.message,
      ]);
      if (job.applied) pointOnward(run, null, loop.inspect ? "claudor inspect" : "claudor loop status");
    },
  );

export const proofWork: Work<ProofParams> = async (run, params) => {
  const proof = await prove(run, params.proof);
  const loop = await recordProof(run.job, params.loop, proof);
  if (!loop) return;
  if (proof.command !== loop.proof)
    run.warn(`The loop's agreed proof is \`${loop.proof}\`, so this run does not count for it.`);
  logFromJob(run, loop, `Proof: ${proof.passed ? "passed" : "failed"}`, [
    proofLine(proof),
    !proof.passed && `The end of its output:\n${proof.output.slice(-2000)}`,
  ]);
};

async function recordProof(
  job: Job,
  ref: LoopRef,
  { output: _, ...proved }: Proof,
): Promise<Loop | undefined> {
  if (loops.get(ref.key)?.proof === proved.command)
    await pin(await repoOf(job), ref.id, { proved: proved.tree });
  return changeLoop(ref, ({ proof }) => (proof === proved.command ? { proved } : {}));
}

function logVerdict(
  run: Run,
  loop: Loop,
  what: string,
  { error }: Pick<Round, "error">,
  lines: (string | false | null)[],
): void {
  const { job } = run;
  logFromJob(
    run,
    loop,
    `${what}, round ${job.inner.details.round}: ${error ? "no verdict" : job.review?.verdict}`,
    [
      ...workerLines(job, job.role === "review" ? "Reviewer" : "Inspector"),
      ...lines,
      ...(job.review ? reviewLines(job.review) : []),
      ...job.warnings.map((warning) => `Note: ${warning}`),
      error?.message,
    ],
  );
}

function pointOnward(run: Run, stop: Stop | null, next: string): void {
  if (stop)
    run.report({
      stopped: `${stop.reason} Ask the user how to go on.`,
      next: `${stop.fix}, if they want to spend more`,
    });
  else if (run.job.review?.verdict !== "BLOCKED") run.report({ next });
}
