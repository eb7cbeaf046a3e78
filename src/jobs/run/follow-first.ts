// `delegate --after`: a job that starts from the result of another, the first.
import { advice } from "../../advice.ts";
import { ClaudorError, EXIT } from "../../errors.ts";
import { pin } from "../../git/pins.ts";
import { ringBell } from "../../store/bell.ts";
import { mergeTrees } from "../../workspace/merge.ts";
import { repoOf } from "../change/job-workspace.ts";
import { takeUserEdits } from "../change/opened-copy.ts";
import { latestOfWork } from "../change/prerequisites.ts";
import { isActive, type Job, treesOf } from "../job.ts";
import { checksFailed } from "../outcome.ts";
import { getJob, updateJob } from "../records.ts";
import { waitForJob } from "./wait.ts";

/** Throws for an ended job that nothing can be built on. A person who applied it all the same has settled that. */
export function requireSoundFirst(first: Job): void {
  if (isActive(first) || (first.applied && !first.in_place)) return;
  // A conflict is with the checkout, and no fault of the result.
  const failed = checksFailed({ ...first, conflicts: [] }) && "did not pass its checks";
  const trouble = first.discarded ? "was discarded" : first.error ? `ended as ${first.state}` : failed;
  if (!trouble) return;
  throw new ClaudorError("first_failed", `Job ${first.id} ${trouble}, so nothing was started after it.`, {
    fix: first.discarded
      ? "Delegate the task without --after."
      : advice`Put it right (\`${{ op: "result", job: first.id }}\` says how), then start or resume this one.`,
    exit: EXIT.no,
  });
}

/** Waits for the first job, and for any that resumes it meanwhile. Then its result joins this job's base. */
export async function followFirst(job: Job, signal: AbortSignal): Promise<void> {
  if (!job.runtime.waiting || !job.runtime.after) return;
  let first = latestOfWork(getJob(job.runtime.after));
  while (isActive(first)) {
    updateJob(job.id, { phase: `waiting for job ${first.id}` });
    ringBell();
    const ended = await waitForJob(first.id, { signal });
    signal.throwIfAborted();
    first = latestOfWork(ended);
  }
  first = await takeUserEdits(first);
  requireSoundFirst(first);

  const repo = await repoOf(job);
  const { base, tree, snapshot } = treesOf(first);
  // Its own base may hold the result of a job before it, which the checkout lacks as well.
  const merged = await mergeTrees(repo, first.runtime.after ? snapshot.tree : base, treesOf(job).base, tree);
  const clashes = merged.conflicts.length > 0;
  const start = clashes ? tree : merged.tree;
  await pin(repo, job.id, { base: start });
  updateJob(job.id, ({ warnings }) => ({
    base: start,
    tree: start,
    phase: null,
    warnings: clashes
      ? [
          ...warnings,
          `It started from the files of job ${first.id} alone, since your newer edits conflict with them.`,
        ]
      : warnings,
    runtime: { after: first.id, afterTree: tree, waiting: false, resetToTree: start },
  }));
}
