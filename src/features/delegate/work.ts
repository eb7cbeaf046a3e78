import { TRY_AGAIN } from "../../advice.ts";
import { ClaudorError } from "../../errors.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { type Job, type JobPatch, sessionHasBegun, treesOf } from "../../jobs/job.ts";
import { type Proof, standingOf } from "../../jobs/proof.ts";
import { splitQuestion } from "../../jobs/question.ts";
import { type JobContext, type JobRunner, readTask } from "../../jobs/run/context.ts";
import type { Takeover } from "../../jobs/run/out-of-usage.ts";
import { takeTurn } from "../../jobs/run/take-turn.ts";
import { closeToSteers, isSteered, unlessSteered } from "../../jobs/steering/delivery.ts";
import { OUTDATED } from "../../jobs/steering/steers.ts";
import { listSome } from "../../text/count.ts";
import { paragraphs } from "../../verify/review/prompts.ts";
import { filesHolding } from "../../workspace/edit-tree.ts";
import { withConflictMarkers } from "../../workspace/merge.ts";
import { brief, proofFailed } from "./brief.ts";
import type { DelegateParams } from "./kind.ts";
import { checkSuccessor, storySoFar, withOfferToTakeOver } from "./take-over.ts";

/** A job in which an agent makes a change. */
export type TaskKind = "delegate" | "build";

export function isTask(job: Job): job is Job<TaskKind> {
  return job.kind === "delegate" || job.kind === "build";
}

export const delegateWork: JobRunner<"delegate"> = (run, params) => makeChange(run, params);

/** The agent's turn, the checks and `--apply`, with another turn for each failed proof or late correction. */
export async function makeChange(
  run: JobContext<TaskKind>,
  params: DelegateParams,
  { afterTurn, forInspector }: { afterTurn?(job: Job): void; forInspector?: boolean } = {},
): Promise<void> {
  await using checker =
    params.proof || params.reviewer ? (await import("./checks.ts")).checker(run, params) : null;
  let failed: Proof | null = null;
  const opening = async (): Promise<string> => {
    const story = sessionHasBegun(run.job) ? null : await storySoFar(run.job, failed);
    return paragraphs(brief(run.job, readTask(run.job), params, story), failed && proofFailed(failed));
  };
  // Those in a race were named to be compared.
  const isEntrant = !!run.job.parent && run.job.kind === "delegate";
  const takeover: Takeover = {
    prompt: opening,
    check: (successor) => checkSuccessor(run.job, successor, params),
  };
  const turn = async (prompt: string): Promise<void> => {
    await using ahead = new AsyncDisposableStack();
    const { answer } = await takeTurn(run, prompt, {
      takeover: isEntrant ? undefined : takeover,
      steerable: true,
      onLaunch: checker?.proveBase,
      onFinish: (tree) => void ahead.use(checker?.startAhead(tree)),
    }).catch(async (error) => {
      throw await withOfferToTakeOver(error, run.job, params);
    });
    if (run.job.runtime.mending) run.update({ runtime: { mending: undefined } });
    afterTurn?.(run.job);
    await requireResolved(run.job, params.unresolved ?? []);
    await holdIfTiedToCopy(run);
    if (splitQuestion(answer).question) return;
    if (checker && run.job.files.length === 0)
      run.report({ stopped: "It changed nothing, so there was nothing to check." });
    else if (checker) await unlessSteered(run, checker.check);
  };

  await turn(await opening());
  for (let rounds = 0, before: string | null = null; ; ) {
    const { proof, tree } = run.job;
    if (proof && standingOf(proof) === "failed" && rounds < params.fixRounds && tree !== before) {
      run.update({ proof: null, runtime: { mending: proof } });
      run.report({ fix_rounds: ++rounds });
      [failed, before] = [proof, tree];
      await turn(proofFailed(proof));
      continue;
    }
    if (params.apply && !isSteered(run)) {
      const { applyIfPassed } = await import("../landing/apply-if-passed.ts");
      await unlessSteered(run, (side) => applyIfPassed(side, { forInspector }));
    }
    if (closeToSteers(run)) return;
    run.update(OUTDATED as JobPatch);
    [failed, before] = [null, null];
    // The corrections are all of the prompt.
    await turn("");
  }
}

/** Code that names the job's copy works there, and in a proof, until the copy is freed. */
async function holdIfTiedToCopy(run: JobContext): Promise<void> {
  const { workspace, tree, files } = run.job;
  if (!workspace || !tree) return;
  const paths = files.filter(({ status }) => status !== "deleted").map(({ path }) => path);
  const tied = await filesHolding(
    await repoOf(run.job),
    tree,
    paths,
    workspace.slice(0, workspace.lastIndexOf("/work/")),
  );
  const stopped =
    tied.length > 0
      ? `The change holds the path of the job's copy, which will be gone: ${listSome(tied)}.`
      : undefined;
  run.report({ stopped });
}

async function requireResolved(job: Job, unresolved: string[]): Promise<void> {
  const marked =
    unresolved.length > 0 ? await withConflictMarkers(await repoOf(job), treesOf(job).tree, unresolved) : [];
  if (marked.length === 0) return;
  throw new ClaudorError("unresolved", `The agent left conflict markers in ${marked.join(", ")}.`, {
    fix: TRY_AGAIN,
  });
}
