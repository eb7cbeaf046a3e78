import { TRY_AGAIN } from "../../advice.ts";
import { ClaudorError } from "../../errors.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { type Job, treesOf } from "../../jobs/job.ts";
import { standingOf } from "../../jobs/proof.ts";
import { getJob } from "../../jobs/records.ts";
import { type JobContext, type JobRunner, readTask } from "../../jobs/run/context.ts";
import { takeTurn } from "../../jobs/run/take-turn.ts";
import { listSome } from "../../text/count.ts";
import { filesHolding } from "../../workspace/edit-tree.ts";
import { withConflictMarkers } from "../../workspace/merge.ts";
import { brief, proofFailed } from "./brief.ts";
import type { DelegateParams } from "./kind.ts";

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
  let prompt = brief(run.job, readTask(run.job), params, previous);
  for (let round = 0; ; round++) {
    const before = run.job.tree;
    await takeTurn(run, prompt);
    afterTurn?.(run.job);
    await requireResolved(run.job, params.unresolved ?? []);
    await holdIfTiedToCopy(run);
    if (!checker) return;
    if (run.job.files.length === 0)
      return run.report({ stopped: "It changed nothing, so there was nothing to check." });
    const isLast = round === params.fixRounds || (round > 0 && run.job.tree === before);
    await checker.check();
    const { proof } = run.job;
    if (isLast || !proof || standingOf(proof) !== "failed") return;
    run.update({ proof: null });
    run.report({ fix_rounds: round + 1 });
    prompt = proofFailed(proof);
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
