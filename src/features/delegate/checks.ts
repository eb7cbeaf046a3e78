// The proof and the inspection of a job's change, side by side.

import { ClaudorError } from "../../errors.ts";
import { recordChange } from "../../jobs/change/capture.ts";
import { clearCopy } from "../../jobs/change/clear-copy.ts";
import { repoOf, workspaceOf } from "../../jobs/change/job-workspace.ts";
import { liveInstructions, liveTurns } from "../../jobs/instructions.ts";
import { type Job, type ResolvedAgent, treesOf } from "../../jobs/job.ts";
import { changedTests } from "../../jobs/outcome.ts";
import type { Proof, ProofOrder } from "../../jobs/proof.ts";
import type { Review } from "../../jobs/review.ts";
import { childRequest, waitForChild } from "../../jobs/run/children.ts";
import type { JobContext } from "../../jobs/run/context.ts";
import { isSteered } from "../../jobs/steering/delivery.ts";
import { listSome } from "../../text/count.ts";
import { noteJudgement, noteProof } from "../../verify/approvals/note.ts";
import { findOpenFindings } from "../../verify/approvals/open-findings.ts";
import type { Given } from "../../verify/approvals/record.ts";
import { authorsOfJob } from "../../verify/authorship/code.ts";
import { type EarlyRun, proveBaseEarly } from "../../verify/proof/controls.ts";
import { type ProofHistory, prove } from "../../verify/proof/prove.ts";
import { type HeadStart, headStart } from "../../verify/proof/ready-copy.ts";
import { inspectBesideProof } from "../../verify/proof-beside-review.ts";
import type { ReviewOrder } from "../../verify/review/kind.ts";
import { inspectionPrompt, paragraphs } from "../../verify/review/prompts.ts";
import { type CodeScope, scopeFrom, summaryOf } from "../../verify/scope.ts";
import { mixTrees } from "../../workspace/edit-tree.ts";
import { resetWorkspace } from "../../workspace/workspace.ts";
import type { DelegateParams } from "./kind.ts";
import { conversationBehind } from "./take-over.ts";
import type { TaskKind } from "./work.ts";

export interface Checker extends AsyncDisposable {
  /** For when the agent has started, whose launch it would slow. */
  proveBase(): void;
  /** For when it has finished. What this returns is disposed of after the `check`, or in its place. */
  startAhead(tree: Promise<string>): AsyncDisposable | undefined;
  /** Records its findings. */
  check(run: JobContext<TaskKind>): Promise<void>;
}

export function checker(whole: JobContext<TaskKind>, params: DelegateParams): Checker {
  const { proof: order, reviewer } = params;
  const base = params.proofBase ?? treesOf(whole.job).base;
  let early: EarlyRun | undefined;
  const proveBase = (): void => {
    if (order && order.controls !== "none") early ??= proveBaseEarly(whole, order, base);
  };
  let ahead: HeadStart | undefined;
  const startAhead = (tree: Promise<string>): HeadStart | undefined => {
    ahead = order && early?.isOver() ? headStart(whole, order, tree) : undefined;
    return ahead;
  };
  const history: ProofHistory = { failedOn: new Set() };

  async function proveChange(run: JobContext, order: ProofOrder): Promise<Proof> {
    const attempt = (): ReturnType<typeof prove> =>
      prove(run, order, {
        base,
        tree: treesOf(run.job).tree,
        history,
        early: early?.giveWay(),
        headStart: ahead,
      });
    const { proof, treeAfter } = await attempt();
    return (await takeFixes(run, proof, treeAfter)) ? (await attempt()).proof : proof;
  }

  async function proveAndRecord(run: JobContext, order: ProofOrder): Promise<Proof> {
    const proof = await proveChange(run, order);
    run.update({ proof });
    return proof;
  }

  async function check(run: JobContext<TaskKind>): Promise<void> {
    if (!reviewer) return void (order && (await proveAndRecord(run, order)));
    let inspection: Job | undefined;
    let given: Given | undefined;
    const inspect = async (side: JobContext, proof: Proof | null): Promise<Review> => {
      const open = await stillOpen(run.job);
      given = open.given;
      const started = await startInspection(side, reviewer, { proof, earlier: open.earlier });
      if (!order) run.phase(`waiting for the inspection by ${started.agent}`);
      inspection = await waitForChild(side, started);
      return verdictOf(inspection);
    };
    const review = order
      ? await inspectBesideProof(run, {
          tree: treesOf(run.job).tree,
          async prove() {
            const proof = await proveAndRecord(run, order);
            if (proof.passed) run.phase(`waiting for the inspection by ${reviewer.agent}`);
            return proof;
          },
          inspect,
          proofFirst: changedTests(run.job).length > 0,
        })
      : await inspect(run, null);
    if (!review || !inspection || isSteered(run)) return;
    const { id, agent, model, observed_model } = inspection;
    run.update({ review });
    await noteForGate(run.job, { review, given }, params);
    run.report({ inspector: { id, agent, model, observed_model } });
    if (review.independence === "unverified" && review.verdict !== "BLOCKED" && !params.allowUnverified)
      run.report({ stopped: "A model could not be identified, so this is no independent inspection." });
  }

  return { proveBase, startAhead, check, [Symbol.asyncDispose]: async () => early?.[Symbol.asyncDispose]() };
}

/** What a proof such as `eslint --fix && …` does to the job's own files joins its change, to be proved as it is. */
async function takeFixes(run: JobContext, { rewrote, tree }: Proof, treeAfter: string): Promise<boolean> {
  const { job } = run;
  const own = new Set(job.files.map(({ path }) => path));
  if (!job.workspace || rewrote.length === 0 || !rewrote.every((path) => own.has(path))) return false;
  const repo = await repoOf(job);
  const fixed = await mixTrees(repo, tree, treeAfter, rewrote);
  const change = await recordChange(job, repo, treesOf(job).base, fixed);
  if (change.files?.length === 0) {
    await recordChange(job, repo, treesOf(job).base, tree);
    return false;
  }
  await clearCopy(job, async () => {
    run.update({ ...change, runtime: { resetToTree: fixed } });
    await resetWorkspace(workspaceOf(job, repo), fixed);
    run.update({ runtime: { resetToTree: null } });
  });
  run.warn(
    `The proof rewrote ${listSome(rewrote)}. The change has those edits, and was proved again with them.`,
  );
  return true;
}

async function startInspection(
  run: JobContext,
  reviewer: ResolvedAgent,
  { proof, earlier }: Pick<ReviewOrder, "proof" | "earlier">,
): Promise<Job> {
  const { title } = run.job;
  const { base, tree } = treesOf(run.job);
  const intent = paragraphs(conversationBehind(run.job), ...liveInstructions(run.job));
  const authors = authorsOfJob(run.job);
  const { startReview } = await import("../../verify/review/review-job.ts");
  return startReview({
    ...(await childRequest(run, tree)),
    kind: "review",
    role: "inspect",
    title,
    task: inspectionPrompt({ intent }),
    params: {
      members: [{ worker: reviewer }],
      order: {
        authors,
        scope: summaryOf(await scopeOfJob(run.job)),
        diff: { from: base, to: tree },
        proof,
        earlier,
      },
    },
    result: {},
  });
}

/** Adds what other commands have left open on the files that the job changes. */
async function stillOpen(job: Job): Promise<Pick<ReviewOrder, "earlier"> & { given: Given }> {
  const { findings: known = [], answers = null } = ownFindings(job) ?? {};
  const { snapshot, base, tree } = treesOf(job);
  const sees = (path: string): boolean => job.files.some((file) => file.path === path || file.from === path);
  const { others, given } = await findOpenFindings(await repoOf(job), {
    ...snapshot,
    base,
    tree,
    known,
    sees,
  });
  return { earlier: { findings: [...known, ...others], answers }, given };
}

/** What inspections of this work have raised since its last approval, and what the builder has said since. */
function ownFindings(job: Job): ReviewOrder["earlier"] {
  const turns = liveTurns(job);
  const last = turns.findLastIndex(({ review }) => review && review.verdict !== "BLOCKED");
  if (turns[last]?.review?.verdict === "APPROVED" || last === -1) return undefined;
  const since = turns.slice(last);
  const answers = since.slice(1).map(({ answer }) => answer);
  return {
    findings: since.flatMap(({ review }) => review?.findings ?? []),
    answers: paragraphs(...answers) || null,
  };
}

async function scopeOfJob(job: Job): Promise<CodeScope> {
  const { snapshot, base, tree } = treesOf(job);
  const source = { repo: await repoOf(job), snapshot: { ...snapshot, tree } };
  return scopeFrom(source, { tree: base, at: job.created_at }, "the job began");
}

/** Once the change is applied, `check --code` finds its verdict and its proof by the files. */
async function noteForGate(
  job: Job,
  { review, given }: { review: Review; given?: Given },
  { allowUnverified = false, proof }: DelegateParams,
): Promise<void> {
  const repo = await repoOf(job);
  const { base, tree } = treesOf(job);
  const commit = review.scope?.base ?? null;
  const at = new Date().toISOString();
  if (job.proof) await noteProof(repo, job.proof, proof?.folder ?? job.spec.folder);
  await noteJudgement(repo, {
    by: "job",
    asker: job.thread,
    job: job.id,
    at,
    base,
    tree,
    commit,
    review,
    given,
    allowUnverified,
  });
}

function verdictOf({ agent, review, error }: Job): Review {
  if (error) {
    const message = `The change is made, but its inspection by ${agent} failed: ${error.message}`;
    throw ClaudorError.from({ ...error, message });
  }
  return review as Review;
}
