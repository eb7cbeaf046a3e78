// What the steps' supervisors share. Each records its own outcome, so nobody has to be waiting.
import { toFailure } from "../../../errors.ts";
import { pin } from "../../../git/pins.ts";
import { repoOf } from "../../../jobs/change/job-workspace.ts";
import type { JobContext } from "../../../jobs/run/context.ts";
import { appendToLog, type Line, reviewLines, UNVERIFIED_LINE, workerLines } from "../log.ts";
import type { Loop, LoopRef, Round, VerdictRound } from "../loop.ts";
import { nextActionAfter } from "../next-action.ts";
import { loops } from "../records.ts";

export type RoundEnding = Pick<Round, "state" | "error">;

/** Runs a step's work, and always hands its ending to `record`: a failure must void an earlier approval. */
export async function recording(
  work: () => Promise<unknown>,
  record: (ending: RoundEnding) => Promise<void>,
): Promise<void> {
  try {
    await work();
  } catch (error) {
    await record({ state: "failed", error: toFailure(error) });
    throw error;
  }
  await record({ state: "completed" });
}

/** Keeps trees from `git gc` for the loop, unless it has ended: nothing would release them. */
export async function pinForLoop(
  run: JobContext,
  ref: LoopRef,
  trees: Record<string, string>,
): Promise<void> {
  if (loops.get(ref.key)?.id === ref.id) await pin(await repoOf(run.job), ref.id, trees);
}

/** A verdict that was paid for is not lost to a log that cannot be written. */
export function logFromJob(run: JobContext, ...entry: Parameters<typeof appendToLog>): void {
  try {
    appendToLog(...entry);
  } catch (error) {
    run.warn(`The log could not be written: ${toFailure(error).message}`);
  }
}

export function logVerdict(
  run: JobContext<"review-plan" | "inspect">,
  loop: Loop,
  round: VerdictRound,
  lines: Line[],
): void {
  const { job } = run;
  const [what, who] = job.role === "review" ? ["Plan review", "Reviewer"] : ["Inspection", "Inspector"];
  const verdict = round.error ? "no verdict" : round.review?.verdict;
  logFromJob(run, loop, `${what}, round ${job.result.round}: ${verdict}`, [
    ...workerLines(job, who),
    ...lines,
    round.allowUnverified && UNVERIFIED_LINE,
    ...(round.review ? reviewLines(round.review) : []),
    ...job.warnings.map((warning) => `Note: ${warning}`),
    round.error?.message,
  ]);
}

/** Ends a host's result with what `loop status` would say. Nor is a verdict lost to a checkout that cannot be read. */
export async function pointOnward(run: JobContext, loop: Loop): Promise<void> {
  if (run.job.parent || loop.key.startsWith("job:")) return;
  const next = repoOf(run.job).then((repo) => nextActionAfter(run.job, repo, loop));
  run.report(await next.catch(() => ({ next: { op: "loop status" } as const })));
}
