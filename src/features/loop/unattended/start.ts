import { loadSettings } from "../../../config/settings.ts";
import { usageError } from "../../../errors.ts";
import { openRepo } from "../../../git/repo.ts";
import { parseAgentAndModel, resolveAgent } from "../../../jobs/choose-agent.ts";
import { requireEnded } from "../../../jobs/find.ts";
import type { Job } from "../../../jobs/job.ts";
import { isActive } from "../../../jobs/job.ts";
import { getJob, inRecord, latestInThread, selectJobs, threadOf } from "../../../jobs/records.ts";
import { LONGEST_DEADLINE_MS } from "../../../jobs/run/children.ts";
import { reapIfDead } from "../../../jobs/run/reap.ts";
import { refuseWhereJobsCannotRun, startJob } from "../../../jobs/run/start.ts";
import type { Options } from "../../../operations/catalog.ts";
import { lock, lockFile } from "../../../store/lock.ts";
import { ensureProject } from "../../../store/projects.ts";
import { sha256 } from "../../../verify/approvals/record.ts";
import { proofOrder } from "../../../verify/proof/order.ts";
import { choicesFromFlags } from "../../../verify/review/choose-reviewers.ts";
import { checkLoopModel } from "../../../verify/review/independence.ts";
import { snapshotCheckout } from "../../../workspace/snapshot.ts";
import {
  announceBudget,
  type BudgetListener,
  checkTask,
  chooseLimits,
  mostRuns,
} from "../../delegate/options.ts";
import { chooseBuildRoles, limitsFrom } from "../config.ts";
import { checkLogPath } from "../log.ts";
import type { Loop } from "../loop.ts";
import { newLoop } from "../loop.ts";
import { absolutePath } from "../plan.ts";
import { inspectorsOf, reviewersOf } from "../roles.ts";
import { chooseBuilder } from "../steps/build.ts";
import { choosePlanReviewers } from "../steps/review-plan.ts";

export type UnattendedOptions = Options<"loop run"> & BudgetListener;

/** Starts the whole loop as one job. Run again with the same goal, it goes on from its last finished step. */
export async function startUnattended(goal: string, options: UnattendedOptions): Promise<Job> {
  checkTask(goal, { op: "loop run", example: "what to build", proof: "npm test" });
  refuseWhereJobsCannotRun();
  const [repo, settings] = await Promise.all([openRepo(options.cwd), loadSettings(options.cwd)]);
  const proof = settings.get("proof", options.proof);
  if (!proof?.trim())
    throw usageError("With nobody watching, the loop needs a proof.", 'Add --proof "npm test".');

  const planner = resolveAgent(settings, "ask", {
    ...parseAgentAndModel(options.planner ?? "claude"),
    access: { level: "read-only" },
  });
  const allowUnverified = options.allowUnverifiedModel;
  checkLoopModel(planner, { allowUnverified });
  const blank = newLoop("", options.cwd, proof);
  const hosted: Loop = {
    ...blank,
    host: planner.agent,
    host_model: planner.model,
    limits: limitsFrom(options, blank.limits),
  };
  const staffed: Loop = { ...hosted, ...chooseBuildRoles(hosted, options) };
  const config: Loop = {
    ...staffed,
    // Named now, so that the budget covers every member.
    inspectors: inspectorsOf(staffed, settings),
    reviewers: choicesFromFlags({ with: options.with }, []),
    log: options.log === undefined ? null : absolutePath(options.cwd, options.log),
  };
  if (config.log) checkLogPath(config.log, "");
  choosePlanReviewers({ loop: config, settings, allowUnverified });
  const access = { allowRun: options.allowRun, allowAll: options.allowAll };
  chooseBuilder({ loop: config, settings, allowUnverified }, access);

  const project = ensureProject(repo.cwd);
  using _alone = await lock(lockFile(`loop-${project}`));
  const goalHash = sha256(goal);
  const previous = options.fresh ? undefined : await openRun(project, goalHash);
  if (previous && isActive(previous)) return previous;
  const limits = chooseLimits(options, settings);
  const proofRuns =
    (1 + config.limits.fixRounds) *
    mostRuns({ proof: proofOrder(proof, settings), fixRounds: 0, apply: false });
  const result = { goal_sha256: goalHash, ...announceBudget(mostTurns(config), limits, options, proofRuns) };
  return await startJob({
    cwd: options.cwd,
    host: options.host,
    kind: "loop",
    role: "loop",
    task: goal,
    params: { config, planner, access, limits, allowUnverified },
    worker: null,
    source: { repo, snapshot: previous?.spec.snapshot ?? (await snapshotCheckout(repo)) },
    place: "none",
    settings,
    previous,
    warnings: previous ? [`This goes on from job ${previous.id}, on its snapshot. --fresh starts over.`] : [],
    limits: { timeoutMs: LONGEST_DEADLINE_MS },
    result,
  });
}

/** Also one that has finished, perhaps after its command was killed, until its change is applied or discarded. */
async function openRun(project: number, goalHash: string): Promise<Job | undefined> {
  const [stored] = selectJobs(
    `project = ? AND parent IS NULL AND ${inRecord("inner.details.goal_sha256")} = ? ORDER BY seq DESC LIMIT 1`,
    project,
    goalHash,
  );
  const job = stored && (await reapIfDead(stored));
  if (!job || job.applied || job.discarded) return undefined;
  if (!job.resumed_by) return job;
  // `resume` has carried the build further. The run goes on from that, unless it has been dealt with.
  const latest = requireEnded(await reapIfDead(latestInThread(getJob(job.resumed_by))));
  return latest.discarded || threadOf(latest).some(({ applied }) => applied) ? undefined : job;
}

/** A reviewer may need a second turn to repair its reply. */
function mostTurns(loop: Loop): number {
  const { rounds, fixRounds, inspectionRounds } = loop.limits;
  return (
    rounds * (1 + 2 * reviewersOf(loop).length) +
    1 +
    fixRounds +
    inspectionRounds * 2 * loop.inspectors.length
  );
}
