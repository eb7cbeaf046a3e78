import { ClaudorError } from "../errors.ts";
import type { Worker } from "../jobs/choose-agent.ts";
import type { Job } from "../jobs/job.ts";
import { repoOf } from "../jobs/job-workspace.ts";
import { saidNo } from "../jobs/outcome.ts";
import { partRequest, waitForParts } from "../jobs/parts.ts";
import { prove } from "../jobs/prove.ts";
import { getJob, threadOf } from "../jobs/records.ts";
import { type Run, readTask, type Work } from "../jobs/run.ts";
import { revertedByJob } from "../jobs/set-aside-work.ts";
import { takeTurn } from "../jobs/take-turn.ts";
import { observedVendor } from "../review/independence.ts";
import { inspectionPrompt } from "../review/prompts.ts";
import { withConflictMarkers } from "../workspace/merge.ts";
import { brief, proofFailed } from "./brief.ts";
import type { Checks } from "./options.ts";

export interface DelegateParams extends Checks {
  /** Files in which a rebase left conflict markers. */
  unresolved?: string[];
  /** Whether the workspace was made again since the agent last saw it. */
  refreshed?: boolean;
}

export const delegateWork: Work<DelegateParams> = async (run, params) => {
  await makeChange(run, params);
  if (params.apply) await applyIfPassed(run);
};

/** The agent's turn, then the proof and the inspection side by side, with a fix round for each failed proof. */
export async function makeChange(
  run: Run,
  params: DelegateParams,
  afterTurn?: (job: Job) => void,
): Promise<void> {
  const previous = run.job.resumed_from ? getJob(run.job.resumed_from) : null;
  let prompt = brief(run.job, readTask(run.job), params, previous);
  for (let round = 0; ; round++) {
    await takeTurn(run, prompt);
    afterTurn?.(run.job);
    await requireResolved(run.job, params.unresolved ?? []);
    const inspection =
      params.reviewer && run.job.files.length > 0 ? await startInspection(run, params.reviewer) : null;
    const proof = params.proof && (await prove(run, params.proof));
    const failed = proof?.passed === false;
    if (inspection) await finishInspection(run, inspection, { cancel: failed });
    if (run.job.review?.independence === "unverified" && !params.allowUnverified) {
      run.report({ stopped: "A model could not be identified, so this is no independent inspection." });
    }
    if (!failed || round === params.fixRounds) return;
    run.update({ proof: null });
    run.report({ fix_rounds: round + 1 });
    prompt = proofFailed(proof);
  }
}

export async function applyIfPassed(run: Run): Promise<void> {
  if (saidNo(run.job) || run.job.files.length === 0 || run.job.in_place) return;
  if ((await revertedByJob(run.job)).length > 0) {
    return run.report({
      stopped: "It was not applied unread, since it takes away uncommitted work of yours.",
    });
  }
  run.signal.throwIfAborted();
  run.phase("applying");
  const { landChange } = await import("../jobs/apply.ts");
  await landChange(run.job, await repoOf(run.job));
  run.phase(null);
}

async function requireResolved(job: Job, unresolved: string[]): Promise<void> {
  const marked =
    unresolved.length > 0 ? await withConflictMarkers(await repoOf(job), job.tree as string, unresolved) : [];
  if (marked.length === 0) return;
  throw new ClaudorError("unresolved", `The agent left conflict markers in ${marked.join(", ")}.`, {
    fix: "claudor resume <id>",
  });
}

async function startInspection(run: Run, reviewer: Worker): Promise<Job> {
  const { base, tree, title } = run.job as Job & { base: string; tree: string };
  const turns = threadOf(run.job);
  const intent = turns.map(readTask).filter(Boolean).join("\n\n");
  const authors = turns.filter(({ inner }) => inner.heard === "now").map(observedVendor);
  const { startReview } = await import("../review/review-job.ts");
  return startReview(
    { ...(await partRequest(run, tree)), role: "inspect", title, task: inspectionPrompt({ intent }) },
    { seats: [{ worker: reviewer }], order: { authors, diff: { from: base, to: tree } } },
  );
}

async function finishInspection(run: Run, started: Job, { cancel }: { cancel: boolean }): Promise<void> {
  if (!cancel) run.phase(`waiting for the inspection by ${started.agent}`);
  const [{ id, agent, model, observed_model, review, error }] = (await waitForParts(run, [started], {
    enough: () => cancel,
  })) as [Job];
  if (cancel) return;
  if (error) {
    const message = `The change is made, but its inspection by ${agent} failed: ${error.message}`;
    throw ClaudorError.from({ ...error, message, fix: error.fix.replaceAll(`resume ${id}`, "resume <id>") });
  }
  run.update({ review });
  run.report({ inspector: { id, agent, model, observed_model } });
}
