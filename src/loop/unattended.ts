// The loop with an agent in the host's place. Every step is a job that records its own outcome, so a run that is
// killed goes on from the records.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Limits, proofOrder } from "../delegate/options.ts";
import { ClaudorError } from "../errors.ts";
import { recordChange } from "../jobs/capture.ts";
import type { Worker } from "../jobs/choose-agent.ts";
import type { Job } from "../jobs/job.ts";
import { partRequest, waitForParts } from "../jobs/parts.ts";
import type { ProofOrder } from "../jobs/prove.ts";
import { familyOf } from "../jobs/records.ts";
import { type Run, readTask, type Work } from "../jobs/run.ts";
import { startJob } from "../jobs/start.ts";
import { takeTurn } from "../jobs/take-turn.ts";
import { addUsage } from "../jobs/usage.ts";
import { checkObservedModel } from "../review/independence.ts";
import { threadFile } from "../store/paths.ts";
import type { Source } from "../workspace/snapshot.ts";
import { authorsOf } from "./authorship.ts";
import { type BuilderFlags, lastBuildJob, startBuild } from "./build.ts";
import { openFindings, planRounds } from "./caps.ts";
import { codeChanges } from "./code.ts";
import { startInspection } from "./inspect.ts";
import { appendToLog, DEFAULT_LOG, workerLines } from "./log.ts";
import { type Loop, loops } from "./loop.ts";
import { type NextStep, nextStep } from "./next-step.ts";
import { logTerms } from "./open.ts";
import { DEFAULT_PLAN, type Plan, sha256 } from "./plan.ts";
import { planningPrompt, readRevision, revisionPrompt } from "./prompts.ts";
import { startProof } from "./proof.ts";
import { readLoop } from "./records.ts";
import { startPlanReview } from "./review-plan.ts";
import { requestFor, type Step } from "./step.ts";

export interface UnattendedParams {
  terms: Loop;
  planner: Worker;
  access: BuilderFlags;
  /** For each step. */
  limits: Limits;
  allowUnverified?: boolean;
}

export const unattendedWork: Work<UnattendedParams> = async (run, params) => {
  const { key } = openLoop(run.job, params.terms);
  for (;;) {
    const stored = (await readLoop(key)) as Loop;
    const draft = readDraft(run.job, stored);
    const loop = { ...stored, host_model: draft?.model ?? stored.host_model };
    const build = lastBuildJob(loop);
    const { source, settings } = await partRequest(run, build?.tree ?? undefined);
    const step: Step = { ...params, loop, source: source as Source, settings, parent: run.job };
    const { repo, snapshot } = step.source;
    const changes = (tree: string): Promise<string[]> => codeChanges(repo, loop, tree, snapshot.tree);
    const next = await nextStep(loop, { root: repo.cwd, plan: draft, changes, built: !!build?.files.length });
    await showProgress(run, step, build);
    if (next.phase === "done" || next.phase === "stopped") return conclude(run, loop, next);

    const job = await startStep(run, step, next, { ...params, draft, build });
    run.phase(`${job.role === "ask" ? "plan" : job.role} by ${job.agent ?? "a panel"}, job ${job.id}`);
    const [{ error, role }] = (await waitForParts(run, [job])) as [Job];
    if (!error) continue;
    const fix = `${error.code === "cancelled" ? "" : `${error.fix.replace(/claudor resume \w+/, "").trim()} `}The same \`claudor loop run\` goes on from here.`;
    throw ClaudorError.from({
      ...error,
      message: `The ${role === "ask" ? "planning" : role} step failed: ${error.message}`,
      fix: fix.trim(),
    });
  }
};

/** The same records for every job of the run, with the terms of the latest. */
function openLoop(job: Job, terms: Loop): Loop {
  const key = `job:${job.thread}`;
  const before = loops.get(key);
  const { host, host_model, reviewers, builder, inspectors, proof, limits } = terms;
  const folder = threadFile(job.thread);
  const start = before ?? {
    ...terms,
    key,
    id: job.thread,
    plan: join(folder, DEFAULT_PLAN),
    log: terms.log ?? join(folder, DEFAULT_LOG),
  };
  const roundsWhenRaised =
    limits.rounds > start.limits.rounds ? planRounds(start).length : start.roundsWhenRaised;
  const loop = {
    ...start,
    host,
    host_model,
    reviewers,
    builder,
    inspectors,
    proof,
    limits,
    roundsWhenRaised,
  };
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  loops.set(key, loop);
  logTerms(loop, before);
  return loop;
}

interface Draft extends Plan {
  feedback: string | null;
  model: string | null;
  /** The review whose findings it answers. */
  answers: string | null;
}

interface PlanningParams {
  answers: string | null;
}

export const planningWork: Work<PlanningParams> = async (run) => {
  const { answer } = await takeTurn(run, readTask(run.job));
  checkObservedModel(run.job);
  if (readRevision(answer).text === "")
    throw new ClaudorError("no_result", "The planner's reply holds no plan.", {
      fix: "See `claudor logs <id>`.",
    });
};

const plannerJobs = (job: Job): Job[] => familyOf(job).filter(({ inner }) => inner.work.name === "plan");

/** The planner's latest finished answer. It is also kept as a file, for the user. */
function readDraft(job: Job, loop: Loop): Draft | null {
  const last = plannerJobs(job).findLast(({ state }) => state === "done");
  if (!last) return null;
  const { text, feedback } = readRevision(last.answer ?? "");
  const path = loop.plan as string;
  writeFileSync(path, `${text}\n`, { mode: 0o600 });
  return {
    path,
    text,
    sha256: sha256(text),
    feedback,
    model: last.observed_model,
    ...(last.inner.work.params as PlanningParams),
  };
}

function startStep(
  run: Run,
  step: Step,
  { phase }: NextStep,
  state: UnattendedParams & { draft: Draft | null; build?: Job },
): Promise<Job> {
  const { loop } = step;
  const { draft, build } = state;
  const lastReview = planRounds(loop).at(-1)?.job ?? null;
  // A planner may answer the findings without changing the plan.
  if (!draft || (phase === "revise" && draft.answers !== lastReview)) {
    const previous = plannerJobs(run.job).at(-1);
    return startJob({
      ...requestFor(step),
      role: "ask",
      title: `Plan: ${run.job.title}`,
      task: draft
        ? revisionPrompt(draft.text, openFindings(loop))
        : planningPrompt(readTask(run.job), loop.proof as string),
      work: { name: "plan", params: { answers: lastReview } satisfies PlanningParams },
      worker: state.planner,
      place: "workspace",
      previous: previous?.agent === state.planner.agent ? previous : undefined,
      patch: { inner: step.limits },
    });
  }
  if (phase === "review" || phase === "revise")
    return startPlanReview(step, draft, { feedback: draft.feedback, fresh: true });
  if (phase === "proof") return startProof(step, proofOrder(loop.proof, step.settings) as ProofOrder);
  if (phase !== "inspect" || !build) return startBuild(step, draft, { ...state.access, feedback: null });
  const authors = authorsOf(build);
  const authorship = new Map(build.files.map(({ path }) => [path, authors]));
  return startInspection(step, { base: loop.base?.tree as string, authorship, plan: draft.text });
}

/** The run's own record shows the change so far, so that nothing is hidden if it stops here. */
async function showProgress(run: Run, { loop, source }: Step, build?: Job): Promise<void> {
  const steps = familyOf(run.job).filter(
    ({ parent }) => parent && familyOf(run.job).some(({ id, role }) => id === parent && role === "loop"),
  );
  run.update({ usage: steps.map(({ usage }) => usage).reduce(addUsage, null) });
  run.report({ plan: loop.plan, log: loop.log, winner: build?.id ?? null });
  if (build?.base && build.tree)
    run.update({ ...(await recordChange(run.job, source.repo, build.base, build.tree)), proof: build.proof });
}

function conclude(run: Run, loop: Loop, { phase, reason, next }: NextStep): void {
  const last = loop.inspections.at(-1);
  const review = (
    last
      ? last.tree === run.job.tree || last.review?.verdict !== "APPROVED"
        ? last
        : undefined
      : loop.reviews.at(-1)
  )?.review;
  const plannedBy = plannerJobs(run.job).at(-1);
  appendToLog(loop, phase === "done" ? "Loop ended" : "Loop stopped", [
    ...(plannedBy ? workerLines(plannedBy, "Planner") : []),
    reason,
  ]);
  run.update({
    answer: `${phase === "done" ? `${reason}\n` : ""}Plan: ${loop.plan}\nLog: ${loop.log}`,
    review: phase === "done" || review?.verdict !== "APPROVED" ? (review ?? null) : null,
  });
  const more = next.match(/--(rounds|max-\S+) \d+/)?.[0];
  if (phase === "stopped")
    run.report({
      stopped: `${reason.replace(" Ask the user how to go on.", "")}${more ? ` To go on, run it again with ${more}.` : ""}`,
    });
}
