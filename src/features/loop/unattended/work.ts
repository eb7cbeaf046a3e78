// The loop with an agent in the host's place. Every step is a job that records its own outcome, so a run that is
// killed goes on from the records.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { advice, flagsOf, suggestsTryingAgain } from "../../../advice.ts";
import { addUsage } from "../../../agents/usage.ts";
import type { Settings } from "../../../config/settings.ts";
import { loadSettings } from "../../../config/settings.ts";
import type { Failure } from "../../../errors.ts";
import { adviceOf, ClaudorError, fixed } from "../../../errors.ts";
import { type Job, treesOf } from "../../../jobs/job.ts";
import type { ProofOrder } from "../../../jobs/proof.ts";
import { childrenOf, threadOf } from "../../../jobs/records.ts";
import type { Review } from "../../../jobs/review.ts";
import { adoptChange, childRequest, waitForChild } from "../../../jobs/run/children.ts";
import type { JobContext, JobRunner } from "../../../jobs/run/context.ts";
import { threadFile } from "../../../store/paths.ts";
import { DEFAULT_LOG } from "../../../verify/approvals/record.ts";
import { authorshipOf } from "../../../verify/authorship/code.ts";
import { proofOrder } from "../../../verify/proof/order.ts";
import { scopeFrom } from "../../../verify/scope.ts";
import { logConfig, withLimits } from "../config.ts";
import type { UnattendedParams } from "../kind.ts";
import { appendToLog, workerLines } from "../log.ts";
import type { Loop } from "../loop.ts";
import type { NextStep, Phase } from "../next-step.ts";
import { nextStep } from "../next-step.ts";
import { DEFAULT_PLAN } from "../plan.ts";
import { lastBuildJob, loops, readLoop } from "../records.ts";
import { startBuild } from "../steps/build.ts";
import { startInspection } from "../steps/inspect.ts";
import { startProof } from "../steps/proof.ts";
import { startPlanReview } from "../steps/review-plan.ts";
import type { Step } from "../steps/step.ts";
import { proofOf } from "../steps/step.ts";
import type { Draft } from "./planner.ts";
import { answersLastReview, readDraft, startPlanning } from "./planner.ts";

/** How far the run has come. The step's snapshot is the builder's latest tree. */
interface Progress extends Step {
  draft: Draft | null;
  build?: Job;
}

export const unattendedWork: JobRunner<"loop"> = async (run, params) => {
  const key = openLoop(run.job, params.config, await loadSettings(run.job.repo));
  for (let isFirst = true; ; isFirst = false) {
    const progress = await readProgress(run, key, params);
    await showProgress(run, progress);
    const next = await decide(progress);
    // Running it again is how the user says that a blocked reviewer may try again.
    const phase = (isFirst && next.retry) || next.phase;
    if (phase === "done" || phase === "stopped") return conclude(run, progress, next);

    if (phase === "inspect" && isApprovedInVain(progress))
      return conclude(run, progress, { ...next, phase: "stopped" });

    const job = await startStep(phase, progress, params);
    const name = job.kind === "plan" ? "planning" : job.role;
    run.phase(`${name}${job.agent ? ` by ${job.agent}` : ""}, job ${job.id}`);
    const { error } = await waitForChild(run, job);
    if (error) throw stepFailed(name, error);
  }
};

/** The same records for every job of the run, with the configuration of the latest. Returns their key. */
function openLoop({ thread }: Job, config: Loop, settings: Settings): string {
  const key = `job:${thread}`;
  const before = loops.get(key);
  const start = before ?? { ...config, key, id: thread, plan: join(threadFile(thread), DEFAULT_PLAN) };
  const { root, host, host_model, reviewers, builder, inspectors, proof } = config;
  const log = config.log ?? start.log ?? join(threadFile(thread), DEFAULT_LOG);
  const loop = {
    ...withLimits(start, config.limits),
    root,
    host,
    host_model,
    reviewers,
    builder,
    inspectors,
    proof,
    log,
  };
  mkdirSync(threadFile(thread), { recursive: true, mode: 0o700 });
  loops.set(key, loop);
  logConfig(loop, settings, before);
  return key;
}

async function readProgress(run: JobContext, key: string, params: UnattendedParams): Promise<Progress> {
  const stored = (await readLoop(key)) as Loop;
  const draft = readDraft(run.job, stored.plan as string);
  // The plan's author is whoever wrote it, although a later run may name another planner.
  const author = draft && { host: draft.job.agent, host_model: draft.job.observed_model ?? draft.job.model };
  const loop = { ...stored, ...author };
  const build = lastBuildJob(loop);
  const { source, settings } = await childRequest(run, build?.tree ?? undefined);
  const { limits, allowUnverified } = params;
  const start = { tree: treesOf(run.job).snapshot.tree, at: run.job.created_at };
  const scope = await scopeFrom(source, loop.base ?? start, "the run began");
  return { loop, source, scope, settings, limits, allowUnverified, parent: run.job, draft, build };
}

/** Approvals use up no rounds, so nothing else would stop a run whose approvals never count. */
function isApprovedInVain({ loop, scope }: Progress): boolean {
  const onTheseFiles = loop.inspections.filter(({ tree }) => tree === scope.tree);
  return onTheseFiles.filter(({ review }) => review?.verdict === "APPROVED").length > 1;
}

function decide(progress: Progress): Promise<NextStep> {
  const { loop, scope, draft, build, allowUnverified } = progress;
  return nextStep(loop, {
    plan: draft,
    scope,
    built: !!build?.files.length,
    build: build?.error ? build : undefined,
    allowUnverified,
  });
}

async function startStep(
  phase: Phase,
  progress: Progress,
  { planner, access }: UnattendedParams,
): Promise<Job> {
  const { loop, settings, draft, build } = progress;
  if (!draft || (phase === "revise" && !answersLastReview(draft, loop)))
    return startPlanning(progress, planner, draft);
  if (phase === "review" || phase === "revise") {
    const fresh = loop.reviews.at(-1)?.state !== "failed";
    return startPlanReview(progress, draft, { feedback: draft.feedback, fresh });
  }
  if (phase === "build" || phase === "fix") return startBuild(progress, draft, { ...access, feedback: null });
  // An inspection that a failed proof cancels would spend turns beyond the announced budget.
  if (phase === "proof" || (await proofOf(progress)) === "missing")
    return startProof(
      progress,
      proofOrder(loop.proof, settings) as ProofOrder,
      build?.base ?? progress.scope.base.tree,
    );
  const authorship = authorshipOf(build as Job);
  return startInspection(progress, {
    authorship,
    plan: draft,
    feedback: null,
  });
}

function stepFailed(name: string, error: Failure): ClaudorError {
  const own = adviceOf(error);
  const before = suggestsTryingAgain(own) ? "" : advice`${own} `;
  return ClaudorError.from({
    ...error,
    message: `The ${name} step failed: ${error.message}`,
    ...fixed(advice`${before}The same \`${{ op: "loop run" }}\` goes on from here.`),
  });
}

/** The run's own record shows the change so far, so that nothing is hidden if it stops here. */
async function showProgress(run: JobContext<"loop">, { loop, build }: Progress): Promise<void> {
  const steps = threadOf(run.job).flatMap(childrenOf);
  run.update({ usage: steps.map(({ usage }) => usage).reduce(addUsage, null) });
  run.report({ plan: loop.plan, log: loop.log });
  if (!build) return run.report({ adopted: null });
  const proof = loop.proved?.tree === build.tree ? loop.proved : null;
  await adoptChange(run, build, { proof, review: null });
}

function conclude(
  run: JobContext,
  { loop, draft }: Progress,
  { phase, reason, allowance, retry }: NextStep,
): void {
  const done = phase === "done";
  appendToLog(loop, done ? "Loop ended" : "Loop stopped", [
    ...(draft ? workerLines(draft.job, "Planner") : []),
    reason,
  ]);
  run.update({
    answer: `${done ? `${reason}\n` : ""}Plan: ${loop.plan}\nLog: ${loop.log}`,
    review: lastWord(loop, done),
  });
  const how = allowance
    ? `To go on, run it again with ${flagsOf(allowance).join(" ")}.`
    : retry
      ? "Run it again to retry."
      : "--fresh starts over.";
  if (!done) run.report({ stopped: `${reason} ${how}` });
}

/** A run that stopped shows what is open, and never an approval. */
function lastWord({ inspections, reviews }: Loop, done: boolean): Review | null {
  const review = (inspections.at(-1) ?? reviews.at(-1))?.review;
  return review && (done || review.verdict !== "APPROVED") ? review : null;
}
