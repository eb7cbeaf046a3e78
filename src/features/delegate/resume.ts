import { existsSync } from "node:fs";
import { join } from "node:path";
import type { NextAction } from "../../advice.ts";
import { advice } from "../../advice.ts";
import { CARRIED_NOTE, unfinishedCommands } from "../../agents/background/unfinished.ts";
import { parseAgent } from "../../agents/options.ts";
import type { Settings } from "../../config/settings.ts";
import { loadSettings } from "../../config/settings.ts";
import { ClaudorError, usageError } from "../../errors.ts";
import { findRoot } from "../../git/find-root.ts";
import { withSavedChange } from "../../jobs/change/diff.ts";
import { repoOf } from "../../jobs/change/job-workspace.ts";
import { refuseOpenConversation } from "../../jobs/change/opened-copy.ts";
import { accessFor, resolveAgent } from "../../jobs/choose-agent.ts";
import { requireEnded } from "../../jobs/find.ts";
import { standingTurn } from "../../jobs/instructions.ts";
import type { Job, ResolvedAgent } from "../../jobs/job.ts";
import { agentOf, agentTookPart, hasUnappliedChange, writes } from "../../jobs/job.ts";
import { checksFailed, needsAnswer } from "../../jobs/outcome.ts";
import { adoptersOf, latestInThread, makerOf, updateJob } from "../../jobs/records.ts";
import { readTask } from "../../jobs/run/context.ts";
import { reapIfDead } from "../../jobs/run/reap.ts";
import { refuseWhereJobsCannotRun, startJob } from "../../jobs/run/start.ts";
import { asCorrection, pendingSteers } from "../../jobs/steering/steers.ts";
import type { Options } from "../../operations/catalog.ts";
import { authorsOfJob } from "../../verify/authorship/code.ts";
import { paragraphs } from "../../verify/review/prompts.ts";
import { inheritOrder } from "./after.ts";
import { checkInPlace } from "./in-place.ts";
import type { DelegateParams } from "./kind.ts";
import type { BudgetListener } from "./options.ts";
import {
  announceBudget,
  checkTask,
  chooseAccess,
  chooseChecks,
  chooseLimits,
  mostRuns,
  mostTurns,
  NO_CHECKS,
} from "./options.ts";
import { findResumeBase, needsRebase } from "./resume-base.ts";
import { isTask } from "./work.ts";

export type ResumeOptions = Options<"resume"> & BudgetListener;

/** Continues the latest job of a thread as a new one, in the same agent session and at the same path. */
export async function resumeJob(named: Job, text: string, options: ResumeOptions): Promise<Job> {
  refuseWhereJobsCannotRun();
  const previous = await latestOf(named, options.cwd);
  refuseOpenConversation(previous);
  const example = { op: "resume", job: previous.id, example: "what to do next" } satisfies NextAction;
  if (text !== "") checkTask(text, example);
  const repo = previous.base ? await repoOf(previous, options.cwd) : null;
  const cwd = repo?.cwd ?? previous.repo;
  const settings = await loadSettings(cwd);
  const worker = inheritAgent(previous, options, settings);
  const earlier = isTask(previous) && writes(previous) ? previous.params : undefined;
  const checks = repo ? chooseChecks(options, worker, settings, earlier, authorsOfJob(previous)) : NO_CHECKS;
  const limits = chooseLimits(options, settings, previous.spec);
  const warnings = previous.in_place
    ? await checkInPlace(worker, findRoot(join(cwd, previous.spec.folder)))
    : [];
  const rebase = options.rebase || needsRebase(named);
  const onlyRebase = text === "" && !previous.error && !checksFailed({ ...previous, conflicts: [] });
  const resumeBase =
    repo && (await findResumeBase(previous, repo, { rebase, writing: writes(worker), named, onlyRebase }));

  const order = await inheritOrder(previous, resumeBase ?? {});

  const standing = standingTurn(previous);
  if (text === "" && needsAnswer(standing) && !standing.error)
    throw usageError(`Job ${standing.id} needs an answer to its question.`, {
      ...example,
      example: "your answer",
    });
  if (
    text === "" &&
    !standing.error &&
    !checksFailed(standing) &&
    !resumeBase?.rebased &&
    worker.agent === previous.agent
  ) {
    throw usageError(`Job ${previous.id} is done, so it needs something new to do.`, example);
  }
  // What the agent never got, it gets now.
  const undelivered = pendingSteers(standing).filter((steer) => steer.text !== text.trim());
  const task = paragraphs(
    !agentTookPart(standing) && readTask(standing),
    ...undelivered.map(asCorrection),
    text,
  );
  const params: DelegateParams = {
    ...checks,
    unresolved: resumeBase?.unresolved,
    refreshed: resumeBase?.refreshed || (!agentTookPart(previous) && earlier?.refreshed),
  };
  const round =
    previous.kind === "build" && writes(worker)
      ? await (await import("../loop/steps/resume-build.ts")).asBuildRound(previous, params, text)
      : null;
  const setup = previous.spec.setup ?? (writes(worker) && !writes(previous) ? settings.get("setup") : null);
  const unfinished =
    standing.applied || standing.discarded || standing.in_place ? [] : unfinishedCommands(standing.warnings);
  const budget = announceBudget(mostTurns(round ?? checks), limits, options, mostRuns(round ?? checks));
  const job = await startJob({
    cwd,
    host: options.host,
    ...(round ? { kind: "build" as const, params: round } : { kind: "delegate" as const, params }),
    role: "delegate",
    task,
    title: text || standing.title,
    worker,
    source: repo && resumeBase && { repo, snapshot: resumeBase.snapshot },
    place: previous.in_place ? "checkout" : "workspace",
    settings,
    previous,
    newSession: worker.agent !== previous.agent,
    carried: resumeBase?.carried,
    limits,
    setup,
    order,
    warnings: [...(resumeBase?.warnings ?? warnings), ...unfinished.map((command) => CARRIED_NOTE + command)],
    result: budget,
  });
  if (resumeBase?.rebased)
    updateJob(resumeBase.rebased.id, ({ applied, runtime: { landed } }) => ({
      resumed_by: job.id,
      runtime: { standsAlone: false, ...(applied && landed && { landed: { ...landed, movedTo: job.id } }) },
    }));
  // A race goes on in its winner's follow-up, whichever of the two was named.
  const holder = resumeBase?.rebased ?? previous;
  const carried = hasUnappliedChange(holder) ? adoptersOf(holder).filter(hasUnappliedChange) : [];
  for (const { id } of carried)
    updateJob(id, { resumed_by: job.id, runtime: { read: true, standsAlone: false } });
  if (named.thread !== job.thread) updateJob(named.id, { resumed_by: job.id, runtime: { read: true } });
  return job;
}

async function latestOf(named: Job, cwd: string): Promise<Job> {
  const job = makerOf(requireEnded(named));
  if (!isTask(job)) {
    throw new ClaudorError(
      "not_resumable",
      `Job ${job.id} is a ${job.role} job, and resume continues only a task.`,
      {
        fix:
          job.role === "race"
            ? advice`Resume an entrant; \`${{ op: "result", job: job.id }}\` lists them.`
            : "Run its own command again.",
      },
    );
  }
  const latest = requireEnded(await reapIfDead(latestInThread(job)));
  // Applying the race applied its winner's change.
  const { applied, runtime, result } = named;
  return runtime.landed && latest.id === result.adopted
    ? { ...latest, applied, runtime: { ...latest.runtime, landed: runtime.landed } }
    : withSavedChange(latest, cwd);
}

function inheritAgent(previous: Job, options: ResumeOptions, settings: Settings): ResolvedAgent {
  const agent = options.agent === undefined ? agentOf(previous) : parseAgent(options.agent);
  if (agent !== previous.agent) {
    const access = chooseAccess(agent, options, settings, accessFor(agent, previous.access));
    return resolveAgent(settings, "delegate", { ...options, agent, access });
  }
  const { cli } = previous.spec;
  const worker = resolveAgent(settings, "delegate", {
    agent,
    model: options.model ?? previous.model ?? undefined,
    effort: options.effort ?? previous.effort ?? undefined,
    cli: options.cli ?? (cli && existsSync(cli) ? cli : undefined),
    access: chooseAccess(agent, options, settings, previous.access),
  });
  if (options.model !== undefined) return worker;
  return { ...worker, model: previous.model, model_source: previous.model_source ?? "default" };
}
