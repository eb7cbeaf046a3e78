// `--apply`: a supervisor lands its own job's change, which nobody has read.

import { unfinishedCommands } from "../../agents/background/unfinished.ts";
import { git } from "../../git/git.ts";
import { pausedOperation } from "../../git/operation.ts";
import type { Repo } from "../../git/repo.ts";
import { describeGap, gapsIn, lostAmong } from "../../jobs/applied/still-applied.ts";
import { unappliedChange } from "../../jobs/change/apply.ts";
import { objectionOfRules } from "../../jobs/change/denied-change.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { gapsBeneath, inCheckoutBefore, unlandedBefore } from "../../jobs/change/prerequisites.ts";
import { lossesBy } from "../../jobs/change/reverted-work.ts";
import { emptiedRepositories } from "../../jobs/change/submodules.ts";
import { treesOf } from "../../jobs/job.ts";
import { branchName } from "../../jobs/landing.ts";
import { checksFailed, WORKTREE_NOTE } from "../../jobs/outcome.ts";
import { isYes, standingOf } from "../../jobs/proof.ts";
import type { JobContext } from "../../jobs/run/context.ts";
import { showPath } from "../../text/printable.ts";
import type { Snapshot } from "../../workspace/change-types.ts";
import { landJob, WORKING_FILES } from "./land-job.ts";
import { proofOrderOf } from "./prove-tree.ts";

/** With `forInspector`, a pass that is in doubt lands too, since the inspector reads the checkout. */
export async function applyIfPassed(run: JobContext, { forInspector = false } = {}): Promise<void> {
  const { job, signal } = run;
  const { proof, review, files, in_place } = job;
  const excused = forInspector && !!proof && standingOf(proof) === "doubted";
  if (checksFailed(excused ? { ...job, proof: null } : job) || in_place) return;
  if (job.warnings.some((text) => text.startsWith(WORKTREE_NOTE)))
    return run.report({ stopped: "It was not applied, since the agent left work in a worktree of its own." });
  if (files.length === 0) return;
  if (proof && !excused && !isYes(proof, review))
    return run.report({ stopped: "It was not applied unread, since it changed what proves it." });
  // A proof need not read the file that was being written.
  if (!review && !(forInspector && proof) && unfinishedCommands(job.warnings).length > 0)
    return run.report({
      stopped:
        "It was not applied unread, since a command did not run to its end and the change may be half made.",
    });
  const denied = objectionOfRules(job);
  if (denied) return run.report({ stopped: `It was not applied unread. ${denied}` });
  const [first] = unlandedBefore(job, await inCheckoutBefore(job));
  if (first)
    return run.report({ stopped: `It was not applied, since it builds on job ${first.id}, which is not.` });
  const [gap] = await gapsBeneath(job);
  if (gap)
    return run.report({
      stopped: `It was not applied unread, since it builds on job ${gap.job}. ${describeGap(gap)}`,
    });
  if ((await lossesBy(job)).reverted.length > 0)
    return run.report({
      stopped: "It was not applied unread, since it takes away uncommitted work of yours.",
    });
  const [emptied] = await emptiedRepositories(job);
  if (emptied)
    return run.report({
      stopped: `It was not applied unread, since it deletes every file of ${showPath(emptied)}, a repository of its own.`,
    });

  const repo = await repoOf(job);
  const order = proof && (await proofOrderOf(job));
  const lost = lostAmong(await gapsIn(job));
  const change = { ...unappliedChange(job, lost), again: { lost, releasedAt: job.runtime.releasedAt } };
  await run.offTheClock(() =>
    landJob(
      { job, repo, change },
      {
        destination: WORKING_FILES,
        order,
        signal,
        onPhase: (text) => run.phase(text),
        objection: (checkout) => wrongPlace(repo, treesOf(job).snapshot, checkout),
      },
    ),
  );
  run.update({ phase: null });
}

async function wrongPlace(repo: Repo, then: Snapshot, now: Snapshot): Promise<string | null> {
  const operation = await pausedOperation(repo);
  if (operation) return `It was not applied, since your checkout is in the middle of \`git ${operation}\`.`;
  if (then.branch !== now.branch)
    return `It was not applied, since it began on ${branchName(then.branch)} and you had moved to ${branchName(now.branch)}.`;
  if (then.branch || then.head === now.head || !then.head || !now.head) return null;
  // With no branch to go by, commits on top are the same line of work.
  const shared = await git(repo, ["merge-base", then.head, now.head], { accept: [1, 128] });
  return shared.trim() === then.head
    ? null
    : `It was not applied, since it began at commit ${then.head.slice(0, 7)} and you had moved to ${now.head.slice(0, 7)}.`;
}
