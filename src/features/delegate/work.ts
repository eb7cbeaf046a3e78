import { TRY_AGAIN } from "../../advice.ts";
import { ClaudorError } from "../../errors.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { type Job, sessionHasBegun, treesOf } from "../../jobs/job.ts";
import { latestProof } from "../../jobs/outcome.ts";
import { type Proof, standingOf } from "../../jobs/proof.ts";
import { getJob } from "../../jobs/records.ts";
import { type JobContext, type JobRunner, readTask } from "../../jobs/run/context.ts";
import type { Takeover } from "../../jobs/run/out-of-usage.ts";
import { takeTurn } from "../../jobs/run/take-turn.ts";
import { listSome } from "../../text/count.ts";
import { paragraphs } from "../../verify/review/prompts.ts";
import { filesHolding } from "../../workspace/edit-tree.ts";
import { withConflictMarkers } from "../../workspace/merge.ts";
import { brief, proofFailed, questionIn } from "./brief.ts";
import type { DelegateParams } from "./kind.ts";
import { checkSuccessor, storySoFar, withOfferToTakeOver } from "./take-over.ts";

/** A job in which an agent makes a change. */
export type TaskKind = "delegate" | "build";

export function isTask(job: Job): job is Job<TaskKind> {
  return job.kind === "delegate" || job.kind === "build";
}

export const delegateWork: JobRunner<"delegate"> = async (run, params) => {
  await makeChange(run, params);
  if (params.apply) await (await import("../landing/apply-if-passed.ts")).applyIfPassed(run);
};

/** The agent's turn, then the checks, with a fix round for each failed proof. */
export async function makeChange(
  run: JobContext<TaskKind>,
  params: DelegateParams,
  afterTurn?: (job: Job) => void,
): Promise<void> {
  const previous = run.job.resumed_from ? getJob(run.job.resumed_from) : null;
  await using checker =
    params.proof || params.reviewer ? (await import("./checks.ts")).checker(run, params) : null;
  let failed: Proof | null = null;
  const opening = async (): Promise<string> => {
    const proof = failed ?? (previous && latestProof(previous));
    const story = sessionHasBegun(run.job) ? null : await storySoFar(run.job, proof);
    return paragraphs(
      brief(run.job, readTask(run.job), params, previous, story),
      failed && proofFailed(failed),
    );
  };
  // Those in a race were named to be compared.
  const isEntrant = !!run.job.parent && run.job.kind === "delegate";
  const takeover: Takeover = {
    prompt: opening,
    check: (successor) => checkSuccessor(run.job, successor, params),
  };
  for (let round = 0; ; round++) {
    const before = run.job.tree;
    const { answer } = await takeTurn(run, failed ? proofFailed(failed) : await opening(), {
      takeover: isEntrant ? undefined : takeover,
    }).catch(async (error) => {
      throw await withOfferToTakeOver(error, run.job, params);
    });
    afterTurn?.(run.job);
    await requireResolved(run.job, params.unresolved ?? []);
    await holdIfTiedToCopy(run);
    const question = questionIn(answer);
    if (question) return void run.update({ question });
    if (!checker) return;
    if (run.job.files.length === 0)
      return run.report({ stopped: "It changed nothing, so there was nothing to check." });
    const isLast = round === params.fixRounds || (round > 0 && run.job.tree === before);
    await checker.check();
    const { proof } = run.job;
    if (isLast || !proof || standingOf(proof) !== "failed") return;
    run.update({ proof: null });
    run.report({ fix_rounds: round + 1 });
    failed = proof;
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
