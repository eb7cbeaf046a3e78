import { parseAgent } from "../../agents/options.ts";
import type { Authors } from "../../agents/vendor.ts";
import { otherSide, requireHost } from "../../config/host.ts";
import { loadSettings } from "../../config/settings.ts";
import { ClaudorError, usageError } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { resolveAgent } from "../../jobs/choose-agent.ts";
import { type Job, type ResolvedAgent, writes } from "../../jobs/job.ts";
import { type JobRequest, refuseWhereJobsCannotRun, startJob } from "../../jobs/run/start.ts";
import type { Limits } from "../../jobs/runtime.ts";
import type { Options } from "../../operations/catalog.ts";
import { takeSource } from "../../workspace/snapshot.ts";
import {
  announceBudget,
  type BudgetListener,
  checkTask,
  chooseAccess,
  chooseChecks,
  chooseLimits,
  mostRuns,
  mostTurns,
  NO_CHECKS,
  refuseFlags,
} from "./options.ts";

export type DelegateOptions = Options<"delegate"> & BudgetListener;

/** Hands a task to an agent, and returns as soon as the snapshot is taken. */
export async function delegate(task: string, options: DelegateOptions): Promise<Job> {
  checkTask(task, { op: "delegate", example: "what to do" });
  return startJob({ ...(await prepareTask(options)), task });
}

type PreparedTask = Omit<JobRequest<"delegate">, "task"> & { worker: ResolvedAgent; limits: Limits };

/** Checks the options and takes the snapshot. `earlierAuthors` had a hand in the work before this job. */
export async function prepareTask(options: DelegateOptions, earlierAuthors?: Authors): Promise<PreparedTask> {
  const workspace = namedWorkspace(options);
  refuseWhereJobsCannotRun();
  const location = findRoot(options.cwd);
  const after =
    options.after === undefined
      ? undefined
      : await (await import("./after.ts")).orderAfter(options.after, options.cwd);
  const source = location.inGit ? takeSource(location.root) : null;
  // The snapshot runs beside the checks below, and their errors come first.
  source?.catch(() => {});
  const settings = await loadSettings(location.root);

  const agent = parseAgent(options.agent ?? settings.get("agent") ?? otherSide(requireHost(options.host)));
  const worker = resolveAgent(settings, "delegate", {
    ...options,
    agent,
    access: chooseAccess(agent, options, settings),
  });
  const inPlace = settings.get("workspace", workspace) === "in-place" || (!source && !writes(worker));
  if (!source && !inPlace) {
    const message = `${location.root} is not in a git repository, so only --in-place and --read-only work here.`;
    throw new ClaudorError("not_a_repository", message, {
      fix: "Run `git init`, or add one of those flags.",
    });
  }
  if (inPlace)
    refuseFlags({ setup: options.setup, apply: options.apply, after: options.after }, "--in-place");
  if (!source)
    refuseFlags({ proof: options.proof, review: options.review || options.reviewer }, "a folder outside git");
  const warnings = inPlace ? await (await import("./in-place.ts")).checkInPlace(worker, location) : [];
  const checks = source ? chooseChecks(options, worker, settings, undefined, earlierAuthors) : NO_CHECKS;
  const limits = chooseLimits(options, settings);
  const setup = inPlace ? null : (options.setup ?? (writes(worker) ? settings.get("setup") : null));
  const budget = announceBudget(mostTurns(checks), limits, options, mostRuns(checks));
  return {
    cwd: options.cwd,
    host: options.host,
    kind: "delegate",
    role: "delegate",
    params: checks,
    worker,
    source: await source,
    place: inPlace ? "checkout" : "workspace",
    settings,
    limits,
    setup,
    order: after?.order,
    warnings: [...warnings, ...(after?.warnings ?? [])],
    result: budget,
  };
}

function namedWorkspace({ worktree, inPlace }: DelegateOptions): string | undefined {
  if (worktree && inPlace)
    throw usageError("--worktree and --in-place exclude each other.", "Keep one of them.");
  if (worktree === undefined && inPlace === undefined) return undefined;
  return (inPlace ?? !worktree) ? "in-place" : "worktree";
}
